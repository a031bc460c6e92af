package engine_test

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

var hello = engine.Request{Model: "m", System: "Be brief.", Messages: []engine.Message{{Role: engine.User, Text: "Hello"}}}

func endpoint(t *testing.T, script ...enginetest.Reply) (engine.Endpoint, *enginetest.Server) {
	server := enginetest.New(script...)
	t.Cleanup(server.Close)
	return engine.Endpoint{Provider: "lab", BaseURL: server.URL, APIKey: "sk-secret", Client: &http.Client{}, Patience: time.Minute}, server
}

// events scripts a stream exactly.
func events(chunks ...string) enginetest.Reply {
	return enginetest.Reply{
		Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}},
		Body: "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n",
	}
}

func TestChat(t *testing.T) {
	want := engine.Reply{
		Text: "Grüße, and hello.", Thinking: "first second",
		Calls: []engine.Call{{ID: "a", Name: "find", Arguments: `{"query":"boiler"}`}, {ID: "b", Name: "clock", Arguments: "{}"}},
		Usage: engine.Usage{In: 20, Cached: 8, Out: 9, Reasoning: 2},
	}
	at, server := endpoint(t, enginetest.Reply{Reasoning: "first ", Text: "<think>second</think>" + want.Text, Calls: want.Calls, Usage: want.Usage})
	req := hello
	req.MaxTokens = 50
	req.Tools = []engine.Tool{{Name: "find", Description: "Finds.", Parameters: map[string]any{"type": "object"}}}
	req.Messages = append(req.Messages,
		engine.Message{Role: engine.Assistant, Calls: []engine.Call{{ID: "z", Name: "find", Arguments: "{}"}}},
		engine.Message{Role: engine.ToolResult, CallID: "z", Text: "none"})
	streamed := ""
	got, err := engine.NewOpenAI(at).Chat(t.Context(), req, func(d engine.Delta) { streamed += d.Text })
	if got.Signed = nil; err != nil || !reflect.DeepEqual(got, want) || streamed != want.Text {
		t.Fatalf("got %+v, streamed %q, error %v", got, streamed, err)
	}
	sent := server.Requests()[0]
	for _, part := range []string{`"max_tokens":50`, `"include_usage":true`, `"tool_call_id":"z"`, `"tool_calls":[{"id":"z"`, `"description":"Finds."`, `"role":"system"`} {
		if !strings.Contains(sent.Body, part) {
			t.Errorf("no %s in %s", part, sent.Body)
		}
	}
	if auth := sent.Header.Get("Authorization"); auth != "Bearer sk-secret" {
		t.Errorf("Authorization is %q", auth)
	}
}

