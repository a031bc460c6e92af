package routine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

// Folder is where an agent's routines are.
func Folder(v *vault.Vault, agent string) string { return path.Join(v.AgentsDir(), agent, "routines") }

// An entry is a file in a routines folder.
type entry struct {
	*Routine
	path, agent, sum string
	modified         time.Time
	err              error
}

func (e entry) runs() bool { return e.Routine != nil && e.err == nil && !e.Off }

// armed changes when what is on record no longer fits the routine.
func (e entry) armed() string { return fmt.Sprint(e.Trigger, " ", e.zone, " ", e.repeat) }

func (r *Runner) entry(p string) (entry, bool) {
	if i := slices.IndexFunc(r.notes, func(e entry) bool { return e.path == p }); i >= 0 {
		return r.notes[i], true
	}
	return entry{path: p}, false
}

// read returns the routines as the disk has them.
func (r *Runner) read() (all []entry) {
	zone := r.now().Location()
	for _, agent := range r.Vault.Agents() {
		dir, count := Folder(r.Vault, agent), 0
		_ = fs.WalkDir(os.DirFS(r.Vault.Abs(dir)), ".", func(name string, file fs.DirEntry, err error) error {
			e := entry{path: path.Join(dir, name), agent: agent}
			switch place := r.Vault.Classify(e.path); {
			case errors.Is(err, fs.ErrNotExist), place.Zone == vault.Hidden, place.Conflict, strings.EqualFold(path.Base(name), "README.md"):
				return nil
			case err != nil:
				e.err = err
			case file.IsDir():
				return nil
			case !vault.IsMarkdown(name):
				e.err = errors.New("a routine is a note: give it the ending .md")
			case count >= maxPerAgent:
				e.err = fmt.Errorf("an agent has at most %d routines: delete some", maxPerAgent)
			default:
				count++
				e.Routine, e.sum, e.err = r.parse(e.path, zone)
				if info, err := file.Info(); err == nil {
					e.modified = info.ModTime()
				}
			}
			all = append(all, e)
			return nil
		})
	}
	return all
}

func (r *Runner) parse(p string, zone *time.Location) (_ *Routine, sum string, err error) {
	f, err := r.Vault.Open(p)
	if err != nil {
		return nil, "", err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxNote+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, "", err
	}
	routine, err := Parse(data, zone)
	return routine, digest(string(data)), err
}

// hear takes in a listing.
func (r *Runner) hear(l *vault.Listing, now time.Time) {
	concerns := func(scope string) bool {
		dir := Folder(r.Vault, r.Vault.Classify(scope).Agent)
		return vault.Within(scope, dir) || vault.Within(dir, scope) || vault.Within(r.Vault.AgentsDir(), scope)
	}
	if (l.Rules != r.rules || slices.ContainsFunc(l.Scopes, concerns)) && r.Vault.Check() == nil {
		r.rules = l.Rules
		r.reread(now)
	}
	r.notice(l, now)
}

// reread reads the notes, and gives each its state, also after a rename.
func (r *Runner) reread(now time.Time) {
	r.zone, r.notes = now.Location(), r.read()
	for _, e := range r.notes {
		if e.sum == "" {
			continue
		}
		s := r.states[e.path]
		for old, was := range r.states {
			if _, exists := r.entry(old); s == nil && !exists && was.Sum == e.sum {
				s = was
				delete(r.states, old)
			}
		}
		if s == nil {
			s = &state{}
		}
		if s.Sum != e.sum {
			s.Sum, s.edited, s.Failures, s.Paused = e.sum, now, 0, ""
			s.look = earliest(s.look, now) // notes may have come while it had a mistake
		}
		s.Path, r.states[e.path] = e.path, s
	}
}

// A Summary is how a routine stands.
type Summary struct {
	Path string
	// State says when it runs next, or why it does not. It is empty if there is a Problem.
	State string
	// Problem is a mistake in the note or the reason for a pause, with its remedy.
	Problem string
}

// List reads the routines, whether or not they run in this process. The
// phrases and time layouts of a State pass through say, which may translate them.
func (r *Runner) List(say func(string) string) (list []Summary) {
	notes := r.read()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.load(); err != nil {
		return []Summary{{Path: r.recordPath(), Problem: err.Error()}}
	}
	for _, e := range notes {
		s := r.states[e.path]
		summary := Summary{Path: e.path}
		switch {
		case e.err != nil:
			summary.Problem = e.err.Error()
		case s != nil && s.Paused != "" && s.Sum == e.sum:
			summary.Problem = "paused, because " + s.Paused + ": edit the note, or switch it off and on, to go on"
		default:
			summary.State = r.describe(e, s, say)
		}
		list = append(list, summary)
	}
	return list
}

func (r *Runner) describe(e entry, s *state, say func(string) string) string {
	if e.Off {
		return say("off")
	}
	now := r.now()
	show := func(t time.Time) string {
		if t = t.In(now.Location()); t.Year() != now.Year() {
			return t.Format(say("Mon 2 Jan 2006 15:04"))
		}
		return t.Format(say("Mon 2 Jan 15:04"))
	}
	if s == nil || s.Armed != e.armed() {
		s = &state{Last: now}
	}
	text := say("watching")
	switch next := r.next(e, s, now); {
	case e.schedule == nil:
	case !next.IsZero():
		text = say("next: ") + show(next)
	case s.Open != nil:
		text = say("under way")
	case s.Fired.IsZero() && s.Missed.IsZero():
		text = say("its time has passed")
	default:
		text = say("finished")
	}
	if !s.Missed.IsZero() {
		text += say("; missed ") + show(s.Missed)
	} else if !s.Fired.IsZero() {
		text += say("; last: ") + show(s.Fired)
	}
	if r.spent(e, s, now) {
		text += say("; the daily limit is reached")
	}
	return text
}
