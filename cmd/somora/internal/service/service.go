// Package service runs somora's parts as the one owner of a home.
//
// The owner holds a file lock, keeps the index in step with the vault and
// answers HTTP on loopback. [Serve] takes the home over from any holder, and
// only it reacts to requests and drops. A command goes through a [Link], which
// finds the owner or, if there is none, becomes it until the command ends.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/mcp"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

// Options are what any owner needs.
type Options struct {
	Home    config.Home
	Version string
	Log     *slog.Logger
	// Resident marks a command that stays, so it may download the model.
	Resident bool
}

// ErrTakenOver is why a service stops when another `serve` claims its home.
var ErrTakenOver = errors.New("another `somora serve` has taken over this home")

// drainTime is how long requests under way get when the owner stops.
const drainTime = 5 * time.Second

// Service is a running owner.
type Service struct {
	Options
	// Created lists the files that a first `serve` wrote into the vault.
	Created []string

	config   *config.Config
	serving  bool // started by `serve`, not by a command
	endpoint client.Endpoint

	vault   *vault.Vault
	index   *recall.Index
	team    *agents.Team
	inbox   *inbox.Inbox
	watcher *watch.Watcher

	life    context.Context // ends when the owner begins to stop
	stop    context.CancelCauseFunc
	workers sync.WaitGroup
	done    chan struct{}
	err     error // of stopping; read after done

	synced  signal // the first listing is searchable
	model   modelLoading
	indexed chan struct{} // asks for memory to be handed back

	mu    sync.Mutex
	turns int // requests that cannot be sent again, so a command stays for them
}

// start opens the parts and begins to serve. It takes charge of lock.
func start(opts Options, cfg *config.Config, lock *flock.Flock, serving bool) (_ *Service, err error) {
	s := &Service{
		Options: opts, config: cfg, serving: serving,
		done: make(chan struct{}), synced: newSignal(), model: newModelLoading(), indexed: make(chan struct{}, 1),
	}
	s.life, s.stop = context.WithCancelCause(context.Background())
	listener, err := s.listen()
	if err == nil {
		if err = s.open(); err != nil {
			err = errors.Join(err, listener.Close())
		}
	}
	if err != nil {
		s.stop(err)
		return nil, errors.Join(err, s.release(lock))
	}
	web := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 256 << 10}
	go func() { s.stop(web.Serve(listener)) }()
	s.work()
	go func() {
		<-s.life.Done()
		s.err = errors.Join(s.shutDown(web), s.release(lock))
		close(s.done)
	}()
	return s, nil
}

func (s *Service) listen() (net.Listener, error) {
	port := 0 // a command must not fail for a port, nor keep one from `serve`
	if s.serving {
		port = s.config.Server.Port
	}
	key, err := s.Home.Key()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(s.life, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, config.Errorf("%w; stop the program that has the port, or set `server: {port: 0}` in %s to use any free one", err, s.Home.File())
	}
	s.endpoint = client.Endpoint{URL: "http://" + listener.Addr().String(), Key: key}
	if err := vault.WriteRecord(s.Home.Path(urlFile), []byte(s.endpoint.URL+"\n"), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (s *Service) handler() http.Handler {
	handler := server.New(server.Options{
		Key: s.endpoint.Key, Version: s.Version, Serving: s.serving, Owner: s, Vault: s.vault, Index: s.index,
		MCP: mcp.Handler(s.Client(), s.Version),
	})
	if s.serving {
		return handler
	}
	// `somora mcp` can own a home for days. It gives way when the settings
	// change, so that the next call is answered under the new ones.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.config.Stale(s.Home) {
			s.Release()
		}
		handler.ServeHTTP(w, r)
	})
}

func (s *Service) shutDown(web *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		_ = web.Close() // cuts off the callers that Shutdown has waited for
	}
	s.workers.Wait()
	return s.index.Close()
}

func (s *Service) release(lock *flock.Flock) error {
	if err := os.Remove(s.Home.Path(urlFile)); err != nil && !os.IsNotExist(err) {
		return errors.Join(err, lock.Unlock())
	}
	return lock.Unlock()
}

// Client returns a client of this service alone.
func (s *Service) Client() *client.Client {
	return client.New(func(context.Context) (client.Endpoint, error) {
		if s.life.Err() != nil {
			return client.Endpoint{}, server.ErrStopping
		}
		return s.endpoint, nil
	})
}

// Wait runs until ctx ends or the service stops by itself, and returns the
// reason in the second case.
func (s *Service) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { s.stop(nil) })()
	<-s.done
	if cause := context.Cause(s.life); !errors.Is(cause, context.Canceled) {
		return errors.Join(cause, s.err)
	}
	return s.err
}

// Release begins to stop, so that another process can own the home. A command
// refuses while it runs a turn.
func (s *Service) Release() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns > 0 && !s.serving {
		return false
	}
	s.stop(ErrTakenOver)
	return true
}

// URL returns where the service listens.
func (s *Service) URL() string { return s.endpoint.URL }
