package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"
)

// AnthropicURL is the address of a provider that names none.
const AnthropicURL = "https://api.anthropic.com"

// Anthropic is the engine for the Messages API.
type Anthropic struct {
	at       Endpoint
	messages anthropic.MessageService
}

// NewAnthropic returns the engine for one server.
func NewAnthropic(at Endpoint) *Anthropic {
	at.BaseURL = cmp.Or(at.BaseURL, AnthropicURL)
	// anthropic.NewClient would take keys and an address from the environment.
	opts := []option.RequestOption{
		option.WithBaseURL(at.root()),
		option.WithHTTPClient(at.client()),
		option.WithMaxRetries(0),
		option.WithMiddleware(at.screen),
	}
	if at.APIKey != "" {
		opts = append(opts, option.WithAPIKey(at.APIKey))
	}
	return &Anthropic{at, anthropic.NewMessageService(opts...)}
}

// Chat implements [Engine].
func (a *Anthropic) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	if err := a.at.staysHere(ctx, req.Model); err != nil { // Ollama speaks this API too
		return Reply{}, err
	}
	return negotiate(req, func(req Request) (Reply, error) { return a.stream(ctx, req, orDiscard(emit)) })
}

func (a *Anthropic) stream(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	call, silence, done := a.at.watch(ctx)
	defer done()
	stream := a.messages.NewStreaming(call, messageParams(req))
	defer func() { _ = stream.Close() }()
	var message anthropic.Message
	var err error
	complete := false
	for err == nil && stream.Next() {
		silence.Reset(a.at.Patience)
		event := stream.Current()
		err, complete = message.Accumulate(event), complete || event.Type == "message_stop"
		if d := (Delta{event.Delta.Text, event.Delta.Thinking}); d != (Delta{}) {
			emit(d)
		}
	}
	reply := anthropicReply(message)
	if event, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return reply, a.at.interruption([]byte(event.RawJSON()))
	}
	if err = cmp.Or(err, stream.Err()); err != nil {
		return reply, a.at.failure(ctx, call, err)
	}
	if !complete {
		return reply, a.at.unavailable(brokeOff)
	}
	return reply, nil
}

func anthropicReply(m anthropic.Message) Reply {
	reply := Reply{Usage: anthropicUsage(gjson.Get(m.RawJSON(), "usage")), Cut: anthropicCut(string(m.StopReason))}
	signed := false
	for _, block := range m.Content {
		reply.Text += block.Text
		reply.Thinking += block.Thinking
		signed = signed || strings.HasSuffix(block.Type, "thinking")
		if block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, Call{block.ID, block.Name, string(block.Input)})
		}
	}
	reply.Text, reply.Thinking = strings.TrimSpace(reply.Text), strings.TrimSpace(reply.Thinking)
	if signed && len(reply.Calls) > 0 { // thinking must come back unchanged and in its place
		reply.Signed = json.RawMessage(encode(m.ToParam().OfAssistant.Content))
	}
	return reply
}

// anthropicUsage reads a count in which input_tokens leaves out what went into
// or came from the cache.
func anthropicUsage(u gjson.Result) Usage {
	cached, written := count(u, "cache_read_input_tokens"), count(u, "cache_creation_input_tokens")
	return Usage{
		In: count(u, "input_tokens") + written + cached, Cached: cached,
		Written: written, WrittenLong: min(written, count(u, "cache_creation.ephemeral_1h_input_tokens")),
		Out: count(u, "output_tokens"), Reasoning: count(u, "output_tokens_details.thinking_tokens"),
	}
}

func anthropicCut(stopReason string) string {
	switch stopReason {
	case "max_tokens", "model_context_window_exceeded":
		return cutByLimit
	case "refusal":
		return cutByFilter
	}
	return ""
}
