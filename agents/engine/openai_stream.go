package engine

import (
	"cmp"
	"crypto/rand"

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
}

func newAssembly(emit func(Delta)) *assembly {
	if emit == nil {
		emit = func(Delta) {}
	}
	return &assembly{text: splitter{emit: emit}, byPos: map[int64]int{}}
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
	a.text.write(choice.Delta.Content + choice.Delta.Refusal)
	for _, part := range choice.Delta.ToolCalls {
		// Fragments join by index, but Ollama may give every call index 0.
		at, known := a.byPos[part.Index]
		if !known || part.ID != "" && part.ID != a.calls[at].ID {
			at = len(a.calls)
			a.byPos[part.Index] = at
			a.calls = append(a.calls, Call{ID: cmp.Or(part.ID, "call_"+rand.Text())})
		}
		a.calls[at].Name += part.Function.Name
		a.calls[at].Arguments += part.Function.Arguments
	}
}

func (a *assembly) reply() Reply {
	reply := Reply{Calls: a.calls, Usage: a.usage}
	reply.Text, reply.Thinking = a.text.finish()
	switch a.finish {
	case "length":
		reply.Cut = "the model reached its token limit"
	case "content_filter":
		reply.Cut = "the provider's content filter stopped it"
	}
	return reply
}
