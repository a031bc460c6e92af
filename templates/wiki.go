package templates

import "embed"

//go:embed wiki
var wikiFiles embed.FS

// Wiki returns the wiki's wording and folder template as YAML, in German ("de")
// or, for any other language, in English.
func Wiki(language string) []byte {
	if language != "de" {
		language = "en"
	}
	text, _ := wikiFiles.ReadFile("wiki/" + language + ".yaml") // both are embedded
	return text
}
