// Package service runs somora's parts as the one owner of a home.
//
// The owner is a [Host]: it holds a file lock, answers HTTP on loopback and
// follows config.yaml. Inside it runs one [Service] at a time: the parts that
// parts.go lists, opened under one version of the settings.
//
// [Serve] takes the home over from any holder, and only it reacts to requests
// and drops. A command goes through a [Link], which finds the owner or, if
// there is none, becomes it until the command ends.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/mcp"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/watch"
)

// Options are what any owner needs.
type Options struct {
	Home    config.Home
	Version string
	Log     *slog.Logger
	// Resident marks a command that stays, so it may download the model.
	Resident bool
	// Asks names the agent that a command is about to ask. A vault that was never
	// set up gets the starter team for it.
	Asks string
}

// drainTime is how long requests under way get when the parts close.
const drainTime = 5 * time.Second

// A Service is the parts, from their opening to their closing.
type Service struct {
	Options
	server.Parts
	watcher     *watch.Watcher
	teamOptions agents.Options // tools and prompt blocks, from the parts before the team

	host     *Host
	serving  bool // it acts: started by `serve`, on the host machine, and not paused
	role     role
	settings atomic.Pointer[config.Config]
	outdated atomic.Bool // the privacy settings have changed, so the parts are closing
	hooks    hooks
	handler  http.Handler
	created  []string // the files that a first `serve` wrote into the vault

	life, drain context.Context // end when the parts begin to close, and when requests must too
	stop, cut   context.CancelFunc
	workers     sync.WaitGroup
	requests    sync.WaitGroup
	close       func() error

	syncWanted signal // someone needs the index, or may change what is watched
	synced     signal // the first listing is searchable
	model      modelLoading
	tidyDue    alarm.Bell               // asks for memory to be handed back
	tidied     time.Time                // when that was last asked for
	noteDue    alarm.Bell               // asks for Status.md to be brought up to date
	spent      atomic.Pointer[spending] // on the latest day with a call

	mu   sync.Mutex
	busy int // see Busy
}

// config returns the settings in force.
func (s *Service) config() *config.Config { return s.settings.Load() }

// open opens the parts and starts their work.
func (h *Host) open(cfg *config.Config) (*Service, error) {
	s, err := h.assemble(cfg)
	if err == nil {
		s.start(s.hooks.run)
	}
	return s, err
}

func (h *Host) assemble(cfg *config.Config) (*Service, error) {
	s := &Service{
		Options: h.opts, host: h, noteDue: alarm.NewBell(),
		syncWanted: newSignal(), synced: newSignal(), model: newModelLoading(), tidyDue: alarm.NewBell(),
	}
	s.settings.Store(cfg)
	s.Changes = new(server.Changes)
	s.life, s.stop = context.WithCancel(h.life)
	s.drain, s.cut = context.WithCancel(context.Background())
	s.close = sync.OnceValue(s.closeParts)
	for _, open := range s.parts() {
		if err := open(); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	api := server.New(server.Options{
		Parts: s.Parts, Version: s.Version, Serving: h.serving, Owner: s, Life: s.life, WikiEnabled: cfg.Wiki.Enabled,
		MCP: mcp.Handler(h.clientWhile(s.life), s.Version),
	})
	s.handler = web.New(s.Parts, api, cfg.Wiki.Enabled)
	return s, nil
}

func (s *Service) start(works []func(context.Context) error) {
	for _, work := range works {
		s.workers.Go(func() {
			if err := work(s.life); err != nil && s.life.Err() == nil {
				s.host.stop(err)
			}
		})
	}
}

// serve answers a request, unless the parts are closing.
func (s *Service) serve(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return false
	}
	s.requests.Add(1)
	s.mu.Unlock()
	defer s.requests.Done()
	if r.Method != http.MethodGet {
		s.syncWanted.fire()
	}

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.drain, func() {
		cancel()
		// A caller that neither sends nor reads must not keep the parts open.
		conn := http.NewResponseController(w)
		_, _ = conn.SetReadDeadline(time.Now()), conn.SetWriteDeadline(time.Now().Add(time.Second))
	})()
	s.handler.ServeHTTP(w, r.WithContext(ctx))
	return true
}

func (s *Service) closeParts() (err error) {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	defer time.AfterFunc(drainTime, s.cut).Stop()
	s.requests.Wait()
	s.workers.Wait()
	for _, do := range slices.Backward(s.hooks.close) {
		err = errors.Join(err, do())
	}
	return err
}

// Status implements [server.Owner].
func (s *Service) Status(ctx context.Context) (server.Status, error) { return s.statusIn(ctx, nil) }

func (s *Service) statusIn(ctx context.Context, phrases map[string]string) (server.Status, error) {
	status := server.Status{
		Version: s.Version, Home: string(s.Home), Vault: s.Vault.Root(), Serving: s.host.serving,
		Agents: []string{}, ConfigProblems: s.configProblems(), Phrases: phrases,
	}
	if s.host.serving {
		status.URL = s.host.URL()
	} else if err := s.Searchable(ctx, true); err != nil {
		return status, err
	}
	status.Away = s.Vault.Check() != nil
	status.Index, status.Watch, status.Inbox = s.IndexStatus(), s.watcher.Status(), s.Inbox.Status()
	for _, add := range s.hooks.status {
		add(&status)
	}
	return status, nil
}
