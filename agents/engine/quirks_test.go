package engine_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

func TestCallsPrintedAsText(t *testing.T) {
	const call, unreadable = `find {"query":"a"}`, "unreadable"
	for text, want := range map[string]string{
		`<tool_call>{"name":"find","arguments":{"query":"a"}}</tool_call>`:                    call,
		"I will look.\n<tool_call>\n{\"name\": \"find\", \"arguments\": {\"query\":\"a\"}}":   call,
		`<tool_call>[{"name":"find","arguments":{"query":"a"}},{"name":"find"}]</tool_call>`:  call + "find {}",
		`[TOOL_CALLS]find[ARGS]{"query":"a"}`:                                                 call,
		`[TOOL_CALLS] [{"name":"find","arguments":"{\"query\":\"a\"}"}]`:                      call,
		`<|python_tag|>{"name":"find","parameters":{"query":"a"}}`:                            call,
		`[TOOL_REQUEST]{"name":"find","arguments":{"query":"a"}}[END_TOOL_REQUEST]`:           call,
		`{"type":"function","function":{"name":"find","arguments":{"query":"a"}}}`:            call,
		"Searching:\n```json\n{\n \"name\": \"find\", \"arguments\": {\"query\":\"a\"}}\n```": call,
		`<function=find>{"query":"a"}</function>`:                                             call,
		`<find>{"query":"a"}</find>`:                                                          call,
		`<find>{"name":"find","arguments":{"query":"a"}}`:                                     call,
		"<find>\n{\"name\": \"find\", \"description\": \"Fin":                                 unreadable,
		`find({"query":"a"})`:                    call,
		`{"name":"made_up","arguments":{"q":1}}`: `made_up {"q":1}`,
		"<tool_call>\n<function=find>\n<parameter=query>\n42\n</parameter>\n<parameter=limit>\n3\n</parameter>\n</function>": `find {"limit":3,"query":"42"}`,

		`<tool_call>{"name":"find","arguments":{"query":"a`: unreadable,
		`{"name":"find","arguments":{"query":"a`:            unreadable,
		`<tool_call>find the boiler</tool_call>`:            unreadable,
		`[find(query="a")]`:                                 unreadable,
		`<function=find><parameter=query>a`:                 unreadable,

		"Qwen writes `<tool_call>` first.":                      "",
		"The <tools> element lists them, and <tool_call>, too.": "",
		`{"name":"Ada","born":1815}`:                            "",
		`Send {"name":"find","arguments":{}} to call it.`:       "",
		"find the [[Boiler]] in {the} <b>cellar</b>, `a` < 3 [": "",
	} {
		req, streamed, got := hello, "", ""
		req.Tools = []engine.Tool{find}
		reply, err := start(t, "openai", time.Minute, enginetest.Reply{Text: text}).Chat(t.Context(), req, func(d engine.Delta) { streamed += d.Text })
		for _, c := range reply.Calls {
			got += c.Name + " " + c.Arguments
		}
		if kindOf(err) == engine.Rejected {
			got = unreadable
		}
		if got != want || want == "" && (reply.Text != text || streamed != text) || want != "" && strings.ContainsAny(reply.Text+streamed, "{<[(`") {
			t.Errorf("%q: calls %q, text %q, streamed %q, error %v; want %q", text, got, reply.Text, streamed, err, want)
		}
	}
}

func TestRefusedSettings(t *testing.T) {
	for _, c := range []struct {
		engine, objection string
		path, first, then string
	}{
		{"openai", "Unsupported value: 'temperature'", "temperature", "0.5", ""},
		{"openai", "Bad request", "top_k", "40", ""},
		{"openai", "reasoning_effort 'high' is not supported; use 'low' or 'medium'", "reasoning_effort", "high", "medium"},
		{"openai", "unknown field reasoning_effort", "reasoning_effort", "high", ""},
		{"openai", "Use 'max_completion_tokens' instead", "max_completion_tokens", "", "9000"},
		{"openai", `extra_forbidden: ["body","user"]`, "user", "somora/a", ""},
		{"openai", `extra_forbidden: ["body","stream_options"]`, "stream_options.include_usage", "true", ""},
		{"openai", "To use function tools, use /v1/responses or set reasoning_effort to 'none'.", "reasoning_effort", "high", "none"},
		{"openai", `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"no such effort\"}"}}}`, "reasoning_effort", "high", ""},
		{"anthropic", "`temperature` is deprecated", "temperature", "0.5", ""},
		{"anthropic", "adaptive thinking is not supported on this model", "thinking.type", "adaptive", "enabled"},
	} {
		s := start(t, c.engine, time.Minute, enginetest.Reply{Status: 400, Body: c.objection}, enginetest.Reply{Text: "OK"})
		req := hello
		req.Thinking, req.MaxTokens, req.User, req.Sampling = engine.High, 9000, "somora/a", engine.Sampling{Temperature: new(0.5), TopK: new(40)}
		if _, err := s.Chat(t.Context(), req, nil); err != nil {
			t.Fatalf("%s: %v", c.objection, err)
		}
		if first, then := s.Requests()[0].Get(c.path), s.Requests()[1].Get(c.path); first != c.first || then != c.then {
			t.Errorf("%s: %s was %q and then %q", c.objection, c.path, first, then)
		}
	}
	s := start(t, "openai", time.Minute, enginetest.Reply{Status: 400, Body: "temperature"})
	req := hello
	req.Sampling.Temperature = new(0.0)
	if _, err := s.Chat(t.Context(), req, nil); kindOf(err) != engine.Rejected || len(s.Requests()) != 2 {
		t.Errorf("%d requests: %v", len(s.Requests()), err)
	}
}