func TestChatInOllamasManner(t *testing.T) {
	at, _ := endpoint(t, events(
		`{"choices":[{"delta":{"content":"","reasoning":"hm"},"finish_reason":null}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"one","arguments":"{}"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"two","arguments":"{}"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]"))
	got, err := engine.NewOpenAI(at).Chat(t.Context(), hello, nil)
	want := engine.Reply{Thinking: "hm", Calls: []engine.Call{{ID: "a", Name: "one", Arguments: "{}"}, {ID: "b", Name: "two", Arguments: "{}"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEnvironmentIsIgnored(t *testing.T) {
	at, server := endpoint(t)
	_, other := endpoint(t)
	t.Setenv("OPENAI_BASE_URL", other.URL)
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "offered")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: offered")
	at.APIKey = ""
	if _, err := engine.NewOpenAI(at).Chat(t.Context(), hello, nil); err != nil {
		t.Fatal(err)
	}
	for name, values := range server.Requests()[0].Header {
		if name == "Authorization" || strings.Contains(values[0], "offered") {
			t.Errorf("sent %s: %s", name, values)
		}
	}
}

func TestRedirectIsNotFollowedElsewhere(t *testing.T) {
	_, other := endpoint(t)
	at, _ := endpoint(t, enginetest.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {other.URL + "/chat/completions"}}})
	if _, err := engine.NewOpenAI(at).Chat(t.Context(), hello, nil); err == nil || len(other.Requests()) > 0 {
		t.Fatalf("error %v; the other server got %d requests", err, len(other.Requests()))
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		reply enginetest.Reply
		kind  engine.Kind
		says  string
	}{
		"revoked key":   {enginetest.Reply{Status: 401, Body: `{"error":{"message":"Bad key sk-secret"}}`}, engine.Auth, "Bad key [key]); check providers.lab.apiKey"},
		"rate limit":    {enginetest.Reply{Status: 429, Header: http.Header{"Retry-After": {"90"}}}, engine.RateLimit, "ask again in 1m30s"},
		"proxy's page":  {enginetest.Reply{Status: 502, Body: "<html>\n" + strings.Repeat("Bad gateway ", 900)}, engine.Unavailable, "HTTP 502"},
		"overflow":      {enginetest.Reply{Status: 400, Body: `{"error":{"code":400,"message":"the request exceeds the available context size"}}`}, engine.Overflow, "contextWindow"},
		"unknown model": {enginetest.Reply{Status: 404, Body: `{"error":"model m not found"}`}, engine.Rejected, "model m not found"},
		"cut stream":    {enginetest.Reply{Text: "Half", Break: true}, engine.Unavailable, "before it was complete"},
		"not a stream":  {enginetest.Reply{Status: 200, Body: "<html>Welcome</html>"}, engine.Unavailable, "baseUrl"},
		"broken chunk":  {events(`{"choices":[`), engine.Unavailable, "broken reply"},
		"in the stream": {events(`{"error":{"code":429,"message":"slow down"}}`), engine.RateLimit, "slow down"},
	} {
		t.Run(name, func(t *testing.T) {
			at, server := endpoint(t, c.reply)
			_, err := engine.NewOpenAI(at).Chat(t.Context(), hello, nil)
			failure, ok := errors.AsType[*engine.Error](err)
			if !ok || failure.Kind != c.kind {
				t.Fatalf("got %#v, want kind %s", err, c.kind)
			}
			if text := err.Error(); !strings.Contains(text, c.says) || !strings.Contains(text, `"lab"`) || len(text) > 500 {
				t.Errorf("message %q, want a short one with %q", text, c.says)
			}
			if n := len(server.Requests()); n != 1 {
				t.Errorf("%d requests, want 1", n)
			}
		})
	}
}

func TestServerDown(t *testing.T) {
	at, server := endpoint(t)
	server.Close()
	_, err := engine.NewOpenAI(at).Chat(t.Context(), hello, nil)
	if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Kind != engine.Unavailable || !strings.Contains(failure.Cause, "cannot be reached") {
		t.Fatalf("got %v", err)
	}
}

func TestSilenceAndCancellation(t *testing.T) {
	at, _ := endpoint(t, enginetest.Reply{Text: "Well", Stall: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reply, err := engine.NewOpenAI(at).Chat(ctx, hello, func(engine.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) || reply.Text != "Well" {
		t.Errorf("cancelled: got %q, %v", reply.Text, err)
	}
	at.Patience = 20 * time.Millisecond
	if _, err = engine.NewOpenAI(at).Chat(t.Context(), hello, nil); err == nil || !strings.Contains(err.Error(), "said nothing for 20ms") {
		t.Errorf("silent: got %v", err)
	}
}

func TestEmbed(t *testing.T) {
	body := func(json string) enginetest.Reply {
		return enginetest.Reply{Status: 200, Header: http.Header{"Content-Type": {"application/json"}}, Body: json}
	}
	at, _ := endpoint(t,
		body(`{"data":[{"index":1,"embedding":[3,4]},{"index":0,"embedding":[1,2]}],"usage":{"prompt_tokens":7}}`),
		body(`{"data":[{"index":0,"embedding":[1,2]},{"index":9,"embedding":[1,2]}]}`))
	e := engine.NewOpenAI(at)
	vectors, usage, err := e.Embed(t.Context(), "e", []string{"a", "b"})
	if err != nil || usage.In != 7 || !reflect.DeepEqual(vectors, [][]float32{{1, 2}, {3, 4}}) {
		t.Errorf("got %v, %+v, %v", vectors, usage, err)
	}
	if _, _, err := e.Embed(t.Context(), "e", []string{"a", "b"}); err == nil {
		t.Error("a missing vector went unnoticed")
	}
}
