package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

// These end a session, and ask for new watches and a full listing.
var (
	errRestart  = errors.New("the watches were lost")
	errOverflow = errors.New("file events overflowed; if it happens often on Linux, raise fs.inotify.max_queued_events")
)

// A session lasts from setting the watches until they cannot be trusted.
type session struct {
	*Watcher
	known  *known
	hints  *hints
	handle func(*vault.Listing)

	events   source // nil when there are none
	pollWhy  string // empty when not polling
	poller   poller
	scanTime time.Duration // of the last full scan
}

// A purpose says why a scan is made.
type purpose int

const (
	forHints purpose = iota // deliver what changed in the hinted places
	forPoll                 // deliver what changed anywhere
	forStart                // deliver everything
	forSweep                // deliver everything, and test the events by it
)

func (s *session) run(ctx context.Context) error {
	s.poller = poller{vault: s.vault, known: s.known, hints: s.hints}
	if s.cfg.Poll {
		s.pollWhy = "watch.poll is set in config.yaml"
	} else if events, err := s.listen(s.vault, s.hints); err != nil {
		s.pollWhy = err.Error()
	} else {
		s.events = events
	}
	defer s.dropEvents()

	var sweepAt, pollAt, tickAt time.Time
	for next := forStart; ; {
		if err := s.look(ctx, next); err != nil {
			return err
		}
		now := time.Now()
		if next == forSweep {
			s.vault.Recover() // what a full disk kept from being finished
		}
		if next >= forStart {
			sweepAt = now.Add(s.cfg.SweepInterval)
		}
		if next >= forPoll {
			// A slow share is not kept busy for more than a twentieth of the time.
			pollAt = now.Add(max(s.cfg.PollInterval, 20*s.scanTime))
		}
		polling := s.pollWhy != ""
		ticking := polling || s.poller.needed()
		wait := sweepAt.Sub(now)
		if polling {
			wait = min(wait, pollAt.Sub(now))
		}
		if ticking {
			wait = min(wait, tickAt.Sub(now))
		}
		sleep(ctx, wait, s.hints.wake)

		switch now = time.Now(); {
		case !now.Before(sweepAt):
			next = forSweep
		case polling && !now.Before(pollAt):
			next = forPoll
		default:
			next = forHints
		}
		if ticking && !now.Before(tickAt) {
			if err := s.poller.tick(polling); err != nil {
				return err
			}
			tickAt = now.Add(max(s.timing.tick, 5*time.Since(now)))
		}
	}
}

func (s *session) dropEvents() {
	if s.events != nil {
		s.events.close()
		s.events = nil
	}
}

// look scans until the result has settled, and delivers it.
func (s *session) look(ctx context.Context, why purpose) error {
	b := newBatch()
	whole := why != forHints
	since := map[string]time.Time{} // when each file was first seen vanished
	for start := time.Now(); ; {
		b.absorb(s.hints.take(ctx, s.timing))
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case b.restart != nil:
			return b.restart
		case !whole && len(b.scopes) == 0:
			return nil
		}
		l, err := s.scan(b, whole)
		if err != nil {
			return err
		}
		vanished := s.known.vanished(l)
		if l.Rules != s.known.rules && why < forStart {
			why = forStart
		}
		// Without events, the other end of a rename could be anywhere.
		if !whole && (why == forStart || len(vanished) > 0 && s.pollWhy != "") {
			whole = true
			continue
		}
		var young []string
		if since, young = s.age(since, vanished); len(young) == 0 || time.Since(start) > s.timing.maxHold+2*s.scanTime {
			s.deliver(ctx, s.withhold(l, young), b, why)
			return nil
		}
		sleep(ctx, s.timing.vanish, s.hints.wake)
	}
}

// age notes since when files have been vanished, and returns those for which it
// is too early to say.
func (s *session) age(old map[string]time.Time, vanished []string) (since map[string]time.Time, young []string) {
	since, now := make(map[string]time.Time, len(vanished)), time.Now()
	for _, path := range vanished {
		first, ok := old[path]
		if !ok {
			first = now
		}
		if since[path] = first; now.Sub(first) < s.timing.vanish {
			young = append(young, path)
		}
	}
	return since, young
}

// withhold returns l with some files in doubt, and has them looked at again.
func (s *session) withhold(l *vault.Listing, paths []string) *vault.Listing {
	if len(paths) == 0 {
		return l
	}
	held := vault.NewPathSet(paths)
	s.hints.add(func(b *batch) { maps.Copy(b.scopes, held) })
	return &vault.Listing{
		Scopes: l.Scopes, Folders: l.Folders, Rules: l.Rules, Unsure: append(l.Unsure, paths...),
		Files: slices.DeleteFunc(l.Files, func(f vault.File) bool { return held[f.Path] }),
	}
}

func (s *session) scan(b batch, whole bool) (*vault.Listing, error) {
	var scopes []string
	if !whole {
		scopes = slices.Collect(maps.Keys(b.scopes))
	}
	var enter func(string)
	if s.events != nil {
		s.events.prepare(b)
		enter = s.events.enter
	}
	start := time.Now()
	l, err := s.vault.Walk(enter, scopes...)
	if err != nil {
		return nil, err
	}
	if whole {
		s.scanTime = time.Since(start)
	}
	if s.events != nil {
		if err := s.events.failure(); err != nil {
			s.pollWhy = err.Error()
			s.dropEvents() // other programs need watches too
		}
	}
	for i, f := range l.Files {
		l.Files[i].Touched = b.touched[f.Path]
	}
	return l, nil
}

func (s *session) deliver(ctx context.Context, l *vault.Listing, b batch, why purpose) {
	if why == forSweep && s.pollWhy == errOverflow.Error() {
		s.pollWhy = "" // the flood is over
	}
	if why == forSweep && s.pollWhy == "" {
		if path, ok := s.known.unannounced(l, b.scopes); ok {
			sleep(ctx, s.timing.vanish, nil) // its event may be on the way
			if !s.hints.covers(path) {
				s.pollWhy = fmt.Sprintf("%s changed without a file event", path)
			}
		}
	}
	news := s.known.apply(l)
	s.poller.notice(news)
	if s.pollWhy == "" {
		s.setStatus(Status{Mode: Events})
	} else {
		s.setStatus(Status{Mode: Polling, Reason: s.pollWhy})
	}
	if why >= forStart {
		s.handle(l)
	} else if len(news.Scopes) > 0 {
		s.handle(news)
	}
}
