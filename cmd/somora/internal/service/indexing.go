package service

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

func (s *Service) openIndex() (err error) {
	cfg := s.config()
	var marks []string
	if cfg.Inbox.SendMark != "" {
		marks = []string{cfg.Inbox.SendMark}
	}
	s.Index, err = recall.Open(recall.Options{
		Dir: s.Home.Path("index"), Vault: s.Vault, Config: cfg.Memory, Language: cfg.Wiki.Language,
		SendMarks: marks, LocalOnly: cfg.Privacy.LocalOnly, Log: s.Log, OpenEmbedder: s.openEmbedder,
	})
	if err != nil {
		return err
	}
	s.onClose(s.Index.Close)
	if s.host.serving || s.Resident {
		s.run(func(ctx context.Context) error {
			s.model.allowDownload()
			return s.tidy(ctx)
		})
	}
	return nil
}

// openWatcher comes last. A command such as `history` needs neither the index nor
// a look at the vault, so unless the owner stays, both wait until they are wanted.
func (s *Service) openWatcher() error {
	s.watcher = watch.New(s.Vault, s.config().Watch, s.Log)
	if s.host.serving || s.Resident {
		s.syncWanted.fire()
	}
	s.run(func(ctx context.Context) error {
		if err := await(ctx, s.syncWanted); err != nil {
			return err
		}
		s.Index.Load() // while the vault is listed
		return s.watcher.Run(ctx, s.changed)
	})
	return nil
}

// heavySync is how long a listing must take to index for its garbage to matter.
const heavySync = time.Second

// tidyEvery is how often a change to the vault also has old records pruned.
const tidyEvery = 24 * time.Hour

// changed passes a listing on. Recall comes first, so that a request is
// answered from the notes as they were saved with it.
func (s *Service) changed(listing *vault.Listing) {
	began := time.Now()
	s.followRole(listing)
	if err := s.Index.Sync(s.life, listing); s.life.Err() != nil {
		return
	} else if err != nil {
		s.Log.Warn("cannot index the latest changes", "cause", err)
	}
	// A request saved just after a change to privacy is for the next service.
	for s.checkPrivacy() != nil {
		if pause(s.life, busyRetry) != nil {
			return
		}
	}
	for _, hear := range s.hooks.listing {
		hear(listing)
	}
	if !s.synced.fired() || time.Since(began) > heavySync || began.Round(0).Sub(s.tidied) > tidyEvery {
		s.tidied = began.Round(0) // by the wall clock, which goes on while a laptop sleeps
		s.tidyDue.Ring()
	}
	s.synced.fire()
}

// tidy hands memory back after heavy indexing, because an idle Go program keeps
// it for minutes. It also lets old history, spilled output and attachments go.
func (s *Service) tidy(context.Context) error {
	var pruned time.Time
	for {
		select {
		case <-s.life.Done():
			return nil
		case <-s.tidyDue:
		}
		tool.PruneOutput(s.Vault.Home())
		if err := s.Vault.Prune(); err != nil {
			s.Log.Warn("cannot prune the history", "cause", err)
		}
		if s.serving && time.Now().Round(0).Sub(pruned) > tidyEvery { // it reads every session
			pruned = time.Now().Round(0)
			if err := s.Team.Attachments.Prune(s.Vault); err != nil {
				s.Log.Warn("cannot clear out old attachments", "cause", err)
			}
		}
		_ = s.Index.WaitVectors(s.life) // a stall is reported by the index, and is idle too
		if s.life.Err() == nil {
			debug.FreeOSMemory()
		}
	}
}
