package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Ollama's /v1 routes run every model with the server's default window, often
// 4,096 tokens, and silently drop what does not fit. So a server that turns out
// to be Ollama is asked through /api/chat, which takes a window and can be told
// to refuse rather than cut.

// OllamaCloud tells whether Ollama passes requests for this model on to its
// own servers, although it is asked on this machine.
func OllamaCloud(model string) bool {
	_, tag, _ := strings.Cut(strings.ToLower(model), ":")
	return tag == "cloud" || strings.HasSuffix(tag, "-cloud") || strings.HasSuffix(tag, ":cloud")
}

// ollamaVersion returns "" for any other server. The answer is kept.
func (o *OpenAI) ollamaVersion(ctx context.Context) (string, error) {
	if known := o.ollama.Load(); known != nil {
		return *known, nil
	}
	call, cancel := context.WithTimeout(ctx, o.at.Patience)
	defer cancel()
	answer, err := o.at.fetch(call, o.at.root()+"/api/version", nil)
	refused, answered := errors.AsType[*Error](err)
	if err != nil && !answered {
		return "", o.at.failure(ctx, call, err)
	}
	version := answer.Get("version").Str
	if !answered || refused.status < http.StatusInternalServerError {
		o.ollama.Store(&version)
	}
	return version, nil
}

// staysHere refuses a model that a local Ollama would pass on to another server.
// Its name need not show that: it may be a copy of a cloud model, or built on one.
func (p Endpoint) staysHere(ctx context.Context, model string) error {
	if !p.Local {
		return nil
	}
	call, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	tags, err := p.fetch(call, p.root()+"/api/tags", nil)
	if refused, ok := errors.AsType[*Error](err); err != nil && (!ok || refused.status >= http.StatusInternalServerError) { // other servers lack the route
		return p.failure(ctx, call, err)
	}
	if host := remoteHost(tags, model); host != "" {
		return &Error{
			Kind: Rejected, Provider: p.Provider, Cause: fmt.Sprintf("is declared local, but would pass requests for %s on to %s", model, p.quote(host)),
			Remedy: "list that model under a second provider without local: true",
		}
	}
	return nil
}

// remoteHost finds where Ollama runs a model, if its /api/tags name another server.
func remoteHost(tags gjson.Result, model string) string {
	short := func(name string) string { return strings.TrimSuffix(strings.ToLower(path.Base(name)), ":latest") }
	for _, entry := range tags.Get("models").Array() {
		if host := entry.Get("remote_host").Str; host != "" && short(entry.Get("name").Str) == short(model) {
			return host
		}
	}
	return ""
}

func (o *OpenAI) ollamaChat(ctx context.Context, version string, req Request, emit func(Delta)) (Reply, error) {
	tooLong := &Error{
		Kind: Overflow, Provider: o.at.Provider, Cause: fmt.Sprintf("cannot fit the request into %d tokens", req.Window),
		Remedy: "raise the model's contextWindow in config.yaml",
	}
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // an odd one counts as old
	if cuts := slices.Compare([]int{major, minor, patch}, []int{0, 12, 6}) < 0; cuts && req.Window > 0 && req.Tokens() > req.Window {
		return Reply{}, tooLong // these versions ignore truncate
	}
	call, silence, done := o.at.watch(ctx)
	defer done()
	res, err := o.at.send(call, o.at.root()+"/api/chat", ollamaRequest(req))
	if err != nil {
		return Reply{}, o.at.failure(ctx, call, err)
	}
	defer func() { _ = res.Body.Close() }()

	got := newAssembly(emit)
	for lines := json.NewDecoder(res.Body); got.finish == ""; {
		var line json.RawMessage
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return got.reply(), o.at.unavailable(brokeOff)
		} else if err != nil {
			return got.reply(), o.at.failure(ctx, call, err)
		}
		silence.Reset(o.at.Patience)
		event := gjson.ParseBytes(line)
		if event.Get("error").Exists() {
			return got.reply(), o.at.interruption(line)
		}
		got.text.think(event.Get("message.thinking").Str)
		got.text.write(event.Get("message.content").Str)
		for _, c := range event.Get("message.tool_calls").Array() {
			got.calls = append(got.calls, Call{cmp.Or(c.Get("id").Str, CallID()), c.Get("function.name").Str, c.Get("function.arguments").Raw})
		}
		if event.Get("done").Bool() {
			got.finish = cmp.Or(event.Get("done_reason").Str, "stop")
			got.usage = Usage{In: count(event, "prompt_eval_count"), Out: count(event, "eval_count")}
		}
	}
	if req.Window > 0 && got.usage.In >= req.Window { // cut to fit after all
		return Reply{Usage: got.usage}, tooLong
	}
	return got.reply(), nil
}

func ollamaRequest(req Request) object {
	options := req.Sampling.Fields()
	if penalty, ok := options["repetition_penalty"]; ok {
		options["repeat_penalty"] = penalty
		delete(options, "repetition_penalty")
	}
	if req.Window > 0 {
		options["num_ctx"] = req.Window
	}
	if req.MaxTokens > 0 {
		options["num_predict"] = req.MaxTokens
	}
	var messages, tools []object
	if req.System != "" {
		messages = append(messages, object{"role": "system", "content": req.System})
	}
	names := map[string]string{}
	for _, m := range req.Messages {
		var calls []object
		var images []string
		for _, c := range m.Calls {
			names[c.ID] = c.Name
			calls = append(calls, object{"id": c.ID, "function": object{"name": c.Name, "arguments": c.input()}})
		}
		for _, image := range m.Images {
			images = append(images, image.base64())
		}
		messages = append(messages, object{
			"role": m.Role, "content": m.Text, "images": images, "tool_calls": calls, "tool_call_id": m.CallID, "tool_name": names[m.CallID],
		})
	}
	for _, t := range req.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.schema()}})
	}
	body := object{"model": req.Model, "messages": messages, "options": options, "truncate": false, "shift": false}
	if !req.NoCalls { // Ollama has no tool_choice
		body["tools"] = tools
	}
	if req.Schema != nil {
		body["format"] = req.Schema
	}
	if req.effort != "" && req.effort != "none" {
		body["think"] = req.effort
	} else if req.Thinking != "" {
		body["think"] = req.Thinking != Off
	}
	return body
}
