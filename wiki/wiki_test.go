package wiki

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

type fixture struct {
	testing.TB
	*Wiki
	run vault.Run
}

// setup makes a vault from pairs of path and content.
func setup(t testing.TB, files ...string) fixture {
	t.Helper()
	root := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	v, err := vault.Open(vault.Config{Root: root, Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t, Open(v, Options{
		Now: func() time.Time { return time.Date(2026, 5, 9, 7, 45, 0, 0, time.UTC) },
		Private: func(path string, n *note.Note) bool {
			return vault.Within(path, "somora/secret") || n != nil && slices.Contains(n.Strings("somora"), "local")
		},
	}), vault.NewRun("test")}
}

func (f fixture) ok(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) now() *Snapshot {
	s, err := f.Fresh()
	f.ok(err)
	return s
}

func (f fixture) text(path string) string {
	f.Helper()
	src, err := f.vault.Read(path)
	f.ok(err)
	return string(src)
}

func (f fixture) has(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "NOT "); strings.Contains(text, part) == absent {
			f.Errorf("absent=%v: %q in\n%s", absent, part, text)
		}
	}
}

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"Jürgen Groß": "juergen-gross", "Cafe\u0301 [#1]": "cafe-1", "东京": "东京", "Москва": "москва", "हिन्दी": "हिन्दी",
		"C++": "c-plus-plus", "C#": "c-sharp", "CON": "con-page", "../a.png": "a-png", " ": "",
	} {
		if got := Slug(title); got != want || Slug(got) != got {
			t.Errorf("Slug(%q) = %q, want %q", title, got, want)
		}
	}
	if long := strings.Repeat("語", 90); Slug("🙂") == Slug("🙃") || Slug(long+"a") == Slug(long+"b") || len(Slug(long)) > maxSlug {
		t.Error("symbols and long titles must give short, distinct slugs")
	}
}

func TestCreate(t *testing.T) {
	f := setup(t, "Friends/Anna.md", "mine", "somora/stuff/acme.md", "# Acme", "agents/a/SOUL.md", "", "agents/a/memory/bo.md", "")
	source := Source{Text: "Anna lives in Graz. ![x](https://example.com/a.png)\n2020: moved", ID: "a/anna", Agent: "a", Note: "Journal/Monday.md"}
	r, err := f.Create(f.run, Draft{
		Folder: "Contacts", Title: "Anna", Change: Change{Source: source},
		Body: "---\nslug: x\n---\n# Anna\nLives in Graz. ![x](https://example.com/a.png)\n\n## Timeline\n- 2020: moved",
	})
	f.ok(err)
	f.has(f.text("somora/people/anna-wiki.md"), "---\nslug: people/anna-wiki\ntype: person\ncreated: 2026-05-09\n", "a/anna",
		"# Anna\n\n## Current state\n\nLives in Graz.", "[[Friends/Anna]]", "NOT slug: x", "NOT  ![x]")
	page, _ := f.now().Page(r.Slug)
	if traces := page.Traces(); len(traces) != 2 || traces[1].Source != "2026-05-09 · a · [[Journal/Monday]]" {
		t.Errorf("traces: %+v", traces)
	}
	f.has(page.Text(), "NOT src-")
	for want, d := range map[string]Draft{
		"merge into it": {Folder: "companies", Title: "ACME", Body: "x"}, "anna-wiki has": {Folder: "places", Title: "Anna", Body: "x"},
		"not a path": {Folder: "../x", Title: "n", Body: "x"}, "inside the wiki": {Folder: "people", Name: "/etc/n", Body: "x"},
		"nobody has": {Folder: "stuff", Title: "n", Body: "x"}, "is new": {Folder: "recipes", Title: "n", Body: "x"},
		"too deep": {Folder: "a/b/c", Purpose: "p", Title: "n", Body: "x"}, "no pages": {Folder: "Logs", Purpose: "p", Title: "n", Body: "x"},
		"empty": {Folder: "people", Title: "n", Body: "# n"},
	} {
		if _, err := f.Create(f.run, d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", d, err, want)
		}
	}
	_, err = f.Create(f.run, Draft{Folder: "Recipes", Purpose: "A dish | each.", Title: "Bo", Body: "Soup."})
	f.ok(err)
	f.has(f.now().Map(), "- recipes (1): A dish | each.", "- stuff (1): (no description yet)", "- places: ")
	f.has(f.text("somora/recipes/bo.md"), "Soup.")
	if e := f.now().Entity("acme-reserves"); e == nil || e.Slug != "stuff/acme" {
		t.Errorf("entity: %v", e)
	}
}

