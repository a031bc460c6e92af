package wiki

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// Who described a folder.
const (
	OriginTemplate = "template"
	OriginDeep     = "deep"
	OriginUser     = "user"
	OriginUnknown  = "unknown"
)

// Structure is what the structure file says.
type Structure struct {
	Path            string // in the vault; the file need not exist
	TemplateVersion int    // 0 for a grown wiki that was never migrated
	Folders         []Folder
}

// A Folder is a folder of the wiki, or one that could be.
type Folder struct {
	Path    string `json:"path"`
	Purpose string `json:"purpose"` // empty if nobody has described it
	Origin  string `json:"origin"`
	Since   string `json:"since,omitempty"`
	Exists  bool   `json:"exists"`
	Pages   int    `json:"pages"` // directly in it
}

func (s *Snapshot) readStructure() Structure {
	st := Structure{Path: s.Dir + "/" + s.Wording.StructureFile}
	for _, w := range []*Wording{s.Wording, wordings()[0], wordings()[1]} {
		file, _ := s.resolver.Resolve("/"+s.Dir+"/"+w.StructureFile, "")
		if p := s.parsed[file]; p != nil {
			st.Path, st.Folders = file, describedIn(p.Source, p.Note)
			st.TemplateVersion, _ = strconv.Atoi(p.Property("template_version"))
			return st
		}
	}
	// A wiki that starts on the template needs no migration.
	if !slices.ContainsFunc(s.Pages, func(p *Page) bool { _, ok := s.Wording.Template(p.Folder()); return !ok }) {
		st.TemplateVersion = TemplateVersion
	}
	return st
}

