package service

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// Two locks decide who owns a home. The owner holds owner.lock for life.
// Whoever wants to know or change the owner first passes the turnstile, and
// leaves it only once server.url is true again. So nobody sends the key to a
// dead owner's port, and no command slips in while `serve` is taking over.
const (
	ownerLock     = "owner.lock"
	turnstileLock = "turnstile.lock"
	urlFile       = "server.url"
)

const (
	lockRetry = 5 * time.Millisecond
	busyRetry = 100 * time.Millisecond
	patience  = time.Minute // for a holder to start or to stop
)

func errStuck(home config.Home) error {
	return fmt.Errorf("%w (%s); resume or stop that process", client.ErrSilent, home)
}

func enterTurnstile(ctx context.Context, home config.Home) (*flock.Flock, error) {
	turnstile := flock.New(home.Path(turnstileLock))
	if _, err := turnstile.TryLockContext(ctx, lockRetry); ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("lock the home: %w", err)
	}
	return turnstile, nil
}

// tryOwn takes the owner's lock, or else returns its holder, whose URL is empty
// if it is on its way out. Call it inside the turnstile.
func tryOwn(home config.Home) (lock *flock.Flock, holder client.Endpoint, err error) {
	lock = flock.New(home.Path(ownerLock))
	won, err := lock.TryLock()
	if err != nil {
		return nil, holder, fmt.Errorf("lock the home: %w", err)
	}
	if won {
		return lock, holder, nil
	}
	url, err := os.ReadFile(home.Path(urlFile))
	if err != nil && !os.IsNotExist(err) {
		return nil, holder, err
	}
	holder.URL = strings.TrimSpace(string(url))
	holder.Key, err = home.Key()
	return nil, holder, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
