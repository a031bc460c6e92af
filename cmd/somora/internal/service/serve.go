package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/vault"
)

// diskRetry is how often a start is tried while the home's disk is full or read-only.
const diskRetry = 2 * time.Second

// Serve takes the home over and starts the service with cfg, which it saves.
// waiting is called once if the holder has work to finish first.
func Serve(ctx context.Context, opts Options, cfg *config.Config, waiting func()) (*Host, error) {
	if err := opts.Home.Create(); err != nil {
		return nil, err
	}
	waiting = sync.OnceFunc(waiting)
	for {
		s, err := takeOver(ctx, opts, cfg)
		wait := busyRetry
		switch {
		case vault.Halts(err):
			wait = diskRetry
			opts.Log.Warn("cannot start yet", "cause", err)
		case s != nil || err != nil:
			return s, err
		default:
			waiting()
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// takeOver returns nothing if the holder is busy.
func takeOver(ctx context.Context, opts Options, cfg *config.Config) (*Host, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errStuck(opts.Home))
	defer cancel()
	turnstile, err := enterTurnstile(ctx, opts.Home)
	if err != nil {
		return nil, err
	}
	defer func() { _ = turnstile.Unlock() }() // closing the file lets go in any case
	for {
		lock, holder, err := tryOwn(opts.Home)
		if err != nil {
			return nil, err
		}
		if lock != nil {
			err := cfg.Save(opts.Home)
			if err == nil { // they may have been edited during the wait
				cfg, err = loadSettings(opts.Home)
			}
			if err != nil {
				return nil, errors.Join(err, lock.Unlock())
			}
			return start(opts, cfg, lock, true)
		}
		// A holder that does not answer is on its way out.
		if released, err := client.Release(ctx, holder); err == nil && !released {
			return nil, nil
		}
		if err := pause(ctx, lockRetry); err != nil {
			return nil, err
		}
	}
}

// Configure saves cfg for `init`. It refuses to change the vault under a running
// `serve`; any other owner gives way by itself when the settings change.
func Configure(ctx context.Context, home config.Home, cfg *config.Config, newVault bool) error {
	if err := home.Create(); err != nil {
		return err
	}
	if newVault {
		if vault := ServedVault(ctx, home); vault != "" {
			return config.Errorf("somora is serving %s from this home; stop it first, or set SOMORA_HOME to give the new vault a home of its own", vault)
		}
	}
	return cfg.Save(home)
}
