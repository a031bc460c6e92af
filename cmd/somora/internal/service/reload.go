package service

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// fileState is what became of one version of config.yaml.
type fileState struct {
	source  string
	wanted  *config.Config // the last version that was valid
	err     error          // why this one is not in force
	waiting []string       // the keys that wait for running work to end
}

type liveKeys struct {
	keys  []string
	apply func(*config.Config) error
}

func (l liveKeys) takes(key string) bool {
	return slices.ContainsFunc(l.keys, func(parent string) bool { return strings.HasPrefix(key+".", parent+".") })
}

// reload brings the owner in line with config.yaml. That costs one small read
// if the file is as it was, unless force has the last outcome tried again.
func (h *Host) reload(force bool) {
	h.changing.Lock()
	defer h.changing.Unlock()
	last := h.file.Load()
	source, err := config.Read(h.opts.Home)
	if h.life.Err() != nil || source == last.source && !force && last.waiting == nil {
		return
	}
	next := &fileState{source: source, wanted: last.wanted}
	if next.err = err; err == nil {
		var cfg *config.Config
		if cfg, next.err = h.current.Load().config().Successor(h.opts.Home, source); next.err == nil {
			next.wanted = cfg
		}
	}
	next.waiting, err = h.apply(next.wanted)
	next.err = errors.Join(next.err, err)
	h.file.Store(next)
	h.current.Load().statusChanged()
	switch {
	case next.waiting != nil && last.waiting == nil:
		go h.retryWhileWaiting()
	case next.err != nil && source != last.source:
		h.opts.Log.Warn("the last good settings stay in force", "cause", next.err)
	case next.err == nil && next.waiting == nil && source != last.source:
		h.opts.Log.Info("the new settings are in force")
		h.warn(next.wanted)
	}
}

func (h *Host) retryWhileWaiting() {
	for pause(h.life, busyRetry) == nil {
		if h.reload(false); h.file.Load().waiting == nil {
			return
		}
	}
}

// warn leaves to `status` and `doctor` what does not bear on a command.
func (h *Host) warn(cfg *config.Config) {
	var problems []string
	if h.serving {
		problems = slices.Concat(cfg.Problems, cfg.MissingFolders())
	} else if h.opts.Asks != "" {
		problems = slices.Concat(cfg.UnsetKeys, cfg.MissingFolders())
	}
	for _, problem := range problems {
		h.opts.Log.Warn(problem)
	}
}

// apply hands the parts the keys that they take, and opens them afresh for the
// rest. That would cut running turns off, so it waits for them, unless it is
// privacy that has changed.
func (h *Host) apply(cfg *config.Config) (waiting []string, err error) {
	s := h.current.Load()
	changed := config.Changed(s.config(), cfg)
	rest := slices.Clone(changed)
	for _, part := range append([]liveKeys{{[]string{"server.port"}, h.movePort}}, s.hooks.reload...) {
		if rest = slices.DeleteFunc(rest, part.takes); !slices.ContainsFunc(changed, part.takes) {
			continue
		}
		if failed := part.apply(cfg); failed != nil {
			err = errors.Join(err, failed)
		} else {
			s.settings.Store(s.config().With(cfg, part.keys))
		}
	}
	s.outdated.Store(!samePrivacy(s.config(), cfg))
	switch {
	case len(rest) == 0:
		return nil, err
	case !s.stopIfIdle() && !s.outdated.Load() && !withdrawsTrust(s.config(), cfg):
		return rest, err
	}
	return nil, errors.Join(err, h.reopen(s, cfg.With(s.config(), []string{"server.port"})))
}

func (h *Host) movePort(cfg *config.Config) error {
	if !h.serving || strings.HasSuffix(h.URL(), fmt.Sprint(":", cfg.Server.Port)) {
		return nil
	}
	return h.listen(cfg.Server.Port)
}

// stopIfIdle begins to close the parts, unless a turn is running.
func (s *Service) stopIfIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy > 0 || len(s.Inbox.Status().Running) > 0 && s.serving {
		return false
	}
	s.stop()
	return true
}

// reopen replaces the service. Queued work is on disk, and the next one takes
// it up. Settings that the parts refuse give way to the old, but for privacy.
func (h *Host) reopen(old *Service, cfg *config.Config) error {
	if err := old.close(); err != nil {
		h.opts.Log.Warn("cannot close cleanly", "cause", err)
	}
	s, refusal := h.open(cfg)
	if refusal != nil {
		var err error
		if s, err = h.open(old.config().With(cfg, []string{"privacy"})); err != nil {
			h.stop(err)
			return err
		}
	}
	h.current.Store(s)
	return refusal
}

func samePrivacy(a, b *config.Config) bool {
	return !slices.ContainsFunc(config.Changed(a, b), liveKeys{keys: []string{"privacy"}}.takes)
}

// Reloaded implements [server.Owner].
func (s *Service) Reloaded() (server.Reloaded, error) {
	file := s.host.file.Load()
	return server.Reloaded{OK: true, Waiting: file.waiting, Problems: file.wanted.Problems}, file.err
}

func (s *Service) configProblems() []string {
	file := s.host.file.Load()
	problems := slices.Concat(file.wanted.Problems, file.wanted.MissingFolders())
	if file.err != nil {
		problems = slices.Insert(problems, 0, fmt.Sprintf("%v (the last good settings stay in force)", file.err))
	}
	if file.waiting != nil {
		problems = append(problems, "the change to "+strings.Join(file.waiting, ", ")+" takes effect when the running turns have ended")
	}
	return problems
}
