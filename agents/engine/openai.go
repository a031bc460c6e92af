package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// OpenAI is the engine for servers that speak OpenAI's chat completions and
// embeddings, such as Ollama, llama.cpp, LM Studio and vLLM.
type OpenAI struct {
	at         Endpoint
	chat       openai.ChatCompletionService
	embeddings openai.EmbeddingService
}

// NewOpenAI returns the engine for one server.
func NewOpenAI(at Endpoint) *OpenAI {
	// The services are made directly because openai.NewClient would send the
	// keys and headers in OPENAI_* variables to whichever server this is.
	opts := []option.RequestOption{
		option.WithBaseURL(at.BaseURL),
		option.WithHTTPClient(at.Client),
		option.WithMaxRetries(0),
		option.WithMiddleware(at.screen),
	}
	if at.APIKey != "" {
		opts = append(opts, option.WithAPIKey(at.APIKey))
	}
	return &OpenAI{at, openai.NewChatCompletionService(opts...), openai.NewEmbeddingService(opts...)}
}

// Chat implements [Engine].
func (o *OpenAI) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(o.at.Patience, cancel)
	defer silence.Stop()

	got := newAssembly(emit)
	stream := o.chat.NewStreaming(call, o.params(req))
	for stream.Next() { // closes the stream when it ends
		silence.Reset(o.at.Patience)
		got.add(stream.Current())
	}
	reply := got.reply()
	switch {
	case stream.Err() != nil:
		return reply, o.at.failure(ctx, call, stream.Err())
	case got.finish == "":
		return reply, o.at.unavailable("ended its reply before it was complete")
	}
	return reply, nil
}

func (o *OpenAI) params(req Request) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: req.Model}
	p.StreamOptions.IncludeUsage = openai.Bool(true)
	if req.MaxTokens > 0 {
		// OpenAI's reasoning models refuse the older name; Ollama knows only that.
		if u, err := url.Parse(o.at.BaseURL); err == nil && u.Hostname() == "api.openai.com" {
			p.MaxCompletionTokens = openai.Int(int64(req.MaxTokens))
		} else {
			p.MaxTokens = openai.Int(int64(req.MaxTokens))
		}
	}
	if req.System != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(req.System))
	}
	for _, m := range req.Messages {
		p.Messages = append(p.Messages, message(m))
	}
	for _, tool := range req.Tools {
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.Parameters,
		}))
	}
	return p
}

func message(m Message) openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	case Assistant:
		out := openai.AssistantMessage(m.Text)
		for _, call := range m.Calls {
			out.OfAssistant.ToolCalls = append(out.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
					ID:       call.ID,
					Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
				},
			})
		}
		return out
	default:
		return openai.UserMessage(m.Text)
	}
}

// Embed implements [Embedder].
func (o *OpenAI) Embed(ctx context.Context, model string, texts []string) ([][]float32, Usage, error) {
	call, cancel := context.WithTimeout(ctx, o.at.Patience)
	defer cancel()
	res, err := o.embeddings.New(call, openai.EmbeddingNewParams{
		Model:          model,
		Input:          openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		EncodingFormat: openai.EmbeddingNewParamsEncodingFormatFloat,
	})
	if err != nil {
		return nil, Usage{}, o.at.failure(ctx, call, err)
	}
	usage := Usage{In: int(res.Usage.PromptTokens)}
	vectors := make([][]float32, len(texts))
	for _, item := range res.Data {
		if item.Index < 0 || item.Index >= int64(len(texts)) {
			continue
		}
		vector := make([]float32, len(item.Embedding))
		for i, x := range item.Embedding {
			vector[i] = float32(x)
		}
		vectors[item.Index] = vector
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, usage, &Error{
				Kind: Rejected, Provider: o.at.Provider, Cause: "did not return a vector for each text",
				Remedy: fmt.Sprintf("check that %s is an embedding model", model),
			}
		}
	}
	return vectors, usage, nil
}

// screen classifies a failed response before the SDK sees it, which would
// lose the status of any body that is not shaped like OpenAI's.
func (p Endpoint) screen(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err != nil || res.StatusCode < http.StatusBadRequest {
		return res, err
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10)) // the status alone will do
	_ = res.Body.Close()
	return nil, p.refusal(res.StatusCode, res.Header, complaint(body))
}

// complaint finds the sentence in an error body.
func complaint(body []byte) string {
	for _, field := range gjson.GetManyBytes(body, "error.message", "error", "message", "detail") {
		if field.Type == gjson.String {
			return field.Str
		}
	}
	return string(body)
}

// failure words the error of a call, whose context ends when the caller's
// does or when patience runs out.
func (p Endpoint) failure(ctx, call context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused
	}
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		status := int(gjson.GetBytes(inStream.Event.Data, "error.code").Int())
		return p.refusal(cmp.Or(status, http.StatusInternalServerError), nil, complaint(inStream.Event.Data))
	}
	if call.Err() != nil {
		return p.unavailable("said nothing for " + p.Patience.String())
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return p.unavailable("cannot be reached (" + p.quote(transport.Err.Error()) + ")")
	}
	return p.unavailable("sent a broken reply (" + p.quote(err.Error()) + ")")
}
