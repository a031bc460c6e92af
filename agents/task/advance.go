package task

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the view
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	retryAfter = time.Minute
	keepGone   = 90 * 24 * time.Hour
	// missingAfter is how long a note may be away while it is saved, moved or synced.
	missingAfter = 5 * time.Second
	// materialBytes of the tasks that one depends on are shown with it.
	materialBytes = 8000
	// maxNoted ended notes are put on record in one look, since each waits for the disk.
	maxNoted = 100
)

//go:embed Tasks.base
var view string

// advance does what is due, and returns how long it is until more is, or zero.
// Once ctx has ended it only writes results.
func (l *List) advance(ctx context.Context) (wait time.Duration) {
	soon := func(d time.Duration) { wait = min(d, cmp.Or(wait, d)) }
	try := func(err error) {
		if err != nil {
			l.opts.Log.Warn("cannot bring a task up to date; trying again in a minute", "cause", err)
			soon(retryAfter)
		}
	}
	if l.opts.Vault.Writable() != nil {
		return 0 // its return brings a listing
	}
	b, err := l.look()
	if err != nil {
		try(err)
		return wait
	}
	awaits, noted := false, 0
	defer func() {
		l.tally.Store(nil)
		l.awaits.Store(awaits || slices.ContainsFunc(b.entries, func(e *entry) bool { return e.rec.Outcome == Doing }))
	}()
	try(l.writeView(b))
	for _, r := range b.missing {
		try(l.miss(&r))
		if job, known := l.opts.Inbox.Record(r.job()); known && r.Outcome == Doing && (l.opts.Serving || l.mine[r.ID]) {
			if left := missingAfter - time.Since(time.UnixMilli(r.Gone)); left > 0 {
				soon(left)
			} else if _, settled := l.opts.Crew.Settled(job); !settled {
				l.opts.Inbox.Cancel(job.ID)
			}
		}
	}
	for _, e := range b.entries {
		if l.acts(e) && e.rec.ID != "" {
			try(l.follow(e))
			if now := (closed{e.stamp, e.Status}); (e.Status == Done || e.Status == Cancelled) && !e.behind() && e.Problem == "" && e.rec.Closed != now && noted < maxNoted {
				e.rec.Closed, noted = now, noted+1
				try(l.save(e))
			}
		}
	}
	for _, e := range b.entries {
		if e.Problem != "" || e.status() != Todo || !l.acts(e) || ctx.Err() != nil {
			continue
		}
		if owner, waits, _ := l.ready(b, e); owner != "" && waits == "" {
			awaits = true
			l.awaits.Store(true)
			try(l.start(ctx, b, e, owner))
		} else if owner != "" {
			soon(max(l.unsettled(e), time.Millisecond))
		}
	}
	return wait
}

// writeView gives Obsidian a table of the tasks, once there is one.
func (l *List) writeView(b *board) error {
	if l.based || len(b.entries) == 0 {
		return nil
	}
	filter, _ := json.Marshal("file.inFolder(" + strconv.Quote(l.dir) + ")") // a string always encodes, and JSON is YAML
	err := l.opts.Vault.Create(vault.Run{}, path.Join(l.dir, "Tasks.base"), []byte(strings.Replace(view, "{folder}", string(filter), 1)))
	if l.based = err == nil || errors.Is(err, fs.ErrExist); l.based {
		return nil
	}
	return err
}

// miss keeps the record of a deleted note for as long as a sync may bring it back.
func (l *List) miss(r *record) error {
	if r.Gone == 0 {
		r.Gone = time.Now().UnixMilli()
		return l.book.Put(r.ID, *r)
	}
	if vault.Expired(l.opts.Vault.Home(), time.Now(), keepGone)(time.UnixMilli(r.Gone)) {
		return l.book.Delete(r.ID)
	}
	return nil
}

// save records an entry as its note now is.
func (l *List) save(e *entry) error {
	r := &e.rec
	if r.Name != "" && r.Name != e.Name && !slices.Contains(r.Former, r.Name) {
		r.Former = append(slices.Clone(r.Former), r.Name)
	}
	r.ID, r.Name, r.Gone, r.From = cmp.Or(r.ID, strings.ToLower("t"+rand.Text()[:9])), e.Name, 0, e.from()
	return l.book.Put(r.ID, *r)
}

// follow brings a record up to date with its job, and the note with the record.
func (l *List) follow(e *entry) error {
	// Done on a later attempt may be the last one's, brought back by a sync.
	if e.rec.Outcome == Doing && (e.Status == Cancelled || e.Status == Done && e.rec.Attempts == 1) {
		l.opts.Inbox.Cancel(e.rec.job())
	}
	if l.conclude(e) || e.rec.Name != e.Name || e.rec.Gone != 0 {
		if err := l.save(e); err != nil {
			return err
		}
	}
	return l.show(e)
}

