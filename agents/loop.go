package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/history"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

const (
	// lastWords is how long a model has for its answer after the time cap.
	lastWords    = 10 * time.Minute
	maxKeptBytes = 32 << 10 // of a reply's reasoning, or of a reply that failed
)

// A loop calls the model, and the tools that it asks for, until it answers.
type loop struct {
	*turn
	caps     persona.Loop
	deadline time.Time

	system  []Block
	earlier history.Past
	own     []engine.Message // of this turn
	limit   int              // of a request's tokens, if the provider has shown it to be lower

	begun, acted bool   // the turn is on record; a tool was called
	stopped      string // why no more tools may be called
	said         string // last, beside a call
	guard
	fold
}

func newLoop(u *turn) *loop {
	caps := over(u.Agent.Loop, u.config.Loop.Loop)
	caps.MaxRounds = cmp.Or(u.Job.MaxRounds, caps.MaxRounds)
	return &loop{turn: u, caps: caps, deadline: time.Now().Add(millis(caps.MaxTurnMs))}
}

func (l *loop) run(ctx context.Context) (string, error) {
	if err := l.begin(ctx); err != nil {
		return "", err
	}
	for {
		reply, err := l.chat(ctx)
		if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Kind == engine.Overflow && l.retreat(ctx, reply) {
			reply, err = l.chat(ctx)
		}
		if l.stopped != "" && err != nil && ctx.Err() == nil {
			return l.giveUp(err)
		}
		if err != nil {
			return "", err
		}
		if len(reply.Calls) == 0 || len(l.tools) == 0 || l.stopped != "" {
			return l.final(reply.Reply)
		}
		if err := l.step(ctx, reply.Reply); err != nil {
			return "", err
		}
		l.rouse(l.tools)
		steering, err := l.steered(ctx)
		if err != nil {
			return "", err
		}
		if l.own = append(l.own, steering...); l.end.Rounds >= l.caps.MaxRounds {
			l.stop("round_cap", fmt.Sprintf("the limit of %d rounds of tool calls is reached", l.caps.MaxRounds))
		}
		if l.foldTurn(ctx); l.stopped != "" {
			l.own = append(l.own, engine.Message{Role: engine.User, Text: templates.Prompt("last-round", "reason", l.stopped)})
		}
	}
}

// begin builds the first request, and puts the turn on record.
func (l *loop) begin(ctx context.Context) (err error) {
	var asked vault.SessionRow
	if n := len(l.past); n > 0 {
		if end, _ := l.past[n-1].Find(vault.RowTurnEnd); end.Held && end.TurnID == l.Job.ID {
			asked, l.past = l.past[n-1][0], l.past[:n-1] // it goes on as it was recorded
		}
	}
	l.system = l.equip(ctx)
	prefix := l.prefix(l.system)
	room := l.room(prefix)
	if room < 0 {
		return l.tooLong(-room)
	}
	if l.earlier = l.replay(l.share(room)); l.crowded(prefix, l.earlier) {
		l.makeRoom(ctx, l.share(room)/2)
		room = l.room(l.prefix(l.system))
		l.earlier = l.replay(l.share(room))
	}
	for _, past := range l.past {
		if origin := past[0].Origin; origin != nil && origin.Kind == "human" {
			l.Turn.See(past[0].Text)
		}
	}
	// In work that was handed over, a model may have put private text into an address.
	if l.Job.Origin != inbox.OriginAgent && l.Job.Brief == nil || !l.Job.Untrusted && !l.Job.Private {
		l.Turn.See(l.Job.Text)
	}
	rows := []vault.SessionRow{l.start()}
	var images []engine.Image
	if asked.Kind == "" {
		if asked, images, err = l.compose(ctx, room-l.earlier.Tokens, l.earlier.Shown); err != nil {
			return err
		}
		rows = slices.Insert(rows, 0, asked)
	} else if l.model.Vision() {
		images = l.Attachments.Images(asked.Attachments)
	}
	l.own = []engine.Message{history.Message(asked)}
	l.own[0].Images = images
	err = l.record(rows...)
	l.begun = err == nil
	return err
}

// request fits the turn so far into the window: first by shortening its tool
// results, then by giving up earlier turns.
func (l *loop) request() engine.Request {
	req := l.prefix(l.system)
	room := min(l.budget(), cmp.Or(l.limit, l.budget())) - req.Tokens()
	history.Shrink(l.own, max(room-l.earlier.Tokens, room*2/3))
	if left := room - history.Size(l.own); l.earlier.Tokens > left {
		l.earlier = l.replay(left)
	}
	req.Messages, req.NoCalls = slices.Concat(l.earlier.Messages, l.own), l.stopped != ""
	return req
}

