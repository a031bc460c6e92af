package tool

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
)

// A Mode says whether risky calls wait for the user.
type Mode string

// The permission modes.
const (
	Ask  Mode = "ask"
	Auto Mode = "auto"
)

// Narrow returns the stricter of the config's mode and the one that an agent or
// a session wishes for, if any.
func (m Mode) Narrow(wish Mode) Mode {
	if m == Auto && (wish == "" || wish == Auto) {
		return Auto
	}
	return Ask
}

// Config is the ceiling that the home sets. Its fields are top-level keys of
// config.yaml, and its zero value is the default.
type Config struct {
	Permissions Permissions `yaml:"permissions"`
	Workspace   Workspace   `yaml:"workspace"`
	Shell       Shell       `yaml:"shell"`
	Web         Web         `yaml:"web"`
	MCP         MCP         `yaml:"mcp"`
	Skills      Skills      `yaml:"skills"`
}

// Permissions say when the user is asked.
type Permissions struct {
	Mode Mode `yaml:"mode"` // ask if empty
}

// Workspace names the folders in which agents work.
type Workspace struct {
	Default string   `yaml:"default"` // workspace/ in the home if empty
	Allow   []string `yaml:"allow"`   // further folders that an agent or a builder may choose
}

// Shell says who may run commands.
type Shell struct {
	Agents []string `yaml:"agents"`
	// RemoteModels gives the shell to models that are not local even though the
	// vault has private notes, which a command can read.
	RemoteModels bool     `yaml:"remoteModels"`
	Env          []string `yaml:"env"` // variables to pass on although they look like secrets
}

// Allows reports whether the config names the agent.
func (s Shell) Allows(agent string) bool {
	return slices.ContainsFunc(s.Agents, func(name string) bool { return strings.EqualFold(name, agent) })
}

// Web configures web_fetch and web_search.
type Web struct {
	Fetch  *bool  `yaml:"fetch"` // on if nil
	Search Search `yaml:"search"`
}

// Search names a search service.
type Search struct {
	Provider string `yaml:"provider"` // "searxng" or "brave"; none if empty
	BaseURL  string `yaml:"baseUrl"`
	APIKey   string `yaml:"apiKey"`
}

// MCP lists the servers whose tools agents get.
type MCP struct {
	Servers map[string]MCPServer `yaml:"servers"`
}

// An MCPServer is a program (Command) or an address (URL).
type MCPServer struct {
	Command string            `yaml:"command"`
	Args    []string          `yaml:"args"`
	Cwd     string            `yaml:"cwd"`
	Env     map[string]string `yaml:"env"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`

	Enabled *bool    `yaml:"enabled"` // on if nil
	Agents  []string `yaml:"agents"`  // who gets its tools; all if empty
	Tools   struct {
		Include []string `yaml:"include"`
		Exclude []string `yaml:"exclude"`
	} `yaml:"tools"`

	// Local is true for a server that may know private notes, and false for one
	// that neither reads them nor may be told them.
	Local *bool `yaml:"local"`
	// Trusted keeps its results from marking a turn untrusted.
	Trusted bool `yaml:"trusted"`

	TimeoutMs        int  `yaml:"timeoutMs"`
	ConnectTimeoutMs int  `yaml:"connectTimeoutMs"`
	Parallel         bool `yaml:"supportsParallelToolCalls"`
}

// Skills limits what skills add to a prompt.
type Skills struct {
	MaxSkillsInPrompt int `yaml:"maxSkillsInPrompt"`
	MaxPromptChars    int `yaml:"maxPromptChars"`
	MaxSkillFileBytes int `yaml:"maxSkillFileBytes"`
}

// WorkspaceDir is the default workspace, in the home.
const WorkspaceDir = "workspace"

// Folder returns the real path of the folder that a turn works in. A wish, which
// comes from the vault, must lie in a folder that the config names; a relative
// one starts at the default workspace.
func (c Config) Folder(home, wish string) (string, error) {
	base := Resolve(home, cmp.Or(c.Workspace.Default, WorkspaceDir))
	dir := Resolve(base, wish)
	named := func(allowed string) bool { return vault.Holds(Resolve(home, allowed), dir) }
	if named(base) || slices.ContainsFunc(c.Workspace.Allow, named) {
		return dir, nil
	}
	return "", fmt.Errorf("the folder %s is outside the workspace; the user can add it to workspace.allow in %s", dir, filepath.Join(home, "config.yaml"))
}

// Resolve returns the real place of a path, which may start with "~" or be
// relative to base. It follows the links in as much of it as exists.
func Resolve(base, path string) string { return vault.Resolved(Absolute(base, path)) }

// Absolute is [Resolve] without following links.
func Absolute(base, path string) string {
	if path = vault.ExpandTilde(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
