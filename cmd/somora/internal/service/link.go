package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// A Link is a command's way to the owner of a home. Whenever a call finds no
// owner, this process becomes it, until Close or until `serve` takes over.
type Link struct {
	*client.Client
	opts Options

	mu    sync.Mutex
	owned *Host
}

// Connect returns a link. It does nothing until the first call.
func Connect(opts Options) *Link {
	l := &Link{opts: opts}
	l.Client = client.New(l.find)
	var told sync.Once
	l.Met = func(version string) {
		if version != opts.Version {
			told.Do(func() {
				opts.Log.Warn(fmt.Sprintf("this is somora %s, but the one that is running is %s; restart it with `somora service restart`, or `somora serve`",
					opts.Version, cmp.Or(version, "older")))
			})
		}
	}
	return l
}

func (l *Link) find(ctx context.Context) (client.Endpoint, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owned != nil {
		if l.owned.life.Err() == nil {
			return l.owned.endpoint(), nil
		}
		if err := l.leave(ctx); err != nil {
			return client.Endpoint{}, err
		}
	}
	home := l.opts.Home
	if _, err := os.Stat(string(home)); os.IsNotExist(err) {
		return client.Endpoint{}, config.ErrNoVault
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errStuck(home))
	defer cancel()
	turnstile, err := enterTurnstile(ctx, home)
	if err != nil {
		return client.Endpoint{}, err
	}
	defer func() { _ = turnstile.Unlock() }() // closing the file lets go in any case
	lock, holder, err := tryOwn(home)
	if lock == nil {
		return holder, err
	}
	cfg, err := loadSettings(home)
	if err != nil {
		return client.Endpoint{}, errors.Join(err, lock.Unlock())
	}
	if l.owned, err = start(l.opts, cfg, lock, false); err != nil {
		return client.Endpoint{}, err
	}
	return l.owned.endpoint(), nil
}

// loadSettings completes the settings as `serve` would, but in memory only.
func loadSettings(home config.Home) (*config.Config, error) {
	cfg, err := config.Load(home)
	if err != nil {
		return nil, err
	}
	if err := cfg.Complete(); err != nil {
		return nil, err
	}
	return cfg, home.Create()
}

// Close gives the home up, if this process owns it. It first lets the turns of
// other commands finish, unless ctx has ended.
func (l *Link) Close(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owned == nil {
		return nil
	}
	for !l.owned.current.Load().Release() {
		if pause(ctx, busyRetry) != nil {
			break
		}
	}
	return l.leave(ctx)
}

func (l *Link) leave(ctx context.Context) error {
	owned := l.owned
	l.owned = nil
	if err := owned.Wait(ctx); !errors.Is(err, ErrTakenOver) {
		return err
	}
	return owned.err
}
