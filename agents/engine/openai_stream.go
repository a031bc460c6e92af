package engine

import (
	"cmp"
	"crypto/rand"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// An assembly builds a reply from the chunks of a stream. It reads them
// untyped, because compatible servers add to OpenAI's shapes and bend them.
type assembly struct {
	text   splitter
	calls  []Call
	byPos  map[int64]int // a chunk's index → the latest call that had it
	usage  Usage
	finish string
	replay replay

	namedContent bool // the reasoning came as reasoning_content
}

// A replay is what a server wants back with the results of its calls.
type replay struct {
	Reasoning string                     `json:"reasoning_content,omitempty"` // DeepSeek and Kimi
	Details   []object                   `json:"reasoning_details,omitempty"` // OpenRouter
	Extra     map[string]json.RawMessage `json:"extra_content,omitempty"`     // Gemini's signatures, by call
}

func newAssembly(emit func(Delta)) *assembly {
	return &assembly{text: splitter{emit: emit}, byPos: map[int64]int{}, replay: replay{Extra: map[string]json.RawMessage{}}}
}

func (a *assembly) add(chunk gjson.Result) {
	if u := chunk.Get("usage"); count(u, "prompt_tokens")+count(u, "completion_tokens") > 0 {
		a.usage = Usage{
			In: count(u, "prompt_tokens"), Cached: count(u, "prompt_tokens_details.cached_tokens"), Written: count(u, "prompt_tokens_details.cache_write_tokens"),
			Reasoning: count(u, "completion_tokens_details.reasoning_tokens"),
			// Some servers count reasoning only in the total.
			Out: max(count(u, "completion_tokens"), count(u, "total_tokens")-count(u, "prompt_tokens")),
		}
	}
	choice := chunk.Get("choices.0")
	a.finish = cmp.Or(choice.Get("finish_reason").Str, a.finish)
	delta := choice.Get("delta")
	// Servers name the field differently, and some fill both alike.
	named := delta.Get("reasoning_content").Str
	a.text.think(cmp.Or(delta.Get("reasoning").Str, named))
	a.namedContent = a.namedContent || named != ""
	for _, part := range delta.Get("content").Array() { // a string, or Mistral's list of parts
		if part.IsObject() {
			for _, thought := range part.Get("thinking.#.text").Array() {
				a.text.think(thought.Str)
			}
			part = part.Get("text")
		}
		a.text.write(part.Str)
	}
	a.text.write(delta.Get("refusal").Str)
	for _, detail := range delta.Get("reasoning_details").Array() {
		a.addDetail(detail)
	}
	for _, part := range delta.Get("tool_calls").Array() {
		a.addCall(part)
	}
}

// addCall joins fragments by their index. Some servers give every call index 0,
// or none, so a new id, or a name after whole arguments, begins a new call.
func (a *assembly) addCall(part gjson.Result) {
	index, id, name, arguments := part.Get("index").Int(), part.Get("id").Str, part.Get("function.name").Str, part.Get("function.arguments").String()
	at, known := a.byPos[index]
	if !known || id != "" && id != a.calls[at].ID || id == "" && name != "" && arguments != "" && gjson.Valid(a.calls[at].Arguments) {
		at = len(a.calls)
		a.byPos[index] = at
		a.calls = append(a.calls, Call{ID: cmp.Or(id, CallID())})
	}
	call := &a.calls[at]
	if call.Name != name { // some repeat the whole name in each fragment
		call.Name += name
	}
	if extra := part.Get("extra_content"); extra.IsObject() {
		a.replay.Extra[call.ID] = json.RawMessage(extra.Raw)
	}
	call.Arguments += arguments
}

// addDetail joins the fragments of one block of reasoning, whose signature comes
// last and holds only for the whole.
func (a *assembly) addDetail(fragment gjson.Result) {
	detail, ok := fragment.Value().(object)
	if !ok {
		return
	}
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[fragment.Get("type").Str]
	n := len(a.replay.Details)
	if key == "" || n == 0 || encode([]any{a.replay.Details[n-1]["type"], a.replay.Details[n-1]["index"]}) != encode([]any{detail["type"], detail["index"]}) {
		a.replay.Details = append(a.replay.Details, detail)
		return
	}
	last := a.replay.Details[n-1]
	before, _ := last[key].(string)
	detail[key] = before + fragment.Get(key).Str
	for name, value := range detail {
		if value != nil && value != "" {
			last[name] = value
		}
	}
}

// failed reports whether the server has given up on the reply.
func (a *assembly) failed() bool {
	return a.finish == "" || a.finish == "error" || a.finish == "abort" || a.finish == "insufficient_system_resource"
}

func (a *assembly) reply() Reply {
	reply := Reply{Calls: a.calls, Usage: a.usage}
	reply.Text, reply.Thinking = a.text.finish()
	if a.namedContent {
		a.replay.Reasoning = reply.Thinking
	}
	if len(a.calls) > 0 && (a.namedContent || len(a.replay.Details)+len(a.replay.Extra) > 0) {
		reply.Signed = json.RawMessage(encode(a.replay))
	}
	switch a.finish {
	case "length", "model_length":
		reply.Cut = cutByLimit
	case "content_filter":
		reply.Cut = cutByFilter
	}
	return reply
}

// CallID makes up an id, of the nine letters and digits that Mistral insists on.
func CallID() string { return rand.Text()[:9] }
