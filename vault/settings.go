package vault

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dlclark/regexp2"
	"golang.org/x/text/unicode/norm"
)

// settings are what Obsidian's own configuration says about paths.
type settings struct {
	files    map[string]settingsFile // by vault path
	prefixes []string                // excluded
	patterns []*regexp2.Regexp       // excluded
	folders  []string                // of templates
	notes    []string                // single templates, without ".md"
}

// A settingsFile has the fields that matter in any of settingsFiles.
type settingsFile struct {
	Filters   []string                    `json:"userIgnoreFilters"`
	Folder    string                      `json:"folder"`
	Template  string                      `json:"template"`
	Templater string                      `json:"templates_folder"`
	ByFolder  []struct{ Template string } `json:"folder_templates"`
	ByName    []struct{ Template string } `json:"file_templates"`
}

var settingsFiles = []string{
	"app.json", "templates.json", "daily-notes.json", "zk-prefixer.json", "note-composer.json",
	"plugins/templater-obsidian/data.json",
}

// covers says whether a path is excluded, and whether it is a template.
func (s *settings) covers(p string) (excluded, template bool) {
	p = norm.NFC.String(p)
	lower := strings.ToLower(p)
	excluded = slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(lower, prefix) }) ||
		slices.ContainsFunc(s.patterns, func(re *regexp2.Regexp) bool {
			found, _ := re.MatchString(p) // it has no time limit to pass
			return found
		})
	template = slices.Contains(s.notes, strings.TrimSuffix(lower, ".md"))
	if len(s.folders) > 0 {
		return excluded, template || slices.ContainsFunc(s.folders, func(dir string) bool { return Within(lower, dir) })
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
		if dir := entry.Name(); HoldsSettings(dir) && !entry.Type().IsRegular() {
			for _, file := range settingsFiles {
				paths = append(paths, dir+"/"+file)
			}
		}
	}
	return paths
}

// HoldsSettings reports whether p, going by its name, may be one of the
// [Vault.SettingsPaths] or a folder above one.
func HoldsSettings(p string) bool {
	top, rest, _ := strings.Cut(p, "/")
	return hidden(top) && top != ".trash" && path.Ext(top) != ".tmp" &&
		slices.ContainsFunc(settingsFiles, func(file string) bool { return Within(file, rest) })
}

func (s *settings) equal(o settings) bool {
	return slices.Equal(s.prefixes, o.prefixes) && slices.Equal(s.folders, o.folders) && slices.Equal(s.notes, o.notes) &&
		slices.EqualFunc(s.patterns, o.patterns, func(a, b *regexp2.Regexp) bool { return a.String() == b.String() })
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
		if path.Base(p) != "templates.json" {
			file.Folder = "" // where new notes go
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
			// It is JavaScript's kind, which can look ahead.
			if re, err := regexp2.Compile(filter[1:len(filter)-1], regexp2.ECMAScript|regexp2.IgnoreCase); err == nil {
				s.patterns = append(s.patterns, re)
			}
		} else if filter != "" {
			s.prefixes = append(s.prefixes, strings.ToLower(filter))
		}
	}
	s.folders = appendPath(appendPath(s.folders, file.Folder), file.Templater)
	s.notes = appendPath(s.notes, strings.TrimSuffix(file.Template, ".md"))
	for _, rule := range slices.Concat(file.ByFolder, file.ByName) {
		s.notes = appendPath(s.notes, strings.TrimSuffix(rule.Template, ".md"))
	}
}

// appendPath adds a path as it was typed into a setting, unless it is empty.
func appendPath(paths []string, typed string) []string {
	if p := path.Clean("/" + strings.TrimSpace(typed))[1:]; p != "" {
		return append(paths, folded(p))
	}
	return paths
}
