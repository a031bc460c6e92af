package service

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

// open wires the parts together. It reads no note, so it is quick.
func (s *Service) open() (err error) {
	cfg := s.config
	if err := s.bind(); err != nil {
		return err
	}
	s.vault, err = vault.Open(vault.Config{Root: cfg.Obsidian.Vault, Home: string(s.Home), AgentsDir: cfg.Agents.Dir, WikiDir: cfg.Wiki.VaultSubfolder})
	if err != nil {
		return config.Errorf("%s: %w", s.Home.File(), err)
	}
	s.linkAgents()
	if s.serving {
		// A vault whose drive is away was set up before, and is waited for.
		if s.Created, err = agents.Init(s.vault, cfg.Wiki.Language); err != nil {
			s.Log.Warn("cannot set up the agents' folders; search goes on", "cause", err)
		}
	}
	var marks []string
	if cfg.Inbox.SendMark != "" {
		marks = []string{cfg.Inbox.SendMark}
	}
	s.index, err = recall.Open(recall.Options{
		Dir: s.Home.Path("index"), Vault: s.vault, Config: cfg.Memory, Language: cfg.Wiki.Language,
		SendMarks: marks, LocalOnly: cfg.Privacy.LocalOnly, Log: s.Log, OpenEmbedder: s.openEmbedder,
	})
	if err != nil {
		return err
	}
	s.team, err = agents.New(agents.Options{Vault: s.vault, Config: cfg.Team, Recall: s.index, LocalOnly: cfg.Privacy.LocalOnly, Log: s.Log})
	if err == nil {
		s.inbox, err = inbox.Open(s.vault, cfg.Inbox, s.team, s.Log)
	}
	if err != nil {
		return errors.Join(err, s.index.Close())
	}
	s.watcher = watch.New(s.vault, cfg.Watch, s.Log)
	for _, problem := range cfg.Problems {
		s.Log.Warn(problem)
	}
	return nil
}

// work starts what runs until the owner stops.
func (s *Service) work() {
	run := func(part func(context.Context) error) {
		s.workers.Go(func() {
			if err := part(s.life); err != nil {
				s.stop(err)
			}
		})
	}
	run(func(ctx context.Context) error { return s.watcher.Run(ctx, s.changed) })
	if s.serving {
		run(s.inbox.Run)
	}
	if s.serving || s.Resident {
		s.model.allowDownload()
		s.workers.Go(s.tidy)
	}
}

// heavySync is how long a listing must take to index for its garbage to matter.
const heavySync = time.Second

// changed passes a listing on. Recall comes first, so that a request is
// answered from the notes as they were saved with it.
func (s *Service) changed(listing *vault.Listing) {
	began := time.Now()
	if err := s.index.Sync(s.life, listing); s.life.Err() != nil {
		return
	} else if err != nil {
		s.Log.Warn("cannot index the latest changes", "cause", err)
	}
	if s.serving {
		s.inbox.Sync(listing)
	}
	if !s.synced.fired() || time.Since(began) > heavySync {
		s.wantTidy()
	}
	s.synced.fire()
}

func (s *Service) wantTidy() {
	select {
	case s.indexed <- struct{}{}:
	default:
	}
}

// tidy hands memory back after heavy indexing, because an idle Go program keeps
// it for minutes. It also lets old history go.
func (s *Service) tidy() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.indexed:
		}
		if err := s.vault.Prune(); err != nil {
			s.Log.Warn("cannot prune the history", "cause", err)
		}
		_ = s.index.WaitVectors(s.life) // a stall is reported by the index, and is idle too
		if s.life.Err() == nil {
			debug.FreeOSMemory()
		}
	}
}
