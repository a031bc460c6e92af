package agents

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

const (
	summaryBytes   = 120  // of a call or a result, in its event
	minResultBytes = 1000 // that a result may have, however many share a step
	// windDown is how long a tool has to return once its context has ended.
	windDown = 2 * time.Second
)

// A call is one use of a tool.
type call struct {
	engine.Call
	tool      tool.Tool
	input     json.RawMessage
	malformed bool

	result  tool.Result
	err     error // goes to the model; if set beforehand, the tool is not run
	message engine.Message
}

// step runs the calls of one reply, and adds both to the conversation. Only a
// failure to record, or a cancelled turn, is an error.
func (l *loop) step(ctx context.Context, reply engine.Reply) error {
	calls, err := l.runCalls(ctx, reply)
	said := engine.Message{Role: engine.Assistant, Text: reply.Text, Signed: reply.Signed}
	for _, c := range calls {
		// Servers refuse a conversation that holds malformed arguments.
		said.Calls = append(said.Calls, engine.Call{ID: c.ID, Name: c.Name, Arguments: string(c.input)})
	}
	l.own = append(l.own, said)
	for _, c := range calls {
		l.own = append(l.own, c.message)
	}
	return err
}

// serve runs one call for an engine with its own loop, and ends that loop if it
// will not stop.
func (l *loop) serve(ctx context.Context, end context.CancelCauseFunc, c engine.Call) engine.Message {
	// Such an engine is never local, and may be the backup of a model that is.
	l.Turn.Local = false
	if l.stopped != "" {
		if l.refused++; l.refused > maxRefused {
			end(errors.New("it kept calling tools"))
		}
	}
	calls, err := l.runCalls(ctx, engine.Reply{Text: strings.TrimSpace(l.resetSaying()), Calls: []engine.Call{c}})
	var steering []engine.Message
	if err == nil {
		steering, err = l.steered(ctx)
	}
	if err != nil {
		end(err)
		return engine.Message{Role: engine.ToolResult, CallID: c.ID, Failed: true, Text: "The turn has ended."}
	}
	result := calls[0].message
	for _, message := range steering {
		result.Text += "\n\n" + message.Text
	}
	return result
}

func (l *loop) runCalls(ctx context.Context, reply engine.Reply) ([]*call, error) {
	l.acted, l.said = true, cmp.Or(reply.Text, l.said)
	l.resetSaying()
	l.mayStep(ctx)
	var calls []*call
	var rows []vault.SessionRow
	for _, wish := range reply.Calls {
		if wish.ID == "" || slices.ContainsFunc(calls, func(c *call) bool { return c.ID == wish.ID }) {
			wish.ID = engine.CallID()
		}
		c := l.check(wish, reply.Cut)
		calls, rows = append(calls, c), append(rows, vault.SessionRow{Kind: vault.RowToolCall, CallID: c.ID, Tool: c.Name, Input: c.input})
	}
	rows[0].Text = reply.Text
	if err := cmp.Or(ctx.Err(), l.record(rows...)); err != nil {
		return calls, err
	}
	limit := max(l.budget()*engine.BytesPerToken/3/len(calls), minResultBytes)
	l.Turn.Room = limit
	failures := make([]error, len(calls))
	var running sync.WaitGroup
	for i, c := range calls {
		if !c.tool.Parallel {
			running.Wait()
		}
		l.publish(event.Event{Type: event.Tool, Phase: event.Call, ID: c.ID, Tool: c.Name, Input: c.input, Summary: summarise(c.input), Text: rows[i].Text})
		if c.err == nil {
			c.err = cmp.Or(context.Cause(ctx), l.consent(ctx, c))
		}
		running.Go(func() {
			began := time.Now().UnixMilli()
			if c.err == nil {
				c.result, c.err = l.execute(ctx, c.tool, c.input, time.Until(l.deadline))
			}
			l.mu.Lock()
			l.Report.Add(work.Call{Tool: clip.Line(c.Name, summaryBytes), Began: began, Ended: time.Now().UnixMilli(), Failed: c.err != nil}, c.result.Files)
			l.mu.Unlock()
			failures[i] = l.report(c, limit)
		})
		if !c.tool.Parallel || c.tool.Risk != nil {
			running.Wait()
		}
	}
	running.Wait()
	l.review(calls)
	return calls, cmp.Or(ctx.Err(), errors.Join(failures...))
}

