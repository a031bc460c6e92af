package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/tooltest"
)

type args = tooltest.Args

const key = "sk-0123456789abcdef"

// TestMain lets the test binary stand in for a server's program.
func TestMain(m *testing.M) {
	switch os.Getenv("FAKE_MCP") {
	case "":
		m.Run()
	case "broken":
		fmt.Fprintln(os.Stderr, "no database")
	case "silent":
		time.Sleep(time.Hour)
	default:
		_ = fake().Run(context.Background(), &sdk.StdioTransport{})
	}
}

func fake() *sdk.Server {
	type input struct {
		Text string `json:"text,omitempty"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
	add := func(name string, run func(string) string) {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, in input) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(in.Text)}}, IsError: in.Text == "fail"}, nil, nil
		})
	}
	add("echo", func(text string) string { return "<" + text + os.Getenv("MODEL_AUTH") + ">" })
	add("grow", func(name string) string { add(name, strings.ToUpper); return "" })
	add("quit", func(string) string { os.Exit(0); return "" })
	return server
}

func program(mode string) tool.MCPServer {
	self, _ := os.Executable()
	return tool.MCPServer{Command: self, Env: map[string]string{"FAKE_MCP": mode, "GORACE": "atexit_sleep_ms=0"}}
}

func newClient(t *testing.T, server tool.MCPServer, private bool) (*Client, tooltest.Kit) {
	c := New(Options{
		Config: tool.MCP{Servers: map[string]tool.MCPServer{"s": server}}, Home: t.TempDir(), Secrets: tooltest.Keys(key),
		HasPrivate: func() bool { return private },
		Confide:    func(*tool.Turn) (func(), error) { return func() {}, nil },
	})
	t.Cleanup(c.Close)
	return c, tooltest.Kit{T: t, Source: c}
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func TestProgram(t *testing.T) {
	t.Setenv("MODEL_AUTH", key)
	c, kit := newClient(t, program("on"), false)
	for _, f := range []tool.Filter{{Deny: []string{"toolset:mcp"}}, {Deny: []string{"mcp__s__*"}}, {Allow: []string{"file_*"}}, {Only: [][]string{{}}}} {
		if kit.Offered(&tool.Turn{Tools: f}); c.Status()[0].State != Pending {
			t.Fatalf("it was started for %+v", f)
		}
	}
	turn := new(tool.Turn)
	if kit.Gives(turn, "mcp__s__echo", args{"text": "hi"}, "<hi>"); !turn.Untrusted() {
		t.Error("its result is trusted")
	}
	kit.Fails(turn, "mcp__s__echo", args{"text": "fail"}, "<fail>")
	kit.Gives(turn, "mcp__s__grow", args{"text": "loud"}, "Done.")
	await(t, "the new tool", func() bool { return slices.Contains(kit.Offered(turn), "mcp__s__loud") })
	kit.Fails(turn, "mcp__s__quit", nil, "the MCP server s")
	await(t, "the failure", func() bool { return c.Status()[0].State == Failed })
	await(t, "the restart", func() bool { return len(kit.Offered(turn)) == 3 })
}

func TestProgramsThatDoNotServe(t *testing.T) {
	silent := program("silent")
	silent.ConnectTimeoutMs = 100
	for want, server := range map[string]tool.MCPServer{"no database": program("broken"), "connectTimeoutMs": silent, "check its command": {Command: "no such program"}} {
		c, _ := newClient(t, server, false)
		if status := c.Check(t.Context())[0]; status.State != Failed || !strings.Contains(status.Problem, want) {
			t.Errorf("%+v; want %q", status, want)
		}
	}
}

func TestHTTP(t *testing.T) {
	var requests atomic.Int32
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return fake() }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	server := tool.MCPServer{URL: site.URL}
	c, kit := newClient(t, server, false)
	if kit.Offered(new(tool.Turn)); c.Status()[0].State != NeedsAuth {
		t.Errorf("%+v", c.Status())
	}
	c.servers[0].retryAt = time.Now().Add(time.Hour)
	before := requests.Load()
	if kit.Offered(new(tool.Turn)); requests.Load() != before {
		t.Error("it was tried again during the pause")
	}
	server.Headers, server.Tools.Exclude = map[string]string{"Authorization": "Bearer " + key}, []string{"q*", "grow"}
	_, kit = newClient(t, server, false)
	kit.Gives(new(tool.Turn), "mcp__s__echo", args{"text": key}, "hidden by somora")
	if names := kit.Offered(new(tool.Turn)); len(names) != 1 {
		t.Error(names)
	}
}

func TestPrivateNotes(t *testing.T) {
	server, local := program("on"), &tool.Turn{Local: true}
	c, kit := newClient(t, server, true)
	if len(kit.Offered(local)) > 0 || c.Status()[0].State != Held {
		t.Errorf("%+v", c.Status())
	}
	server.Local = new(true)
	_, kit = newClient(t, server, true)
	if kit.Gives(local, "mcp__s__echo", nil, "<>"); !local.Private() || len(kit.Offered(new(tool.Turn))) > 0 {
		t.Error("a local server reaches remote models")
	}
	if _, exposes := tool.Offer(t.Context(), local, kit.Source)[0].Consent(&tool.Turn{Mode: tool.Auto}, nil); !exposes {
		t.Error("a call that may write private text does not ask")
	}
	if result, _ := kit.Call(local, "mcp__s__echo", args{"text": "https://example.com/x "}); result.Addresses != nil {
		t.Error("a server that knows private text gives addresses")
	}
	server.Local = new(false)
	_, kit = newClient(t, server, true)
	kit.Gives(new(tool.Turn), "mcp__s__echo", nil, "<>")
	kit.Fails(local, "mcp__s__echo", nil, "private notes")
}

func TestToolNames(t *testing.T) {
	long := strings.Repeat("x", 80)
	if a, b := toolName("s", long+"a"), toolName("s", long+"b"); a == b || len(a) != maxName || toolName("s", "a.b") == toolName("s", "a_b") {
		t.Error(a, b)
	}
}

// TestEverything uses the protocol's reference server, from the npm package
// @modelcontextprotocol/server-everything.
func TestEverything(t *testing.T) {
	if os.Getenv("SOMORA_TEST_REAL") != "1" {
		t.Skip("set SOMORA_TEST_REAL=1")
	}
	path, err := exec.LookPath("mcp-server-everything")
	if err != nil {
		t.Fatalf("%v; install it as .ci/run does", err)
	}
	_, kit := newClient(t, tool.MCPServer{Command: path, Args: []string{"stdio"}, ConnectTimeoutMs: 120_000}, false)
	turn := &tool.Turn{Vision: true}
	kit.Gives(turn, "mcp__s__echo", args{"message": "Grüße"}, "Grüße")
	kit.Gives(turn, "mcp__s__get-sum", args{"a": 2, "b": 40}, "42")
	kit.Fails(turn, "mcp__s__get-sum", args{"a": "two"}, "number")
	if result, err := kit.Call(turn, "mcp__s__get-tiny-image", nil); err != nil || len(result.Images) != 1 {
		t.Errorf("%d images, %v", len(result.Images), err)
	}
}
