package task

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// A record is what the home knows of a task.
type record struct {
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Former []string `json:"former,omitempty"` // names
	Digest string   `json:"digest"`
	Gone   int64    `json:"gone,omitempty"` // when its note was first missed
	// From has the least rights, and all marks, of those who have had a hand in it.
	From team.Caller `json:"from,omitzero"`

	// The rest is about the latest of its attempts. Outcome is a status.
	Attempts int       `json:"attempts,omitempty"`
	Owner    string    `json:"owner,omitempty"`
	Outcome  string    `json:"outcome,omitempty"`
	Result   string    `json:"result,omitempty"` // inert
	Run      vault.Run `json:"run,omitzero"`     // that wrote the result

	// Closed is how its note was last seen, if it had ended.
	Closed closed `json:"closed,omitzero"`
}

// closed spares a start from reading a note that has not changed since its end.
type closed struct {
	Stamp  uint64 `json:"stamp"`
	Status string `json:"status"`
}

func (r record) job() string {
	if r.Attempts == 0 {
		return ""
	}
	return fmt.Sprintf("task-%s-%d", r.ID, r.Attempts)
}

// join returns the rights and marks of a task that one more caller has a hand in.
// That caller is told of its end.
func join(from, other team.Caller) team.Caller {
	joined := from
	if other.Agent != "" {
		rights := team.Rights{For: slices.Concat(from.Rights.For, other.Rights.For), Mode: other.Rights.Mode, Depth: max(from.Rights.Depth, other.Rights.Depth)}
		if slices.Sort(rights.For); from.Agent != "" {
			rights.Mode = rights.Mode.Narrow(cmp.Or(from.Rights.Mode, tool.Ask))
		}
		joined, rights.For = other, slices.Compact(rights.For)
		joined.Rights = rights
	}
	joined.Private, joined.Untrusted = from.Private || other.Private, from.Untrusted || other.Untrusted
	return joined
}

// An entry is a note with its record, which has no ID until one is needed.
type entry struct {
	*page
	rec  record
	twin string // the task of which it is a stale copy
}

func (e *entry) from() team.Caller {
	return join(e.rec.From, team.Caller{Private: e.Private, Untrusted: e.Untrusted})
}

// behind reports whether the note does not show the end of the latest attempt.
func (e *entry) behind() bool { return e.rec.Outcome == Doing || e.attempts < e.rec.Attempts }

// status is the note's, unless the home knows better.
func (e *entry) status() string {
	if e.behind() && e.Status != Done && e.Status != Cancelled {
		return e.rec.Outcome
	}
	return e.Status
}

// A board is all tasks at one moment.
type board struct {
	entries []*entry
	byName  map[string]*entry
	missing []record          // whose notes are not there
	cycles  map[*entry]string // that each task is part of
}

// read brings the pages up to date with the disk.
func (l *List) read(records map[string]record) (pages []*page, err error) {
	listing, err := l.opts.Vault.Scan(l.dir)
	if err != nil {
		return nil, err
	}
	known, ended := make(map[string]*page, len(l.pages)), map[string]record{}
	if l.pages == nil {
		for _, r := range records {
			ended[l.dir+"/"+r.Name+".md"] = r
		}
	}
	for _, file := range listing.Files {
		l.based = l.based || strings.EqualFold(path.Ext(file.Path), ".base")
		p := l.pages[file.Path]
		if r := ended[file.Path]; r.Closed.Status != "" && r.Closed.Stamp == file.Stamp {
			p = &page{Task: Task{Name: r.Name, Path: file.Path, Status: r.Closed.Status}, key: fold(r.Name), id: r.ID, attempts: r.Attempts, stamp: file.Stamp, unread: &file}
		} else if p == nil || p.stamp != file.Stamp {
			if place := l.opts.Vault.Classify(file.Path); !vault.IsMarkdown(file.Path) || place.Conflict || place.Zone == vault.Hidden {
				continue
			}
			p = l.load(file, p)
		}
		pages, known[file.Path] = append(pages, p), p
	}
	l.pages = known
	return pages, nil
}

// fill reads a note of which only its end was known.
func (l *List) fill(e *entry) *entry {
	if e.unread != nil {
		*e.page = *l.load(*e.unread, nil)
		e.changed = time.Time{} // it has been at rest
	}
	return e
}

func (l *List) load(file vault.File, before *page) *page {
	data, err := []byte(nil), fmt.Errorf("it is over %d MB; link to long material", maxNoteBytes>>20)
	if file.Size <= maxNoteBytes {
		data, err = l.opts.Vault.Read(file.Path)
	}
	p := parse(l.dir, file.Path, data)
	if err != nil {
		p.Problem = err.Error()
		return p
	}
	p.Private = l.opts.Team.Privacy().Text(file.Path, data) || strings.Contains(p.Text, note.PrivateMark)
	p.Untrusted, p.stamp, p.changed = inbox.Clipped(file.Path, data), file.Stamp, time.Now()
	// A sync keeps a file's time, so that counts only for what was there at the start.
	if before != nil && before.hash == p.hash {
		p.changed = before.changed
	} else if l.pages == nil && file.ModTime.Before(p.changed) {
		p.changed = file.ModTime
	}
	return p
}

// look pairs the notes with their records.
func (l *List) look() (*board, error) {
	records, err := l.book.All()
	if err != nil {
		return nil, err
	}
	pages, err := l.read(records)
	if err != nil {
		return nil, err
	}
	b := &board{byName: map[string]*entry{}}
	for _, p := range pages {
		e := &entry{page: p}
		b.entries, b.byName[p.key] = append(b.entries, e), e
	}
	for _, e := range b.entries {
		if base := path.Base(e.key); b.byName[base] == nil {
			b.byName[base] = e
		}
	}
	b.pair(records)
	b.findCycles()
	return b, nil
}

