package wiki

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v2"

	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault/note"
)

// TemplateVersion is the version of the folder template.
const TemplateVersion = 1

// Wording is the scaffolding of a wiki in one language. Do not change it.
type Wording struct {
	Language     string
	LanguageName string `yaml:"languageName"` // in English, for prompts

	Current, Properties, Timeline, Notes string // the sections of a page
	Types                                []string
	Folders                              []TemplateFolder
	Reports                              string // the archive of folded pages
	StructureFile                        string `yaml:"structureFile"`

	Months, Columns                                              []string
	Superseded, Session, Line, Other, Recent, Undescribed, Twins string

	SeeAlso        string `yaml:"seeAlso"`
	IndexTitle     string `yaml:"indexTitle"`
	LastUpdate     string `yaml:"lastUpdate"`
	LogTitle       string `yaml:"logTitle"`
	StructureTitle string `yaml:"structureTitle"`
	StructureIntro string `yaml:"structureIntro"`
	MapExisting    string `yaml:"mapExisting"`
	MapTemplate    string `yaml:"mapTemplate"`
	MapExamples    string `yaml:"mapExamples"`
	MapRules       string `yaml:"mapRules"`
}

// A TemplateFolder is a folder that somora proposes.
type TemplateFolder struct {
	Path, Purpose string
	Type          string   // of its pages, if they are of one type
	Aliases       []string // what a grown wiki may call it
}

var wordings = sync.OnceValue(func() (both [2]*Wording) {
	for i, language := range []string{"en", "de"} {
		if err := yaml.UnmarshalStrict(templates.Wiki(language), &both[i]); err != nil {
			panic(err)
		}
	}
	return both
})

// WordingFor returns the German wording for "de", and otherwise the English.
func WordingFor(language string) *Wording {
	if language == "de" {
		return wordings()[1]
	}
	return wordings()[0]
}

// Proposal returns the template folder that stands for a top folder of a grown
// wiki: itself, a subfolder of that name, or one that has it as an alias.
func (w *Wording) Proposal(folder string) (path string, ok bool) {
	name := Slug(folder)
	i := slices.IndexFunc(w.Folders, func(f TemplateFolder) bool {
		return f.Path == name || strings.HasSuffix(f.Path, "/"+name) || slices.Contains(f.Aliases, name)
	})
	if i < 0 {
		return "", false
	}
	return w.Folders[i].Path, true
}

// Template returns the template's folder with that path.
func (w *Wording) Template(path string) (TemplateFolder, bool) {
	if i := slices.IndexFunc(w.Folders, func(f TemplateFolder) bool { return f.Path == note.Fold(path) }); i >= 0 {
		return w.Folders[i], true
	}
	return TemplateFolder{}, false
}

func (w *Wording) sections() []string { return []string{w.Current, w.Properties, w.Timeline, w.Notes} }

// standardSection returns the place of a heading among the four usual sections,
// in either language, or -1.
func standardSection(heading string) int {
	is := func(name string) bool { return strings.EqualFold(name, heading) }
	return max(slices.IndexFunc(wordings()[0].sections(), is), slices.IndexFunc(wordings()[1].sections(), is))
}

// DetectLanguage returns the language of the wiki in a folder on disk, by its
// structure file, its index or its folders; "" if they do not tell.
func DetectLanguage(dir string) string {
	for _, w := range wordings() {
		if src, err := os.ReadFile(filepath.Join(dir, w.StructureFile)); err == nil {
			stated := strings.ToLower(cmp.Or(note.Parse(src).Strings("language")...))
			for _, other := range wordings() {
				if strings.HasPrefix(stated, other.Language) || strings.EqualFold(stated, other.LanguageName) {
					return other.Language
				}
			}
			return w.Language
		}
	}
	index, _ := os.ReadFile(filepath.Join(dir, "index.md"))
	entries, _ := os.ReadDir(dir)
	var votes [2]int
	for i, w := range wordings() {
		if strings.Contains(string(index), "\n"+w.LastUpdate+":") {
			return w.Language
		}
		for _, entry := range entries {
			if _, ok := w.Proposal(entry.Name()); ok && entry.IsDir() {
				votes[i]++
			}
		}
	}
	return [...]string{"de", "", "en"}[cmp.Compare(votes[0], votes[1])+1]
}