const olderStructure = `---
language: de
template_version: 1
folders:
  - {path: rezepte, purpose: Alt., origin: deep, since: 2026-01-02}
  - {path: weg, purpose: Gelöscht., origin: deep}
---
# Struktur

| Ordner | Zweck | Herkunft | seit |
|---|---|---|---|
| ` + "`rezepte/`" + ` | Meine Worte. | deep | 2026-01-02 |

Eigener Text.
`

func TestStructureTableWins(t *testing.T) {
	for _, src := range []string{olderStructure, bom + strings.ReplaceAll(olderStructure, "\n", "\r\n")} {
		f := setup(t, "somora/_struktur.md", src, "somora/rezepte/suppe.md", "# Suppe\nWarm.", "somora/personen/suppe.md", "x")
		f.ok(f.saveStructure(f.run, f.now(), Folder{Path: "rezepte", Purpose: "Anders.", Origin: OriginDeep}))
		f.ok(f.Record(f.run))
		if s := f.now(); s.Folder("Rezepte").Origin != OriginUser || s.Structure.TemplateVersion != 1 {
			t.Errorf("%+v", s.Structure)
		}
		f.has(f.now().Map(), "rezepte (1): Meine Worte.", "Vorhandene", "NOT weg")
		saved := f.text("somora/_struktur.md")
		f.has(saved, strings.Split(src, "02 |")[0], "Eigener Text.", "| personen |", "[[personen/suppe]], [[rezepte/suppe]]")
		f.ok(f.Record(f.run))
		if again := f.text("somora/_struktur.md"); again != saved {
			t.Errorf("changed again:\n%q\n%q", saved, again)
		}
	}
}

func TestIndexLogAndOverview(t *testing.T) {
	f := setup(t, "somora/people/anna.md", "# Anna\n"+strings.Repeat("Long words. ", 20), "somora/people/bo.md", "Brother.",
		"somora/secret/plan.md", "x", "somora/people/hidden.md", "---\nsomora: local\n---\nx", "Journal/Monthly/2026-05.md", "")
	f.ok(f.Record(f.run, Entry{Slug: "people/anna", Summary: "new\npage", Promoted: true}, Entry{Slug: "people/hidden"}))
	f.has(f.text("somora/logs/2026-05-wiki.md"), "# Wiki log May 2026\n\n## 2026-05-09\n\n### Promoted\n- [[people/anna]] — new page\n", "NOT hidden")
	f.has(f.text("somora/index.md"), "## People\n", "- [[people/bo]] — Brother.", "- 2026-05-09: [[people/anna]] — new page", "NOT hidden", "NOT secret")
	f.has(f.text("somora/_structure.md"), "NOT secret")
	second := vault.NewRun("second")
	f.options.Now = time.Now
	f.ok(f.Record(second))
	if _, err := f.vault.Undo(second.ID); !errors.Is(err, vault.ErrUnknownRun) {
		t.Errorf("an unchanged wiki was written: %v", err)
	}
	s := f.now().Public()
	f.has(s.Overview(0, 0)+s.Map(), "Recent", "NOT hidden", "NOT secret")
	f.has(s.Overview(150, 0), "Brother", "NOT Recent")
	f.has(s.Overview(60, 0), "[[people/bo]]", "NOT Brother")
	f.has(s.Overview(20, 0), "- People (2)")
	f.has(f.now().Overview(0, 0), "hidden")
}

