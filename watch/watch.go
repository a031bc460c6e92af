// Package watch turns changes in a vault into settled listings.
//
// File events and polling only give hints of where to look. What is delivered
// always comes from a scan made after the hints have gone quiet, so start-up, a
// lost event and an ordinary save take the same path. The package promises:
//
//   - The first listing is full, as is the first after the vault was away, after
//     events were lost, after paths changed their meaning, and at every sweep.
//     Any other names only what changed.
//   - A note saved by deleting or renaming it first is never reported gone.
//   - Both ends of a rename arrive in one listing.
//   - Nothing is delivered while the vault is unavailable.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// Config is the `watch:` section of config.yaml.
type Config struct {
	Poll          bool          `yaml:"poll"`          // poll even where events seem to work
	PollInterval  time.Duration `yaml:"pollInterval"`  // when polling, how often every file is checked
	SweepInterval time.Duration `yaml:"sweepInterval"` // how often a full listing is delivered
}

// DefaultConfig returns the settings that also stand in for zero values.
func DefaultConfig() Config {
	return Config{PollInterval: 30 * time.Second, SweepInterval: 10 * time.Minute}
}

// The values of [Status.Mode].
const (
	Starting = "starting"
	Events   = "events"
	Polling  = "polling"
	Paused   = "paused" // the vault is unavailable
)

// Status says how changes are noticed.
type Status struct {
	Mode   string `json:"mode"`
	Reason string `json:"reason,omitempty"` // why it polls or is paused
}

// A Watcher watches one vault.
type Watcher struct {
	vault  *vault.Vault
	cfg    Config
	log    *slog.Logger
	timing timing
	listen func(*vault.Vault, *hints) (source, error)

	mu     sync.Mutex
	status Status
}

type timing struct {
	quiet   time.Duration // hints are acted on after this long without another
	maxWait time.Duration // or this long after the first
	vanish  time.Duration // a file must be gone or empty this long to be believed
	maxHold time.Duration // longest that vanishing files hold up a listing
	tick    time.Duration // between looks at recent files, or at an absent vault
}

// A source gives hints from file events.
type source interface {
	// prepare is called before each scan, and enter before each folder is read.
	prepare(batch)
	enter(folder string)
	// failure says why events cannot be relied on, if so.
	failure() error
	close()
}

// New returns a watcher that does nothing until it is run. The log may be nil.
func New(v *vault.Vault, cfg Config, log *slog.Logger) *Watcher {
	if cfg.PollInterval <= 0 {
		cfg.PollInterval = DefaultConfig().PollInterval
	}
	if cfg.SweepInterval <= 0 {
		cfg.SweepInterval = DefaultConfig().SweepInterval
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	const ms = time.Millisecond
	return &Watcher{
		vault: v, cfg: cfg, log: log, listen: listen, status: Status{Mode: Starting},
		timing: timing{quiet: 20 * ms, maxWait: 100 * ms, vanish: 250 * ms, maxHold: time.Second, tick: time.Second},
	}
}

// Status may be called at any time.
func (w *Watcher) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.status
}

func (w *Watcher) setStatus(s Status) {
	w.mu.Lock()
	old := w.status
	w.status = s
	w.mu.Unlock()
	switch {
	case s == old || s.Mode == Paused:
	case s.Mode == Polling:
		w.log.Info("polling for changes", "reason", s.Reason)
	case old.Mode == Paused:
		w.log.Info("the vault is back")
	}
}

// Run calls handle with each listing, one at a time, until ctx ends, and then
// returns nil. Changes made meanwhile are gathered for the next call.
func (w *Watcher) Run(ctx context.Context, handle func(*vault.Listing)) error {
	known, pollWhy := newKnown(), ""
	for ctx.Err() == nil {
		err := w.vault.Check()
		if err == nil {
			w.vault.Recover()
			s := &session{Watcher: w, known: known, hints: newHints(), handle: handle, pollWhy: pollWhy}
			err = s.run(ctx)
		}
		switch pollWhy = ""; {
		case errors.Is(err, vault.ErrUnavailable):
			if w.Status().Mode != Paused {
				w.log.Warn("work is paused", "reason", err)
			}
			w.setStatus(Status{Mode: Paused, Reason: err.Error()})
			sleep(ctx, w.timing.tick, nil)
		case errors.Is(err, errOverflow):
			pollWhy = err.Error() // beside new watches, until the next sweep
		case errors.Is(err, errRestart):
			w.log.Debug("watching afresh")
		case ctx.Err() == nil:
			return err
		}
	}
	return nil
}

// sleep waits for d, or until woken.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-wake:
	}
}