// check finds a call's tool, or the reason why it is not run.
func (l *loop) check(wish engine.Call, cut string) *call {
	c := &call{Call: wish, input: json.RawMessage("{}")}
	var input bytes.Buffer
	valid := json.Compact(&input, []byte(cmp.Or(strings.TrimSpace(wish.Arguments), "{}"))) == nil && input.Bytes()[0] == '{'
	if valid {
		c.input = input.Bytes()
	}
	if c.err = l.admit(); c.err != nil {
		return c
	}
	switch {
	case cut != "":
		c.malformed, c.err = true, fmt.Errorf("not run, because your reply was cut off (%s); send a shorter call, and write long text in parts", cut)
	case !valid:
		c.malformed, c.err = true, errors.New("not run, because the arguments are not valid JSON; send the call again, with one JSON object")
	default:
		c.tool, c.err = l.toolNamed(wish.Name)
	}
	return c
}

func (u *turn) toolNamed(name string) (tool.Tool, error) {
	var names []string
	for _, t := range u.tools {
		if names = append(names, t.Name); t.Name == name {
			return t, nil
		}
	}
	return tool.Tool{}, fmt.Errorf("there is no tool %.70q; the tools are: %s", name, strings.Join(names, ", "))
}

// execute runs a tool within its time. One that panics or hangs fails its call,
// and not the turn.
func (u *turn) execute(ctx context.Context, t tool.Tool, input json.RawMessage, left time.Duration) (tool.Result, error) {
	limit := min(left, cmp.Or(t.Timeout, millis(over(u.Agent.Loop, u.config.Loop.Loop).ToolCallMs)))
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s did not finish within %s", t.Name, limit.Round(time.Millisecond)))
	defer cancel()
	type outcome struct {
		result tool.Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				u.log.Error("a tool panicked", "tool", t.Name, "stack", string(debug.Stack()))
				done <- outcome{err: fmt.Errorf("%s failed because of a fault in somora", t.Name)}
			}
		}()
		result, err := t.Call(ctx, u.Turn, input)
		if refusal := u.screen(result); refusal != nil {
			result, err = tool.Result{}, refusal
		}
		done <- outcome{result, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		select {
		case o = <-done:
		case <-time.After(windDown):
			o.err = ctx.Err()
		}
	}
	if ctx.Err() != nil && errors.Is(o.err, ctx.Err()) {
		o.err = context.Cause(ctx)
	}
	return o.result, o.err
}

// report records a call's result, and words it for the model.
func (l *loop) report(c *call, limit int) error {
	row := vault.SessionRow{Kind: vault.RowToolResult, CallID: c.ID, Sources: c.result.Sources, Files: c.result.Files}
	c.message = engine.Message{Role: engine.ToolResult, CallID: c.ID, Failed: c.err != nil}
	phase := event.Result
	if c.err != nil {
		phase, row.Error = event.Error, tool.Spill(l.vault.Home(), l.Turn, c.err.Error(), limit)
	} else {
		row.Output, _ = json.Marshal(tool.Spill(l.vault.Home(), l.Turn, cmp.Or(c.result.Text, "(no output)"), limit)) // a string always encodes
	}
	c.message.Text = session.Result(row)
	for _, image := range c.result.Images {
		if !l.Turn.Vision {
			c.message.Text += "\n[An image is left out, because this model takes none.]"
			break
		}
		c.message.Images = append(c.message.Images, engine.Image(image))
	}
	l.publish(event.Event{Type: event.Tool, Phase: phase, ID: c.ID, Tool: c.Name, Summary: clip.Line(c.message.Text, summaryBytes), Text: c.message.Text})
	return l.record(row)
}

// summarise gives a call's arguments in one line, as the model ordered them.
func summarise(input json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(input))
	var values []string
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value any
		if _, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
		}
		if text, ok := value.(string); ok {
			values = append(values, clip.Line(text, summaryBytes))
		}
	}
	return clip.Line(strings.Join(values, " · "), summaryBytes)
}
