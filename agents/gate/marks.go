package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/vault"
)

// A Mark says that a model was not reached, or is at its provider's limit.
type Mark struct {
	Model  string      `json:"model"` // provider/id
	Kind   engine.Kind `json:"kind"`
	Since  time.Time   `json:"since"`
	Until  time.Time   `json:"until"`
	Reason string      `json:"reason"`
	Setup  string      `json:"setup"` // a mark ends when the provider's address or key changes
}

func (m Mark) hold() *Hold {
	provider, _, _ := strings.Cut(m.Model, "/")
	return &Hold{Until: m.Until, Reason: m.Reason, cause: &Failure{Kind: string(m.Kind), Subject: provider, Err: errors.New(m.Reason)}}
}

// Marks lists the marks in force.
func (g *Gate) Marks() []Mark {
	var all []Mark
	s := g.setup.Load()
	for _, model := range s.Models() {
		if m, ok := g.marks.get(s, model, g.now()); ok {
			all = append(all, m)
		}
	}
	return all
}

type marks struct {
	path   string
	mu     sync.Mutex
	loaded bool
	all    []Mark
}

func (s *setup) fingerprint(model Model) string {
	p := s.Providers[model.Provider]
	return vault.Digest(fmt.Sprintln(p.Engine, p.BaseURL, p.Command, p.key()), 8)
}

// find returns the place of a model's mark, or -1. The caller holds mu.
func (ms *marks) find(model Model) int {
	if !ms.loaded {
		ms.all, _ = vault.ReadRows[Mark](ms.path) // without the file, each model is simply tried
		ms.loaded = true
	}
	return slices.IndexFunc(ms.all, func(m Mark) bool { return m.Model == model.String() })
}

func (ms *marks) get(s *setup, model Model, now time.Time) (Mark, bool) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	at := ms.find(model)
	if at < 0 {
		return Mark{}, false
	}
	m := ms.all[at]
	// One that begins in the future was set by a wrong clock.
	return m, now.Before(m.Until) && !now.Add(time.Minute).Before(m.Since) && m.Setup == s.fingerprint(model)
}

// note records how a call ended, and returns its error: as a [*Hold] if it is a
// usage limit.
func (ms *marks) note(s *setup, model Model, err error, now time.Time) error {
	failure, failed := errors.AsType[*engine.Error](err)
	if err != nil && (!failed || failure.Kind != engine.Unavailable && failure.Kind != engine.RateLimit) {
		return err
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	since := now
	if at := ms.find(model); at >= 0 {
		if old := ms.all[at]; failed && old.Kind == failure.Kind && old.Since.Before(now) {
			since = old.Since
		}
		ms.all = slices.Delete(ms.all, at, at+1)
	} else if !failed {
		return nil
	}
	if failed {
		m := Mark{Model: model.String(), Kind: failure.Kind, Since: since, Until: now.Add(s.Fallback.pause()), Reason: failure.Error(), Setup: s.fingerprint(model)}
		if failure.Kind == engine.RateLimit {
			// With no time named, each wait is as long as the limit has lasted.
			m.Until = now.Add(min(max(now.Sub(since), time.Minute), time.Hour))
			if failure.RetryAfter > 0 {
				m.Until = now.Add(min(failure.RetryAfter, 24*time.Hour)) // the user may have paid for more by then
			}
			err = &Hold{Until: m.Until, Reason: m.Reason, cause: failure}
		}
		ms.all = append(ms.all, m)
	}
	_ = vault.ReplaceRecord(ms.path, ms.all) // at worst, a restart costs one more try
	return err
}

func (f Fallback) pause() time.Duration {
	if f.RetryUnavailableMinutes == nil {
		return time.Hour
	}
	return time.Duration(*f.RetryUnavailableMinutes) * time.Minute
}
