package service

import (
	"context"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// parts lists what a service opens, in order. A part builds its package from
// s.config() and the parts before it, and asks for the hooks below. It reads no
// note and starts nothing, because every command without a service waits for it.
func (s *Service) parts() []func() error {
	return []func() error{
		s.openVault,
		s.openIndex,
		s.openWiki,
		s.openReview,
		// Parts that add to s.teamOptions come before the team.
		s.openTools,
		s.openMigration,
		s.openNotes,
		s.openTranscripts,
		s.openTeam,
		s.openInbox,
		s.openRoutines,
		s.openCrew,
		s.openTasks,
		s.openDreams,
		s.openREM,
		s.openWikiDreams,
		s.followModels,
		s.openStatusNote,
		s.openChanges,
		s.openWatcher,
	}
}

// hooks are set while the parts open, and only read afterwards.
type hooks struct {
	run     []func(context.Context) error
	close   []func() error
	listing []func(*vault.Listing)
	status  []func(*server.Status)
	reload  []liveKeys
}

// run starts work once all parts are open. Its context ends when they are to
// close, which waits for it. An error before that stops somora. Work that
// reacts to requests or schedules is for s.serving only.
func (s *Service) run(work func(context.Context) error) { s.hooks.run = append(s.hooks.run, work) }

// onClose is called after all work has returned, for later parts first.
func (s *Service) onClose(do func() error) { s.hooks.close = append(s.hooks.close, do) }

// onListing hears of each change to the vault once it is searchable, starting
// with a full listing. It must not block.
func (s *Service) onListing(hear func(*vault.Listing)) {
	s.hooks.listing = append(s.hooks.listing, hear)
}

// onStatus adds a part's rows, sections and problems to `somora status`.
func (s *Service) onStatus(add func(*server.Status)) { s.hooks.status = append(s.hooks.status, add) }

// onReload says that a part takes these keys of config.yaml, and all beneath
// them, while it runs: apply is called when one has changed. A change to any
// key that no part takes closes all parts and opens them again.
func (s *Service) onReload(apply func(*config.Config) error, keys ...string) {
	s.hooks.reload = append(s.hooks.reload, liveKeys{keys, apply})
}

func vaultConfig(home config.Home, cfg *config.Config) vault.Config {
	return vault.Config{Root: cfg.Obsidian.Vault, Home: string(home), AgentsDir: cfg.Agents.Dir, WikiDir: cfg.Wiki.VaultSubfolder}
}

func (s *Service) openVault() (err error) {
	cfg := s.config()
	if err := s.bind(); err != nil {
		return err
	}
	s.Vault, err = vault.Open(vaultConfig(s.Home, cfg))
	if err != nil {
		return config.Errorf("%s: %w", s.Home.File(), err)
	}
	s.onClose(func() error { s.Vault.Close(); return nil })
	s.linkAgents()
	s.takeRole()
	if s.serving {
		// A vault whose drive is away was set up before, and is waited for.
		if s.created, err = agents.Init(s.Vault, cfg.Wiki.Language); err != nil {
			s.Log.Warn("cannot set up the agents' folders; search goes on", "cause", err)
		}
	} else if s.Asks != "" && s.role.idle == nil {
		// If it fails, the command says that there is no such agent, or no vault.
		if created, _ := agents.InitFor(s.Vault, cfg.Wiki.Language, s.Asks); len(created) > 0 {
			s.Log.Warn("the vault was not set up yet, so somora wrote the starter team into " + s.Vault.AgentsDir())
		}
	}
	return nil
}

func (s *Service) openInbox() (err error) {
	if s.Inbox, err = inbox.Open(s.Vault, s.config().Inbox, s.Team, s.Log); err != nil {
		return err
	}
	s.Inbox.Host(s.Review, s.config().Wiki.Language)
	s.Inbox.Subscribe(func(w inbox.Work) {
		if w.State == inbox.StateCancelled || w.State == inbox.StateFailed {
			agents.ForgetReading(s.Vault, w.ID)
		}
	})
	if err := s.handOver(); err != nil {
		return err
	}
	if s.serving {
		s.run(s.Inbox.Run)
		s.onListing(s.Inbox.Sync)
	} else {
		s.run(func(ctx context.Context) error {
			<-ctx.Done()
			s.Inbox.Close()
			return nil
		})
	}
	return nil
}