// conclude takes the end of a task's job into its record, and reports whether it has.
func (l *List) conclude(e *entry) bool {
	if e.rec.Outcome != Doing {
		return false
	}
	job, known := l.opts.Inbox.Record(e.rec.job())
	result, settled := l.opts.Crew.Settled(job)
	if settled {
		job, known = l.opts.Inbox.Record(job.ID) // it may have ended only just now
	}
	answer := strings.Join(append([]string{job.Answer}, result.FollowUps...), "\n\n")
	switch {
	case !known:
		e.end(Failed, "somora stopped as this task began.")
	case !settled:
		return false
	case job.Stopped:
		e.end(Cancelled, "It was stopped.")
	case job.Error != "":
		e.end(Failed, job.Error)
	case job.Report.Forced != "":
		e.end(Failed, answer)
	default:
		e.end(Done, answer)
	}
	e.rec.From = join(e.rec.From, team.Caller{Private: result.Private, Untrusted: result.Untrusted})
	for _, part := range l.opts.Inbox.Records(func(j *work.Job) bool { return known && (j.ID == job.ID || j.Root == job.ID) }) {
		e.rec.From = join(e.rec.From, team.Caller{Private: part.Report.Private, Untrusted: part.Report.Untrusted})
	}
	return true
}

func (e *entry) end(outcome, result string) {
	if outcome == Failed {
		result += "\n\nSet the status to todo to try again."
	}
	if e.rec.Outcome, e.rec.Result = outcome, note.Inert(result); e.rec.Run.ID == "" {
		e.rec.Run = vault.NewRun("Result in " + e.Path)
	}
}

// show writes what the home knows into a note that is behind.
func (l *List) show(e *entry) error {
	r := e.rec
	if !e.behind() || e.Problem != "" || r.Outcome == Doing && e.Status != Todo || r.Outcome != Doing && l.opts.Vault.Undone(r.Run.ID) {
		return nil
	}
	return l.opts.Vault.Edit(r.Run, e.Path, func(src []byte) (_ []byte, err error) {
		now := &entry{page: parse(l.dir, e.Path, src), rec: r}
		pairs := []any{propStatus, now.status(), propID, r.ID}
		if now.Owner == "" {
			pairs = append(pairs, propOwner, r.Owner)
		}
		if r.From.Private {
			pairs = append(pairs, "somora", "local")
		}
		if r.Outcome != Doing {
			title := r.Owner
			if r.Attempts > 1 {
				title += fmt.Sprintf(", attempt %d", r.Attempts)
			}
			src, pairs = withResult(src, title, r.Result), append(pairs, propAttempts, r.Attempts)
		}
		if src, err = set(src, pairs...); now.hash == e.hash { // somora's own change is no typing
			l.pages[e.Path] = &page{hash: vault.Hash(src), changed: e.changed}
		}
		return src, err
	})
}

// start queues the next attempt. What an agent has set draws on that agent's
// budget once; an attempt that the user asks for has its own.
func (l *List) start(ctx context.Context, b *board, e *entry, owner string) error {
	before := e.rec
	material, marks := l.material(b, e)
	from := join(e.from(), marks)
	e.rec.From, e.rec.From.Job, e.rec.Digest = from, "", e.digest
	setter, _ := l.opts.Inbox.Record(from.Job) // whose undo takes the task back with its result
	e.rec.Attempts, e.rec.Owner, e.rec.Outcome, e.rec.Result, e.rec.Run = max(e.rec.Attempts, e.attempts)+1, owner, Doing, "", setter.Run
	if err := l.save(e); err != nil {
		return err
	}
	w := team.Work{
		ID: e.rec.job(), Agent: owner, Session: "task-" + e.rec.ID, Apart: from.Job == "",
		Text:  strings.TrimSpace("# " + path.Base(e.Name) + "\n\n" + e.Text),
		Frame: strings.TrimSpace(templates.Prompt("task", "from", cmp.Or(from.Agent, "the user")) + "\n\n" + material),
	}
	var err error
	if _, isAgent := l.opts.Team.Resolve(owner); isAgent {
		_, err = l.opts.Crew.Start(ctx, from, w)
	} else {
		_, err = l.opts.Mates.Send(ctx, from, owner, w)
	}
	if errors.Is(err, team.ErrFull) || err != nil && ctx.Err() != nil { // the end of another job, or the next start, brings another look
		before.ID, before.Digest = e.rec.ID, e.digest
		e.rec = before
		return l.save(e)
	}
	if err != nil {
		e.end(Failed, err.Error())
		if err := l.save(e); err != nil {
			return err
		}
	}
	return l.show(e)
}

// material returns the tasks that one depends on, with their marks.
func (l *List) material(b *board, e *entry) (text string, marks team.Caller) {
	var parts []string
	for _, name := range e.DependsOn {
		dep := l.fill(b.named(name))
		text := dep.Text
		if dep.behind() { // the page is as it was before its result was written
			text += "\n\n" + dep.rec.Result
		}
		room := materialBytes / len(e.DependsOn)
		if len(text) > room {
			text = "[Only its end is shown; the whole is in " + dep.Path + ".]\n" + clip.Text(text, len(text)-room, room)
		}
		parts = append(parts, templates.Prompt("task-result", "name", dep.Name, "text", session.Fence(text)))
		marks = join(marks, team.Caller{Private: dep.from().Private, Untrusted: dep.from().Untrusted})
	}
	return strings.Join(parts, "\n\n"), marks
}
