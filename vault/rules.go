package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// rules hold all that Classify depends on. They are replaced, never changed.
type rules struct {
	version  uint64
	agents   []string
	settings settings
}

// refreshRules reads the settings and the set of agents again, and returns
// a version that grows whenever they classify differently.
func (v *Vault) refreshRules() uint64 {
	defer v.locks.lock("rules")()
	old := v.rules.Load()
	r := &rules{version: old.version, agents: v.findAgents(old.agents), settings: v.readSettings(old.settings)}
	if !slices.Equal(r.agents, old.agents) || !r.settings.equal(old.settings) {
		r.version++
	}
	v.rules.Store(r)
	return r.version
}

// findAgents lists the agents. One whose folder cannot be read stays as it was.
func (v *Vault) findAgents(old []string) []string {
	dirs, err := readNames(v.Abs(v.agents))
	if err != nil && !missing(err) {
		return old
	}
	var agents []string
	for _, dir := range dirs {
		if hidden(dir) || conflictCopy(dir) || oneOf(dir, "_review", "_tasks", "_skills") {
			continue
		}
		known, abs := slices.Contains(old, dir), v.Abs(v.agents+"/"+dir)
		names, err := readNames(abs)
		if err != nil && !missing(err) && known || slices.ContainsFunc(names, persona) {
			agents = append(agents, dir)
		}
	}
	slices.Sort(agents)
	return agents
}

func persona(name string) bool {
	if stands, ok := PlaceholderFor(name); ok {
		name = stands
	}
	return oneOf(name, "AGENTS.md", "SOUL.md")
}

// PlaceholderFor returns the name that an iCloud placeholder stands for.
func PlaceholderFor(name string) (string, bool) {
	name, dot := strings.CutPrefix(name, ".")
	name, suffix := strings.CutSuffix(name, ".icloud")
	return name, dot && suffix && name != ""
}

// evicted reports whether an iCloud placeholder stands for the file abs.
func evicted(abs string) bool {
	_, err := os.Lstat(filepath.Join(filepath.Dir(abs), "."+filepath.Base(abs)+".icloud"))
	return err == nil
}

// missing reports whether err means that nothing is at a path.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
