package engine_test

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	for _, variable := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY"} {
		_ = os.Setenv(variable, "offered-not-chosen")
	}
	_ = os.Unsetenv("CLAUDE_CODE_OAUTH_TOKEN")
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// A subject is an engine in front of a scripted model.
type subject struct {
	engine.Engine
	*enginetest.Server
}

var (
	apis     = []string{"openai", "anthropic"}
	programs = []string{"claude", "codex"}
	engines  = slices.Concat(apis, programs)
	find     = engine.Tool{Name: "find", Description: "Finds.", Parameters: map[string]any{
		"type": "object", "properties": map[string]any{"query": map[string]any{"type": "string"}, "limit": map[string]any{"type": "integer"}},
	}}
)

func start(t *testing.T, name string, patience time.Duration, script ...enginetest.Reply) subject {
	t.Helper()
	at, server := endpoint(t, script...)
	at.Patience = patience
	switch name {
	case "openai":
		return subject{engine.NewOpenAI(at), server}
	case "anthropic":
		return subject{engine.NewAnthropic(at), server}
	}
	var err error
	if at.Command, err = server.Program(t.TempDir(), name); err != nil {
		t.Fatal(err)
	}
	if at.APIKey = ""; name == "claude" {
		return subject{engine.NewClaude(at), server}
	}
	return subject{engine.NewCodex(at), server}
}

func each(t *testing.T, names []string, script []enginetest.Reply, test func(*testing.T, subject)) {
	t.Helper()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, name, time.Minute, script...))
		})
	}
}

// converse is the loop that a turn runs, for either kind of engine.
func (s subject) converse(ctx context.Context, req engine.Request) (reply engine.Reply, ran []engine.Call, err error) {
	req.Tools = []engine.Tool{find}
	req.Run = func(_ context.Context, call engine.Call) engine.Message {
		ran = append(ran, call)
		return engine.Message{Role: engine.ToolResult, CallID: call.ID, Text: "in the cellar", Images: []engine.Image{{MIME: "image/png", Data: []byte("plan")}}}
	}
	for total := (engine.Usage{}); ; {
		reply, err = s.Chat(ctx, req, nil)
		total = total.Plus(reply.Usage)
		if reply.Usage = total; err != nil || len(reply.Calls) == 0 {
			return reply, ran, err
		}
		req.Messages = append(slices.Clip(req.Messages), engine.Message{Role: engine.Assistant, Text: reply.Text, Calls: reply.Calls, Signed: reply.Signed})
		for _, call := range reply.Calls {
			req.Messages = append(req.Messages, req.Run(ctx, call))
		}
	}
}

func kindOf(err error) engine.Kind {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return failure.Kind
	}
	return ""
}

func TestContractAnswer(t *testing.T) {
	want := enginetest.Reply{Text: "Grüße, " + strings.Repeat("and hello ", 20) + ".", Reasoning: "a greeting", Usage: engine.Usage{In: 20, Cached: 8, Out: 9}}
	each(t, engines, []enginetest.Reply{want}, func(t *testing.T, s subject) {
		var text, thinking string
		got, err := s.Chat(t.Context(), hello, func(d engine.Delta) { text, thinking = text+d.Text, thinking+d.Thinking })
		if err != nil || got.Text != want.Text || got.Thinking != want.Reasoning || got.Usage != want.Usage || text != want.Text || thinking != want.Reasoning {
			t.Fatalf("got %+v, streamed %q and %q, error %v", got, text, thinking, err)
		}
		sent := s.Requests()[0]
		if sent.Model != "m" || sent.System() != "Be brief." || sent.Last().Content != "Hello" {
			t.Errorf("sent %+v", sent.Messages)
		}
		for _, values := range sent.Header {
			sent.Body += values[0]
		}
		if strings.Contains(sent.Body, "offered-not-chosen") {
			t.Error("a key from the environment was passed on")
		}
	})
}

func TestContractTools(t *testing.T) {
	first := enginetest.Reply{Text: "Let me look.", Reasoning: "search", Usage: engine.Usage{In: 10, Out: 2}, Calls: []engine.Call{
		{ID: "a", Name: "find", Arguments: `{"query":"boiler"}`}, {ID: "b", Name: "find", Arguments: `{}`},
	}}
	each(t, engines, []enginetest.Reply{first, {Text: "Downstairs.", Usage: engine.Usage{In: 30, Cached: 10, Out: 3}}}, func(t *testing.T, s subject) {
		got, ran, err := s.converse(t.Context(), hello)
		if err != nil || got.Text != "Downstairs." || got.Usage != (engine.Usage{In: 40, Cached: 10, Out: 5}) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if len(ran) != 2 || ran[0].Name != "find" || ran[0].Arguments != `{"query":"boiler"}` || ran[1].Arguments != "{}" {
			t.Errorf("ran %+v", ran)
		}
		before, after := s.Requests()[0], s.Requests()[1]
		if !slices.Equal(before.Tools, []string{"find"}) || !strings.Contains(before.Get("tools"), `"query"`) {
			t.Errorf("offered %s", before.Get("tools"))
		}
		if !slices.Contains(after.Messages, enginetest.Message{Role: "tool", Content: "in the cellar"}) || !strings.Contains(after.Body, base64.StdEncoding.EncodeToString([]byte("plan"))) {
			t.Errorf("the result and its image did not arrive: %+v", after.Messages)
		}
		if before.Get("tools") != after.Get("tools") || !slices.Equal(before.Messages, after.Messages[:len(before.Messages)]) {
			t.Error("the prefix changed between rounds")
		}
	})
}

