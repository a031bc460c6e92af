package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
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
	if ollama == "" {
		req.Messages = imagesAfterResults(req.Messages)
	} else if err := o.at.staysHere(ctx, req.Model); err != nil {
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
	// The SDK's own stream takes "error": null for an error, so only its events are used.
	var res *http.Response
	stream := o.chat.NewStreaming(call, chatParams(req), option.WithResponseInto(&res))
	defer func() { _ = stream.Close() }()
	if err := stream.Err(); err != nil {
		return Reply{}, o.at.failure(ctx, call, err)
	}
	got, events := newAssembly(emit), ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if string(data) == "[DONE]" {
			break
		} else if len(data) == 0 {
			continue
		}
		silence.Reset(o.at.Patience)
		if !gjson.ValidBytes(data) {
			return got.reply(), o.at.failure(ctx, call, errors.New("an event is not JSON"))
		}
		chunk := gjson.ParseBytes(data)
		if chunk.Get("error").Type != gjson.Null {
			return got.reply(), o.at.interruption(data)
		}
		got.add(chunk)
	}
	switch {
	case events.Err() != nil:
		return got.reply(), o.at.failure(ctx, call, events.Err())
	case got.failed():
		return got.reply(), o.at.unavailable(brokeOff)
	}
	return got.reply(), nil
}

func chatParams(req Request) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: req.Model, Messages: chatMessages(req)}
	if !req.noUsage {
		p.StreamOptions.IncludeUsage = openai.Bool(true)
	}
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

// imagesAfterResults moves the images of tool results, which cannot hold any,
// to a message after the last result of their step.
func imagesAfterResults(messages []Message) (out []Message) {
	var shown []Image
	for i, m := range messages {
		if m.Role == ToolResult {
			shown, m.Images = append(shown, m.Images...), nil
		}
		out = append(out, m)
		if len(shown) > 0 && (i+1 == len(messages) || messages[i+1].Role != ToolResult) {
			out, shown = append(out, Message{Role: User, Text: "The tools returned these images.", Images: shown}), nil
		}
	}
	return out
}

func chatMessages(req Request) (out []openai.ChatCompletionMessageParamUnion) {
	if req.System != "" {
		out = append(out, openai.SystemMessage(req.System))
	}
	for _, m := range req.Messages {
		switch m.Role {
		case ToolResult:
			out = append(out, openai.ToolMessage(m.Text, m.CallID))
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
	reasoning := object{}
	if signed.Reasoning != "" {
		reasoning["reasoning_content"] = signed.Reasoning
	}
	if len(signed.Details) > 0 {
		reasoning["reasoning_details"] = json.RawMessage(encode(signed.Details))
	}
	out.OfAssistant.SetExtraFields(reasoning)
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
