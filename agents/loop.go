package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

// maxRounds of tool calls are run before the model must answer.
const maxRounds = 8

// A Tool is something that a model may call.
type Tool struct {
	engine.Tool
	// Run's error goes to the model, as text that it can act on.
	Run func(context.Context, ToolCall) (ToolResult, error)
}

// A ToolCall is one use of a tool.
type ToolCall struct {
	Job        inbox.Job
	Input      json.RawMessage // valid JSON
	PublicOnly bool            // the model may not see private text
}

// A ToolResult is what the model is told.
type ToolResult struct {
	Text    string
	Private bool // the gate then keeps the turn from any remote model
}

// converse calls the model, and the tools that it asks for, until it answers.
// It counts rounds and usage in the row that will end the turn.
func (u *turn) converse(ctx context.Context, req engine.Request, end *vault.SessionRow) (string, error) {
	for _, tool := range u.tools {
		req.Tools = append(req.Tools, tool.Tool)
	}
	for {
		reply, err := u.gate.Chat(ctx, gate.Call{Model: u.model, Agent: u.def.Name, Private: u.private != ""}, req, nil)
		end.Rounds++
		sum, used := end.Usage, reply.Usage
		sum.In, sum.Cached, sum.Context = sum.In+used.In, sum.Cached+used.Cached, used.In
		sum.Out, sum.Reasoning = sum.Out+used.Out, sum.Reasoning+used.Reasoning
		if err != nil {
			return "", err
		}
		// The arguments of a reply that was cut off may be cut off too.
		if len(reply.Calls) == 0 || len(req.Tools) == 0 || reply.Cut != "" {
			return u.final(reply.Reply)
		}
		req.Messages = append(req.Messages, engine.Message{Role: engine.Assistant, Text: reply.Text, Calls: reply.Calls})
		for _, call := range reply.Calls {
			result, err := u.use(ctx, call)
			if err != nil {
				return "", err
			}
			req.Messages = append(req.Messages, engine.Message{Role: engine.ToolResult, CallID: call.ID, Text: result})
		}
		if end.Rounds == maxRounds {
			end.ForcedFinal, req.Tools = "round_cap", nil
			req.Messages = append(req.Messages, userMessage("", templates.Prompt("last-round")))
			u.remarks = append(u.remarks, fmt.Sprintf("Stopped after %d rounds of tool calls.", maxRounds))
		}
	}
}

// final takes the answer from the last reply, and says what is wrong with it.
func (u *turn) final(reply engine.Reply) (string, error) {
	switch {
	case reply.Text == "" && reply.Cut != "":
		return "", fmt.Errorf("%s gave no answer: %s; ask for less, or raise its maxTokens and contextWindow in config.yaml", u.model, reply.Cut)
	case reply.Text == "" && len(reply.Calls) > 0:
		return "", fmt.Errorf("%s called the tool %q, which it was not offered, instead of answering; ask again, or choose another model", u.model, reply.Calls[0].Name)
	case reply.Text == "":
		return "", fmt.Errorf("%s gave an empty answer; ask again, or choose another model", u.model)
	case reply.Cut != "":
		u.remarks = append(u.remarks, "This answer is cut off: "+reply.Cut+".")
	}
	return reply.Text, nil
}

// use runs one call, on record before it acts. Only a failure to record, or a
// cancelled turn, is an error.
func (u *turn) use(ctx context.Context, call engine.Call) (string, error) {
	row := vault.SessionRow{Kind: vault.RowToolCall, CallID: call.ID, Tool: call.Name}
	if input := []byte(cmp.Or(call.Arguments, "{}")); json.Valid(input) {
		row.Input = input
	}
	if err := cmp.Or(ctx.Err(), u.record(row)); err != nil {
		return "", err
	}
	result, err := u.runTool(ctx, call.Name, row.Input)
	if result.Private {
		u.private = "a tool read a private note"
	}
	row = vault.SessionRow{Kind: vault.RowToolResult, CallID: call.ID}
	if err != nil {
		row.Error, result.Text = err.Error(), "Error: "+err.Error()
	} else {
		row.Output, _ = json.Marshal(result.Text) // a string always encodes
	}
	return result.Text, u.record(row)
}

func (u *turn) runTool(ctx context.Context, name string, input json.RawMessage) (ToolResult, error) {
	at := slices.IndexFunc(u.tools, func(tool Tool) bool { return tool.Name == name })
	switch {
	case at < 0:
		return ToolResult{}, fmt.Errorf("there is no tool %q", name)
	case input == nil:
		return ToolResult{}, errors.New("the arguments are not valid JSON; send the call again")
	}
	return u.tools[at].Run(ctx, ToolCall{Job: u.job, Input: input, PublicOnly: !u.model.Local})
}
