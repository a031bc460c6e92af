package service

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// holder returns a client of the home's owner that never becomes it.
func holder(home config.Home) *client.Client {
	return client.New(func(ctx context.Context) (client.Endpoint, error) {
		turnstile, err := enterTurnstile(ctx, home)
		if err != nil {
			return client.Endpoint{}, err
		}
		defer func() { _ = turnstile.Unlock() }() // closing the file lets go in any case
		lock, holder, err := tryOwn(home)
		if lock != nil {
			return holder, errors.Join(errors.New("the home has no owner"), lock.Unlock())
		}
		return holder, err
	})
}

// ServedVault returns the vault that a `serve` watches from home, if one does.
func ServedVault(ctx context.Context, home config.Home) string {
	health, err := holder(home).Health(ctx)
	if err != nil || !health.Serving {
		return ""
	}
	return health.Vault
}

// Stop has a `serve` shut down cleanly, where no signal can, and waits for that.
func Stop(ctx context.Context, home config.Home) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errStuck(home))
	defer cancel()
	for ServedVault(ctx, home) != "" {
		_, _ = client.Post[struct{}](ctx, holder(home), "/release", nil) // the next look tells
		if err := pause(ctx, busyRetry); err != nil {
			return err
		}
	}
	return nil
}

// Secrets returns every key that the home's settings have held since the call.
func Secrets(home config.Home) tool.Secrets {
	var mu sync.Mutex
	seen := map[string]bool{}
	return func() []string {
		key, _ := os.ReadFile(home.Path("server.key")) // there may be none yet
		keys := []string{strings.TrimSpace(string(key))}
		if cfg, err := config.Load(home); err == nil {
			keys = append(keys, cfg.Keys()...)
		}
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); tool.SecretName(name) {
				keys = append(keys, value)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		for _, key := range keys {
			seen[key] = true
		}
		return slices.Collect(maps.Keys(seen))
	}
}