func (b *board) pair(records map[string]record) {
	taken := make(map[string]bool, len(records))
	pair := func(match func(*entry) (record, bool)) (left bool) {
		for _, e := range b.entries {
			if e.rec.ID != "" {
				continue
			}
			if r, ok := match(e); ok && r.ID != "" && !taken[r.ID] {
				e.rec, taken[r.ID] = r, true
			} else {
				left = true
			}
		}
		return left
	}
	named, worded := map[string]record{}, map[string][]record{}
	if pair(func(e *entry) (record, bool) { return records[e.id], records[e.id].Name == e.Name }) &&
		pair(func(e *entry) (record, bool) { return records[e.id], true }) { // renamed
		for _, r := range records {
			if other, ok := named[fold(r.Name)]; !ok || other.Gone != 0 {
				named[fold(r.Name)] = r
			}
			worded[r.Digest] = append(worded[r.Digest], r)
		}
		pair(func(e *entry) (record, bool) { r := named[fold(e.Name)]; return r, r.Gone == 0 || r.Digest == e.digest })
	}
	for _, e := range b.entries {
		if e.rec.ID != "" {
			continue
		}
		// A copy is a new task, with the limits of what it was copied from.
		for _, r := range append([]record{records[e.id], named[fold(e.Name)]}, worded[e.digest]...) {
			if r.ID == e.id || r.Digest == e.digest || r.Gone == 0 {
				e.rec.From = join(e.rec.From, r.From)
			}
			if r.Attempts > 0 && slices.Contains(r.Former, e.Name) && r.Digest == e.digest {
				e.twin = r.Name
			}
		}
		e.rec.From.Job = ""
	}
	for id, r := range records {
		if !taken[id] {
			b.missing = append(b.missing, r)
		}
	}
}

// named finds a task as a link or a model names it.
func (b *board) named(name string) *entry {
	name = fold(name)
	if _, rest, ok := strings.Cut(name, "_tasks/"); ok {
		name = rest
	}
	return b.byName[name]
}

func (l *List) find(name string) (*board, *entry, error) {
	b, err := l.look()
	if err != nil {
		return nil, nil, err
	}
	e := cmp.Or(b.named(name), b.named(targets(name)[0]))
	if e == nil {
		return nil, nil, fmt.Errorf("%w %.100q in %s", ErrUnknown, name, l.dir)
	}
	return b, l.fill(e), nil
}

// findCycles names each circle of unfinished tasks.
func (b *board) findCycles() {
	const shown = 8
	b.cycles = map[*entry]string{}
	var trail []*entry
	depth, seen := map[*entry]int{}, map[*entry]bool{}
	var visit func(*entry)
	visit = func(e *entry) {
		if at := depth[e]; at > 0 {
			var names []string
			for _, member := range trail[at-1 : min(len(trail), at-1+shown)] {
				names = append(names, member.Name)
			}
			if len(trail) > at-1+shown {
				names = append(names, "…")
			}
			b.cycles[e] = strings.Join(append(names, e.Name), " → ")
		}
		if e == nil || seen[e] || e.status() == Done {
			return
		}
		trail = append(trail, e)
		seen[e], depth[e] = true, len(trail)
		for _, name := range e.DependsOn {
			visit(b.named(name))
		}
		trail, depth[e] = trail[:len(trail)-1], 0
	}
	for _, e := range b.entries {
		visit(e)
	}
}

// ready returns who can start a task now, or else why it waits, or what is wrong with it.
func (l *List) ready(b *board, e *entry) (owner, waits, problem string) {
	if cycle := b.cycles[e]; cycle != "" {
		return "", "", "its dependencies form a cycle (" + cycle + "); remove one of them"
	}
	if e.twin != "" {
		return "", "", "it is an old copy of " + e.twin + ", which has run; delete it, or change its text"
	}
	var open []string
	for _, name := range e.DependsOn {
		if dep := b.named(name); dep == nil {
			return "", "", fmt.Sprintf("it depends on %.100q, which is no task; correct depends_on", name)
		} else if dep.status() != Done {
			open = append(open, fmt.Sprintf("%s (%s)", dep.Name, cmp.Or(dep.status(), "unreadable")))
		}
	}
	agent, isAgent := l.opts.Team.Resolve(e.Owner)
	switch {
	case len(open) > 0:
		return "", "for " + strings.Join(open, ", "), ""
	case e.Text == "" && (strings.HasPrefix(path.Base(e.Name), "Untitled") || strings.HasPrefix(path.Base(e.Name), "Unbenannt")):
		return "", "for a name or a text", ""
	case e.Owner != "" && isAgent:
		owner = agent
	case e.Owner != "" && !l.opts.Mates.Has(e.Owner):
		return "", "for " + e.Owner + ", who is no agent or teammate", ""
	default:
		if owner = l.opts.Mates.Free(e.from(), e.Owner); owner == "" {
			return "", "for " + cmp.Or(e.Owner, "an owner"), ""
		}
	}
	if l.unsettled(e) > 0 {
		return owner, "until the typing has stopped", ""
	}
	if !l.acts(e) {
		return owner, "for `somora serve`", ""
	}
	return owner, "", ""
}

func (l *List) acts(e *entry) bool { return l.opts.Serving || l.mine[e.rec.ID] }

// unsettled is how much longer a note must stay as it is.
func (l *List) unsettled(e *entry) time.Duration {
	if e.sent {
		return 0
	}
	return l.opts.Config.quiet() - time.Since(e.changed)
}
