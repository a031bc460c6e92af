package engine

import (
	"cmp"
	"crypto/rand"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"
)

// An assembly builds a reply from the chunks of a stream.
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
	Extra     map[string]json.RawMessage `json:"extra_content,omitempty"`     // Gemini's signatures, by call
}

func newAssembly(emit func(Delta)) *assembly {
	return &assembly{text: splitter{emit: emit}, byPos: map[int64]int{}, replay: replay{Extra: map[string]json.RawMessage{}}}
}

func (a *assembly) add(chunk openai.ChatCompletionChunk) {
	if u := chunk.Usage; u.PromptTokens+u.CompletionTokens > 0 {
		a.usage = Usage{
			In: int(u.PromptTokens), Cached: int(u.PromptTokensDetails.CachedTokens),
			Out: int(u.CompletionTokens), Reasoning: int(u.CompletionTokensDetails.ReasoningTokens),
		}
	}
	if len(chunk.Choices) == 0 {
		return
	}
	choice := chunk.Choices[0]
	a.finish = cmp.Or(choice.FinishReason, a.finish)
	// Servers name the field differently, and some fill both alike.
	reasoning := gjson.GetMany(choice.Delta.RawJSON(), "reasoning", "reasoning_content")
	a.text.think(cmp.Or(reasoning[0].Str, reasoning[1].Str))
	a.namedContent = a.namedContent || reasoning[1].Str != ""
	a.text.write(choice.Delta.Content + choice.Delta.Refusal)
	for _, part := range choice.Delta.ToolCalls {
		// Fragments join by index, but Ollama may give every call index 0.
		at, known := a.byPos[part.Index]
		if !known || part.ID != "" && part.ID != a.calls[at].ID {
			at = len(a.calls)
			a.byPos[part.Index] = at
			a.calls = append(a.calls, Call{ID: cmp.Or(part.ID, callID())})
		}
		if a.calls[at].Name != part.Function.Name { // some repeat the whole name in each fragment
			a.calls[at].Name += part.Function.Name
		}
		if extra := gjson.Get(part.RawJSON(), "extra_content"); extra.IsObject() {
			a.replay.Extra[a.calls[at].ID] = json.RawMessage(extra.Raw)
		}
		a.calls[at].Arguments += part.Function.Arguments
	}
}

func (a *assembly) reply() Reply {
	reply := Reply{Calls: a.calls, Usage: a.usage}
	reply.Text, reply.Thinking = a.text.finish()
	if a.namedContent {
		a.replay.Reasoning = reply.Thinking
	}
	if len(a.calls) > 0 && (a.namedContent || len(a.replay.Extra) > 0) {
		reply.Signed = json.RawMessage(encode(a.replay))
	}
	switch a.finish {
	case "length":
		reply.Cut = cutByLimit
	case "content_filter":
		reply.Cut = cutByFilter
	}
	return reply
}

// callID makes up an id, of the nine letters and digits that Mistral insists on.
func callID() string { return rand.Text()[:9] }
