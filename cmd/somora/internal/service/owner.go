package service

import (
	"cmp"
	"context"
	"sync"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
)

// repeatable runs work that the next owner can do as well, so that this one
// need not finish it before it stops.
func (s *Service) repeatable(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		if s.life.Err() == nil {
			return err
		}
	case <-s.life.Done():
	}
	return server.ErrStopping
}

// Searchable implements [server.Owner].
func (s *Service) Searchable(ctx context.Context, vectors bool) error {
	if s.host.serving && s.synced.fired() {
		return nil
	}
	s.syncWanted.fire()
	return s.repeatable(ctx, func(ctx context.Context) error {
		if vectors {
			s.model.wanted.fire() // it loads while the vault is read
		}
		if s.Vault.Check() != nil {
			return nil //nolint:nilerr // no scan will come, and the index still holds the notes
		}
		if err := await(ctx, s.synced); err != nil || s.host.serving {
			return err
		}
		if err := s.Index.WaitKeywords(ctx); err != nil {
			return err
		}
		if vectors {
			s.readyModel(ctx)
		}
		return nil
	})
}

// CatchUp implements [server.Owner].
func (s *Service) CatchUp(ctx context.Context, rebuild bool) error {
	s.syncWanted.fire()
	s.model.allowDownload()
	return s.repeatable(ctx, func(ctx context.Context) error {
		defer s.tidyDue.Ring()
		if err := s.Vault.Check(); err != nil {
			return err
		}
		var err error
		if rebuild {
			err = s.Index.Rebuild(ctx)
		} else if s.synced.fired() { // otherwise the first scan is under way
			err = s.rescan(ctx)
		}
		if err != nil {
			return err
		}
		if err := await(ctx, s.synced); err != nil {
			return err
		}
		return s.Index.WaitVectors(ctx)
	})
}

// rescan finds what the watcher has yet to: a save of a moment ago, or one that
// polling has not reached.
func (s *Service) rescan(ctx context.Context) error {
	listing, err := s.Vault.Scan()
	if err != nil {
		return err
	}
	s.Wiki.Update(listing)
	return s.Index.Sync(ctx, listing)
}

// IndexStatus implements [server.Owner].
func (s *Service) IndexStatus() recall.Status {
	s.syncWanted.fire()
	status := s.Index.Status()
	if s.model.withheld() && status.Runtime == "" {
		status.Vectors = recall.VectorsOff
		status.Reason = "the model has not been downloaded yet; `somora index` or `somora serve` fetches it"
	}
	return status
}

// SetUp implements [server.Owner].
func (s *Service) SetUp(language string) ([]string, error) {
	if s.role.standby != nil {
		return nil, s.role.standby
	}
	if err := s.Vault.Adopt(); err != nil {
		return nil, err
	}
	return agents.Restore(s.Vault, cmp.Or(language, s.config().Wiki.Language))
}

// Resolve implements [server.Owner].
func (s *Service) Resolve(name string) (string, bool) {
	if agent, ok := s.Team.Resolve(name); ok {
		return agent, true
	}
	// The folder may be newer than the watcher's last look.
	if _, err := s.Vault.Scan(s.Vault.AgentsDir()); err != nil {
		return "", false
	}
	return s.Team.Resolve(name)
}

// Ask implements [server.Owner].
func (s *Service) Ask(ctx context.Context, job inbox.Job) (string, error) {
	done, err := s.Busy()
	if err != nil {
		return "", err
	}
	defer done()
	if !s.serving { // there is no runner to stop the turn
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
	}
	return s.Inbox.Ask(ctx, job)
}

// Busy implements [server.Owner].
func (s *Service) Busy() (done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, server.ErrStopping
	}
	if s.role.idle != nil {
		return nil, s.role.idle
	}
	s.busy++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.busy--
	}), nil
}

// Release implements [server.Owner]. A command refuses while it is busy.
func (s *Service) Release() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy > 0 && !s.host.serving {
		return false
	}
	s.host.stop(ErrTakenOver)
	return true
}
