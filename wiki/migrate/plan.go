package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/wiki"
)

// The kinds of [Item], besides [Unclear] for the pages at the wiki's top.
const (
	MoveFolder     = "move_folder"     // a rule has a place for these pages
	UniteTwins     = "unite_twins"     // they share a name
	FoldReport     = "fold_report"     // they are named for a day
	ReviewPages    = "review_pages"    // their folder is the catch-all for knowledge
	DescribeFolder = "describe_folder" // nobody has said what their folder is for
)

// An Item is something that the rules have noticed.
type Item struct {
	Kind   string   `json:"kind"`
	Name   string   `json:"name"` // of the folder or the twins
	Target string   `json:"target,omitempty"`
	Pages  []string `json:"pages"`
}

// Links counts the links that change, and the files that hold them.
type Links struct {
	Links int `json:"links"`
	Files int `json:"files"`
}

func (l Links) String() string { return count(l.Links, "link") + " in " + count(l.Files, "file") }

// linksIn counts edits, but for those of the property `slug`.
func linksIn(s *wiki.Snapshot, edits []wiki.FileEdit) (l Links) {
	for _, e := range edits {
		n := len(e.Edits)
		if p := s.PageAt(e.Path); p != nil && e.Path != e.NewPath && p.Property("slug") != "" && p.Property("slug") != slugAt(s, e.NewPath) {
			n--
		}
		l.Links, l.Files = l.Links+n, l.Files+min(n, 1)
	}
	return l
}

func slugAt(s *wiki.Snapshot, file string) string {
	return strings.TrimSuffix(strings.TrimPrefix(file, s.Dir+"/"), path.Ext(file))
}

// A Plan is what the rules see in a wiki.
type Plan struct {
	ID       string `json:"id"`
	File     string `json:"file"` // plan.md
	Wiki     string `json:"wiki"` // its folder in the vault
	Language string `json:"language"`
	Pages    int    `json:"pages"`
	Folders  int    `json:"folders"`
	Items    []Item `json:"items"`
	// Outside are the links from the user's notes that the rules' moves would break.
	Outside Links `json:"outside"`
	// Advice says what to do instead, if the wiki is empty or tidy.
	Advice string `json:"advice,omitempty"`
}

// Plan reads the wiki and starts a migration. It changes nothing in the vault.
func (m *Migrator) Plan() (*Plan, error) {
	if err := m.alone(""); err != nil {
		return nil, err
	}
	s, err := m.Wiki.Fresh()
	if err != nil {
		return nil, err
	}
	pages, rules := pagesOf(s), newRules(s)
	p := &Plan{Wiki: s.Dir, Language: s.Wording.Language, Pages: len(pages), Folders: len(foldersOf(pages)), Items: notice(s, pages, rules)}
	var moves []wiki.Move
	for _, page := range pages {
		if v := rules.verdict(page); v.Action == Move {
			moves = append(moves, wiki.Move{From: page.Slug, To: v.Target + "/" + page.Name()})
		}
	}
	if len(moves) > 0 {
		p.Outside = linksIn(s, s.Plan(moves...).Outside)
	}
	if len(pages) == 0 {
		p.Advice = fmt.Sprintf("The wiki in %s/ is empty, so there is nothing to migrate.\n`somora wiki learn FOLDER` proposes facts from your notes.\n"+
			"If your wiki is in another folder, name it as wiki.vaultSubfolder in config.yaml.", s.Dir)
	} else if len(p.Items) == 0 {
		p.Advice = "The wiki is tidy: every page is in a folder with a purpose, and no name is used twice.\n" +
			"To look for dead links and contradictions, use `somora dream lucid`."
	}
	m.planning.Lock()
	defer m.planning.Unlock()
	r := m.recordOf(freeStamp(m.clock(), func(id string) string { return m.recordOf(id).dir }))
	p.ID, p.File = r.id, r.path("plan.md")
	return p, r.save("plan", p, p.markdown())
}

// foldersOf counts the pages directly in each folder.
func foldersOf(pages []*wiki.Page) map[string]int {
	folders := map[string]int{}
	for _, p := range pages {
		folders[p.Folder()]++
	}
	return folders
}

// catchAll is how many pages make the knowledge folder worth a look at each.
const catchAll = 30

func notice(s *wiki.Snapshot, pages []*wiki.Page, r *rules) []Item {
	type key struct{ kind, name, target string }
	found, sizes := map[key][]string{}, foldersOf(pages)
	add := func(p *wiki.Page, k key) { found[k] = append(found[k], p.Slug) }
	knowledge, _ := s.Wording.Proposal("tools")
	for _, p := range pages {
		switch v := r.verdict(p); {
		case r.isReport(p) && r.project(p) != nil:
			add(p, key{FoldReport, "", r.project(p).Slug})
		case v.Action == Move:
			add(p, key{MoveFolder, p.Folder(), v.Target})
		case v.Action == Unclear && r.isReport(p):
			add(p, key{kind: FoldReport})
		case v.Action == Unclear && p.Folder() == "":
			add(p, key{kind: Unclear})
		case v.Action == Unclear:
			add(p, key{kind: DescribeFolder, name: p.Folder()})
		case strings.EqualFold(p.Folder(), knowledge) && sizes[p.Folder()] > catchAll:
			add(p, key{kind: ReviewPages, name: p.Folder()})
		}
	}
	for _, twins := range twinsOf(pages) {
		for _, p := range twins {
			add(p, key{kind: UniteTwins, name: wiki.Slug(p.Name())})
		}
	}
	items := []Item{}
	for k, slugs := range found {
		items = append(items, Item{k.kind, k.name, k.target, slugs})
	}
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Target, b.Target))
	})
	return items
}

// twinsOf returns the sets of pages that share a name. A mere date is none.
func twinsOf(pages []*wiki.Page) (sets [][]*wiki.Page) {
	byName := map[string][]*wiki.Page{}
	for _, p := range pages {
		name := wiki.Slug(p.Name())
		byName[name] = append(byName[name], p)
	}
	maps.DeleteFunc(byName, func(name string, twins []*wiki.Page) bool { return len(twins) < 2 || name == dateOf(twins[0]) })
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sets = append(sets, byName[name])
	}
	return sets
}
