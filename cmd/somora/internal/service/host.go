package service

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web"
	"github.com/somora/somora/vault"
)

// ErrTakenOver is why a host stops when another `serve` claims its home.
var ErrTakenOver = errors.New("another `somora serve` has taken over this home")

// A Host is the running owner of a home.
type Host struct {
	opts    Options
	serving bool
	key     string
	web     *http.Server

	current  atomic.Pointer[Service]
	listener atomic.Pointer[net.Listener]

	life context.Context // ends when the owner begins to stop
	stop context.CancelCauseFunc
	done chan struct{}
	err  error // of stopping; read after done

	changing sync.Mutex // held while the settings or the service change
	file     atomic.Pointer[fileState]
}

// start opens the parts and begins to serve. It takes charge of lock.
func start(opts Options, cfg *config.Config, lock *flock.Flock, serving bool) (*Host, error) {
	h := &Host{opts: opts, serving: serving, done: make(chan struct{})}
	h.life, h.stop = context.WithCancelCause(context.Background())
	h.file.Store(&fileState{source: cfg.Source(), wanted: cfg})
	err := h.begin(cfg)
	if err != nil {
		h.stop(err)
		return nil, errors.Join(err, h.end(lock))
	}
	go func() {
		<-h.life.Done()
		h.err = h.end(lock)
		close(h.done)
	}()
	return h, nil
}

func (h *Host) begin(cfg *config.Config) (err error) {
	h.changing.Lock() // holds early requests back
	defer h.changing.Unlock()
	if h.key, err = h.opts.Home.Key(); err != nil {
		return err
	}
	h.web = server.NewHTTP(web.Door(h.key, http.HandlerFunc(h.serve)), h.opts.Version, h.opts.Log)
	if err := h.listen(cfg.Server.Port); err != nil {
		return err
	}
	s, err := h.open(cfg)
	if err != nil {
		h.stop(err)
		return err
	}
	h.current.Store(s)
	h.warn(cfg)
	if h.serving {
		go h.followFile()
	}
	return nil
}

// listen serves on a port, in place of the one before.
func (h *Host) listen(port int) error {
	if !h.serving {
		port = 0 // a command must not fail for a port, nor keep one from `serve`
	}
	listener, err := server.Listen(h.life, port)
	if err != nil {
		return config.Errorf("%w; stop the program that has the port, or set `server: {port: 0}` in %s to use any free one", err, h.opts.Home.File())
	}
	// A command need not be found by others, as long as no old address misleads them.
	file := h.opts.Home.Path(urlFile)
	if err := vault.WriteRecord(file, []byte("http://"+listener.Addr().String()+"\n"), 0o600); err != nil && (h.serving || !vault.Halts(err) || h.unlist() != nil) {
		return errors.Join(err, listener.Close())
	}
	old := h.listener.Swap(&listener)
	go func() {
		if err := h.web.Serve(listener); h.listener.Load() == &listener {
			h.stop(err)
		}
	}()
	if old != nil {
		return (*old).Close()
	}
	return nil
}

// unlist takes the owner's address out of the home.
func (h *Host) unlist() error {
	if file := h.opts.Home.Path(urlFile); exists(file) {
		return os.Remove(file)
	}
	return nil
}

// serve answers every request under the settings as they are on disk.
func (h *Host) serve(w http.ResponseWriter, r *http.Request) {
	h.reload(r.Method == http.MethodPost && r.URL.Path == server.ReloadPath)
	if h.life.Err() != nil || !h.current.Load().serve(w, r) {
		server.Fail(w, server.ErrStopping)
	}
}

func (h *Host) end(lock *flock.Flock) (err error) {
	h.changing.Lock()
	if s := h.current.Load(); s != nil {
		err = s.close()
	}
	h.changing.Unlock()
	err = errors.Join(err, h.unlist())
	if listener := h.listener.Load(); listener != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if h.web.Shutdown(ctx) != nil {
			_ = h.web.Close() // cuts off the callers that Shutdown has waited for
		}
		_ = (*listener).Close() // in case Serve had not begun; the next owner wants the port
	}
	return errors.Join(err, lock.Unlock())
}

// Client returns a client of this owner alone.
func (h *Host) Client() *client.Client { return h.clientWhile(h.life) }

func (h *Host) clientWhile(life context.Context) *client.Client {
	return client.New(func(context.Context) (client.Endpoint, error) {
		if life.Err() != nil {
			return client.Endpoint{}, server.ErrStopping
		}
		return h.endpoint(), nil
	})
}

func (h *Host) endpoint() client.Endpoint { return client.Endpoint{URL: h.URL(), Key: h.key} }

// URL returns where the owner listens.
func (h *Host) URL() string { return "http://" + (*h.listener.Load()).Addr().String() }

// FirstRun tells whether the vault has just been set up.
func (h *Host) FirstRun() bool { return len(h.current.Load().created) > 0 }

// Wait runs until ctx ends or the owner stops by itself, and returns the reason
// in the second case.
func (h *Host) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { h.stop(nil) })()
	<-h.done
	if cause := context.Cause(h.life); !errors.Is(cause, context.Canceled) {
		return errors.Join(cause, h.err)
	}
	return h.err
}
