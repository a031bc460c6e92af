// Package templates holds the text that ships inside somora: prompts, the
// starter team and the note that greets a new user. All of it is markdown in
// the folders beside this file. The sample vault in sample/ is not embedded.
package templates

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed prompts start team
var files embed.FS

// Prompt returns prompts/NAME.md with each {key} replaced; pairs alternate
// keys and values. Values stay text: a {key} inside one is left alone. An
// unknown name is a bug, and panics.
func Prompt(name string, pairs ...string) string {
	text, err := files.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	var replace []string
	for i := 0; i+1 < len(pairs); i += 2 {
		replace = append(replace, "{"+pairs[i]+"}", pairs[i+1])
	}
	return strings.NewReplacer(replace...).Replace(strings.TrimSpace(string(text)))
}

// Team returns the starter team: a folder of persona files for each agent.
func Team() fs.FS {
	team, _ := fs.Sub(files, "team") // fails only for an invalid path
	return team
}

// StartHere returns the greeting for the agents folder in German ("de") or,
// for any other language, in English.
func StartHere(language string) []byte {
	if language != "de" {
		language = "en"
	}
	text, _ := files.ReadFile("start/" + language + ".md") // both are embedded
	return text
}
