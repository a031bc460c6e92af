package routine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// echo is how long after a firing a change may still be its work.
const echo = 30 * time.Second

// activity is what the listings have shown of the user's files.
type activity struct {
	files   vault.Mirror
	changes map[string]change // nil before the first listing
	pruned  time.Time         // when old changes were last dropped

	// chain and ended belong to the longest chain that has just had a firing end.
	chain int
	ended time.Time
}

// stamp returns what a rename keeps of a file, and nothing if it is gone.
func (a *activity) stamp(p string) string {
	if file, ok := a.files.Get(p); ok {
		return fmt.Sprint(file.Size, "@", file.ModTime.UnixNano())
	}
	return ""
}

type change struct {
	at    time.Time
	added time.Time // when it appeared, if this process has seen that
	chain int       // the number of firings that may have led to it
}

// notice notes the files that a listing shows changed, and has the watches look
// once they may have settled.
func (r *Runner) notice(l *vault.Listing, now time.Time) {
	a := &r.activity
	first := a.changes == nil
	if first {
		a.changes = map[string]change{}
		for _, s := range r.states {
			for p := range s.Seen {
				a.files.Put(vault.File{Path: p}) // so that the listing can show it gone
			}
		}
	}
	if now.Sub(a.pruned).Abs() > maxSettle {
		maps.DeleteFunc(a.changes, func(_ string, c change) bool { return now.Sub(c.at) > 2*maxSettle })
		a.pruned = now
	}
	changed := a.files.Sync(l, func(p string) bool {
		theirs := r.Vault.Classify(p).Zone == vault.UserNote
		if _, known := a.files.Get(p); theirs && !known && !first {
			a.changes[p] = change{added: now}
		}
		return theirs
	})
	if len(changed) == 0 && !first {
		return
	}
	chain := r.chain(now)
	for _, p := range changed {
		a.changes[p] = change{now, a.changes[p].added, chain}
	}
	for _, e := range r.notes {
		if s := r.states[e.path]; s != nil {
			if s.carry(a, changed); e.runs() && e.schedule == nil {
				s.look = earliest(s.look, now.Add(e.settle))
			}
		}
	}
}

// chain counts the firings that may have led to a change just now. Nothing says
// who wrote a file, so each that runs, or has just ended, is suspected.
func (r *Runner) chain(now time.Time) (chain int) {
	if now.Sub(r.activity.ended).Abs() < echo {
		chain = r.activity.chain
	}
	for _, s := range r.states {
		if s.Open == nil {
			continue
		}
		if w, _ := r.Inbox.Job(s.Open.Job); w.HeldUntil.IsZero() {
			chain = max(chain, s.Open.Chain+1)
		}
	}
	return chain
}

// carry follows the notes that a watch has seen through edits and renames.
func (s *state) carry(a *activity, changed []string) {
	gone := map[string][]string{}
	for _, p := range changed {
		seen, known := s.Seen[p]
		if !known {
			continue
		}
		if stamp := a.stamp(p); stamp != "" && stamp != seen.Stamp {
			s.Seen[p] = sighting{stamp, seen.Sum, seen.Sum != ""}
		}
	}
	for p, seen := range s.Seen {
		if _, exists := a.files.Get(p); !exists {
			gone[seen.Stamp] = append(gone[seen.Stamp], p)
		}
	}
	if len(gone) == 0 {
		return
	}
	for p := range a.changes { // not only the latest: a sync service may add before it removes
		stamp := a.stamp(p)
		if _, seen := s.Seen[p]; !seen && len(gone[stamp]) > 0 {
			old := gone[stamp][0]
			s.Seen[p], gone[stamp] = s.Seen[old], gone[stamp][1:]
			delete(s.Seen, old)
		}
	}
}

// matching returns the user's notes that pass a filter. somora's own files, the
// wiki and memories are never among them.
func (r *Runner) matching(ctx context.Context, filter string) ([]recall.Document, error) {
	docs, err := r.Index.All(ctx, recall.Query{Text: filter, Source: recall.SourceVault})
	return slices.DeleteFunc(docs, func(d recall.Document) bool {
		place := r.Vault.Classify(d.Path)
		return place.Template || place.Conflict
	}), err
}

// arm starts a routine from now. A watch may have had to wait for the index, so a
// note that was made after it is still new.
func (r *Runner) arm(ctx context.Context, e entry, s *state, now time.Time) error {
	seen, look := map[string]sighting{}, time.Time{}
	if e.schedule == nil {
		docs, err := r.matching(ctx, e.filter)
		if err != nil {
			return err
		}
		for _, doc := range docs {
			file, _ := r.activity.files.Get(doc.Path)
			if !r.activity.changes[doc.Path].added.Before(s.edited) && !s.edited.IsZero() && file.ModTime.After(e.modified) {
				look = now
			} else {
				seen[doc.Path] = r.sight(ctx, e, doc.Path)
			}
		}
	}
	s.Armed, s.Last, s.Seen, s.Missed, s.look = e.armed(), now, seen, time.Time{}, look
	return nil
}

func (r *Runner) sight(ctx context.Context, e entry, p string) sighting {
	seen := sighting{Stamp: r.activity.stamp(p)}
	if e.repeat {
		doc, _ := r.Index.Get(ctx, p, recall.Viewer{}) // one that cannot be read counts as empty
		seen.Sum = digest(doc.Text)
	}
	return seen
}

// watch fires for the oldest note that is new to the routine and has settled.
func (r *Runner) watch(ctx context.Context, e entry, s *state, now time.Time) error {
	docs, err := r.matching(ctx, e.filter)
	if err != nil {
		return err
	}
	settled := func(p string) bool {
		c := r.activity.changes[p]
		if c.at.After(now) { // the clock was set back
			c.at = now
			r.activity.changes[p] = c
		}
		if at := c.at.Add(e.settle); at.After(now) {
			s.look = earliest(s.look, at)
			return false
		}
		return true
	}
	if s.look = (time.Time{}); s.Seen == nil {
		s.Seen = map[string]sighting{}
	}
	maps.DeleteFunc(s.Seen, func(p string, _ sighting) bool { return r.activity.stamp(p) == "" && settled(p) })
	for _, doc := range slices.Backward(docs) {
		before, seen := s.Seen[doc.Path]
		if r.activity.stamp(doc.Path) == "" || seen && !before.Stale || !settled(doc.Path) {
			continue
		}
		if s.Seen[doc.Path] = r.sight(ctx, e, doc.Path); seen && s.Seen[doc.Path].Sum == before.Sum {
			continue
		}
		if chain := r.activity.changes[doc.Path].chain; chain < maxChain {
			s.fire(firing{Due: now, Note: doc.Path, Chain: chain}, now)
		} else {
			s.Paused = fmt.Sprintf("routines seem to set each other off: %d in a row ran on a note that changed during the one before", maxChain)
		}
		s.look = now
		break
	}
	return nil
}

// errGone ends a firing whose note is no longer there.
var errGone = errors.New("the note is gone")
