// Package gate is the only way from somora to a provider. Every call, chat or
// embeddings, passes three checks:
//
//   - consent: the provider is one that the home's config names;
//   - privacy: private text goes only to a provider declared local;
//   - spend: the call fits under the day's cap, unless the provider is local.
//
// Each call that was made, failed or not, becomes a row of <home>/spend.jsonl.
// Callers owe the gate one truth: whether what they send is private.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
)

const (
	openAICompatible = "openai-compatible"

	// patience allows for a large model that loads and reads on a CPU.
	patience = 10 * time.Minute
)

// The reasons for which the gate refuses a call.
var (
	ErrPrivate = errors.New("private notes go only to providers declared local: true")
	ErrCap     = errors.New("the daily token cap is reached")
)

// A Gate is safe for concurrent use.
type Gate struct {
	config  Config
	engines map[string]engine.Engine
	ledger  *ledger
}

// New checks the config and returns its gate. It calls no provider.
func New(config Config, home string) (*Gate, error) {
	if err := config.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(home, "config.yaml"), err)
	}
	g := &Gate{
		config:  config,
		engines: map[string]engine.Engine{},
		ledger:  &ledger{path: filepath.Join(home, "spend.jsonl"), limit: config.Spend.limit(), now: time.Now},
	}
	for name, p := range config.Providers {
		g.engines[name] = engine.NewOpenAI(engine.Endpoint{
			Provider: name, BaseURL: p.BaseURL, APIKey: p.key(), Client: p.client(), Patience: patience,
		})
	}
	return g, nil
}

func (p Provider) key() string {
	key := p.APIKey
	if strings.HasPrefix(key, "${") && strings.HasSuffix(key, "}") {
		key = os.Getenv(key[2 : len(key)-1])
	}
	return strings.TrimSpace(key)
}

func (p Provider) client() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if p.Local {
		transport.Proxy = nil // a proxy would see private notes
	}
	return &http.Client{Transport: transport}
}

// Resolve is [Config.Resolve].
func (g *Gate) Resolve(ref string) (Model, error) { return g.config.Resolve(ref) }

// A Call says who wants what from which model.
type Call struct {
	Model   Model
	Agent   string
	Private bool // the request holds private text
}

// Chat makes one call to a model. The reply always carries a usage: an
// estimate if the server reported none.
func (g *Gate) Chat(ctx context.Context, call Call, req engine.Request, emit func(engine.Delta)) (reply engine.Reply, err error) {
	req.Model, req.MaxTokens = call.Model.ID, call.Model.MaxTokens
	reply.Usage, err = g.pass(call, "chat", req.Tokens(), func(e engine.Engine) (engine.Usage, int, error) {
		var err error
		reply, err = e.Chat(ctx, req, emit)
		out := engine.Tokens(reply.Text + reply.Thinking)
		for _, c := range reply.Calls {
			out += engine.Tokens(c.Name + c.Arguments)
		}
		return reply.Usage, out, err
	})
	return reply, err
}

// pass checks, makes and records a call that sends about in tokens. do returns
// the server's count, and an estimate of the tokens that came back.
func (g *Gate) pass(call Call, purpose string, in int, do func(engine.Engine) (engine.Usage, int, error)) (engine.Usage, error) {
	provider, chosen := g.config.Providers[call.Model.Provider]
	if !chosen {
		return engine.Usage{}, fmt.Errorf("config.yaml has no provider %q; add it under providers", call.Model.Provider)
	}
	if !provider.Local {
		if call.Private {
			return engine.Usage{}, fmt.Errorf("%s: %w", call.Model, ErrPrivate)
		}
		if err := g.ledger.reserve(in); err != nil {
			return engine.Usage{}, err
		}
		defer g.ledger.release(in)
	}

	usage, out, err := do(g.engines[call.Model.Provider])
	row := Row{Purpose: purpose, Agent: call.Agent, Provider: call.Model.Provider, Model: call.Model.ID, Local: provider.Local}
	failure, failed := errors.AsType[*engine.Error](err)
	if failed {
		row.Error = string(failure.Kind)
	} else if err != nil {
		row.Error = "cancelled"
	}
	// A provider bills for a reply that was begun or abandoned, but not for a refusal.
	if usage == (engine.Usage{}) && (!failed || out > 0) {
		usage, row.Estimated = engine.Usage{In: in, Out: out}, true
	}
	row.In, row.Cached, row.Out = usage.In, usage.Cached, usage.Out
	g.ledger.record(row)
	return usage, err
}
