// Package config reads and fills in a home's config.yaml.
//
// Config is put together from each package's own settings and defaults. Every
// error names the file, the line and the remedy. A ${VARIABLE} becomes part of
// a value and is never read as YAML. The file is the user's: a change made
// here touches one value and keeps every other byte.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

// Config is the whole of config.yaml.
type Config struct {
	Obsidian struct {
		Vault string `yaml:"vault"`
	} `yaml:"obsidian"`
	Server struct {
		Port int `yaml:"port"`
	} `yaml:"server"`
	Wiki struct {
		Language       string   `yaml:"language"`
		VaultSubfolder string   `yaml:"vaultSubfolder"`
		DefaultSubdirs []string `yaml:"defaultSubdirs"`
		Enabled        bool     `yaml:"enabled"`
		Search         struct {
			recall.Boosts     `yaml:",inline"`
			OverviewMaxChars  int `yaml:"overviewMaxChars"`
			OverviewTopNSlugs int `yaml:"overviewTopNSlugs"`
		} `yaml:"search"`
		Deep  dreams.DeepConfig  `yaml:"deep"`
		Lucid dreams.LucidConfig `yaml:"lucid"`
	} `yaml:"wiki"`
	REM    dreams.REMConfig `yaml:"rem"`
	Agents struct {
		Dir string `yaml:"dir"`
	} `yaml:"agents"`
	Privacy struct {
		LocalOnly recall.LocalOnly `yaml:"localOnly"`
	} `yaml:"privacy"`
	Team   agents.Config     `yaml:",inline"`
	Turns  agents.TurnConfig `yaml:",inline"`
	Tools  tool.Config       `yaml:",inline"`
	Tasks  task.Config       `yaml:"tasks"`
	Crew   team.Config       `yaml:",inline"`
	Inbox  inbox.Config      `yaml:"inbox"`
	Memory recall.Config     `yaml:"memory"`
	Watch  watch.Config      `yaml:"watch"`

	// Problems are faults in the file that do not stop somora.
	Problems []string `yaml:"-"`
	// UnsetKeys are those of them that leave a provider without its key.
	UnsetKeys []string `yaml:"-"`

	loaded []byte // what the file held, before the edits in source
	source []byte
	lines  map[string]int // of each key in source
}

// Error is a fault in the user's settings, as opposed to one of the machine.
type Error struct{ error }

// Errorf makes an Error.
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

func defaults() *Config {
	c := &Config{Inbox: inbox.DefaultConfig(), Memory: recall.DefaultConfig(), Watch: watch.DefaultConfig()}
	c.Server.Port = 18737
	c.Wiki.VaultSubfolder = "somora"
	c.Wiki.Search.Boosts, c.Wiki.Search.OverviewMaxChars, c.Wiki.Search.OverviewTopNSlugs = c.Memory.Boosts, 4000, 30
	c.Wiki.Enabled, c.Wiki.Deep, c.Wiki.Lucid, c.REM = true, dreams.DefaultDeep(), dreams.DefaultLucid(), dreams.DefaultREM()
	c.Agents.Dir = "agents"
	return c
}

// Load reads the home's config.yaml. A missing file gives the defaults.
func Load(home Home) (*Config, error) {
	src, err := read(home)
	if err != nil {
		return nil, err
	}
	return fromSource(home, src)
}

func read(home Home) ([]byte, error) {
	if info, err := os.Stat(home.File()); err == nil && info.Size() > maxSize {
		return nil, Errorf("%s is over 1 MB, so it is not somora's settings; move it away", home.File())
	}
	src, err := os.ReadFile(home.File())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Error{err}
	}
	return src, nil
}

func fromSource(home Home, src []byte) (*Config, error) {
	top, err := parse(home.File(), src)
	if err != nil {
		return nil, Error{err}
	}
	c := defaults()
	d := &decoder{file: home.File(), anchors: map[string]ast.Node{}, lines: map[string]int{}, unset: map[string]string{}}
	if top != nil {
		for _, n := range ast.Filter(ast.AnchorType, top) {
			anchor := n.(*ast.AnchorNode)
			d.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
	}
	if err := d.decode(top, reflect.ValueOf(c).Elem(), ""); err != nil {
		return nil, Error{err}
	}
	if err := c.settle(home, d); err != nil {
		return nil, Error{err}
	}
	for name, provider := range c.Team.Providers {
		if provider.Local { // it seldom wants a key, and says so if it does
			delete(d.unset, "providers."+name+".apiKey")
		}
	}
	c.UnsetKeys = slices.Sorted(maps.Values(d.unset))
	c.Problems, c.loaded, c.source, c.lines = slices.Concat(d.problems, c.UnsetKeys), src, src, d.lines
	return c, nil
}

// settle checks the values and puts paths and names in their one form.
func (c *Config) settle(home Home, d *decoder) error {
	bad := func(key, remedy string) error { return d.errorf(d.lines[key], "%s %s", key, remedy) }
	if c.Server.Port > 65535 {
		return bad("server.port", "must be at most 65535; 0 picks a free port")
	}
	if c.Wiki.Language != "" {
		language, ok := ParseLanguage(c.Wiki.Language)
		if !ok {
			return bad("wiki.language", "must be de or en; notes and questions may be in any language")
		}
		c.Wiki.Language = language
	}
	if !filepath.IsLocal(c.Wiki.VaultSubfolder) || filepath.Clean(c.Wiki.VaultSubfolder) == "." {
		return bad("wiki.vaultSubfolder", "must name a folder inside the vault, such as somora")
	}
	for _, path := range []*string{&c.Obsidian.Vault, &c.Agents.Dir, &c.Memory.Embedding.Model, &c.Memory.Embedding.Runtime} {
		*path = vault.ExpandTilde(*path)
	}
	// Relative to the file, because commands run from any folder.
	for _, path := range []*string{&c.Obsidian.Vault, &c.Memory.Embedding.Runtime} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = home.Path(*path)
		}
	}
	if model := &c.Memory.Embedding.Model; strings.HasPrefix(*model, ".") {
		*model = home.Path(*model)
	}
	if rel, inside := vault.Under(c.Obsidian.Vault, string(home)); inside && !strings.Contains("/"+rel, "/.") {
		return bad("obsidian.vault", "holds somora's home, whose keys must stay out of the vault; set SOMORA_HOME to a folder elsewhere")
	}
	if key, remedy := c.settlePrivacy(); remedy != "" {
		return bad(key, remedy)
	}
	c.Memory.Boosts = c.Wiki.Search.Boosts
	for _, err := range []error{
		c.Team.Validate(),
		c.Turns.Validate(c.Team),
		c.Tools.Validate(),
		c.Crew.Validate(c.Team),
		c.Tasks.Validate(),
		c.Inbox.Validate(),
		c.REM.Validate("rem", c.Team),
		c.Wiki.Deep.Validate("wiki.deep", c.Team),
		c.Wiki.Lucid.Validate("wiki.lucid", c.Team),
	} {
		if err != nil {
			return d.place(err)
		}
	}
	return nil
}

// place gives a line to a package's complaint, which starts with its key.
func (d *decoder) place(err error) error {
	key, _, _ := strings.Cut(err.Error(), " ")
	for key = strings.TrimSuffix(key, ":"); key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
		if line, ok := d.lines[key]; ok {
			return d.errorf(line, "%v", err)
		}
	}
	return fmt.Errorf("%s: %w", d.file, err)
}
