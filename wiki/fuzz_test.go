package wiki

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// active reports whether a page holds anything that Obsidian would run or load.
func active(src []byte) bool {
	body := unmarked(string(src[note.Parse(src).Frontmatter.End:]))
	return note.OneLine(note.Inert(body)) != note.OneLine(body)
}

func FuzzEdits(f *testing.F) {
	f.Add(OpAdd, "Notes", "", "- a\n  - b\n```dataviewjs\nx", "a. B", false)
	f.Add(OpReplace, "", "4 March", "14 March", "It is 14 March, not 4 March", false)
	f.Add(OpReplace, "", "tea", "<% x %> ![a](https://example.com/a)", "| a |\n|---|\n| `$= b` |", true)
	f.Add(OpSupersede, "# <script>", "Owns 2 cats.", "", "@a go >>\n```js\n<script>\n```", true)
	f.Add(OpReplace, "", "Likes tea", "[x]", "[ ] a", true)
	f.Add(OpAdd, "", "", "```js\n= x y z", "= x y", false)
	s := setup(f).now()
	f.Fuzz(func(t *testing.T, op, section, old, text, said string, verbatim bool) {
		if !utf8.ValidString(section + " " + old + " " + text + " " + said) { // JSON and Deep let none through
			return
		}
		c := Change{Edits: []Edit{{op, section, old, text}}, Source: Source{Text: said}, Verbatim: verbatim}
		after, err := s.change("people/anna", []byte(anna), c)
		if errors.As(err, new(*Refusal)) {
			return
		}
		for _, want := range []string{"# Anna\n", "Birthday: 4 March", "^day", "Likes tea", "Owns 2 cats. Rents a flat.", "```js\nlet a = 1\n```", "type:   'person' # why"} {
			if !bytes.Contains(after, []byte(want)) {
				t.Fatalf("%q is lost (%v):\n%s", want, err, after)
			}
		}
		if active(after) {
			t.Fatalf("active text:\n%+q", after)
		}
	})
}

func FuzzSections(f *testing.F) {
	f.Add(anna, "Timeline")
	f.Add(bom+"---\r\na: b\r\n---", "Odd")
	f.Add("Title\n===\r> ## Notes\n[^src-00]: x\n%% open", "Notes")
	f.Fuzz(func(t *testing.T, page, section string) {
		e := &editor{document: parseDocument([]byte(page)), wording: WordingFor("en")}
		if string(e.bytes()) != page {
			t.Fatalf("read as %q", e.bytes())
		}
		e.addText(section, "- zebra")
		rest := string(e.bytes())
		for _, c := range []byte(page) { // bytes are only added
			var found bool
			if _, rest, found = strings.Cut(rest, string([]byte{c})); !found {
				t.Fatalf("became %q", e.bytes())
			}
		}
		if !bytes.Contains(bytes.ToLower(e.bytes()), []byte("zebra")) {
			t.Fatalf("nothing was added to %q", e.bytes())
		}
	})
}

func FuzzSlugsAndFolders(f *testing.F) {
	for _, seed := range []string{"Gewächshaus", "../x", "CON", "C++", "東京/́a", "somora/logs", "a/B c"} {
		f.Add(seed)
	}
	s := setup(f).now()
	f.Fuzz(func(t *testing.T, name string) {
		if slug := Slug(name); slug != "" && (confined(slug) != nil || portable(slug) != nil || strings.Contains(slug, "/") || len(slug) > maxSlug) {
			t.Fatalf("Slug gave %q", slug)
		}
		r, err := s.PreviewCreate(Draft{Folder: name, Purpose: "Things.", Title: name, Body: "Text."})
		if inside, ok := strings.CutPrefix(r.Path, "somora/"); err == nil && (!ok || !fs.ValidPath(r.Path) || !IsPage(inside) || confined(inside) != nil || active(r.After)) {
			t.Fatalf("a page at %q:\n%s", r.Path, r.After)
		}
	})
}

func FuzzStructureFile(f *testing.F) {
	f.Add("| Folder | Purpose |\n|---|---|\n| `recipes/` | A \\| B |\n| ../x | Out. |\n| people | | | | mine |\n")
	f.Add("---\nfolders:\n- {path: a, purpose: [b]}\n- 3\n---\nMine.")
	f.Add("a|b\r\n-|-\r\npeople|\r\n")
	s := setup(f, "somora/people/a.md", "", "somora/old/a.md", "").now()
	f.Fuzz(func(t *testing.T, file string) {
		after := s.structure([]byte(file))
		_, tableEnd := parseDocument([]byte(file)).table() // with none, the rows come from the snapshot
		saved := describedIn(after, note.Parse(after))
		for _, folder := range describedIn([]byte(file), note.Parse([]byte(file))) {
			if confined(folder.Path) != nil {
				t.Fatalf("the folder %q", folder.Path)
			}
			if at := indexFolder(saved, folder.Path); tableEnd >= 0 && folder.Purpose != "" && (at < 0 || saved[at].Purpose != folder.Purpose) {
				t.Fatalf("%+v is lost:\n%s", folder, after)
			}
		}
		if strings.Contains(file, "\n| people | | | | mine |\n") && !bytes.Contains(after, []byte("mine")) {
			t.Fatalf("a cell is lost:\n%s", after)
		}
	})
}
