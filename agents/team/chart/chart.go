// Package chart reads agents/team.yaml, which says who reports to whom and whom
// to involve for what, and words it for an agent's prompt.
//
// The file is optional, and is read afresh for each use. It informs and grants
// nothing. While it is invalid, the last valid version stays in force, also after
// a restart.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v2"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

const (
	maxBytes  = 256 << 10
	maxAgents = 500
	// principal is the user, as a superior.
	principal = "principal"
)

// A Chart is the content of team.yaml. Its zero value stands for no file.
type Chart struct {
	Version   int `yaml:"version" json:"version,omitempty"`
	Principal struct {
		Name  string `yaml:"name" json:"name,omitempty"`
		Title string `yaml:"title" json:"title,omitempty"`
		About string `yaml:"about" json:"about,omitempty"`
	} `yaml:"principal" json:"principal"`
	Rules  List             `yaml:"rules" json:"rules,omitempty"`
	Agents map[string]Entry `yaml:"agents" json:"agents,omitempty"` // by name in lower case
}

// An Entry is one agent's place.
type Entry struct {
	ReportsTo  string `yaml:"reports_to" json:"reports_to,omitempty"` // "" for the user
	Title      string `yaml:"title" json:"title,omitempty"`
	Active     *bool  `yaml:"active" json:"active,omitempty"`
	InvolveFor List   `yaml:"involve_for" json:"involve_for,omitempty"`
	NotFor     List   `yaml:"not_for" json:"not_for,omitempty"`
	Notes      string `yaml:"notes" json:"notes,omitempty"`
}

// A List may be written as one line of text.
type List []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (l *List) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*l = List{one}
		return nil
	}
	return decode((*[]string)(l))
}

// Entry returns an agent's place, which is zero if the chart does not name it.
func (c Chart) Entry(agent string) Entry { return c.Agents[strings.ToLower(agent)] }

// Active reports whether an agent takes work from others.
func (c Chart) Active(agent string) bool {
	active := c.Entry(agent).Active
	return active == nil || *active
}

// Parse reads and checks a file's bytes.
func Parse(data []byte) (c Chart, err error) {
	if len(data) > maxBytes {
		return c, fmt.Errorf("it is larger than %d KB; move the bulk into notes", maxBytes>>10)
	}
	text, err := extract.Text(data)
	if err != nil {
		return c, err
	}
	if err := yaml.UnmarshalStrict([]byte(text), &c); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
			cause, _, _ = strings.Cut(wrong.Errors[0], " in type ") // which is Go's
		}
		return Chart{}, fmt.Errorf("%s; docs/team.md shows the keys", cause)
	}
	if c.Version > 1 {
		return Chart{}, fmt.Errorf("version %d is from a newer somora; update somora, or write version: 1", c.Version)
	}
	if len(c.Agents) > maxAgents {
		return Chart{}, fmt.Errorf("it lists more than %d agents; leave out those that need no place in it", maxAgents)
	}
	written := c.Agents
	c.Agents = map[string]Entry{}
	for name, entry := range written {
		if _, twice := c.Agents[strings.ToLower(name)]; twice {
			return Chart{}, fmt.Errorf("agents lists %s twice; keep one", strings.ToLower(name))
		}
		entry.ReportsTo = strings.ToLower(strings.TrimSpace(entry.ReportsTo))
		c.Agents[strings.ToLower(name)] = entry
	}
	if err := c.link(); err != nil {
		return Chart{}, err
	}
	return c, nil
}

// link checks that each agent's superiors lead to the user.
func (c Chart) link() error {
	names := slices.Sorted(maps.Keys(c.Agents))
	for _, name := range names {
		entry := c.Agents[name]
		if _, listed := c.Agents[entry.ReportsTo]; listed || entry.ReportsTo == "" {
			continue
		}
		if entry.ReportsTo != principal && !strings.EqualFold(entry.ReportsTo, c.Principal.Name) {
			return fmt.Errorf("agents.%s.reports_to names %q, who is not under agents; add them there, or write %s", name, entry.ReportsTo, principal)
		}
		entry.ReportsTo = ""
		c.Agents[name] = entry
	}
	for _, name := range names {
		var chain []string
		for at := name; at != ""; at = c.Agents[at].ReportsTo {
			if slices.Contains(chain, at) {
				return fmt.Errorf("reports_to goes in a circle (%s → %s); let one of them report to %s", strings.Join(chain, " → "), at, principal)
			}
			chain = append(chain, at)
		}
	}
	return nil
}

// A File is the team.yaml of a vault. It is safe for concurrent use.
type File struct {
	Path string // in the vault

	vault *vault.Vault
	copy  string // of the last valid version, in the home

	mu      sync.Mutex
	loaded  bool
	data    []byte
	chart   Chart
	problem error
}

// Open reads nothing yet.
func Open(v *vault.Vault) *File {
	return &File{Path: path.Join(v.AgentsDir(), "team.yaml"), vault: v, copy: filepath.Join(v.Home(), "team.valid.yaml")}
}

// Load returns the chart in force, which must not be changed, and what is wrong
// with the file if that is not the same.
func (f *File) Load() (Chart, error) {
	data, err := f.read()
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil && f.loaded && bytes.Equal(data, f.data) {
		return f.chart, f.problem
	}
	f.loaded, f.data, f.problem = err == nil, data, nil
	if err == nil {
		f.chart, err = Parse(data)
	}
	valid, _ := os.ReadFile(f.copy) // there may never have been one
	if err != nil {
		f.chart, _ = Parse(valid)
		f.problem = fmt.Errorf("%s: %w; until then its last valid version holds", f.Path, err)
	} else if !bytes.Equal(valid, data) {
		_ = vault.WriteRecord(f.copy, data, 0o600) // only a later mistake would show the lack
	}
	return f.chart, f.problem
}

func (f *File) read() ([]byte, error) {
	file, err := f.vault.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.vault.Check()
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}
