package engine

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// OpenAI is the engine for servers that speak OpenAI's chat completions,
// embeddings and transcriptions, such as Ollama, llama.cpp, LM Studio and vLLM.
type OpenAI struct {
	at         Endpoint
	chat       openai.ChatCompletionService
	embeddings openai.EmbeddingService
	audio      openai.AudioTranscriptionService
	vendor     bool                   // the server is OpenAI's own
	ollama     atomic.Pointer[string] // its version, once known; "" if it is not Ollama
}

// NewOpenAI returns the engine for one server.
func NewOpenAI(at Endpoint) *OpenAI {
	// The services are made directly because openai.NewClient would send the
	// keys and headers in OPENAI_* variables to whichever server this is.
	opts := []option.RequestOption{
		option.WithBaseURL(at.BaseURL),
		option.WithHTTPClient(at.client()),
		option.WithMaxRetries(0),
		option.WithMiddleware(at.screen),
	}
	if at.APIKey != "" {
		opts = append(opts, option.WithAPIKey(at.APIKey))
	}
	o := &OpenAI{
		at: at, chat: openai.NewChatCompletionService(opts...),
		embeddings: openai.NewEmbeddingService(opts...), audio: openai.NewAudioTranscriptionService(opts...),
	}
	if u, err := url.Parse(at.BaseURL); err == nil && u.Hostname() == "api.openai.com" {
		o.vendor = true
		o.ollama.Store(new(""))
	}
	return o
}

// Chat implements [Engine].
func (o *OpenAI) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	ollama, err := o.ollamaVersion(ctx)
	if err != nil {
		return Reply{}, err
	}
	req.newMaxName = o.vendor // its reasoning models refuse the older name; many servers know only that
	return negotiate(req, func(req Request) (reply Reply, err error) {
		guard := callGuard{tools: req.Tools, emit: orDiscard(emit)}
		if ollama != "" {
			reply, err = o.ollamaChat(ctx, ollama, req, guard.pass)
		} else {
			reply, err = o.complete(ctx, req, guard.pass)
		}
		if readable := guard.finish(&reply); !readable && err == nil {
			err = &Error{
				Kind: Rejected, Provider: o.at.Provider, Cause: "answered with a tool call, written as text, that could not be read",
				Remedy: "ask again, or choose a model and server settings that support tool calls",
			}
		}
		return reply, err
	})
}

func (o *OpenAI) complete(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	call, silence, done := o.at.watch(ctx)
	defer done()
	got := newAssembly(emit)
	stream := o.chat.NewStreaming(call, chatParams(req))
	for stream.Next() { // closes the stream when it ends
		silence.Reset(o.at.Patience)
		got.add(stream.Current())
	}
	reply := got.reply()
	if event, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return reply, o.at.interruption(event.Event.Data)
	}
	switch {
	case stream.Err() != nil:
		return reply, o.at.failure(ctx, call, stream.Err())
	case got.finish == "":
		return reply, o.at.unavailable(brokeOff)
	}
	return reply, nil
}

func chatParams(req Request) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: req.Model, Messages: chatMessages(req)}
	p.StreamOptions.IncludeUsage = openai.Bool(true)
	for _, tool := range req.Tools {
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.schema(),
		}))
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p.ToolChoice.OfAuto = openai.String("none")
	}
	if req.MaxTokens > 0 && req.newMaxName {
		p.MaxCompletionTokens = openai.Int(int64(req.MaxTokens))
	} else if req.MaxTokens > 0 {
		p.MaxTokens = openai.Int(int64(req.MaxTokens))
	}
	if req.User != "" {
		p.User = openai.String(req.User)
	}
	extra := object{}
	for name, value := range req.Sampling.Fields() {
		extra[name] = json.RawMessage(encode(value))
	}
	if penalty, ok := extra["repetition_penalty"]; ok {
		extra["repeat_penalty"] = penalty // llama.cpp's and LM Studio's name
	}
	if req.Schema != nil {
		extra["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": req.Schema}}
	}
	switch {
	case req.Reasoning.Param == "chat_template_kwargs" && req.Thinking == Off:
		extra["chat_template_kwargs"] = object{"enable_thinking": false}
	case req.effort == "":
	case req.Reasoning.Param == "chat_template_kwargs":
		extra["chat_template_kwargs"] = object{"enable_thinking": true, "reasoning_effort": req.effort}
	case req.Reasoning.Param == "reasoning":
		extra["reasoning"] = object{"effort": req.effort}
	default:
		extra["reasoning_effort"] = req.effort
	}
	p.SetExtraFields(extra)
	return p
}

func chatMessages(req Request) (out []openai.ChatCompletionMessageParamUnion) {
	if req.System != "" {
		out = append(out, openai.SystemMessage(req.System))
	}
	var shown []Image // a tool's result cannot hold images, so they follow the last one
	for i, m := range req.Messages {
		switch m.Role {
		case ToolResult:
			out, shown = append(out, openai.ToolMessage(m.Text, m.CallID)), append(shown, m.Images...)
			if len(shown) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != ToolResult) {
				out, shown = append(out, userMessage("The tools returned these images.", shown)), nil
			}
		case Assistant:
			out = append(out, assistantMessage(m))
		default:
			out = append(out, userMessage(m.Text, m.Images))
		}
	}
	return out
}

func userMessage(text string, images []Image) openai.ChatCompletionMessageParamUnion {
	if len(images) == 0 {
		return openai.UserMessage(text)
	}
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(text)}
	for _, image := range images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{
			URL: "data:" + image.MIME + ";base64," + image.base64(),
		}))
	}
	return openai.UserMessage(parts)
}

func assistantMessage(m Message) openai.ChatCompletionMessageParamUnion {
	var signed replay
	_ = json.Unmarshal(m.Signed, &signed) // none, or another engine's
	out := openai.AssistantMessage(m.Text)
	if signed.Reasoning != "" {
		out.OfAssistant.SetExtraFields(object{"reasoning_content": signed.Reasoning})
	}
	for _, call := range m.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.input())},
		}
		if extra, ok := signed.Extra[call.ID]; ok {
			function.SetExtraFields(object{"extra_content": extra})
		}
		out.OfAssistant.ToolCalls = append(out.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	return out
}
