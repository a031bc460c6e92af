package migrate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// What the user has said of a group.
const (
	Pending   = "pending"
	Approved  = "approved"
	Dismissed = "dismissed"
)

// A Group is the pages to which one thing would happen.
type Group struct {
	// Key is move:<folder>, fold:<page>, unite:<name>, relink:, keep: or unclear:.
	Key     string   `json:"key"`
	Action  string   `json:"action"`
	Target  string   `json:"target,omitempty"`
	Status  string   `json:"status,omitempty"`  // none for keep and unclear
	Finding string   `json:"finding,omitempty"` // its box in the review note
	Private bool     `json:"private,omitempty"` // its target is
	Members []Member `json:"members"`
}

// A Member is a page of a group, or for relink a note's path in the vault.
type Member struct {
	Page    string `json:"page"`
	Hash    string `json:"hash,omitempty"`
	Name    string `json:"name,omitempty"` // a new one
	Reason  string `json:"reason,omitempty"`
	Struck  bool   `json:"struck,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// Acts reports whether the group would change anything, and so needs approval.
func (g Group) Acts() bool { return g.Action != Keep && g.Action != Unclear }

// Active returns the members that are not struck out.
func (g Group) Active() []Member {
	return slices.DeleteFunc(slices.Clone(g.Members), func(m Member) bool { return m.Struck })
}

// Title says what the group would do.
func (g Group) Title() string { return english.title(g.Action, len(g.Active()), g.Target) }

func (g Group) destination(m Member) string {
	return g.Target + "/" + cmp.Or(m.Name, path.Base(m.Page))
}

// refined is refined.json.
type refined struct {
	Groups   []Group        `json:"groups"`
	Folders  map[string]int `json:"folders"` // with their numbers of pages
	Outside  Links          `json:"outside"`
	Language string         `json:"language"`
	ByRules  bool           `json:"byRules"` // no model has judged, so none is called later
	Key      string         `json:"key"`     // identifies the groups and their members
}

// refine sorts the verdicts into groups, and proposes them unless they stand already.
func (m *Migrator) refine(r *record, s *wiki.Snapshot, verdicts map[string]verdict) error {
	pages := pagesOf(s)
	next := &refined{Groups: groupsOf(s, pages, verdicts), Folders: foldersOf(pages), Language: s.Wording.Language}
	next.ByRules = !slices.ContainsFunc(pages, func(p *wiki.Page) bool { return !verdicts[p.Slug].ByRule })
	all := slices.Clone(next.Groups)
	for i := range all {
		all[i].Status = Approved
	}
	if outside := s.Plan(choose(s, all, nil).moves(s)...).Outside; len(outside) > 0 {
		next.Groups, next.Outside = append(next.Groups, relinkGroup(outside)), linksIn(s, outside)
	}
	order := []string{Move, Fold, Unite, Relink, Keep, Unclear}
	slices.SortFunc(next.Groups, func(a, b Group) int {
		return cmp.Or(slices.Index(order, a.Action)-slices.Index(order, b.Action), cmp.Compare(a.Key, b.Key))
	})
	var key strings.Builder
	for _, g := range next.Groups {
		for _, member := range g.Members {
			if g.Acts() {
				key.WriteString(g.Key + "\x00" + g.Target + "\x00" + member.Page + "\x00" + member.Name + "\n")
			}
		}
	}
	next.Key = vault.Hash([]byte(key.String()))
	if old, err := m.approvals(r); r.phase == Judged && err == nil && old.Key == next.Key && !old.stale {
		for i, g := range next.Groups {
			if at := slices.IndexFunc(old.Groups, func(o Group) bool { return o.Key == g.Key }); at >= 0 {
				next.Groups[i].Finding = old.Groups[at].Finding
			}
		}
		return r.save("refined", next, next.markdown(r.id))
	}
	return m.proposeAll(r, next)
}

// relinkGroup holds the user's notes, which count as private: they are not looked into.
func relinkGroup(outside []wiki.FileEdit) Group {
	g := Group{Key: Relink + ":", Action: Relink, Members: []Member{}}
	for _, e := range outside {
		g.Members = append(g.Members, Member{Page: e.Path, Private: true})
	}
	return g
}

func groupsOf(s *wiki.Snapshot, pages []*wiki.Page, verdicts map[string]verdict) []Group {
	groups := map[string]Group{}
	add := func(action, name, target string, p *wiki.Page, v verdict) {
		g := groups[action+":"+name]
		if g.Key == "" {
			into, err := s.Page(target)
			g = Group{Key: action + ":" + name, Action: action, Target: target, Private: action != Move && err == nil && into.Private}
		}
		g.Members = append(g.Members, Member{Page: p.Slug, Hash: p.Hash(), Name: v.Name, Reason: v.Reason, Private: p.Private})
		groups[g.Key] = g
	}
	var remaining []*wiki.Page
	for _, p := range pages {
		v := verdicts[p.Slug]
		if add(v.Action, v.Target, v.Target, p, v); v.Action != Fold && v.Name == "" {
			remaining = append(remaining, p)
		}
	}
	for _, twins := range twinsOf(remaining) {
		survivor := survivorOf(s, twins, verdicts)
		for _, p := range twins {
			if p != survivor && (!p.Private || survivor.Private) {
				add(Unite, wiki.Slug(p.Name()), survivor.Slug, p, verdict{})
			}
		}
	}
	return slices.Collect(maps.Values(groups))
}

// survivorOf prefers the twin that is kept, then one that is already where another
// is to go (which could not move onto it), and then one that has been given a home.
func survivorOf(s *wiki.Snapshot, twins []*wiki.Page, verdicts map[string]verdict) *wiki.Page {
	isKept := func(p *wiki.Page) bool { return verdicts[p.Slug].Action == Keep }
	moves := func(p *wiki.Page) bool { return verdicts[p.Slug].Action == Move }
	isThere := func(p *wiki.Page) bool {
		return slices.ContainsFunc(twins, func(q *wiki.Page) bool { return moves(q) && verdicts[q.Slug].Target == vault.Parent(p.Slug) })
	}
	for _, prefers := range []func(*wiki.Page) bool{isKept, isThere, moves} {
		if some := slices.DeleteFunc(slices.Clone(twins), func(p *wiki.Page) bool { return !prefers(p) }); len(some) > 0 {
			return s.Survivor(some)
		}
	}
	return s.Survivor(twins)
}

// After returns the number of pages in each folder once the groups that count
// have been carried out.
func After(before map[string]int, groups []Group, counts func(Group) bool) map[string]int {
	homes := map[string]string{} // where a page goes; "/" is the archive
	for _, g := range groups {
		for _, m := range g.Active() {
			switch {
			case !counts(g):
			case g.Action == Fold || g.Action == Unite:
				homes[m.Page] = "/"
			case g.Action == Move && homes[m.Page] == "":
				homes[m.Page] = g.Target
			}
		}
	}
	after := maps.Clone(before)
	for page, home := range homes {
		after[vault.Parent(page)]--
		after[home]++
	}
	maps.DeleteFunc(after, func(folder string, n int) bool { return n <= 0 || folder == "/" })
	return after
}
