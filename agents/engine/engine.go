// Package engine talks to model servers. An [Engine] turns one request into
// one streamed reply; it keeps no state, never retries, reads no environment
// variable for an address or a key, and keeps a model's reasoning apart from
// its answer. A provider's failure is an [*Error]; a cancelled call returns
// the context's error.
//
// Engines know nothing of consent, privacy or spend. Only package gate calls
// them.
package engine

import (
	"context"
	"net/http"
	"time"
)

// An Engine answers chat requests.
type Engine interface {
	// Chat makes one call. It hands emit, which may be nil, the reply as it
	// grows; the returned Reply is the one to keep. With an error, the Reply
	// holds what had arrived.
	Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error)
}

// An Embedder is an engine that also turns texts into vectors, one for each
// text and in their order.
type Embedder interface {
	Embed(ctx context.Context, model string, texts []string) ([][]float32, Usage, error)
}

// An Endpoint says where a provider is.
type Endpoint struct {
	Provider string // its name in the config, for messages
	BaseURL  string
	APIKey   string // may be empty
	Client   *http.Client
	Patience time.Duration // how long the server may stay silent
}

// A Role says who wrote a message.
type Role string

// The roles of a conversation. The system prompt is not a message.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one step of a conversation.
type Message struct {
	Role   Role
	Text   string
	Calls  []Call // of an Assistant message
	CallID string // of a ToolResult
}

// A Tool describes something that the model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  map[string]any // a JSON Schema
}

// A Call is a model's wish to run a tool.
type Call struct {
	ID        string
	Name      string
	Arguments string // as the model wrote them: not always JSON
}

// A Request is everything that a model sees.
type Request struct {
	Model     string
	System    string
	Messages  []Message
	Tools     []Tool
	MaxTokens int // of the reply; 0 leaves it to the server
}

// A Delta is the next piece of a reply.
type Delta struct {
	Text     string
	Thinking string
}

// A Reply is what a model said.
type Reply struct {
	Text     string // never holds reasoning
	Thinking string
	Calls    []Call
	Usage    Usage  // zero if the server reported none
	Cut      string // why the server stopped the model early, if it did
}

// Usage counts tokens. Cached is part of In, and Reasoning part of Out.
type Usage struct {
	In, Cached, Out, Reasoning int
}

// BytesPerToken is on the safe side for English, and about right for German,
// code and Chinese.
const BytesPerToken = 3

// Tokens estimates how many tokens a text takes.
func Tokens(text string) int {
	return (len(text) + BytesPerToken - 1) / BytesPerToken
}

// Tokens estimates the size of the message, with its framing.
func (m Message) Tokens() int {
	const framing = 5
	n := framing + Tokens(m.Text)
	for _, call := range m.Calls {
		n += framing + Tokens(call.Name) + Tokens(call.Arguments)
	}
	return n
}

// Tokens estimates the size of the system prompt and the messages.
func (r Request) Tokens() int {
	n := Tokens(r.System)
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}
