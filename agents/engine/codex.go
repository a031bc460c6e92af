package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Codex is the engine for OpenAI's Codex CLI, under the user's own login.
type Codex struct{ program }

// NewCodex returns the engine. It does not look for the program yet.
func NewCodex(at Endpoint) *Codex {
	at.Command = cmp.Or(at.Command, "codex")
	return &Codex{program{at, at.Command + " login"}}
}

// Chat implements [Engine].
func (c *Codex) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	return c.chat(ctx, req, func() dialect {
		return &codexRun{program: c.program, emit: orDiscard(emit), sent: req.Tokens()}
	})
}

// codexFeatures bring tools or text of their own. Codex has no one switch for
// them, and passes over a name that it does not know.
const codexFeatures = "shell_tool unified_exec apply_patch_freeform view_image js_repl code_mode multi_agent apps plugins hooks " +
	"memories browser_use browser_use_external computer_use image_generation skill_search tool_suggest"

type codexRun struct {
	program
	emit func(Delta)
	sent int // an estimate of the request

	reply    Reply
	rounds   int
	complete bool
}

func (r *codexRun) prepare(l *launch, req Request) {
	l.args = []string{"exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules"}
	var prompt []string
	for _, part := range transcript(req.Messages) {
		prompt = append(prompt, part.Text)
		for _, image := range part.Images {
			_, ext, _ := strings.Cut(image.MIME, "/")
			l.args = append(l.args, "--image", l.file(fmt.Sprint("image", len(l.args), ".", anthropicID(ext)), string(image.Data)))
		}
	}
	l.stdin = strings.Join(prompt, "\n")

	set := func(key string, value any) { l.args = append(l.args, "-c", key+"="+encode(value)) } // these JSON values are TOML too
	for feature := range strings.FieldsSeq(codexFeatures) {
		set("features."+feature, false)
	}
	set("tools.view_image", false)
	set("skills.include_instructions", false)
	set("web_search", "disabled")
	set("analytics.enabled", false) // the user's own choice is in the config that is ignored
	set("approval_policy", "never")
	set("project_doc_max_bytes", 0)
	set("model_instructions_file", l.file("system.md", cmp.Or(strings.TrimSpace(req.System), "You are a helpful assistant.")))
	if effort := cmp.Or(req.effort, map[Thinking]string{Off: "low"}[req.Thinking]); effort != "" { // not all models can do without
		set("model_reasoning_effort", effort)
	}
	if b := l.bridge; b != nil {
		const server, variable = "mcp_servers." + bridgeName, "SOMORA_BRIDGE_TOKEN"
		l.env = append(l.env, variable+"="+b.token)
		set(server+".url", b.url)
		set(server+".bearer_token_env_var", variable)
		set(server+".required", true)
		set(server+".default_tools_approval_mode", "approve") // somora asks the user itself
		set(server+".tool_timeout_sec", 86400)
	}
	if r.APIKey != "" {
		l.env = append(l.env, "CODEX_API_KEY="+r.APIKey)
	}
	if req.Model != DefaultModel {
		l.args = append(l.args, "--model="+req.Model)
	}
	if req.Schema != nil {
		l.args = append(l.args, "--output-schema", l.file("schema.json", encode(req.Schema)))
	}
	l.args = append(l.args, "--sandbox", "read-only", "-C", l.dir, "-")
}

func (r *codexRun) read(line gjson.Result) error {
	switch kind := line.Get("type").Str; kind {
	case "item.started", "item.completed":
		return r.item(line.Get("item"), kind == "item.completed")
	case "turn.failed": // an "error" line alone may only announce a reconnection
		return r.explain(0, line.Get("error.message").Str)
	case "turn.completed":
		u := line.Get("usage")
		r.reply.Usage = Usage{
			In: count(u, "input_tokens"), Cached: count(u, "cached_input_tokens"), Written: count(u, "cache_write_input_tokens"),
			Out: count(u, "output_tokens"), Reasoning: count(u, "reasoning_output_tokens"),
		}
		if r.rounds > 0 { // the count sums every request
			r.reply.Context = max(r.sent, r.reply.Usage.In/(r.rounds+1))
		}
		r.complete = true
	}
	return nil
}

func (r *codexRun) item(item gjson.Result, completed bool) error {
	switch kind, text := item.Get("type").Str, item.Get("text").Str; {
	case kind == "command_execution" || kind == "web_search" || kind == "collab_tool_call" ||
		kind == "file_change" && item.Get("status").Str == "completed":
		return r.strayed(kind)
	case !completed:
	case kind == "mcp_tool_call":
		if message := item.Get("error.message").Str; mentions(message, "user cancelled") {
			return r.down("refused to run somora's tools unattended (" + r.quote(message) + ")")
		}
		r.rounds++
	case kind == "reasoning":
		r.reply.Thinking = strings.TrimSpace(r.reply.Thinking + "\n\n" + text)
		r.emit(Delta{Thinking: text})
	case kind == "agent_message": // the last one is the answer
		r.reply.Text = strings.TrimSpace(text)
		r.emit(Delta{Text: text})
	}
	return nil
}

func (r *codexRun) outcome() (Reply, bool) { return r.reply, r.complete }
