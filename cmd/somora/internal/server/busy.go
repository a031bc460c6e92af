package server

import (
	"slices"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/alarm"
)

// busy runs work that must not be cut off or sent again; see [Owner.Busy].
func busy[T any](s *server, do func() (T, error)) (result T, err error) {
	done, err := s.Owner.Busy()
	if err != nil {
		return result, err
	}
	defer done()
	return do()
}

// queueing is busy for work that queues jobs, and lasts until those have ended.
func (s *server) queueing(do func() (jobs []string, err error)) error {
	done, err := s.Owner.Busy()
	if err != nil {
		return err
	}
	jobs, err := do()
	go func() {
		defer done()
		for _, id := range jobs {
			s.stayFor(id)
		}
	}()
	return err
}

// stayFor returns when a job has ended or is held.
func (s *server) stayFor(id string) {
	changed := alarm.NewBell()
	defer s.Inbox.Subscribe(func(inbox.Work) { changed.Ring() })()
	for s.Life.Err() == nil {
		if work, _ := s.Inbox.Job(id); !slices.Contains([]string{inbox.StateQueued, inbox.StateRunning, inbox.StateWaiting}, work.State) {
			return
		}
		select {
		case <-changed:
		case <-s.Life.Done():
		}
	}
}
