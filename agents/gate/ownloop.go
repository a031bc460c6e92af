package gate

import (
	"context"
	"sync/atomic"

	"github.com/somora/somora/agents/engine"
)

// An ownLoop holds an engine that runs its own loop to the checks. Each of its
// requests but the first follows a tool's result, so that is where they are made.
type ownLoop struct {
	*tab
	run  func(context.Context, engine.Call) engine.Message
	stop context.CancelCauseFunc

	reported atomic.Pointer[engine.Usage] // so far; Codex says nothing before the end
	estimate engine.Usage
	size     int          // of the conversation, in tokens
	streamed atomic.Int64 // bytes of the current reply
}

func (l *ownLoop) step(ctx context.Context, c engine.Call) engine.Message {
	asked := engine.Message{Calls: []engine.Call{c}}.Tokens()
	l.estimate.Out += asked
	// The program's own count may be a request behind, so the larger one goes for now.
	if used, guess := l.reported.Load(), l.estimate; used != nil && used.In-used.Cached+used.Out > guess.In-guess.Cached+guess.Out {
		l.book(*used, false)
	} else {
		l.book(guess, true)
	}
	result := l.run(ctx, c)
	if err := l.gate.guarded(); err != nil {
		result = engine.Message{Role: engine.ToolResult, CallID: c.ID, Failed: true, Text: "the result is withheld: " + err.Error()}
	}
	next := engine.Usage{In: l.size + asked + result.Tokens(), Cached: l.size}
	if err := l.reserve(ctx, next); err != nil {
		l.stop(err)
		return engine.Message{Role: engine.ToolResult, CallID: c.ID, Failed: true, Text: "The turn has ended."}
	}
	l.streamed.Store(0)
	l.size, l.estimate = next.In, l.estimate.Plus(next)
	return result
}