func TestContractSettings(t *testing.T) {
	each(t, engines, nil, func(t *testing.T, s subject) {
		req := hello
		req.Thinking, req.Schema = engine.Medium, map[string]any{"type": "object", "properties": map[string]any{"verdict": map[string]any{"type": "string"}}}
		req.Messages = []engine.Message{
			{Role: engine.User, Text: "My name is Ada."},
			{Role: engine.Assistant, Text: "Noted."},
			{Role: engine.User, Text: "And this?", Images: []engine.Image{{MIME: "image/png", Data: []byte("photo")}}},
		}
		if _, err := s.Chat(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		for _, part := range []string{"medium", "verdict", "Ada", "Noted.", "And this?", base64.StdEncoding.EncodeToString([]byte("photo"))} {
			if !strings.Contains(s.Requests()[0].Body, part) {
				t.Errorf("%q was not sent", part)
			}
		}
	})
}

func TestContractRefusedSchema(t *testing.T) {
	each(t, engines, []enginetest.Reply{{Status: 400, Body: `{"error":{"message":"Invalid schema for response_format"}}`}, {Text: "{}"}}, func(t *testing.T, s subject) {
		req := hello
		req.Schema = map[string]any{"type": "object", "properties": map[string]any{"verdict": map[string]any{"type": "string"}}}
		if got, err := s.Chat(t.Context(), req, nil); err != nil || got.Text != "{}" || strings.Contains(s.Requests()[1].Body, "verdict") {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestContractFaults(t *testing.T) {
	for name, c := range map[string]struct {
		reply enginetest.Reply
		kind  engine.Kind
	}{
		"401":      {enginetest.Reply{Status: 401, Body: `{"error":{"message":"revoked"}}`}, engine.Auth},
		"429":      {enginetest.Reply{Status: 429, Header: http.Header{"Retry-After": {"600"}}}, engine.RateLimit},
		"500":      {enginetest.Reply{Status: 500}, engine.Unavailable},
		"529":      {enginetest.Reply{Status: 529, Body: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}, engine.Unavailable},
		"cut call": {enginetest.Reply{Calls: []engine.Call{{ID: "a", Name: "find", Arguments: `{"query":"boi`}}, Break: true}, engine.Unavailable},
		"overflow": {enginetest.Reply{Status: 400, Body: `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`}, engine.Overflow},
		"no model": {enginetest.Reply{Status: 404, Body: `{"error":{"message":"no such model"}}`}, engine.Rejected},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, engines, []enginetest.Reply{c.reply}, func(t *testing.T, s subject) {
				got, ran, err := s.converse(t.Context(), hello)
				failure, ok := errors.AsType[*engine.Error](err)
				if !ok || failure.Kind != c.kind || failure.Provider != "lab" || failure.Remedy == "" {
					t.Fatalf("got %#v, want %s", err, c.kind)
				}
				if got.Text != "" || len(ran) > 0 || len(s.Requests()) != 1 {
					t.Errorf("answered %q, ran %v, and asked %d times", got.Text, ran, len(s.Requests()))
				}
				if c.kind == engine.RateLimit && (failure.RetryAfter < 8*time.Minute || failure.RetryAfter > 12*time.Minute) {
					t.Errorf("retry after %s, want about 10m", failure.RetryAfter)
				}
			})
		})
	}
}

func TestContractCancel(t *testing.T) {
	each(t, engines, []enginetest.Reply{{Text: "Well", Stall: true}}, func(t *testing.T, s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		got, err := s.Chat(ctx, hello, func(engine.Delta) { cancel() })
		if !errors.Is(err, context.Canceled) || got.Text != "Well" {
			t.Errorf("got %q, %v", got.Text, err)
		}
		for deadline := time.Now().Add(30 * time.Second); s.Lingering() > 0; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("a child process outlived the call")
			}
		}
	})
}

func TestContractSilence(t *testing.T) {
	for _, name := range engines {
		_, err := start(t, name, 30*time.Millisecond, enginetest.Reply{Stall: true}).Chat(t.Context(), hello, nil)
		if kindOf(err) != engine.Unavailable || !strings.Contains(err.Error(), "said nothing for 30ms") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
