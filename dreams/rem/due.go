package rem

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault"
)

// maxAttempts is how often a session is tried on a model that answers, but not usably.
const maxAttempts = 4

// A watched session is one that a listing has shown.
type watched struct {
	path, agent string
	stamp       uint64
	changed     time.Time
	reset       bool // it was archived just now, so it need not go idle
	unread      bool // it may hold something new

	failure  error
	failures int
	retry    time.Time
	parked   bool // no retry will help until it, or a setting, changes
}

// Sync notes which sessions have changed. At first that is all of them.
func (r *REM) Sync(listing *vault.Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, gone := range r.files.Sync(listing, func(string) bool { return false }) {
		delete(r.sessions, gone)
	}
	for _, f := range listing.Files {
		if !vault.Within(f.Path, r.Vault.AgentsDir()) {
			continue
		}
		if place := r.Vault.Classify(f.Path); place.Zone == vault.Session && !place.Conflict {
			if w := r.watch(f.Path, place.Agent); w.stamp != f.Stamp {
				w.stamp, w.unread, w.parked = f.Stamp, true, false
				if w.changed = r.Dreams.Now().Round(0); f.ModTime.Before(w.changed) {
					w.changed = f.ModTime
				}
			}
		}
	}
	for agent, old := range r.agents {
		dir := path.Join(r.Vault.AgentsDir(), agent)
		if slices.ContainsFunc(listing.Scopes, func(scope string) bool {
			return scope == "" || vault.Within(dir, scope) || scope == dir || vault.Parent(scope) == dir
		}) {
			if r.agents[agent] = r.settingsOf(agent); !old.same(r.agents[agent]) {
				r.resume(agent)
			}
		}
	}
	r.Dreams.Wake()
}

func (s settings) same(other settings) bool {
	return s.Model == other.Model && slices.Equal(s.Fallback, other.Fallback) && s.Thinking == other.Thinking &&
		s.ChunkTokens == other.ChunkTokens && (s.err == nil) == (other.err == nil)
}

func (r *REM) watch(file, agent string) *watched {
	if r.sessions[file] == nil {
		r.sessions[file] = &watched{path: file, agent: agent}
		r.files.Put(vault.File{Path: file})
	}
	return r.sessions[file]
}

// Ended makes a session known before a listing shows it, for a run that is asked
// for at once. The archive of one that was reset is read without waiting.
func (r *REM) Ended(agent, id string, reset bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.watch(path.Join(r.Vault.AgentsDir(), agent, "sessions", id+".jsonl"), agent)
	if reset {
		w.reset, w.unread, w.changed = true, true, r.Dreams.Now().Round(0)
		r.Dreams.Wake()
	}
}

// Resume ends the pauses after failures, for when the models have changed.
func (r *REM) Resume() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resume("")
	r.Dreams.Wake()
}

func (r *REM) resume(agent string) {
	for _, w := range r.sessions {
		if agent == "" || w.agent == agent {
			w.failures, w.retry, w.parked = 0, time.Time{}, false
		}
	}
}

// dueAt gives the zero time for a session that needs nothing. The caller holds r.mu.
func (r *REM) dueAt(w *watched, now time.Time) time.Time {
	if !w.unread || w.parked {
		return time.Time{}
	}
	s, known := r.agents[w.agent]
	if !known {
		s = r.settingsOf(w.agent)
		r.agents[w.agent] = s
	}
	if w.changed.After(now) || w.retry.After(now.AddDate(0, 0, 2)) { // the clock was set back
		w.changed, w.retry = now, time.Time{}
	}
	at := w.changed
	if !w.reset {
		at = at.Add(s.idle())
	}
	switch {
	case !s.Enabled:
		return time.Time{}
	case w.retry.After(at):
		return w.retry
	}
	return at
}

func (r *REM) due() (first time.Time) {
	if _, err := r.Dreams.Gate.Resolve(""); errors.Is(err, gate.ErrNoModel) && len(r.Dreams.Gate.Models()) == 0 {
		return first
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.Dreams.Now().Round(0)
	for _, w := range r.sessions {
		if at := r.dueAt(w, now); !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// pick returns the sessions for a run, oldest first, so that a correction comes
// after what it corrects. A run that was asked for takes them all.
func (r *REM) pick(run *dreams.Run) (picked []watched) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.Dreams.Now().Round(0)
	for _, w := range r.sessions {
		at := r.dueAt(w, now)
		switch {
		case run.Agent != "" && run.Agent != w.agent:
		case !run.Scheduled || !at.IsZero() && !at.After(now):
			picked = append(picked, *w)
		case w.failure != nil:
			run.Fail(w.agent, w.failure) // so that status goes on showing it
		}
	}
	slices.SortFunc(picked, func(a, b watched) int { return cmp.Or(a.changed.Compare(b.changed), cmp.Compare(a.path, b.path)) })
	return picked
}

// settle records how the reading of a session, as it was picked, has ended.
func (r *REM) settle(picked watched, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w, now := r.sessions[picked.path], r.Dreams.Now().Round(0)
	if w == nil {
		return
	}
	hold, held := errors.AsType[*gate.Hold](err)
	switch w.failure = err; {
	case err == nil:
		w.unread, w.failures, w.retry = w.stamp != picked.stamp, 0, time.Time{}
	case errors.Is(err, gate.ErrNoModel):
		w.failure, w.parked = nil, true
	case held:
		w.retry = now.Add(max(hold.Until.Sub(now), time.Second))
	default:
		w.failures++
		w.retry = now.Add(dreams.Backoff(w.failures))
		w.parked = !dreams.Fatal(err) && w.failures >= maxAttempts
	}
}