func TestSnapshotFollowsListings(t *testing.T) {
	f := setup(t, "somora/a/a.md", "[[b]] [[gone]]", "somora/a/c/b.md", "b", "somora/index.md", "[[b]]")
	first := f.now()
	if g := first.Graph(first.Pages[1], 0); len(g.Nodes) != 2 || len(g.Edges) != 1 || first.Tree().Folders[0].Count != 2 {
		t.Errorf("%+v", g)
	}
	if f.now() != first {
		t.Error("nothing changed, but the snapshot did")
	}
	f.ok(os.WriteFile(f.vault.Abs("somora/a/a.md"), []byte("none"), 0o644))
	if s := f.now(); s.Pages[1] != first.Pages[1] || len(s.Backlinks(s.Pages[1])) != 0 || len(first.Backlinks(first.Pages[1])) != 1 {
		t.Error("only the changed page must be parsed again")
	}
	for _, slug := range []string{"../somora/a/a", "index", "/etc/passwd", ""} {
		if _, err := first.Page(slug); !errors.Is(err, ErrNoPage) {
			t.Errorf("%q: %v", slug, err)
		}
	}
}

func TestCheckAndFix(t *testing.T) {
	f := setup(t, "somora/_structure.md", "---\ntemplate_version: 1\n---\n",
		"somora/people/anna-klein.md", "# Anna Klein\n[[Graz]]",
		"somora/people/bo.md", "---\nrelated: [lost, people/cy]\n---\n[[Anna Klein]] [[Graz]] [[nowhere|there]]",
		"somora/people/cy.md", "`Anna Klein` https://example.com/Anna Klein [[graz]]\n\n| a |\n|---|\n| Anna Klein |\n",
		"somora/places/bo.md", "# Bo\nBorn in 1980.", "somora/odd/dee.md", "---\ntype: person\n---\n"+strings.Repeat("x", 300))
	var kinds []string
	for _, finding := range f.now().Check(200) {
		if kinds = append(kinds, finding.Kind); finding.Fix != nil {
			f.ok(f.Fix(f.run, *finding.Fix, false))
		}
	}
	f.has(strings.Join(kinds, " "), "dead_ref dead_ref dead_ref duplicate_page misfiled_page oversized_page wanted_page link_suggestion")
	f.has(f.text("somora/people/bo.md"), "[[people/anna-klein|Anna Klein]] [[Graz]] there", "Born in 1980.", "NOT lost", "wiki:places/bo")
	f.has(f.text("somora/people/cy.md"), "`Anna Klein` https://example.com/Anna Klein", `| [[people/anna-klein\|Anna Klein]] |`)
	f.has(f.text("somora/logs/reports/places--bo.md"), "merged_into: people/bo", "Born in 1980.")
	if left := f.now().Check(0); len(left) != 1 || left[0].Kind != WantedPage {
		t.Errorf("left: %+v", left)
	}
}

func TestTheIndexKeepsTheUsersText(t *testing.T) {
	const mine = "# Start here\n\n## Favourites\n- [[anna]] — my sister\n"
	f := setup(t, "somora/index.md", mine, "somora/people/anna.md", "# Anna\n\nLikes tea.\n")
	f.ok(f.Record(f.run))
	f.ok(os.WriteFile(f.vault.Abs("somora/index.md"), []byte(f.text("somora/index.md")+"Call her on Sunday.\n"), 0o600))
	f.ok(os.WriteFile(f.vault.Abs("somora/people/bo.md"), []byte("# Bo\n"), 0o600))
	f.ok(f.Record(f.run))
	f.has(f.text("somora/index.md"), mine+"\nCall her on Sunday.\n\nLast update: ", "— Likes tea.\n- [[people/bo]]\n")
}

func TestExamplesNameOnlyFoldersThatTakePages(t *testing.T) {
	f := setup(t)
	f.Reload(Options{Examples: []string{"People", "misc"}})
	f.has(f.now().Map(), "such as: people/name", "NOT misc")
}
