// Package gate is the only way from somora to a provider. Every call, be it
// chat, embeddings or transcription, passes three checks:
//
//   - consent: the provider is one that the home's config names;
//   - privacy: private text goes only to a provider declared local;
//   - spend: the call fits under the day's cap, unless the provider is local.
//
// Each call that was made, failed or not, becomes a row of <home>/spend.jsonl.
// Models that are down or at their usage limit are marked in
// <home>/unavailable.jsonl. Callers owe the gate one truth: whether what they
// send is private.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents/engine"
)

// patience allows for a large model that loads and reads on a CPU.
const patience = 10 * time.Minute

// The reasons for which the gate refuses a call.
var (
	ErrPrivate error = &Failure{Kind: "private", Err: errors.New("private notes go only to providers declared local: true")}
	ErrCap           = errors.New("the daily cap is reached")
)

// A Failure is an error that names its cause, for those who word it in the
// user's language. An [*engine.Error] does the same.
type Failure struct {
	Kind, Subject string
	Err           error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Failure gives the kind and the subject.
func (f *Failure) Failure() (kind, subject string) { return f.Kind, f.Subject }

// A Hold is the error for a call that will be possible later: the day's cap or
// a provider's usage limit is reached.
type Hold struct {
	Until  time.Time
	Reason string
	cause  error
}

func (h *Hold) Error() string { return h.Reason }

// Unwrap gives ErrCap or the provider's [*engine.Error].
func (h *Hold) Unwrap() error { return h.cause }

// HeldUntil says when to try again.
func (h *Hold) HeldUntil() time.Time { return h.Until }

// A Gate is safe for concurrent use.
type Gate struct {
	home   string
	setup  atomic.Pointer[setup]
	clock  atomic.Pointer[func() time.Time]
	guard  atomic.Pointer[func() error]
	ledger ledger
	marks  marks
}

// A setup is one config with its engines. A call keeps the one it began with.
type setup struct {
	Config
	engines map[string]engine.Engine
}

// New checks the config and returns its gate. It calls no provider.
func New(config Config, home string) (*Gate, error) {
	g := &Gate{home: home}
	g.ledger.path, g.marks.path = filepath.Join(home, "spend.jsonl"), filepath.Join(home, "unavailable.jsonl")
	g.SetClock(time.Now)
	if err := g.Reload(config); err != nil {
		return nil, err
	}
	return g, nil
}

// Reload makes config the one for later calls. An invalid one changes nothing.
func (g *Gate) Reload(config Config) error {
	if err := config.Validate(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(g.home, "config.yaml"), err)
	}
	s := &setup{config, map[string]engine.Engine{}}
	for name, p := range config.Providers {
		s.engines[name] = p.open(name)
	}
	g.setup.Store(s)
	return nil
}

// SetClock replaces the clock by which days end and marks expire.
func (g *Gate) SetClock(now func() time.Time) { g.clock.Store(&now) }

func (g *Gate) now() time.Time { return (*g.clock.Load())() }

// Guard has check asked before anything is sent to a provider: each call, and
// each tool result of an engine that runs its own loop. Its error refuses that.
func (g *Gate) Guard(check func() error) { g.guard.Store(&check) }

func (g *Gate) guarded() error {
	if check := g.guard.Load(); check != nil {
		return (*check)()
	}
	return nil
}

// Config returns the config in force, which must not be changed.
func (g *Gate) Config() Config { return g.setup.Load().Config }

// Resolve is [Config.Resolve].
func (g *Gate) Resolve(ref string) (Model, error) { return g.Config().Resolve(ref) }

// Override is [Config.Override].
func (g *Gate) Override(provider, model string) (Model, error) {
	return g.Config().Override(provider, model)
}

// Models is [Config.Models].
func (g *Gate) Models() []Model { return g.Config().Models() }

func (p Provider) open(name string) engine.Engine {
	switch at := p.endpoint(name); p.Engine {
	case Anthropic:
		return engine.NewAnthropic(at)
	case ClaudeCLI:
		return engine.NewClaude(at)
	case CodexCLI:
		return engine.NewCodex(at)
	default:
		return engine.NewOpenAI(at)
	}
}

func (p Provider) endpoint(name string) engine.Endpoint {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if p.Local {
		transport.Proxy = nil // a proxy would see private notes
	}
	return engine.Endpoint{
		Provider: name, BaseURL: p.BaseURL, APIKey: p.key(), Local: p.Local, Command: p.Command,
		Client:   &http.Client{Transport: transport},
		Patience: cmp.Or(time.Duration(max(0, p.TimeoutSeconds))*time.Second, patience),
	}
}

func (p Provider) key() string {
	key := p.APIKey
	if strings.HasPrefix(key, "${") && strings.HasSuffix(key, "}") {
		key = os.Getenv(key[2 : len(key)-1])
	}
	return strings.TrimSpace(key)
}

// A Call says who wants what from which model.
type Call struct {
	Model      Model
	Fallback   []Model // tried in turn while nothing has been said or done
	Agent      string
	Purpose    string // for spend.jsonl, such as "compaction" or "rem"; "chat" if empty
	Private    bool   // the request holds private text
	Background bool   // nobody asked just now, so it gets at most a quarter of the cap
}
