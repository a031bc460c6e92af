// Package engine talks to models: through an API ([OpenAI], [Anthropic]) or
// through a vendor's program ([Claude], [Codex]). An [Engine] turns one request
// into one streamed reply. It keeps no conversation, takes no address or key
// from the environment, and keeps a model's reasoning apart from its answer. It
// repeats a request only in another form, when the server refused the first.
// A provider's failure is an [*Error]; a cancelled call returns the context's
// error.
//
// Engines know nothing of consent, privacy or spend. Only package gate calls
// them.
package engine

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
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

// A Transcriber is an engine that also turns speech into text. The file's name
// tells the server its format.
type Transcriber interface {
	Transcribe(ctx context.Context, model, name string, audio []byte) (string, Usage, error)
}

// An Endpoint says where a provider is.
type Endpoint struct {
	Provider string // its name in the config, for messages
	BaseURL  string
	APIKey   string // may be empty
	Local    bool   // the user's word that text goes no further than this server
	Command  string // the program of a CLI engine, if it is not the usual one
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
	Calls  []Call  // of an Assistant message
	CallID string  // of a ToolResult
	Failed bool    // the ToolResult is an error
	Images []Image // of a User message or a ToolResult

	// Signed is the Reply.Signed that came with an Assistant message. It has to
	// come back with the results of that message's calls, and not after the turn.
	Signed json.RawMessage
}

// An Image is a picture for a model with vision.
type Image struct {
	MIME string
	Data []byte
}

func (i Image) base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

// A Tool describes something that the model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  map[string]any // a JSON Schema
}

func (t Tool) schema() object {
	schema := object{"type": "object", "properties": object{}}
	maps.Copy(schema, t.Parameters)
	return schema
}

// A Call is a model's wish to run a tool.
type Call struct {
	ID        string
	Name      string
	Arguments string // as the model wrote them: not always JSON
}

// input is the call's arguments for a server, which refuses a history in which
// they are not a JSON object.
func (c Call) input() json.RawMessage {
	if text := strings.TrimSpace(c.Arguments); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return json.RawMessage("{}")
}

// A Request is everything that a model sees.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	Thinking Thinking
	Sampling Sampling
	Schema   map[string]any // a JSON Schema of an object that the reply should follow

	// NoCalls asks for an answer in words. The tools stay in the request, so
	// that the provider's cache still matches.
	NoCalls bool

	// Run runs a tool for an engine that has a loop of its own; it returns a
	// ToolResult, of which Text, Images and Failed count. Calls come one at a
	// time, and none after Chat has returned. API engines never use Run: they
	// return Reply.Calls.
	Run func(context.Context, Call) Message
	// Used, if set, is told such an engine's usage so far, where it learns that
	// before the end.
	Used func(Usage)

	// The gate fills in the rest from the model's settings.
	Model     string
	Window    int // tokens that the model is to hold
	MaxTokens int // of the reply; 0 leaves it to the server
	Reasoning Reasoning
	User      string // names the caller in the provider's statistics

	adjustments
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
	Signed   json.RawMessage // reasoning in the provider's own form; see Message.Signed
	Calls    []Call
	Usage    Usage  // zero if the server reported none
	Context  int    // tokens of the last request, where Usage sums several
	Cut      string // why the server stopped the model early, if it did
}

// Usage counts tokens. Reasoning is part of Out. Parts of In are Cached, which
// came from the provider's cache, and Written, which went into it; WrittenLong is
// the part of that which is kept for an hour.
type Usage struct {
	In, Cached, Written, WrittenLong, Out, Reasoning int
}

// Plus adds two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.In + v.In, u.Cached + v.Cached, u.Written + v.Written, u.WrittenLong + v.WrittenLong, u.Out + v.Out, u.Reasoning + v.Reasoning}
}

// Minus takes one count from another.
func (u Usage) Minus(v Usage) Usage {
	return u.Plus(Usage{-v.In, -v.Cached, -v.Written, -v.WrittenLong, -v.Out, -v.Reasoning})
}

// count reads a number of tokens, so that no wild one gives spend back.
func count(usage gjson.Result, key string) int {
	return int(min(max(0, usage.Get(key).Int()), 1<<28))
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
	const framing, image = 5, 1500
	n := framing + Tokens(m.Text) + image*len(m.Images)
	for _, call := range m.Calls {
		n += framing + Tokens(call.Name) + Tokens(call.Arguments)
	}
	return n
}

// Tokens estimates the size of the system prompt, the tools and the messages.
func (r Request) Tokens() int {
	n := Tokens(r.System)
	for _, tool := range r.Tools {
		n += Tokens(tool.Name) + Tokens(tool.Description) + Tokens(encode(tool.Parameters))
	}
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}

// Why a reply was cut.
const (
	cutByLimit  = "the model reached its token limit"
	cutByFilter = "the provider's content filter stopped it"
)

type object = map[string]any

func orDiscard(emit func(Delta)) func(Delta) {
	if emit == nil {
		return func(Delta) {}
	}
	return emit
}

// encode gives the JSON of plain data, with the keys of maps in order.
func encode(v any) string {
	data, _ := json.Marshal(v) // maps, slices and strings always encode
	return string(data)
}