// chat makes one call, which is the whole turn for an engine with its own loop.
func (l *loop) chat(ctx context.Context) (gate.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	overdue := time.AfterFunc(max(0, time.Until(l.deadline))+lastWords, func() { cancel(errors.New("the model did not finish within agentLoop.maxTurnMs")) })
	defer overdue.Stop()

	req := l.request()
	req.Run = func(ctx context.Context, call engine.Call) engine.Message { return l.serve(ctx, cancel, call) }
	call := l.call(l.model)
	if !l.acted { // a turn that has called a tool is never repeated elsewhere
		call.Fallback = l.backups
	}
	l.resetSaying()
	reply, err := l.gate.Chat(ctx, call, req, l.emit)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	l.end.Rounds++
	sum, used := l.end.Usage, reply.Usage
	sum.In, sum.Cached, sum.Context = sum.In+used.In, sum.Cached+used.Cached, cmp.Or(reply.Context, sum.Context)
	sum.Out, sum.Reasoning = sum.Out+used.Out, sum.Reasoning+used.Reasoning
	paid, money := reply.Model.Cost(used)
	r := &l.Report
	r.Model, r.Rounds, r.Paid, r.Money = l.model.String(), l.end.Rounds, r.Paid+paid, r.Money+money
	if r.In, r.Cached, r.Out = sum.In, sum.Cached, sum.Out; err == nil {
		r.Model = reply.Model.String()
	}
	if failure, _ := errors.AsType[*engine.Error](err); err == nil || l.acted || failure != nil && failure.Kind == engine.Overflow {
		err = cmp.Or(err, l.follow(reply))
	}
	// Notes and drops have no place to show reasoning, so it is kept only for a chat.
	if reply.Thinking != "" && l.Job.Attended {
		l.publish(event.Event{Type: event.Thinking, State: event.Final, Text: reply.Thinking})
		err = cmp.Or(err, l.record(vault.SessionRow{Kind: vault.RowThinking, Text: clip.Text(reply.Thinking, 0, maxKeptBytes)}))
	}
	return reply, err
}

// retreat makes a request smaller that the provider has found too long, once in
// a turn. It reports whether to send it again, which repeats no tool call.
func (l *loop) retreat(ctx context.Context, reply gate.Reply) bool {
	if l.limit != 0 || reply.Text != "" || l.acted && l.model.OwnLoop() {
		return false
	}
	before := l.request().Tokens()
	fixed := l.prefix(l.system).Tokens() + l.own[0].Tokens()
	l.limit = max(1, fixed+(before-fixed)/2)
	l.makeRoom(ctx, (l.limit-fixed)/2)
	l.earlier = l.replay(l.earlier.Tokens)
	l.end.Rounds--
	return true
}

// stop ends the calling of tools, and tells the user why.
func (l *loop) stop(code, reason string) {
	if l.stopped == "" {
		l.end.ForcedFinal, l.stopped = code, reason
		l.Report.Forced, l.Report.Why = code, reason
		l.remark("Stopped early: %s.", reason)
	}
}

// giveUp ends a stopped turn whose model gives no last answer.
func (l *loop) giveUp(cause error) (string, error) {
	if l.said != "" {
		return l.said, nil
	}
	return "", l.fail(noAnswer, "%s was stopped, because %s, and gave no answer (%w)", l.model, l.stopped, cause)
}

// final takes the answer from the last reply, and says what is wrong with it.
func (l *loop) final(reply engine.Reply) (string, error) {
	switch {
	case reply.Text == "" && l.stopped != "":
		return l.giveUp(errors.New("ask again in smaller steps, or choose another model"))
	case reply.Text == "" && reply.Cut != "":
		return "", l.fail(noAnswer, "%s gave no answer: %s; ask for less, or raise its maxTokens and contextWindow in config.yaml", l.model, reply.Cut)
	case reply.Text == "" && len(reply.Calls) > 0:
		return "", l.fail(noAnswer, "%s called the tool %q, which it was not offered, instead of answering; ask again, or choose another model", l.model, reply.Calls[0].Name)
	case reply.Text == "":
		return "", l.fail(noAnswer, "%s gave an empty answer; ask again, or choose another model", l.model)
	case reply.Cut != "":
		l.Report.Forced, l.Report.Why = cmp.Or(l.Report.Forced, "cut"), cmp.Or(l.Report.Why, reply.Cut)
		l.remark("This answer is cut off: %s.", reply.Cut)
	}
	return reply.Text, nil
}
