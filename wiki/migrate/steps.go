package migrate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// maxChain is how often a page may be folded on into another.
const maxChain = 8

// A Step is what happens to one page.
type Step struct {
	Action string `json:"action"` // move, fold or unite
	Page   string `json:"page"`
	To     string `json:"to"` // its new slug, or that of the page which takes it in
	// Skipped says why the step is not taken.
	Skipped string `json:"skipped,omitempty"`

	page, into *wiki.Page
}

type steps []Step

// choose lists the steps of the approved groups. failed has the causes for
// which earlier attempts could not move or fold a file.
func choose(s *wiki.Snapshot, groups []Group, failed map[string]error) (list steps) {
	folded := map[string]int{}
	for _, action := range []string{Fold, Unite, Move} {
		for _, g := range groups {
			if g.Action != action || g.Status != Approved {
				continue
			}
			for _, member := range g.Active() {
				if _, ok := folded[member.Page]; ok {
					continue
				}
				st := stepFor(s, g, member)
				if st.page != nil && failed[st.page.Path] != nil {
					st.Skipped = failed[st.page.Path].Error()
				}
				if action != Move && st.Skipped == "" {
					folded[member.Page] = len(list)
				}
				list = append(list, st)
			}
		}
	}
	direct := slices.Clone(list)
	for _, at := range folded {
		st := &list[at]
		for hops := 0; st.Skipped == ""; hops++ {
			next, ok := folded[st.into.Slug]
			if !ok {
				break
			}
			if st.into, st.To = direct[next].into, direct[next].To; hops == maxChain {
				st.To, st.Skipped = direct[at].To, "the folds run in a circle"
			}
		}
	}
	return list
}

// exactly finds a page by its whole slug, and never one that only has its name.
func exactly(s *wiki.Snapshot, slug string) *wiki.Page {
	at, found := slices.BinarySearchFunc(s.Pages, slug, func(p *wiki.Page, slug string) int { return cmp.Compare(p.Slug, slug) })
	if !found {
		return nil
	}
	return s.Pages[at]
}

func stepFor(s *wiki.Snapshot, g Group, m Member) Step {
	st := Step{Action: g.Action, Page: m.Page, To: g.Target, page: exactly(s, m.Page)}
	if g.Action == Move {
		st.To = g.destination(m)
	} else {
		st.into = exactly(s, g.Target)
	}
	switch {
	case st.page == nil:
		st.Skipped = "it is gone, or cannot be read"
	case st.page.Hash() != m.Hash:
		st.Skipped = "it has changed since it was judged"
	case g.Action == Move:
		// Even a place that another step would free counts as taken, so that steps
		// can be taken back in any order.
		if file, taken := s.Resolve("/"+s.Dir+"/"+st.To+".md", st.page); taken && file != st.page.Path {
			st.Skipped = st.To + " exists already"
		}
	case st.into == nil:
		st.Skipped = g.Target + " is gone"
	}
	return st
}

// moves returns the steps that are not skipped, as the wiki plans them.
func (list steps) moves(s *wiki.Snapshot) (moves []wiki.Move) {
	archived := map[string]bool{}
	for _, st := range list {
		switch {
		case st.Skipped != "":
		case st.Action == Move:
			moves = append(moves, wiki.Move{From: st.Page, To: st.To})
		default:
			place := s.Archive(st.Page)
			for n := 2; archived[strings.ToLower(place)]; n++ {
				place = s.Archive(fmt.Sprint(st.Page, "-", n))
			}
			archived[strings.ToLower(place)] = true
			moves = append(moves, wiki.Move{From: st.Page, To: place, Into: st.To})
		}
	}
	return moves
}

// An effect is all that a run would write. The dry run shows it and the run applies it.
type effect struct {
	before  *wiki.Snapshot
	grown   *wiki.Snapshot    // with the text of the folds
	texts   map[string][]byte // of the pages that take others in, by path
	steps   steps
	plan    *wiki.Plan
	left    []wiki.FileEdit // outside the wiki, and not approved
	entries map[string][]wiki.Edit
}

// prepare works out the effect of the approved groups. With a judge, it first
// has the missing entries of folds written.
func (m *Migrator) prepare(ctx context.Context, r *record, s *wiki.Snapshot, groups []Group, judge Judge, failed map[string]error) (*effect, error) {
	e := &effect{before: s, steps: choose(s, groups, failed)}
	for i, st := range e.steps {
		if st.Skipped != "" {
			continue
		}
		if info, err := os.Lstat(m.Vault.Abs(st.page.Path)); err == nil && info.Mode()&os.ModeSymlink != 0 {
			e.steps[i].Skipped = "it is a symbolic link, which could lead nowhere from another folder"
		}
	}
	if err := m.entries(ctx, r, e, judge); err != nil {
		return nil, err
	}
	m.report(Progress{ID: r.id, Stage: "Following the links"})
	for again := true; again; {
		e.foldAll()
		e.grown = s.With(e.texts)
		e.plan, again = e.grown.Plan(e.steps.moves(s)...), false
		reasons := map[string]string{}
		for _, skipped := range e.plan.Skipped {
			reasons[skipped.Move.From] = skipped.Reason
		}
		for i, st := range e.steps {
			if reason := reasons[st.Page]; reason != "" && st.Skipped == "" {
				// The text of a page that stays must not be in another as well.
				e.steps[i].Skipped, again = reason, again || st.Action != Move
			}
		}
	}
	e.left = allow(e.plan, groups)
	return e, nil
}

// allow takes the edits outside the wiki that the user has not approved out of a plan.
func allow(p *wiki.Plan, groups []Group) (left []wiki.FileEdit) {
	approved, struck := false, vault.PathSet{}
	for _, g := range groups {
		if g.Action == Relink {
			approved = g.Status == Approved
			for _, member := range g.Members {
				struck[member.Page] = member.Struck
			}
		}
	}
	p.Outside = slices.DeleteFunc(p.Outside, func(e wiki.FileEdit) bool {
		if !approved || struck[e.Path] {
			left = append(left, e)
		}
		return !approved || struck[e.Path]
	})
	return left
}
