package agents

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

const (
	rulesFile    = "AGENTS.md"
	soulFile     = "SOUL.md"
	userFile     = "USER.md"
	settingsFile = "agent.yaml"

	maxFileBytes = 1 << 20
)

// A Definition is an agent as its folder describes it.
type Definition struct {
	Name        string `json:"name"` // of its folder
	Description string `json:"description,omitempty"`
	Icon        string `json:"icon,omitempty"`
	Color       string `json:"color,omitempty"`
	Role        string `json:"role,omitempty"`
	Model       string `json:"model,omitempty"` // as agent.yaml has it; "" for the default

	// Persona is the text of SOUL.md, AGENTS.md and USER.md, in that order.
	Persona string `json:"-"`
	// private names a persona file that is a private note, if there is one.
	private string
}

// A Problem is something wrong with one of an agent's files.
type Problem struct {
	Agent   string `json:"agent"`
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`          // the cause and the remedy
	Broken  bool   `json:"broken,omitempty"` // the agent cannot answer until it is fixed
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// List returns the agents that work, by name, and all that is wrong with any.
func (t *Team) List() (all []Definition, problems []Problem) {
	for _, name := range t.vault.Agents() {
		l := t.load(name)
		if _, err := t.gate.Resolve(l.def.Model); err != nil && l.def.Model != "" {
			l.report(settingsFile, l.modelLine, false, err.Error())
		}
		problems = append(problems, l.problems...)
		if l.err() == nil {
			all = append(all, l.def)
		}
	}
	return all, problems
}

// findAgent spells an agent's name as its folder does.
func findAgent(v *vault.Vault, name string) (string, bool) {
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

// A loader reads one agent's folder.
type loader struct {
	team      *Team
	dir       string
	entries   []fs.DirEntry
	def       Definition
	modelLine int
	problems  []Problem
}

func (t *Team) load(name string) *loader {
	l := &loader{team: t, dir: path.Join(t.vault.AgentsDir(), name), def: Definition{Name: name}}
	var err error
	if l.entries, err = os.ReadDir(t.vault.Abs(l.dir)); err != nil {
		l.report("", 0, true, err.Error())
		return l
	}
	if strings.EqualFold(name, Recall) {
		l.report("", 0, true, "@recall is the plain search, so no agent can have that name; rename the folder")
	}
	rules := l.persona(rulesFile) // first, because its properties win
	parts := []string{l.persona(soulFile), rules}
	if user := l.persona(userFile); user != "" {
		parts = append(parts, "# About the user\n\n"+user)
	}
	l.def.Persona = strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n\n")
	l.settings(l.read(settingsFile))
	if l.spell("agent.yml") != "" {
		l.report("agent.yml", 0, true, "settings are read from agent.yaml; rename this file")
	}
	return l
}

func (l *loader) err() error {
	if at := slices.IndexFunc(l.problems, func(p Problem) bool { return p.Broken }); at >= 0 {
		return &l.problems[at]
	}
	return nil
}

func (l *loader) report(file string, line int, broken bool, message string) {
	l.problems = append(l.problems, Problem{
		Agent: l.def.Name, Path: path.Join(l.dir, cmp.Or(l.spell(file), file)), Line: line, Message: message, Broken: broken,
	})
}

// spell returns a file's name in the letter case that it has on disk, or "".
func (l *loader) spell(file string) string {
	for _, entry := range l.entries {
		if strings.EqualFold(entry.Name(), file) {
			return entry.Name()
		}
	}
	return ""
}

// read returns a file's text with plain line ends, or "" if it has none.
func (l *loader) read(file string) string {
	name := l.spell(file)
	if name == "" {
		return ""
	}
	text, err := l.team.readText(path.Join(l.dir, name))
	if err != nil {
		l.report(file, 0, true, err.Error())
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func (t *Team) readText(path string) (string, error) {
	file, err := t.vault.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", errors.New("it is larger than 1 MB; move the bulk into ordinary notes, where recall finds it")
	}
	return extract.Text(data)
}

// persona returns the body of a persona file, and takes the properties that no
// earlier file has set.
func (l *loader) persona(file string) string {
	text := l.read(file)
	if text == "" {
		return ""
	}
	if name := path.Join(l.dir, l.spell(file)); l.team.localOnly.Covers(name, note.Parse([]byte(text))) {
		l.def.private = name
	}
	if file == userFile {
		return l.properties(file, text, &struct{}{}) // they describe the user
	}
	var id identity
	body := l.properties(file, text, &id)
	if id.Name != "" && !strings.EqualFold(id.Name, l.def.Name) {
		l.report(file, 0, false, fmt.Sprintf("its name is %q, but an agent answers to the name of its folder, %q; change one of them", id.Name, l.def.Name))
	}
	d := &l.def
	d.Description, d.Icon = cmp.Or(d.Description, id.Description), cmp.Or(d.Icon, id.Icon)
	d.Color, d.Role = cmp.Or(d.Color, id.Color), cmp.Or(d.Role, id.Role)
	return body
}
