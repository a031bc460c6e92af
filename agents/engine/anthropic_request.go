package engine

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

type block = anthropic.ContentBlockParamUnion

func messageParams(req Request) anthropic.MessageNewParams {
	const answer = 8192 // the API wants a limit
	budget := map[Thinking]int{Low: 2048, Medium: 8192, High: 20000}[req.Thinking]
	limit := cmp.Or(req.MaxTokens, min(answer+budget, cmp.Or(req.Window/4, answer+budget)))
	p := anthropic.MessageNewParams{Model: req.Model, MaxTokens: int64(limit), Messages: anthropicMessages(req.Messages)}
	extra := object{}

	for _, tool := range req.Tools {
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](json.RawMessage(encode(tool.schema()))),
		}})
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p.ToolChoice.OfNone = new(anthropic.NewToolChoiceNoneParam())
	}
	// Two cache marks: after the tools and system prompt, which sessions share,
	// and after the conversation. A lone decision is never continued, and writing
	// to the cache costs extra.
	if req.System != "" {
		p.System = []anthropic.TextBlockParam{{Text: req.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	if n := len(p.Messages); n > 0 && p.Messages[n-1].OfUser != nil && req.Schema == nil {
		content := p.Messages[n-1].OfUser.Content
		if mark := content[len(content)-1].GetCacheControl(); mark != nil {
			*mark = anthropic.NewCacheControlEphemeralParam()
		}
	}

	switch budget = min(budget, limit*3/4); {
	case req.Thinking == Off && !req.rethought:
		p.Thinking.OfDisabled = new(anthropic.NewThinkingConfigDisabledParam())
	case req.effort != "":
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{Display: "summarized"} // newer models show none unasked
		p.OutputConfig.Effort = anthropic.OutputConfigEffort(req.effort)
	case req.rethought && budget >= 1024: // older models know only a budget, of at least this
		p.Thinking = anthropic.ThinkingConfigParamOfEnabled(int64(budget))
	}
	p.StopSequences = req.Sampling.Stop
	for name, value := range req.Sampling.Fields() {
		if name == "temperature" || name == "top_p" || name == "top_k" {
			extra[name] = json.RawMessage(encode(value))
		}
	}
	if req.Schema != nil { // the SDK rewrites the keywords that the API refuses
		_ = json.Unmarshal([]byte(encode(anthropic.BetaJSONSchemaOutputFormat(req.Schema).Schema)), &p.OutputConfig.Format.Schema)
	}
	if req.User != "" {
		p.Metadata.UserID = anthropic.String(req.User)
	}
	p.SetExtraFields(extra)
	return p
}

// anthropicMessages joins neighbours of one role, as the results of several
// calls must share a message, and leaves out empty text, which is refused.
func anthropicMessages(messages []Message) (out []anthropic.MessageParam) {
	for _, m := range messages {
		content, own := anthropicContent(m), m.Role == Assistant
		var last anthropic.MessageParam
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch {
		case len(content) == 0:
		case own && last.OfAssistant != nil:
			last.OfAssistant.Content = append(last.OfAssistant.Content, content...)
		case own:
			out = append(out, anthropic.NewAssistantMessage(content...))
		case last.OfUser != nil:
			last.OfUser.Content = append(last.OfUser.Content, content...)
		default:
			out = append(out, anthropic.NewUserMessage(content...))
		}
	}
	return out
}

func anthropicContent(m Message) (content []block) {
	if json.Unmarshal(m.Signed, &content) == nil && len(content) > 0 {
		return content
	}
	content = nil
	for _, image := range m.Images {
		content = append(content, anthropic.NewImageBlockBase64(image.MIME, image.base64()))
	}
	if strings.TrimSpace(m.Text) != "" {
		content = append(content, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		content = append(content, anthropic.NewToolUseBlock(anthropicID(call.ID), call.input(), call.Name))
	}
	if m.Role != ToolResult {
		return content
	}
	result := &anthropic.ToolResultBlockParam{ToolUseID: anthropicID(m.CallID), IsError: anthropic.Bool(m.Failed && len(content) > 0)}
	for _, b := range content {
		result.Content = append(result.Content, anthropic.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage})
	}
	return []block{{OfToolResult: result}}
}

// anthropicID makes the id of another provider's call acceptable.
func anthropicID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}
