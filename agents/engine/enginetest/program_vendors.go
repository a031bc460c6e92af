package enginetest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/agents/engine"
)

func resetTime(reply Reply) time.Time {
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	return time.Now().Add(time.Duration(seconds) * time.Second)
}

func fakeClaude(f *fake) {
	set := flags(map[string]bool{
		"-p": false, "--verbose": false, "--include-partial-messages": false, "--strict-mcp-config": false,
		"--disable-slash-commands": false, "--no-session-persistence": false,
		"--input-format": true, "--output-format": true, "--tools": true, "--setting-sources": true, "--permission-mode": true,
		"--system-prompt-file": true, "--model": true, "--effort": true, "--json-schema": true, "--mcp-config": true, "--allowedTools": true,
	})
	content := gjson.GetBytes(must(io.ReadAll(os.Stdin)), "message.content")
	f.body["model"], f.body["schema"], f.body["images"] = cmp.Or(set["--model"]...), cmp.Or(set["--json-schema"]...), content.Get("#.source.data").Value()
	f.hear("system", string(must(os.ReadFile(set["--system-prompt-file"][0]))))
	f.hear("user", textOf(content))
	if files := set["--mcp-config"]; files != nil {
		server := gjson.GetBytes(must(os.ReadFile(files[0])), "mcpServers.somora")
		f.connect(server.Get("url").Str, server.Get("headers.Authorization").Str)
	}
	say(object{"type": "system", "subtype": "init", "tools": []string{OwnTool}})
	usage := func(u engine.Usage) object {
		return object{"input_tokens": u.In - u.Cached, "cache_read_input_tokens": u.Cached, "output_tokens": u.Out}
	}
	event := func(e object) { say(object{"type": "stream_event", "event": e}) }
	for total := (engine.Usage{}); ; {
		reply := f.next()
		if reply.Status != 0 {
			text := fmt.Sprint("API Error: ", reply.Status, " ", reply.Body)
			if reply.Status == http.StatusTooManyRequests {
				text = "You've hit your limit"
				say(object{"type": "rate_limit_event", "rate_limit_info": object{"status": "rejected", "resetsAt": resetTime(reply).Unix()}})
			}
			say(object{"type": "assistant", "error": "unknown", "message": object{"content": []object{{"type": "text", "text": text}}}})
			say(object{"type": "result", "subtype": "success", "is_error": true, "result": text})
			os.Exit(1)
		}
		total = total.Plus(reply.Usage)
		event(object{"type": "message_start", "message": object{"usage": usage(reply.Usage)}})
		event(object{"type": "content_block_delta", "delta": object{"type": "thinking_delta", "thinking": reply.Reasoning}})
		for piece := range slices.Chunk([]rune(reply.Text), 5) {
			event(object{"type": "content_block_delta", "delta": object{"type": "text_delta", "text": string(piece)}})
		}
		f.interrupt(reply)
		for _, call := range reply.Calls {
			if call.Name == OwnTool {
				event(object{"type": "content_block_start", "content_block": object{"type": "tool_use", "name": OwnTool}})
				continue
			}
			event(object{"type": "content_block_start", "content_block": object{"type": "tool_use", "name": "mcp__somora__" + call.Name}})
			f.run(call)
		}
		if len(reply.Calls) == 0 {
			say(object{"type": "result", "subtype": "success", "is_error": false, "result": reply.Text, "usage": usage(total)})
			return
		}
	}
}

// OwnTool is the name of a call that makes a fake program use a tool of its own.
const OwnTool = "Bash"

func fakeCodex(f *fake) {
	set := flags(map[string]bool{
		"exec": false, "-": false, "--json": false, "--skip-git-repo-check": false, "--ephemeral": false, "--ignore-user-config": false,
		"--ignore-rules": false, "--image": true, "-c": true, "--model": true, "--output-schema": true, "--sandbox": true, "-C": true,
	})
	config := map[string]string{}
	for _, override := range set["-c"] {
		key, value, _ := strings.Cut(override, "=")
		config[key] = gjson.Parse(value).String()
	}
	var images []string
	for _, path := range set["--image"] {
		images = append(images, base64.StdEncoding.EncodeToString(must(os.ReadFile(path))))
	}
	f.body["model"], f.body["images"] = cmp.Or(set["--model"]...), images
	for _, path := range set["--output-schema"] {
		f.body["schema"] = string(must(os.ReadFile(path)))
	}
	f.hear("system", string(must(os.ReadFile(config["model_instructions_file"]))))
	f.hear("user", string(must(io.ReadAll(os.Stdin))))
	if url := config["mcp_servers.somora.url"]; url != "" {
		f.connect(url, "Bearer "+os.Getenv(config["mcp_servers.somora.bearer_token_env_var"]))
	}
	say(object{"type": "thread.started", "thread_id": "1"})
	say(object{"type": "turn.started"})
	say(object{"type": "error", "message": "Reconnecting... 1/5"})
	item := func(i object) { say(object{"type": "item.completed", "item": i}) }
	for total := (engine.Usage{}); ; {
		reply := f.next()
		if reply.Status != 0 {
			text := fmt.Sprintf("unexpected status %d %s: %s", reply.Status, http.StatusText(reply.Status), reply.Body)
			if reply.Status == http.StatusTooManyRequests {
				text = "You've hit your usage limit. Try again at " + resetTime(reply).Format("Jan 2th, 2006 3:04 PM.")
			}
			say(object{"type": "turn.failed", "error": object{"message": text}})
			os.Exit(1)
		}
		total = total.Plus(reply.Usage)
		if reply.Reasoning != "" {
			item(object{"type": "reasoning", "text": reply.Reasoning})
		}
		if reply.Text != "" {
			item(object{"type": "agent_message", "text": reply.Text})
		}
		f.interrupt(reply)
		for _, call := range reply.Calls {
			if call.Name == OwnTool {
				item(object{"type": "command_execution", "command": "ls"})
				continue
			}
			f.run(call)
			item(object{"type": "mcp_tool_call", "server": "somora", "tool": call.Name, "status": "completed"})
		}
		if len(reply.Calls) == 0 {
			say(object{"type": "turn.completed", "usage": object{"input_tokens": total.In, "cached_input_tokens": total.Cached, "output_tokens": total.Out}})
			return
		}
	}
}