// describedIn reads the table. The property `folders`, which older wikis have,
// counts only where there is no table.
func describedIn(src []byte, n *note.Note) []Folder {
	var stored, shown []Folder
	list, _ := n.Props["folders"].([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		var cells []string
		for _, key := range []string{"path", "purpose", "origin", "since"} {
			cells = append(cells, fmt.Sprint(cmp.Or(fields[key], any(""))))
		}
		if f, ok := folderOf(cells); ok {
			stored = append(stored, f)
		}
	}
	d := parseDocument(src)
	rows, end := d.table()
	if end < 0 {
		return stored
	}
	for _, at := range rows {
		f, ok := folderOf(cells(d.lines[at].text))
		if i := indexFolder(stored, f.Path); i >= 0 && f.Purpose != "" && f.Purpose != stored[i].Purpose {
			f.Origin = OriginUser
		}
		if i := indexFolder(shown, f.Path); ok && i < 0 {
			shown = append(shown, f)
		} else if ok && f.Purpose != "" {
			shown[i] = f
		}
	}
	return shown
}

func indexFolder(folders []Folder, path string) int {
	return slices.IndexFunc(folders, func(f Folder) bool { return note.Fold(f.Path) == note.Fold(path) })
}

func folderOf(cells []string) (Folder, bool) {
	cells = append(cells, "", "", "", "")
	f := Folder{Path: strings.Trim(cleanSlug(strings.ReplaceAll(cells[0], `\`, "/")), "`*/ "), Purpose: cells[1], Origin: note.Fold(cells[2]), Since: cells[3]}
	switch plain := note.Fold(strings.Trim(f.Purpose, "_*() -—")); {
	case plain == "", plain == "unknown", strings.Contains(plain, "no description yet"), strings.HasPrefix(plain, "noch ") && strings.Contains(plain, "beschr"):
		f.Purpose, f.Origin = "", OriginUnknown
	case f.Origin == "" || f.Origin == OriginUnknown:
		f.Origin = OriginUser
	}
	return f, confined(f.Path) == nil
}

// table returns the rows of the first table, and the place after it or -1.
func (d *document) table() (rows []int, end int) {
	end = -1
	for i, l := range d.lines {
		switch row := strings.Contains(l.text, "|") && !l.code; {
		case end < 0 && row && strings.Contains(l.text, "-") && patterns().rule.MatchString(l.text):
			end = i + 1
		case end >= 0 && row:
			rows, end = append(rows, i), i+1
		case end >= 0 && !l.blank():
			return rows, end
		}
	}
	return rows, end
}

func cells(row string) []string {
	list := strings.Split(strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(row, `\|`, "\x00")), "|"), "|")
	for i := range list {
		list[i] = strings.ReplaceAll(strings.TrimSpace(list[i]), "\x00", "|")
	}
	return list
}

func tableRow(cells ...string) line {
	var text strings.Builder
	text.WriteString("|")
	for _, cell := range cells {
		text.WriteString(" " + strings.ReplaceAll(cell, "|", `\|`) + " |")
	}
	return line{text: text.String()}
}

// RecordMigration is [Wiki.Record], and stamps the structure file with the template's version.
func (w *Wiki) RecordMigration(run vault.Run, entries ...Entry) error {
	return w.write(func(s *Snapshot) error {
		if err := w.record(run, s, entries); err != nil || len(s.Pages) == 0 {
			return err
		}
		err := w.vault.Edit(run, s.Structure.Path, func(old []byte) ([]byte, error) {
			return note.SetProperty(old, "template_version", TemplateVersion)
		})
		return cmp.Or(err, w.wrote(s.Structure.Path))
	})
}

// write calls do with the wiki as it is on disk, and no other write under way.
func (w *Wiki) write(do func(*Snapshot) error) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	s, err := w.Fresh()
	if err != nil {
		return err
	}
	return do(s)
}

// saveStructure adds rows for the folders that have none, fills in empty
// purposes and lists the twins. All else in the file stays.
func (w *Wiki) saveStructure(run vault.Run, s *Snapshot, described ...Folder) error {
	return w.put(run, s.Structure.Path, func(old []byte) []byte { return s.structure(old, described...) })
}

func (s *Snapshot) structure(old []byte, described ...Folder) []byte {
	words := s.Wording
	if old == nil {
		old = fmt.Appendf(nil, "---\nlanguage: %s\ntemplate_version: %d\n---\n\n# %s\n\n%s\n",
			words.Language, s.Structure.TemplateVersion, words.StructureTitle, words.StructureIntro)
	}
	d := parseDocument(old)
	if _, end := d.table(); end < 0 {
		d.insertBlock(len(d.lines), tableRow(words.Columns...), line{text: "|---|---|---|---|"})
	}
	rows, end := d.table()
	rowOf := map[string]int{}
	for _, at := range rows {
		f, _ := folderOf(cells(d.lines[at].text))
		rowOf[note.Fold(f.Path)] = at
	}
	for _, f := range slices.Concat(described, s.Public().Folders()) {
		row := []string{f.Path, cmp.Or(f.Purpose, words.Undescribed), f.Origin, cmp.Or(f.Since, s.today())}
		if at, ok := rowOf[note.Fold(f.Path)]; ok {
			if have, _ := folderOf(cells(d.lines[at].text)); have.Purpose == "" && f.Purpose != "" {
				own := cells(strings.TrimSuffix(strings.TrimSpace(d.lines[at].text), " |")) // in columns that the user has added
				d.lines[at].text = tableRow(slices.Concat(row, own[min(len(own), len(row)):])...).text
			}
		} else if f.Exists || f.Origin != OriginTemplate || indexFolder(described, f.Path) >= 0 {
			d.insert(end, tableRow(row...))
			rowOf[note.Fold(f.Path)], end = end, end+1
		}
	}
	d.listTwins(s.Public())
	return d.bytes()
}

// listTwins replaces the list under the heading for twins.
func (d *document) listTwins(s *Snapshot) {
	var list []line
	for _, twins := range s.TwinGroups() {
		var pages []string
		for _, p := range twins {
			pages = append(pages, s.Link(p))
		}
		list = append(list, line{text: "- " + twins[0].key + " — " + strings.Join(pages, ", ")})
	}
	at := d.find(s.Wording.Twins)
	if at >= 0 {
		end := d.end(at)
		own := slices.DeleteFunc(slices.Clone(d.lines[at+1:end]), func(l line) bool {
			return strings.HasPrefix(l.text, "- ") && strings.Contains(l.text, " — [")
		})
		for len(own) > 0 && own[len(own)-1].blank() {
			own = own[:len(own)-1]
		}
		if len(own) == 0 && len(list) == 0 {
			at -= 2 // the heading goes too, with the blank line above it
			if at < 0 || !d.lines[at+1].blank() {
				at++
			}
		}
		d.lines = slices.Replace(d.lines, at+1, end, own...)
	}
	d.add(s.Wording.Twins, s.Wording, list...)
}
