package dreams

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/somora/somora/agents/gate"
)

const (
	firstPause  = 15 * time.Minute
	maxPause    = 24 * time.Hour
	maxProblems = 10 // of a run, in the record
)

// Backoff is the pause after so many failures in a row.
func Backoff(failures int) time.Duration {
	return min(maxPause, firstPause<<min(max(failures, 1)-1, 7))
}

// Serve runs the phases as they fall due, until ctx ends.
func (d *Dreams) Serve(ctx context.Context) error {
	d.setSchedules()
	d.Changed()
	for ctx.Err() == nil {
		d.setSchedules()
		name, at := d.first()
		if name == "" || at.After(d.now()) {
			d.wake.Wait(ctx, at, d.Until)
		} else if report, err := d.Run(ctx, name, Request{Scheduled: true}); report.Error != "" && ctx.Err() == nil {
			d.Log.Warn("a dream did not finish", "phase", name, "cause", err)
		}
	}
	return nil
}

// now drops the monotonic reading, which does not count sleep.
func (d *Dreams) now() time.Time { return d.Now().Round(0) }

// Wake has the schedule looked at again.
func (d *Dreams) Wake() { d.wake.Ring() }

// Resume ends the pauses after failures and holds, for when the settings have changed.
func (d *Dreams) Resume() {
	d.mu.Lock()
	for name, state := range d.record.rows {
		if !state.Retry.IsZero() {
			state.Retry = d.now()
			d.record.rows[name] = state
		}
	}
	d.mu.Unlock()
	d.Wake()
}

// setSchedules records the start of those that have none. It also brings back
// the times from a clock that was ahead, which would hold a phase up until then.
func (d *Dreams) setSchedules() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	for _, p := range d.phases {
		state := d.record.get(p.Name)
		was := state
		if p.Every > 0 && (state.Since.IsZero() || state.Since.After(now)) {
			state.Since = now
		}
		if state.Retry.After(now.Add(2 * maxPause)) {
			state.Retry = now
		}
		if p.looked.After(now) {
			p.looked = now
		}
		if state != was {
			d.save(state)
		}
	}
}

func (d *Dreams) save(state row) {
	if err := d.record.put(state); err != nil {
		d.Log.Warn("cannot record a dream", "phase", state.Phase, "cause", err)
	}
}

// first finds the phase that is to run next.
func (d *Dreams) first() (name string, at time.Time) {
	now := d.now()
	for _, s := range d.States() {
		if s.Next.IsZero() || s.Running != nil || s.HeldOff != "" {
			continue
		}
		if !s.Next.After(now) {
			return s.Phase, s.Next
		}
		if name == "" || s.Next.Before(at) {
			name, at = s.Phase, s.Next
		}
	}
	return name, at
}

// A State is what a phase is doing, and what it did last.
type State struct {
	Phase   string    `json:"phase"`
	Title   string    `json:"title"`
	Running *Progress `json:"running,omitempty"`
	HeldOff string    `json:"heldOff,omitempty"`
	// Next is when a service runs it; zero if nothing is planned.
	Next     time.Time `json:"next,omitzero"`
	Failures int       `json:"failures,omitempty"` // in a row
	Idle     bool      `json:"idle,omitempty"`     // its last run found nothing to do
	Last     *Report   `json:"last,omitempty"`     // of the last run that had anything to do
}

// States lists the phases.
func (d *Dreams) States() []State {
	d.mu.Lock()
	phases := slices.Clone(d.phases)
	d.mu.Unlock()
	states := make([]State, len(phases))
	for i, p := range phases {
		var due time.Time
		if p.Due != nil {
			due = p.Due() // outside the lock: it has one of its own
		}
		states[i] = d.state(p, due)
	}
	return states
}

func (d *Dreams) state(p *phase, due time.Time) State {
	d.mu.Lock()
	defer d.mu.Unlock()
	rec := d.record.get(p.Name)
	s := State{Phase: p.Name, Title: p.Title, Next: due, Failures: rec.Failures, Last: rec.Last}
	switch {
	case p.Every > 0 && !rec.Retry.IsZero():
		s.Next = rec.Retry
	case p.Every > 0 && !rec.Since.IsZero():
		s.Next, s.Idle = latest(rec.Since, p.looked).Add(p.Every), p.looked.After(rec.Since)
	case !due.IsZero():
		s.Next = latest(due, rec.Retry)
	}
	if p.current != nil {
		_, progress := p.current.snapshot()
		s.Running = &progress
	}
	if len(d.holds) > 0 {
		s.HeldOff = *d.holds[0]
	}
	return s
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// end records a run, and plans the next.
func (d *Dreams) end(p *phase, r *Run, err error, cutOff bool) Report {
	report, _ := r.snapshot()
	noModel := errors.Is(err, gate.ErrNoModel)
	if report.Ended = d.now(); err != nil && !noModel {
		report.Error = err.Error()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	defer close(r.done)
	p.current = nil
	if r.DryRun || cutOff && err != nil || noModel && !r.Scheduled {
		return report // it is as due as it was
	}

	state := d.record.get(p.Name)
	kept := report
	kept.Lines, kept.Problems = nil, report.Problems[:min(len(report.Problems), maxProblems)]
	whole := r.Agent == ""
	hold, held := errors.AsType[*gate.Hold](err)
	switch {
	case held:
		state.Retry, state.Last = latest(hold.Until.Round(0), report.Ended.Add(time.Second)), &kept
	case report.Error != "":
		state.Failures++
		state.Retry, state.Last = report.Ended.Add(Backoff(state.Failures)), &kept
	case report.idle():
		if !whole {
			return report
		}
		p.looked, state.Retry = report.Ended, time.Time{}
		if state.Last == nil || state.Last.Error == "" && len(state.Last.Problems) == 0 {
			d.record.rows[p.Name] = state
			return report
		}
		state.Failures, state.Last = 0, nil // what failed is gone
	default:
		if state.Last = &kept; whole {
			state.Since, state.Failures, state.Retry = report.Ended, 0, time.Time{}
		}
	}
	d.save(state)
	return report
}
