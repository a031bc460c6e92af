package service

import (
	"cmp"
	"context"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/config"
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
	if s.serving && s.synced.fired() {
		return nil
	}
	return s.repeatable(ctx, func(ctx context.Context) error {
		if vectors {
			s.model.wanted.fire() // it loads while the vault is read
		}
		if away := s.vault.Check() != nil; away {
			return nil // no scan will come, and the index still holds the notes
		}
		if err := await(ctx, s.synced); err != nil || s.serving {
			return err
		}
		if err := s.index.WaitKeywords(ctx); err != nil {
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
	s.model.allowDownload()
	return s.repeatable(ctx, func(ctx context.Context) error {
		defer s.wantTidy()
		if err := s.vault.Check(); err != nil {
			return err
		}
		var err error
		if rebuild {
			err = s.index.Rebuild(ctx)
		} else if s.synced.fired() { // otherwise the first scan is under way
			err = s.rescan(ctx)
		}
		if err != nil {
			return err
		}
		if err := await(ctx, s.synced); err != nil {
			return err
		}
		return s.index.WaitVectors(ctx)
	})
}

// rescan finds what the watcher has yet to: a save of a moment ago, or one that
// polling has not reached.
func (s *Service) rescan(ctx context.Context) error {
	listing, err := s.vault.Scan()
	if err != nil {
		return err
	}
	return s.index.Sync(ctx, listing)
}

// IndexStatus implements [server.Owner].
func (s *Service) IndexStatus() recall.Status {
	status := s.index.Status()
	if s.model.withheld() && status.Runtime == "" {
		status.Vectors = recall.VectorsOff
		status.Reason = "the model has not been downloaded yet; `somora index` or `somora serve` fetches it"
	}
	return status
}

// Status implements [server.Owner].
func (s *Service) Status(ctx context.Context) (server.Status, error) {
	status := server.Status{
		Version: s.Version, Home: string(s.Home), Vault: s.vault.Root(), Serving: s.serving,
		Agents: []string{}, ConfigProblems: s.configProblems(),
	}
	if s.serving {
		status.URL = s.endpoint.URL
	} else if err := s.Searchable(ctx, true); err != nil {
		return status, err
	}
	if model, err := s.team.Gate().Resolve(""); err == nil {
		status.Model = model.String()
	}
	status.Index, status.Watch, status.Inbox = s.IndexStatus(), s.watcher.Status(), s.inbox.Status()
	all, problems := s.team.List()
	for _, agent := range all {
		status.Agents = append(status.Agents, agent.Name)
	}
	status.AgentProblems = problems
	return status, nil
}

func (s *Service) configProblems() []string {
	if !s.config.Stale(s.Home) {
		return s.config.Problems
	}
	problems := []string{s.Home.File() + " has changed; run `somora serve` again to use the new settings"}
	if _, err := config.Load(s.Home); err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}

// SetUp implements [server.Owner].
func (s *Service) SetUp(language string) ([]string, error) {
	if err := s.vault.Adopt(); err != nil {
		return nil, err
	}
	return agents.Restore(s.vault, cmp.Or(language, s.config.Wiki.Language))
}

// Resolve implements [server.Owner].
func (s *Service) Resolve(name string) (string, bool) {
	if agent, ok := s.team.Resolve(name); ok {
		return agent, true
	}
	// The folder may be newer than the watcher's last look.
	if _, err := s.vault.Scan(s.vault.AgentsDir()); err != nil {
		return "", false
	}
	return s.team.Resolve(name)
}

// Ask implements [server.Owner].
func (s *Service) Ask(ctx context.Context, job inbox.Job) (string, error) {
	if !s.beginTurn() {
		return "", server.ErrStopping
	}
	defer s.endTurn()
	if !s.serving { // there is no runner to stop the turn
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
	}
	return s.inbox.Ask(ctx, job)
}

func (s *Service) beginTurn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.turns++
	return true
}

func (s *Service) endTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns--
}
