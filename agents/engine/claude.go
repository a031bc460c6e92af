package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// DefaultModel is the id of a CLI's model that leaves the choice to the program.
const DefaultModel = "default"

// Claude is the engine for Claude Code, under the user's own login.
type Claude struct{ program }

// NewClaude returns the engine. It does not look for the program yet.
func NewClaude(at Endpoint) *Claude {
	at.Command = cmp.Or(at.Command, "claude")
	return &Claude{program{at, at.Command + " auth login"}}
}

// Chat implements [Engine].
func (c *Claude) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	return c.chat(ctx, req, func() dialect { return &claudeRun{program: c.program, emit: orDiscard(emit)} })
}

type claudeRun struct {
	program
	emit func(Delta)

	text, thinking strings.Builder
	earlier, round Usage // of the requests before the current one, and of that
	own            []string
	resets         time.Time
	refusal        string // the kind of error that came in place of a message
	result         *Reply
}

func (r *claudeRun) prepare(l *launch, req Request) {
	l.args = []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--tools", "", "--strict-mcp-config", "--setting-sources=", "--permission-mode", "dontAsk",
		"--disable-slash-commands", "--no-session-persistence", "--system-prompt-file", l.file("system.md", req.System),
	}
	l.env = append(l.env,
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // or @/a/path in a note would send that file
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=1", "ENABLE_TOOL_SEARCH=false", "MCP_TOOL_TIMEOUT=86400000")
	if r.APIKey != "" {
		l.env = append(l.env, "ANTHROPIC_API_KEY="+r.APIKey)
	}
	if req.Model != DefaultModel {
		l.args = append(l.args, "--model="+req.Model)
	}
	if req.effort != "" {
		l.args = append(l.args, "--effort="+req.effort)
	} else if req.Thinking == Off {
		l.env = append(l.env, "MAX_THINKING_TOKENS=0")
	}
	if req.Schema != nil {
		l.args = append(l.args, "--json-schema", encode(req.Schema))
	}
	if b := l.bridge; b != nil {
		servers := object{bridgeName: object{"type": "http", "url": b.url, "headers": object{"Authorization": "Bearer " + b.token}}}
		l.args = append(l.args, "--mcp-config", l.file("mcp.json", encode(object{"mcpServers": servers})), "--allowedTools", "mcp__"+bridgeName)
	}
	var content []block
	for _, part := range transcript(req.Messages) {
		content = append(content, anthropicContent(Message{Text: part.Text, Images: part.Images})...)
	}
	// client_composed keeps the text from being read as a /command or an @file.
	l.stdin = encode(object{
		"type": "user", "message": object{"role": "user", "content": content}, "parent_tool_use_id": nil, "session_id": "", "client_composed": true,
	}) + "\n"
}

func (r *claudeRun) read(line gjson.Result) error {
	switch line.Get("type").Str {
	case "system":
		for _, tool := range line.Get("tools").Array() {
			if !strings.HasPrefix(tool.Str, "mcp__"+bridgeName+"__") && tool.Str != "StructuredOutput" {
				r.own = append(r.own, tool.Str)
			}
		}
		if line.Get(`mcp_servers.#(name=="`+bridgeName+`").status`).Str == "failed" {
			return r.down("could not connect to somora's tools on 127.0.0.1")
		}
	case "stream_event":
		return r.stream(line.Get("event"))
	case "assistant":
		r.refusal = line.Get("error").Str
	case "rate_limit_event":
		if info := line.Get("rate_limit_info"); info.Get("status").Str == "rejected" {
			r.resets = time.Unix(info.Get("resetsAt").Int(), 0)
		}
	case "result":
		return r.end(line)
	}
	return nil
}

func (r *claudeRun) stream(event gjson.Result) error {
	switch event.Get("type").Str {
	case "message_start":
		r.text.Reset() // what came before a tool call is not the answer
		r.earlier, r.round = r.earlier.Plus(r.round), anthropicUsage(event.Get("message.usage"))
	case "message_delta":
		r.round.Out = count(event, "usage.output_tokens")
	case "content_block_start":
		if name := event.Get("content_block.name").Str; slices.Contains(r.own, name) {
			return r.strayed(name)
		}
	case "content_block_delta":
		if d := (Delta{event.Get("delta.text").Str, event.Get("delta.thinking").Str}); d != (Delta{}) {
			r.text.WriteString(d.Text)
			r.thinking.WriteString(d.Thinking)
			r.emit(d)
		}
	}
	return nil
}

func (r *claudeRun) end(line gjson.Result) error {
	text := line.Get("result").Str
	if line.Get("is_error").Bool() || line.Get("subtype").Str != "success" {
		status := map[string]int{"authentication_failed": 401, "billing_error": 402, "rate_limit": 429, "invalid_request": 400}[r.refusal]
		e := r.explain(cmp.Or(int(line.Get("api_error_status").Int()), status), cmp.Or(text, line.Get("errors.0").Str, line.Get("subtype").Str))
		if e.Kind == RateLimit {
			e.RetryAfter = max(0, time.Until(r.resets).Round(time.Second))
		}
		if strings.TrimSpace(r.text.String()) == strings.TrimSpace(text) {
			r.text.Reset() // the complaint was streamed as if it were an answer
		}
		return e
	}
	reply, _ := r.outcome()
	reply.Text, reply.Cut = strings.TrimSpace(text), anthropicCut(line.Get("stop_reason").Str)
	if structured := line.Get("structured_output"); structured.IsObject() {
		reply.Text = structured.Raw
	}
	reply.Usage = cmp.Or(anthropicUsage(line.Get("usage")), reply.Usage)
	r.result = &reply
	return nil
}

func (r *claudeRun) outcome() (Reply, bool) {
	if r.result != nil {
		return *r.result, true
	}
	return Reply{Text: r.text.String(), Thinking: strings.TrimSpace(r.thinking.String()), Usage: r.earlier.Plus(r.round), Context: r.round.In}, false
}
