package engine_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

func TestProgramsAreConfined(t *testing.T) {
	for name, wanted := range map[string][]string{
		"claude": {`"--tools",""`, "--strict-mcp-config", `"--setting-sources="`, "dontAsk", "--no-session-persistence", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1"},
		"codex":  {"features.shell_tool=false", "features.view_image=false", `web_search=\"disabled\"`, "--ignore-user-config", "analytics.enabled=false", `"--sandbox","read-only"`, "--ephemeral"},
	} {
		s := start(t, name, time.Minute, enginetest.Call("find", "{}"), enginetest.Reply{Text: "OK"})
		knock := func(authorization string) int {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.Requests()[0].Get("bridge.url"), strings.NewReader("{}"))
			req.Header.Set("Authorization", authorization)
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				return 0
			}
			_ = res.Body.Close()
			return res.StatusCode
		}
		req, stranger := hello, 0
		req.Tools = []engine.Tool{find}
		req.Run = func(context.Context, engine.Call) engine.Message {
			stranger = knock("Bearer other")
			return engine.Message{Text: "denied", Failed: true}
		}
		if _, err := s.Chat(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		sent := s.Requests()[1]
		if stranger != http.StatusUnauthorized || sent.Get("result.isError") != "true" {
			t.Errorf("%s: another token got %d; the result was %s", name, stranger, sent.Get("result"))
		}
		for _, part := range wanted {
			if !strings.Contains(sent.Get("args")+sent.Get("env"), part) {
				t.Errorf("%s: no %s in %s", name, part, sent.Get("args"))
			}
		}
		for _, secret := range []string{"Hello", "Be brief", strings.TrimPrefix(sent.Get("bridge.authorization"), "Bearer ")} {
			if strings.Contains(sent.Get("args"), secret) {
				t.Errorf("%s: %q is on the command line", name, secret)
			}
		}
	}
}

func TestProgramThatUsesItsOwnToolIsStopped(t *testing.T) {
	each(t, programs, []enginetest.Reply{enginetest.Call(enginetest.OwnTool, "{}"), {Text: "Done."}}, func(t *testing.T, s subject) {
		if got, _, err := s.converse(t.Context(), hello); kindOf(err) != engine.Rejected || !strings.Contains(err.Error(), "its own tool") || got.Text != "" {
			t.Errorf("got %q, %v", got.Text, err)
		}
	})
}

func TestProgramIsNotRunAgainAfterATool(t *testing.T) {
	each(t, programs, []enginetest.Reply{enginetest.Call("find", "{}"), {Status: 400, Body: "bad reasoning effort"}}, func(t *testing.T, s subject) {
		req := hello
		req.Thinking = engine.High
		if _, ran, err := s.converse(t.Context(), req); err == nil || len(ran) != 1 || len(s.Requests()) != 2 {
			t.Errorf("ran %d tools in %d requests: %v", len(ran), len(s.Requests()), err)
		}
	})
}

func TestMissingProgram(t *testing.T) {
	at := engine.Endpoint{Provider: "lab", Command: filepath.Join(t.TempDir(), "absent"), Patience: time.Minute}
	if _, err := engine.NewClaude(at).Chat(t.Context(), hello, nil); kindOf(err) != engine.Unavailable || !strings.Contains(err.Error(), "providers.lab.command") {
		t.Errorf("got %v", err)
	}
}
