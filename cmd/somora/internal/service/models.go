package service

import (
	"cmp"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// followModels keeps the gate in step with config.yaml.
func (s *Service) followModels() error {
	g := s.Team.Gate()
	g.Guard(func() error { return cmp.Or(s.checkPrivacy(), s.checkMistypedPrivacy()) })
	keys := config.KeysOf[gate.Config]()
	if _, remote := g.Embedder(s.config().Memory.Embedding.Model); remote {
		keys = []string{"defaultModel", "spend"} // the index holds on to what its provider may see
	}
	s.onReload(func(cfg *config.Config) error {
		if err := g.Reload(cfg.Team); err != nil {
			return err
		}
		s.Inbox.Resume() // the cap may be higher now
		s.resumeDreams()
		return nil
	}, keys...)
	return nil
}

// checkPrivacy holds a call back if the file keeps more from providers than the
// parts know of. It reads the file itself, because the event of a save comes late.
func (s *Service) checkPrivacy() error {
	cfg := s.config()
	stale := s.outdated.Load()
	if source, err := config.Read(s.Home); err == nil && source != cfg.Source() {
		if next, err := cfg.Successor(s.Home, source); err == nil {
			stale = stale || !samePrivacy(cfg, next) || withdrawsTrust(cfg, next)
		}
	}
	if !stale {
		return nil
	}
	go s.host.reload(false)
	return &gate.Hold{Until: time.Now().Add(time.Second), Reason: "the privacy settings have just changed"}
}

// checkMistypedPrivacy holds calls back while the user believes notes to be
// private by a file that is not in force.
func (s *Service) checkMistypedPrivacy() error {
	source, _ := config.Read(s.Home) // then it asks for nothing
	if cfg := s.config(); cfg.AsksOtherPrivacy(source) {
		if _, err := cfg.Successor(s.Home, source); err != nil {
			return &gate.Hold{Until: time.Now().Add(time.Minute), Reason: "no model is asked until the new privacy settings can be read: " + err.Error()}
		}
	}
	return nil
}

// withdrawsTrust tells whether a provider is gone, or no longer local.
func withdrawsTrust(old, next *config.Config) bool {
	for name, was := range old.Team.Providers {
		if now, ok := next.Team.Providers[name]; !ok || was.Local && !now.Local {
			return true
		}
	}
	return false
}
