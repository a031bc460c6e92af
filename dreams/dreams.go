// Package dreams runs the work that turns conversations into a wiki. The work
// itself is in the phases: dreams/rem, dreams/deep and dreams/lucid.
//
// This package says when a [Phase] runs, and keeps what became of it in the
// home's dreams.jsonl. It promises:
//
//   - A phase runs once at a time, and none while dreams are held off.
//   - A schedule goes by the wall clock and the record, so it survives restarts
//     and sleep. Missed runs become one; a home with no record has missed none.
//   - A run that found nothing to do is not recorded, and a failed one is tried
//     again ever more rarely.
//
// A phase owes it this: to call no model and write nothing when nothing has
// changed, to write only under [Run.Undo], and to be safe to cut off at any point.
package dreams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/vault"
)

var (
	// ErrUnknown is the error for a phase that does not exist, or is turned off.
	ErrUnknown = errors.New("there is no such dream")
	// ErrBusy means that the phase is running already, or that dreams are held off.
	ErrBusy = errors.New("not now")

	errHeldOff = errors.New("stopped to make way for other work")
)

// A Phase is one kind of dream. With neither Every nor Due, it runs only on request.
type Phase struct {
	Name  string // as commands spell it, and the purpose of its calls in spend.jsonl
	Title string // for people, such as "REM"
	// Every is the time from one run to the next.
	Every time.Duration
	// Due takes the place of Every for a phase that follows events. It says when
	// there is work, or gives the zero time. Call [Dreams.Wake] when that changes.
	Due func() time.Time
	// Run does the work. It returns an error only if it cannot go on; one item
	// that fails is told to [Run.Fail]. A [*gate.Hold] has it run again when the
	// hold ends, and any other error after a pause that doubles.
	Run func(context.Context, *Run) error
}

// Options are what dreams need.
type Options struct {
	Home string
	Gate *gate.Gate
	Log  *slog.Logger
	Now  func() time.Time // [alarm.Now] if nil
	// Until waits for a time on that clock, and may return early. It is [alarm.Until] if nil.
	Until func(context.Context, time.Time)
	// Ready waits until the index has caught up, before each run. It may be nil.
	Ready func(context.Context) error
	// Changed is told when [Dreams.States] has. It may be nil, and must not block.
	Changed func()
}

// Dreams are the phases of one home. They are safe for concurrent use.
type Dreams struct {
	Options
	wake alarm.Bell

	mu     sync.Mutex
	phases []*phase
	holds  []*string // the reasons for which dreams are held off
	record *record
}

type phase struct {
	Phase
	looked  time.Time // when a run last found nothing to do
	current *Run
}

// Open starts nothing, and reads nothing yet.
func Open(opts Options) *Dreams {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = alarm.Now
	}
	if opts.Until == nil {
		opts.Until = alarm.Until
	}
	if opts.Changed == nil {
		opts.Changed = func() {}
	}
	return &Dreams{Options: opts, wake: alarm.NewBell(), record: &record{path: filepath.Join(opts.Home, "dreams.jsonl")}}
}

// Add registers a phase. Those that are due together run in the order of adding.
func (d *Dreams) Add(p Phase) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p.Title = cmp.Or(p.Title, p.Name)
	d.phases = append(d.phases, &phase{Phase: p})
}

// Run runs a phase now. The report holds what was done even if there is an error.
func (d *Dreams) Run(ctx context.Context, name string, req Request) (Report, error) {
	run, err := d.prepare(ctx, name, req)
	if err != nil {
		return Report{}, err
	}
	return run()
}

// prepare takes the phase for a run, which the caller must then call.
func (d *Dreams) prepare(ctx context.Context, name string, req Request) (run func() (Report, error), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	p, r, err := d.begin(name, req, cancel)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	return func() (Report, error) {
		defer cancel(nil)
		return d.execute(ctx, p, r)
	}, nil
}

func (d *Dreams) execute(ctx context.Context, p *phase, r *Run) (_ Report, err error) {
	d.Changed()
	if d.Ready != nil {
		err = d.Ready(ctx)
	}
	if err == nil {
		err = p.Run(ctx, r)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	report := d.end(p, r, err, ctx.Err() != nil)
	d.Wake()
	d.Changed()
	return report, err
}

func (d *Dreams) begin(name string, req Request, cancel context.CancelCauseFunc) (*phase, *Run, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.IndexFunc(d.phases, func(p *phase) bool { return strings.EqualFold(p.Name, name) })
	if at < 0 {
		return nil, nil, fmt.Errorf("%w: %q; there are rem and, while wiki.enabled is true, deep and lucid", ErrUnknown, name)
	}
	p := d.phases[at]
	if len(d.holds) > 0 {
		return nil, nil, fmt.Errorf("%w: dreams wait while %s", ErrBusy, *d.holds[0])
	}
	if p.current != nil {
		return nil, nil, fmt.Errorf("%w: %s is running already; `somora status` shows how far it is", ErrBusy, p.Title)
	}
	p.current = &Run{
		Request: req, Undo: vault.NewRun("Dream: " + p.Title), dreams: d, cancel: cancel, done: make(chan struct{}),
		report: Report{Phase: p.Name, Started: d.Now(), DryRun: req.DryRun},
	}
	return p, p.current, nil
}

// HoldOff stops the dreams that are running, waits for them, and lets none start
// until release is called. The reason completes "dreams wait while …".
func (d *Dreams) HoldOff(ctx context.Context, reason string) (release func(), err error) {
	var running []*Run
	d.mu.Lock()
	d.holds = append(d.holds, &reason)
	for _, p := range d.phases {
		if p.current != nil {
			p.current.cancel(fmt.Errorf("%w: %s", errHeldOff, reason))
			running = append(running, p.current)
		}
	}
	d.mu.Unlock()
	release = func() {
		d.mu.Lock()
		d.holds = slices.DeleteFunc(d.holds, func(held *string) bool { return held == &reason })
		d.mu.Unlock()
		d.Wake()
	}
	for _, r := range running {
		select {
		case <-r.done:
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
	}
	return release, nil
}
