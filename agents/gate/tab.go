package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/somora/somora/agents/engine"
)

// usualReply is set aside for the reply of a model that states no maxTokens.
const usualReply = 8192

// A tab is the spend of one call. That of an engine with its own loop has a row,
// and a check against the cap, for each of its requests.
type tab struct {
	gate    *Gate
	setup   *setup
	model   Model
	row     Row
	booked  engine.Usage
	release func()
}

// open makes the three checks for a call that sends about in tokens. The caller
// must close the tab.
func (g *Gate) open(ctx context.Context, s *setup, call Call, in int) (*tab, error) {
	if err := g.guarded(); err != nil {
		return nil, err
	}
	model := call.Model
	provider, chosen := s.Providers[model.Provider]
	if !chosen {
		return nil, fmt.Errorf("config.yaml has no provider %q; add it under providers", model.Provider)
	}
	local := provider.Local && !engine.OllamaCloud(model.ID)
	if call.Private && !local {
		return nil, fmt.Errorf("%s: %w", model, ErrPrivate)
	}
	if m, ok := g.marks.get(s, model, g.now()); ok && m.Kind == engine.RateLimit {
		return nil, m.hold()
	}
	t := &tab{gate: g, setup: s, model: model, release: func() {}, row: Row{
		Purpose: cmp.Or(call.Purpose, "chat"), Agent: call.Agent, Provider: model.Provider, Model: model.ID, Local: local, Background: call.Background,
	}}
	return t, t.reserve(ctx, engine.Usage{In: in})
}

// reserve sets a request and its reply aside under the cap. If only the calls
// under way stand against that, it waits to see what they cost.
func (t *tab) reserve(ctx context.Context, request engine.Usage) error {
	if t.row.Local {
		return nil
	}
	whole := request.Plus(engine.Usage{Out: cmp.Or(t.model.MaxTokens, usualReply)})
	for {
		release, wait, err := t.gate.ledger.reserve(t.gate.Config().Spend, t.row.using(request, t.model.Price), t.row.using(whole, t.model.Price), t.gate.now())
		if err != nil {
			return err
		} else if wait == nil {
			t.release = release
			return nil
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// book records what the call has used since the last row, and frees what was set
// aside. If that row was an estimate, this one may take some of it back.
func (t *tab) book(total engine.Usage, estimated bool) {
	total.Cached = min(total.Cached, total.In)
	row := t.row.using(total.Minus(t.booked), t.model.Price)
	row.TS, row.Estimated = t.gate.now().UnixMilli(), estimated
	t.gate.ledger.record(row)
	t.release()
	t.booked, t.release = total, func() {}
}

// close records how the call ended. It returns the usage, which is the estimate if
// the server reported none, and err, as a [*Hold] if it is a usage limit.
func (t *tab) close(reported, estimate engine.Usage, err error) (engine.Usage, error) {
	failure, failed := errors.AsType[*engine.Error](err)
	if failed {
		t.row.Error = string(failure.Kind)
	} else if err != nil {
		t.row.Error = "cancelled"
	}
	// A provider bills for a reply that was begun or abandoned, but not for a refusal.
	guess := reported == engine.Usage{} && (!failed || estimate.Out > 0)
	if guess {
		reported = estimate
	} else if err != nil {
		reported.Out = max(reported.Out, estimate.Out) // the count of a reply comes at its end
	}
	t.book(reported, guess)
	return t.booked, t.gate.marks.note(t.setup, t.model, err, t.gate.now())
}
