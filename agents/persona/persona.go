// Package persona reads and writes an agent's folder: its three persona files
// and its settings.
//
// Nothing is cached, so an edit counts from the next turn. What is read here
// comes from the vault and is only a wish: whoever acts on it holds it against
// the home's config. Every write belongs to a run, and so can be undone.
package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

// The files of an agent.
const (
	RulesFile    = "AGENTS.md"
	SoulFile     = "SOUL.md"
	UserFile     = "USER.md"
	SettingsFile = "agent.yaml"
)

// Reserved is the name of the plain search, which no agent can have.
const Reserved = "recall"

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 1 << 20

// A Definition is an agent as its folder describes it.
type Definition struct {
	Name        string `json:"name"` // of its folder
	Description string `json:"description,omitempty"`
	Icon        string `json:"icon,omitempty"`
	Color       string `json:"color,omitempty"`
	Role        string `json:"role,omitempty"`
	Settings

	// Persona is the text of SOUL.md, AGENTS.md and USER.md, in that order.
	Persona string `json:"-"`
	// Files are the vault paths of those that exist.
	Files []string `json:"-"`
}

// A Problem is something wrong with one of an agent's files.
type Problem struct {
	Agent   string `json:"agent"`
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`          // the cause and the remedy
	Broken  bool   `json:"broken,omitempty"` // the agent cannot answer until it is fixed
}

func (p *Problem) Error() string { return p.place() + ": " + p.Message }

// Failure gives the kind and the place, for those who word the error themselves.
func (p *Problem) Failure() (kind, subject string) { return "bad_agent", p.place() }

func (p *Problem) place() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// Find spells an agent's name as its folder does.
func Find(v *vault.Vault, name string) (string, bool) {
	names := v.Agents()
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	if at < 0 {
		return "", false
	}
	return names[at], true
}

// A Folder is an agent as it was read just now.
type Folder struct {
	Definition
	Dir      string // in the vault
	Problems []Problem

	vault   *vault.Vault
	entries []fs.DirEntry
	others  []string
	places  map[string]place // of each setting, by its key in lower case
	draft   map[string]string
}

type place struct {
	file string
	line int
}

// Load reads an agent. others are the top-level settings that some other
// package acts on, through [Settings.Decode]; any further key is a Problem.
func Load(v *vault.Vault, name string, others []string) *Folder {
	return load(v, name, others, nil)
}

// load takes the text of the files in draft from there, and not from the disk.
func load(v *vault.Vault, name string, others []string, draft map[string]string) *Folder {
	f := &Folder{vault: v, Dir: path.Join(v.AgentsDir(), name), others: others, places: map[string]place{}, draft: draft}
	f.Name, f.Kind = name, Chat
	var err error
	if f.entries, err = os.ReadDir(v.Abs(f.Dir)); err != nil && draft == nil {
		f.report(place{}, true, err.Error())
		return f
	}
	if strings.EqualFold(name, Reserved) {
		f.report(place{}, true, "@recall is the plain search, so no agent can have that name; rename the folder")
	}
	rules := f.persona(RulesFile) // first, because its properties win
	parts := []string{f.persona(SoulFile), rules}
	if user := f.persona(UserFile); user != "" {
		parts = append(parts, "# About the user\n\n"+user)
	}
	f.Persona = strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n\n")
	f.settings(f.read(SettingsFile))
	if f.spell("agent.yml") != "" {
		f.report(place{file: "agent.yml"}, true, "settings are read from agent.yaml; rename this file")
	}
	return f
}

// Err returns the first problem that keeps the agent from answering.
func (f *Folder) Err() error {
	if at := slices.IndexFunc(f.Problems, func(p Problem) bool { return p.Broken }); at >= 0 {
		return &f.Problems[at]
	}
	return nil
}

// Warn adds a problem at the place of the first of some settings that is set.
func (f *Folder) Warn(message string, keys ...string) {
	var at place
	for _, key := range keys {
		at = cmp.Or(at, f.places[key])
	}
	f.report(at, false, message)
}

func (f *Folder) report(at place, broken bool, message string) {
	f.Problems = append(f.Problems, Problem{Agent: f.Name, Path: f.path(at.file), Line: at.line, Message: message, Broken: broken})
}

func (f *Folder) path(file string) string { return path.Join(f.Dir, cmp.Or(f.spell(file), file)) }

// spell returns a file's name in the letter case that it has on disk, or "".
func (f *Folder) spell(file string) string {
	for _, entry := range f.entries {
		if strings.EqualFold(entry.Name(), file) {
			return entry.Name()
		}
	}
	return ""
}

// read returns a file's text with plain line ends, or "" if it has none.
func (f *Folder) read(file string) string {
	data, err := f.bytes(file)
	var text string
	if err == nil {
		text, err = extract.Text(data)
	}
	if err != nil {
		f.report(place{file: file}, true, err.Error())
	}
	return note.LineFeeds(text)
}

func (f *Folder) bytes(name string) (data []byte, err error) {
	if text, ok := f.draft[name]; ok {
		data = []byte(text)
	} else if f.spell(name) != "" {
		var file *os.File
		if file, err = f.vault.Open(f.path(name)); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	}
	if len(data) > MaxFileBytes {
		return nil, errors.New("it is larger than 1 MB; move the bulk into ordinary notes, where recall finds it")
	}
	return data, err
}

// persona returns the body of a persona file, and takes its properties.
func (f *Folder) persona(file string) string {
	text := f.read(file)
	if text == "" {
		return ""
	}
	f.Files = append(f.Files, f.path(file))
	return f.properties(file, text)
}