func TestAnthropicRequest(t *testing.T) {
	first := enginetest.Reply{Reasoning: "search", Calls: []engine.Call{{ID: "a", Name: "find", Arguments: "{}"}, {ID: "b", Name: "find", Arguments: "{}"}}}
	s := start(t, "anthropic", time.Minute, first, enginetest.Reply{Text: "Half", Finish: "length"})
	if reply, _, err := s.converse(t.Context(), hello); err != nil || reply.Cut == "" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	sent := s.Requests()[1]
	for path, want := range map[string]string{
		"system.0.cache_control.type": "ephemeral", "messages.2.content.1.cache_control.type": "ephemeral", "messages.#": "3",
		"messages.1.content.0.signature": "signed:search", "messages.1.content.0.thinking": "search", "messages.1.content.2.id": "b",
		"messages.1.content.1.input": "{}", "messages.2.content.1.tool_use_id": "b", "tools.0.input_schema.type": "object", "max_tokens": "8192",
	} {
		if got := sent.Get(path); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	if sent.Header.Get("Authorization") != "Bearer sk-secret" || sent.Header.Get("Anthropic-Version") == "" {
		t.Errorf("headers: %v", sent.Header)
	}
}

// ollama takes four bytes for a token. Like the real server, it cuts a prompt
// that is too long unless it is told not to, and is new enough to understand.
func ollama(t *testing.T, version string) (*engine.OpenAI, *gjson.Result) {
	var sent gjson.Result
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/api/version":
			fmt.Fprintf(w, `{"version":%q}`, version)
		case "/v1/models":
			fmt.Fprint(w, `{"data":[{"id":"qwen3:8b"},{"id":"mine:latest"},{"id":"nomic-embed-text"}]}`)
		case "/api/tags":
			fmt.Fprint(w, `{"models":[{"name":"qwen3:8b"},{"name":"mine:latest","remote_host":"https://ollama.com:443"}]}`)
		case "/api/show":
			fmt.Fprint(w, `{"capabilities":["completion","thinking"],"model_info":{"general.architecture":"qwen3","qwen3.context_length":16000}}`)
		case "/api/chat":
			sent = gjson.ParseBytes(body)
			if len(sent.Get("messages").Raw)/4 > int(sent.Get("options.num_ctx").Int()) && sent.Get("truncate").Raw == "false" && version != "0.9.0" {
				http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
				return
			}
			fmt.Fprintln(w, `{"message":{"thinking":"hm"}}`+"\n"+`{"message":{"content":"So.","tool_calls":[{"function":{"name":"find","arguments":{"query":"a"}}}]}}`)
			fmt.Fprintln(w, `{"done":true,"done_reason":"stop","prompt_eval_count":7,"eval_count":2}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return engine.NewOpenAI(engine.Endpoint{Provider: "lab", Local: true, BaseURL: server.URL + "/v1/", Client: server.Client(), Patience: time.Minute}), &sent
}

func TestOllamaNeverCutsThePrompt(t *testing.T) {
	for _, version := range []string{"0.9.0", "0.24.0"} {
		e, sent := ollama(t, version)
		req := hello
		req.Window, req.Thinking, req.System = 16000, engine.Off, strings.Repeat("word ", 6000)
		reply, err := e.Chat(t.Context(), req, nil)
		if err != nil || reply.Text != "So." || reply.Thinking != "hm" || reply.Calls[0].Arguments != `{"query":"a"}` || reply.Usage != (engine.Usage{In: 7, Out: 2}) {
			t.Fatalf("%s: got %+v, %v", version, reply, err)
		}
		if got := sent.Get("[options.num_ctx,truncate,shift,think]").Raw; got != "[16000,false,false,false]" {
			t.Errorf("%s: sent %s", version, got)
		}
		req.Window = 4096
		if _, err := e.Chat(t.Context(), req, nil); kindOf(err) != engine.Overflow {
			t.Errorf("%s: a long prompt gave %v", version, err)
		}
	}
}

func TestOllamaList(t *testing.T) {
	e, _ := ollama(t, "0.24.0")
	got, err := e.List(t.Context())
	if err != nil || len(got) != 2 || got[0] != (engine.Listing{ID: "qwen3:8b", Window: 16000, Thinks: true}) || !got[1].Remote {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLocalOllamaPassesNothingOn(t *testing.T) {
	e, sent := ollama(t, "0.24.0")
	req := hello
	req.Model = "Mine"
	_, chatErr := e.Chat(t.Context(), req, nil)
	_, _, embedErr := e.Embed(t.Context(), "mine:latest", []string{"private"})
	for _, err := range []error{chatErr, embedErr} {
		if kindOf(err) != engine.Rejected || !strings.Contains(err.Error(), "ollama.com") || sent.Exists() {
			t.Errorf("got %v, after sending %s", err, sent)
		}
	}
}
