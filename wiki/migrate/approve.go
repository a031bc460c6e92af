package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/wiki"
)

const findingKind = "wiki_migration"

// approvals are the groups with what the user has said of them.
type approvals struct {
	refined
	note    string // the review note's path
	problem string // why it cannot be read
	stale   bool   // its boxes no longer count
}

// approvals reads the review note. From the start of a run, those of that
// moment count, but for the links outside the wiki, which can follow later.
func (m *Migrator) approvals(r *record) (*approvals, error) {
	a := &approvals{}
	if r.phase == Planned {
		return a, nil
	}
	if err := r.read("refined", &a.refined); err != nil {
		return nil, err
	}
	items, read, frozen := map[string]review.Item{}, map[string]bool{}, map[string]Group{}
	if r.phase != Judged {
		for _, g := range r.run.Groups {
			frozen[g.Key] = g
		}
	}
	for i := range a.Groups {
		g := &a.Groups[i]
		if was, ok := frozen[g.Key]; ok || !g.Acts() {
			if ok {
				*g = was
			}
			continue
		}
		if g.Status = Pending; r.phase != Judged && g.Action != Relink {
			continue
		}
		if id, _, _ := strings.Cut(g.Finding, "-"); !read[id] {
			n, _ := m.Review.Show(id) // one that is unknown has no items, and so is stale
			read[id], a.note, a.problem = true, cmp.Or(a.note, n.Path), cmp.Or(a.problem, n.Problem)
			for _, item := range n.Items {
				items[item.ID] = item
			}
		}
		item := items[g.Finding]
		status, open := map[review.State]string{review.Pending: Pending, review.Ticked: Approved, review.Dismissed: Dismissed}[item.State]
		if !open || a.problem != "" || len(item.Members) != len(g.Members) {
			a.stale = a.stale || item.State != review.Applied
			continue
		}
		g.Status = status
		for k, member := range item.Members {
			g.Members[k].Struck = member.Struck
		}
	}
	return a, nil
}

// proposeAll writes a new review note for the groups, and withdraws any other.
func (m *Migrator) proposeAll(r *record, f *refined) error {
	var old []string
	for _, n := range m.Review.List(false) {
		if len(n.Items) > 0 && n.Items[0].Kind == findingKind {
			old = append(old, n.ID)
		}
	}
	if err := m.Review.Settle(review.Withdrawn, wordsFor(f.Language).superseded, old...); err != nil {
		return err
	}
	var acting []*Group
	for i := range f.Groups {
		if f.Groups[i].Acts() {
			acting = append(acting, &f.Groups[i])
		}
	}
	if err := m.propose(r, f, acting...); err != nil {
		return err
	}
	return r.enter(mark{Phase: Judged})
}

func (m *Migrator) propose(r *record, f *refined, groups ...*Group) error {
	w := wordsFor(f.Language)
	for some := range slices.Chunk(groups, review.MaxFindings) {
		series := review.Series{Name: w.series, Intro: fmt.Sprintf(w.intro, r.id), Apart: true}
		findings := make([]review.Finding, len(some))
		for i, g := range some {
			finding := review.Finding{Kind: findingKind, Title: w.title(g.Action, len(g.Members), code(g.Target)), Rank: float64(-i)}
			if g.Action == Relink {
				finding.Body = w.relinkBody
			}
			for k, member := range g.Members {
				finding.Members = append(finding.Members, review.Member{Key: member.Page, Title: member.markdown()})
				series.Private, g.Members[k].Struck = series.Private || g.Private || member.Private, false
			}
			findings[i] = finding
		}
		ids, err := m.Review.Propose(series, findings...)
		if err != nil {
			return err
		}
		for i, g := range some {
			g.Finding, g.Status = ids[i], ""
		}
	}
	return r.save("refined", f, f.markdown(r.id))
}

// A Choice is the user's word on some groups.
type Choice struct {
	Groups  []string // by key
	Actions []string // every group of these: move, fold, unite or relink
	Dismiss bool
	// Strike and Restore name pages to leave out of their groups, or to take back in.
	Strike, Restore []string
}

