package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents/engine"
)

// A Reply is an engine's reply, and who gave it.
type Reply struct {
	engine.Reply
	Model Model // the model that answered
	Hops  []Hop // the models that were passed over first
}

// A Hop says why a model of a chain did not answer.
type Hop struct {
	Model  string `json:"model"`
	Reason string `json:"reason"`
}

// Chat makes one call to a model, or to the first of its fallbacks that works.
// Once a model has said something or run a tool, no other is tried; nor after a
// request that was too long, which the caller can shorten. If a model of a
// chain that failed is only held, the error is a [*Hold]. The reply always
// carries a usage: an estimate if the server reported none.
func (g *Gate) Chat(ctx context.Context, call Call, req engine.Request, emit func(engine.Delta)) (reply Reply, err error) {
	s := g.setup.Load()
	var acted atomic.Bool
	if run := req.Run; run != nil {
		req.Run = func(ctx context.Context, c engine.Call) engine.Message {
			acted.Store(true)
			return run(ctx, c)
		}
	}
	chain, hops := g.chain(s, call, req)
	var failures chainError
	for _, model := range chain {
		call.Model = model
		reply = Reply{Model: model, Hops: slices.DeleteFunc(slices.Clone(hops), func(h Hop) bool { return h.Model == model.String() })}
		reply.Reply, err = g.ask(ctx, s, call, req, emit)
		if len(chain) == 1 && !acted.Load() && reply.Text == "" && sitOut(ctx, req, err) {
			reply.Reply, err = g.ask(ctx, s, call, req, emit)
		}
		if err == nil || ctx.Err() != nil || acted.Load() || reply.Text != "" {
			return reply, err
		}
		if failures = append(failures, err); !movesOn(call, err) {
			break
		}
		hops = append(reply.Hops, Hop{model.String(), err.Error()}) //nolint:gocritic // a marked model's entry is replaced
	}
	return reply, failures.sum()
}

// chain orders the models to try. Marked ones come last, so that a mark never
// stands between the user and the only model that works.
func (g *Gate) chain(s *setup, call Call, req engine.Request) (chain []Model, passed []Hop) {
	var marked []Model
	images := slices.ContainsFunc(req.Messages, func(m engine.Message) bool { return len(m.Images) > 0 })
	seen := map[string]bool{}
	for i, model := range append([]Model{call.Model}, call.Fallback...) {
		unfit := call.Private && !s.Providers[model.Provider].Local || images && !model.Vision()
		if seen[model.String()] || i > 0 && unfit {
			continue
		}
		seen[model.String()] = true
		m, ok := g.marks.get(s, model, g.now())
		if !ok {
			chain = append(chain, model)
			continue
		}
		marked = append(marked, model)
		if len(chain) == 0 {
			passed = append(passed, Hop{model.String(), fmt.Sprintf("not tried: marked unavailable since %s (%s)", m.Since.Format("15:04"), m.Reason)})
		}
	}
	return append(chain, marked...), passed
}

// movesOn tells whether a failure is one that a backup is for. Background work
// stops at a refusal, since nobody is there to see that the backup pays.
func movesOn(call Call, err error) bool {
	if _, held := errors.AsType[*Hold](err); held || errors.Is(err, ErrCap) || errors.Is(err, ErrPrivate) {
		return true
	}
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && (failure.Kind == engine.Unavailable || failure.Kind != engine.Overflow && !call.Background)
}

// busyPause is how long a server that is overloaded is given.
const busyPause = 5 * time.Second

// sitOut waits for the end of a short rate limit or overload in the middle of a
// turn, which cannot go back to the queue because its tools have acted.
func sitOut(ctx context.Context, req engine.Request, err error) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	if !ok || len(req.Messages) == 0 || req.Messages[len(req.Messages)-1].Role != engine.ToolResult {
		return false
	}
	pause := failure.RetryAfter
	if failure.Busy() {
		pause = cmp.Or(pause, busyPause)
	}
	if pause == 0 || pause > time.Minute {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// maxReplyBytes is about four times the longest reply that a model is built for.
const maxReplyBytes = 2 << 20

// ask puts the request to call.Model, with that model's settings.
func (g *Gate) ask(ctx context.Context, s *setup, call Call, req engine.Request, emit func(engine.Delta)) (reply engine.Reply, err error) {
	model := call.Model
	req.Model, req.Window, req.MaxTokens, req.Reasoning = model.ID, model.ContextWindow, model.MaxTokens, model.Reasoning
	req.Sampling = req.Sampling.Over(model.Sampling)
	if !model.Reasons() {
		req.Thinking = ""
	}
	if tag := s.Providers[model.Provider].SendUserTag; call.Agent != "" && (tag == nil || *tag) {
		req.User = "somora/" + call.Agent
	}
	tab, err := g.open(ctx, s, call, req.Tokens())
	if err != nil {
		return reply, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	loop := &ownLoop{tab: tab, run: req.Run, stop: stop, size: req.Tokens(), estimate: engine.Usage{In: req.Tokens()}}
	if req.Run != nil {
		req.Run, req.Used = loop.step, func(u engine.Usage) { loop.reported.Store(&u) }
	}
	reply, err = s.engines[model.Provider].Chat(running, req, func(d engine.Delta) {
		if loop.streamed.Add(int64(len(d.Text)+len(d.Thinking))) > maxReplyBytes {
			stop(&Failure{"no_answer", model.String(), fmt.Errorf("%s wrote over %d MB without coming to an end; give it a maxTokens in config.yaml", model, maxReplyBytes>>20)})
		} else if emit != nil {
			emit(d)
		}
	})
	said := engine.Tokens(reply.Text+reply.Thinking) + engine.Message{Calls: reply.Calls}.Tokens() - engine.Message{}.Tokens()
	if err != nil && ctx.Err() == nil && running.Err() != nil {
		err = context.Cause(running)
	}
	reply.Context = cmp.Or(reply.Context, reply.Usage.In, loop.size)
	reply.Usage, err = tab.close(reply.Usage, loop.estimate.Plus(engine.Usage{Out: said}), err)
	return reply, err
}

// A chainError holds the failure of each model that was tried.
type chainError []error

func (c chainError) Error() string {
	var said []string
	for _, err := range c {
		if !slices.Contains(said, err.Error()) {
			said = append(said, err.Error())
		}
	}
	return strings.Join(said, ". Its fallback: ")
}

// Unwrap gives the failure that ended the chain.
func (c chainError) Unwrap() error { return c[len(c)-1] }

// sum is the error of the whole chain: a hold until the first model is free
// again, if any will be.
func (c chainError) sum() error {
	if len(c) == 1 {
		return c[0]
	}
	if last, ok := errors.AsType[*engine.Error](c); ok && last.Kind == engine.Overflow {
		return c
	}
	var first *Hold
	for _, err := range c {
		if hold, ok := errors.AsType[*Hold](err); ok && (first == nil || hold.Until.Before(first.Until)) {
			first = hold
		}
	}
	if first == nil {
		return c
	}
	return &Hold{Until: first.Until, Reason: c.Error(), cause: first.cause}
}
