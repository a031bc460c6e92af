package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"
)

// rules hold all that Classify depends on. They are replaced, never changed.
type rules struct {
	version  uint64
	agents   []string
	settings settings
}

// settings are what Obsidian's own configuration says about paths.
type settings struct {
	files     map[string]settingsFile // by vault path
	prefixes  []string
	patterns  []*regexp.Regexp
	templates []string
}

// A settingsFile has the fields that matter in any of settingsFiles.
type settingsFile struct {
	Filters   []string `json:"userIgnoreFilters"`
	Core      string   `json:"folder"`
	Templater string   `json:"templates_folder"`
}

var settingsFiles = []string{"app.json", "templates.json", "plugins/templater-obsidian/data.json"}

// covers says whether a path is excluded, and whether it is a template.
func (s *settings) covers(p string) (excluded, template bool) {
	p = norm.NFC.String(p)
	lower := strings.ToLower(p)
	excluded = slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(lower, prefix) }) ||
		slices.ContainsFunc(s.patterns, func(re *regexp.Regexp) bool { return re.MatchString(p) })
	if len(s.templates) > 0 {
		return excluded, slices.ContainsFunc(s.templates, func(dir string) bool { return Within(lower, dir) })
	}
	for dir := range strings.SplitSeq(Parent(lower), "/") {
		// People sort such folders with a prefix: "_templates", "99 - Templates".
		name := strings.TrimLeftFunc(dir, func(r rune) bool { return r < 'a' || r > 'z' })
		template = template || name == "templates" || name == "vorlagen"
	}
	return excluded, template
}

// SettingsPaths returns the vault paths where [Vault.Classify] may find Obsidian
// settings, whether or not the files exist. Each device can give its config
// folder another dot-name, so every dot-folder counts.
func (v *Vault) SettingsPaths() []string {
	entries, _ := os.ReadDir(v.root)
	var paths []string
	for _, entry := range entries {
		if dir := entry.Name(); hidden(dir) && dir != ".trash" && !entry.Type().IsRegular() {
			for _, file := range settingsFiles {
				paths = append(paths, dir+"/"+file)
			}
		}
	}
	return paths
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

func (s *settings) equal(o settings) bool {
	return slices.Equal(s.prefixes, o.prefixes) && slices.Equal(s.templates, o.templates) &&
		slices.EqualFunc(s.patterns, o.patterns, func(a, b *regexp.Regexp) bool { return a.String() == b.String() })
}

func (v *Vault) readSettings(old settings) settings {
	s := settings{files: map[string]settingsFile{}}
	for _, p := range v.SettingsPaths() {
		data, err := os.ReadFile(v.Abs(p))
		if missing(err) && !evicted(v.Abs(p)) {
			continue
		}
		var file settingsFile
		if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file) != nil {
			file = old.files[p] // caught half-written: excluded notes must not show meanwhile
		}
		s.files[p] = file
		s.add(file)
	}
	return s
}

func (s *settings) add(file settingsFile) {
	for _, filter := range file.Filters {
		filter = norm.NFC.String(strings.TrimSpace(filter))
		if len(filter) > 2 && filter[0] == '/' && filter[len(filter)-1] == '/' {
			if re, err := regexp.Compile("(?i)" + filter[1:len(filter)-1]); err == nil {
				s.patterns = append(s.patterns, re)
			}
		} else if filter != "" {
			s.prefixes = append(s.prefixes, strings.ToLower(filter))
		}
	}
	for _, dir := range []string{file.Core, file.Templater} {
		if dir = path.Clean("/" + strings.TrimSpace(dir))[1:]; dir != "" {
			s.templates = append(s.templates, folded(dir))
		}
	}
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
	if stands, ok := placeholderFor(name); ok {
		name = stands
	}
	return oneOf(name, "AGENTS.md", "SOUL.md")
}

// placeholderFor returns the name that an iCloud placeholder stands for.
func placeholderFor(name string) (string, bool) {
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
