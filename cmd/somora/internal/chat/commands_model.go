package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// byDefault is the argument that ends an override.
const byDefault = "default"

func modelCommands() []Command {
	return []Command{
		{Name: "models", Help: "List the models", Run: listing((*Chat).modelChoices)},
		{Name: "model", Args: "[NAME|default]", Help: "Show or choose this session's model", Run: model, Complete: values((*Chat).modelsAndDefault)},
		{
			Name: "thinking", Args: "[LEVEL|show|hide]", Help: "Set off, low, medium, high or default; show thoughts in full",
			Run: thinking, Complete: Words("off", "low", "medium", "high", byDefault, "show", "hide"),
		},
		{Name: "sampling", Args: "[KEY=VALUE…]", Help: "Set top_p, seed and the like, or default", Run: sampling, Complete: Words(byDefault)},
		{Name: "temp", Args: "[NUMBER]", Help: "Set the temperature", Run: func(ctx context.Context, c *Chat, arg string) error {
			if arg != "" && arg != byDefault {
				arg = "temperature=" + arg
			}
			return sampling(ctx, c, arg)
		}},
		{Name: "context", Help: "Show how full the model's window is", Run: showContext},
	}
}

// pin checks --provider and --model, and learns which model they mean.
func (c *Chat) pin(ctx context.Context) error {
	query := url.Values{"provider": {c.opts.Provider}, "model": {c.opts.Model}}
	list, err := client.Get[server.Models](ctx, c.Client, "/models?"+query.Encode())
	if err == nil && len(list.Models) > 0 {
		c.update(func() { c.pinned = list.Models[0] })
	}
	return err
}

func (c *Chat) modelChoices(ctx context.Context) (choices []Choice, err error) {
	list, err := c.Models(ctx)
	if err == nil && len(list.Models) == 0 {
		err = errors.New("no model is set up; `somora init` offers those that it finds")
	}
	for _, m := range list.Models {
		choices = append(choices, Choice{cmp.Or(m.Alias, m.Ref), dotted(
			flag(m.Alias != "", m.Ref), tokens(m.ContextWindow)+" tokens", flag(m.Default, byDefault), flag(m.Local, "local"),
			flag(m.Vision, "images"), flag(m.Reasoning, "reasoning"), flag(m.Unavailable != nil, "unavailable for now"),
		)})
	}
	return choices, err
}

func (c *Chat) modelsAndDefault(ctx context.Context) ([]Choice, error) {
	choices, err := c.modelChoices(ctx)
	return append(choices, Choice{byDefault, "the agent's own"}), err
}

// override sets a setting of the session. "default" ends that, and "" only reads.
func (c *Chat) override(ctx context.Context, setting, arg string, value server.Overrides) (state server.SessionState, err error) {
	switch strings.ToLower(arg) {
	case "":
		state, err = c.Session(ctx, c.Lane())
	case byDefault:
		state, err = c.Override(ctx, c.Lane(), setting, nil)
	default:
		state, err = c.Override(ctx, c.Lane(), setting, &value)
	}
	if err == nil {
		c.update(func() { c.state = state })
	}
	return state, err
}

func model(ctx context.Context, c *Chat, arg string) error {
	state, err := c.override(ctx, "model", arg, server.Overrides{Model: arg})
	if err != nil {
		return err
	}
	if arg != "" {
		c.opts.Provider, c.opts.Model = "", ""
		c.update(func() { c.pinned = server.Model{} })
	}
	switch {
	case c.pinned.Ref != "":
		c.Say("The model is %s, until you leave the chat.", c.pinned.Ref)
	case state.Overrides.Model != "":
		c.Say("The model is %s, for this session.", state.Model)
	case state.Model != "":
		c.Say("The model is %s, the agent's own.", state.Model)
	}
	if arg != "" || c.pick == nil && state.Model != "" {
		return nil
	}
	if arg, err = c.orPick(ctx, "", "Choose a model", (*Chat).modelsAndDefault); arg == "" {
		return err
	}
	return model(ctx, c, arg)
}

func thinking(ctx context.Context, c *Chat, arg string) error {
	switch arg = strings.ToLower(arg); arg {
	case "show":
		var last string
		c.update(func() { c.showThinking, last = true, c.lastThought })
		c.Say("Thoughts are shown in full.%s", flag(last != "", " The last was:\n\n"+last))
		return nil
	case "hide":
		c.update(func() { c.showThinking = false })
		c.Say("Thoughts are cut to one line.")
		return nil
	}
	state, err := c.override(ctx, "thinking", arg, server.Overrides{Thinking: arg})
	if err == nil {
		c.Say("Thinking is %s. It counts for models with the reasoning capability.", cmp.Or(state.Overrides.Thinking, string(state.Thinking), "left to the model"))
	}
	return err
}

func sampling(ctx context.Context, c *Chat, arg string) error {
	var value server.Overrides
	if arg != "" && !strings.EqualFold(arg, byDefault) {
		lines := strings.ReplaceAll(strings.Join(strings.Fields(arg), "\n"), "=", ": ")
		if yaml.UnmarshalWithOptions([]byte(lines), &value.Sampling, yaml.Strict()) != nil {
			return &server.Error{Status: http.StatusBadRequest, Message: fmt.Sprintf("cannot read %q; give numbers, as in temperature=0.2 top_p=0.9. "+
				"Other keys are top_k, min_p, frequency_penalty, presence_penalty, repetition_penalty and seed", arg)}
		}
	}
	state, err := c.override(ctx, "sampling", arg, value)
	if err != nil {
		return err
	}
	var rows [][]string
	fields := state.Overrides.Sampling.Over(state.Sampling).Fields() // without a model, nothing is in effect
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		rows = append(rows, []string{key, fmt.Sprint(fields[key])})
	}
	c.List(rows, "Sampling is left to the model.")
	return nil
}

func showContext(ctx context.Context, c *Chat, _ string) error {
	state, err := c.Session(ctx, c.Lane())
	if err != nil {
		return err
	}
	rows := [][]string{
		{"Model", cmp.Or(state.Model, "none")},
		{"In use", fmt.Sprintf("%s of %s tokens, of which tools take %s", tokens(state.Tokens), tokens(state.Window), tokens(state.ToolTokens))},
		{"Turns", fmt.Sprintf("%d; older ones are summarised at %s tokens", state.Turns, tokens(state.CompactAt))},
		{"Permissions", string(state.Mode)},
	}
	if state.Model == "" {
		rows = slices.Delete(rows, 1, 3) // there is no window to fill
	}
	if state.Private {
		rows = append(rows, []string{"Private", "It has seen private notes, so only local models answer"})
	}
	if state.Untrusted {
		rows = append(rows, []string{"Untrusted", "It has seen text from outside, so risky calls always ask"})
	}
	for _, warning := range state.Warnings {
		rows = append(rows, []string{"Warning", warning})
	}
	c.List(rows, "")
	return nil
}

func tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 10_000:
		return fmt.Sprintf("%.1fk", float64(n)/1000)
	}
	return fmt.Sprintf("%dk", (n+500)/1000)
}