// Approve ticks the review note. The caller must have the user's word for it.
func (m *Migrator) Approve(ctx context.Context, id string, c Choice) (*Status, error) {
	return work(ctx, m, id, func(r *record) (*Status, error) {
		a, err := m.reopen(r, c)
		if err != nil {
			return nil, err
		}
		ticks, err := a.ticks(c)
		if err != nil {
			return nil, err
		}
		for _, tick := range ticks {
			if _, err := m.Review.Tick(ctx, tick); err != nil {
				return nil, err
			}
		}
		return m.status(r)
	})
}

// reopen returns the approvals, with boxes that count for all that c names.
func (m *Migrator) reopen(r *record, c Choice) (*approvals, error) {
	named := slices.Concat(c.Groups, c.Actions)
	isRelink := func(name string) bool { return strings.TrimSuffix(name, ":") == Relink }
	relink := slices.ContainsFunc(named, isRelink)
	if err := r.expect(Judged, Undone); err != nil && (r.phase != Migrated || !relink || len(slices.DeleteFunc(named, isRelink)) > 0) {
		return nil, err
	}
	a, err := m.approvals(r)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(a.Groups, func(g Group) bool { return g.Action == Relink })
	switch {
	case r.phase == Undone || r.phase == Judged && a.stale:
		err = m.proposeAll(r, &a.refined)
	case relink && (at < 0 || a.stale):
		// Notes may have come to link to these pages since they were judged.
		var outside []wiki.FileEdit
		if outside, err = m.outside(r, a); err != nil || len(outside) == 0 {
			return a, err
		}
		a.Groups = append(slices.DeleteFunc(a.Groups, func(g Group) bool { return g.Action == Relink }), relinkGroup(outside))
		err = m.propose(r, &a.refined, &a.Groups[len(a.Groups)-1])
	default:
		return a, nil
	}
	if err != nil {
		return nil, err
	}
	return m.approvals(r)
}

// outside returns the edits that notes outside the wiki need for the approved groups.
func (m *Migrator) outside(r *record, a *approvals) ([]wiki.FileEdit, error) {
	s, err := m.Wiki.Fresh()
	if err != nil {
		return nil, err
	}
	if r.phase != Migrated {
		return s.Plan(choose(s, a.Groups, nil).moves(s)...).Outside, nil
	}
	last, err := r.lastReport()
	if err != nil {
		return nil, err
	}
	return s.PlanRelink(last.Moves).Outside, nil
}

// ticks checks all of a choice before any of it is made.
func (a *approvals) ticks(c Choice) (ticks []review.Choice, err error) {
	if len(c.Groups)+len(c.Actions) == 0 {
		return nil, refuse("name what you mean: an action (move, fold, relink), the twins, or a group by its key")
	}
	for _, action := range c.Actions {
		if !slices.Contains([]string{Move, Fold, Unite, Relink}, action) {
			return nil, refuse("%q is not an action that needs approval: use move, fold, unite or relink", action)
		}
	}
	used := map[string]bool{}
	for _, g := range a.Groups {
		chosen := slices.Contains(c.Actions, g.Action)
		for _, key := range c.Groups {
			if g.Acts() && strings.EqualFold(strings.TrimRight(key, ":/"), strings.TrimSuffix(g.Key, ":")) {
				chosen, used[key] = true, true
			}
		}
		if !chosen {
			continue
		}
		tick := review.Choice{ID: g.Finding, Dismiss: c.Dismiss}
		for _, member := range g.Members {
			names := func(name string) bool {
				is := strings.EqualFold(strings.TrimSuffix(name, ".md"), strings.TrimSuffix(member.Page, ".md"))
				used[name] = used[name] || is
				return is
			}
			if slices.ContainsFunc(c.Strike, names) {
				tick.Strike = append(tick.Strike, member.Page)
			} else if slices.ContainsFunc(c.Restore, names) {
				tick.Restore = append(tick.Restore, member.Page)
			}
		}
		if want := map[bool]string{true: Dismissed, false: Approved}[c.Dismiss]; g.Status != want || len(tick.Strike)+len(tick.Restore) > 0 {
			ticks = append(ticks, tick)
		}
	}
	for _, key := range c.Groups {
		if !used[key] {
			err = errors.Join(err, refuse("there is no group %q to approve: `somora wiki migrate status` lists them", key))
		}
	}
	for _, page := range slices.Concat(c.Strike, c.Restore) {
		if !used[page] {
			err = errors.Join(err, refuse("%q is in none of the groups that you named: `somora wiki migrate status --pages` lists theirs", page))
		}
	}
	return ticks, err
}
