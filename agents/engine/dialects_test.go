package engine_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

// deltas is a stream of chunks with these deltas, the last of which finishes.
func deltas(finish string, each ...string) enginetest.Reply {
	var body strings.Builder
	for _, delta := range each {
		body.WriteString(`data: {"error":null,"choices":[{"delta":` + delta + "}]}\n\n: a comment\n\n")
	}
	body.WriteString(`data: {"choices":[{"finish_reason":"` + finish + `"}],"usage":{"prompt_tokens":5,"completion_tokens":1,"total_tokens":9}}` + "\n\n")
	return enginetest.Reply{Status: 200, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body.String()}
}

func TestStreamsOfCompatibleServers(t *testing.T) {
	chat := func(reply enginetest.Reply) (engine.Reply, error) {
		return start(t, "openai", time.Minute, reply).Chat(t.Context(), hello, nil)
	}
	got, err := chat(deltas("stop", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"Ye"}]}`, `{"content":"s."}`))
	if err != nil || got.Text != "Yes." || got.Thinking != "hm" || got.Usage != (engine.Usage{In: 5, Out: 4}) {
		t.Errorf("content in parts: %+v, %v", got, err)
	}
	const nameless = `{"tool_calls":[{"id":"","function":{"name":"find","arguments":"{}"}}]}`
	if got, err := chat(deltas("stop", nameless, nameless)); err != nil || len(got.Calls) != 2 || got.Calls[1].Arguments != "{}" {
		t.Errorf("calls with neither id nor index: %+v, %v", got, err)
	}
	if got, err := chat(deltas("error", `{"content":"Half"}`)); kindOf(err) != engine.Unavailable {
		t.Errorf("a reply that failed passed for an answer: %+v, %v", got, err)
	}
}

func TestErrorsOfCompatibleServers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		kind       engine.Kind
	}{
		{200, `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`, "ends in /v1", engine.Rejected},
		{200, `{"error":{"code":429,"message":"slow down"}}`, "slow down", engine.RateLimit},
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`, "400: API key not valid.)", engine.Auth},
		{500, `{"error":{"message":"image input is not supported"}}`, "capabilities", engine.Rejected},
		{403, `{"error":{"message":"Your input was flagged"}}`, "word it differently", engine.Rejected},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, "prompt is too long", engine.Overflow},
		{400, `{"error":{"message":"Please reduce the length of the messages or completion."}}`, "contextWindow", engine.Overflow},
	} {
		s := start(t, "openai", time.Minute, enginetest.Reply{Status: c.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: c.body})
		if _, err := s.Chat(t.Context(), hello, nil); kindOf(err) != c.kind || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v", c.body, err)
		}
	}
}

func TestReasoningDetailsComeBackWhole(t *testing.T) {
	first := deltas("tool_calls",
		`{"reasoning_details":[{"type":"reasoning.text","text":"Let ","index":0}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","text":"me.","index":0}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","signature":"s","index":0},{"type":"reasoning.encrypted","data":"d"}]}`,
		`{"tool_calls":[{"id":"a","function":{"name":"find","arguments":"{}"}}]}`)
	s := start(t, "openai", time.Minute, first, enginetest.Reply{Text: "OK"})
	if _, _, err := s.converse(t.Context(), hello); err != nil {
		t.Fatal(err)
	}
	const want = `[{"index":0,"signature":"s","text":"Let me.","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]`
	if got := s.Requests()[1].Get(`messages.#(role=="assistant").reasoning_details`); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRefusedFormsOfAConversation(t *testing.T) {
	req := engine.Request{Model: "m", Messages: []engine.Message{
		{Role: engine.User, Text: "Look."},
		{Role: engine.Assistant, Calls: []engine.Call{{ID: "toolu_01", Name: "find"}}},
		{Role: engine.ToolResult, CallID: "toolu_01", Text: "Found."},
		{Role: engine.User, Text: "Answer now."},
	}}
	ask := func(name, objection string) enginetest.Request {
		s := start(t, name, time.Minute, enginetest.Reply{Status: 400, Body: objection})
		if _, err := s.Chat(t.Context(), req, nil); kindOf(err) != engine.Rejected || len(s.Requests()) != 2 {
			t.Fatalf("%s: %d requests, %v", objection, len(s.Requests()), err)
		}
		return s.Requests()[1]
	}
	if got := ask("openai", "Unexpected role 'user' after role 'tool'").Get("messages.#.role"); got != `["user","assistant","tool","assistant","user"]` {
		t.Errorf("roles are %s", got)
	}
	sent := ask("openai", "Tool call id was toolu_01 but must be a-z, A-Z, 0-9, with a length of 9.")
	if id := sent.Get("messages.1.tool_calls.0.id"); len(id) != 9 || id != sent.Get("messages.2.tool_call_id") || req.Messages[1].Calls[0].ID != "toolu_01" {
		t.Errorf("sent %s", sent.Body)
	}
	if sent := ask("openai", "The `reasoning_content` in the thinking mode must be passed back to the API."); sent.Get("messages.1.reasoning_content") == "" {
		t.Errorf("sent %s", sent.Body)
	}
	req.Messages[1].Signed = []byte(`[{"type":"thinking","thinking":"hm","signature":"stale"},{"type":"tool_use","id":"toolu_01","name":"find","input":{}}]`)
	if got := ask("anthropic", "Invalid `signature` in `thinking` block").Get("messages.1.content.#.type"); got != `["tool_use"]` {
		t.Errorf("blocks are %s", got)
	}
}
