package enginetest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/agents/engine"
)

// Program puts a fake "claude" or "codex" into dir and returns its path. It is
// the test binary, whose TestMain must begin with [Main]. It takes the real
// program's flags, gets its tools over MCP, and asks s for each reply; those
// requests also hold its "args", "env", "images", "schema" and "bridge".
func (s *Server) Program(dir, name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path, link := filepath.Join(dir, name), os.Symlink
	if err := os.WriteFile(path+".url", []byte(s.URL), 0o600); err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" {
		path, link = path+".exe", os.Link
	}
	return path, link(self, path)
}

// Lingering counts the live helper processes of fake programs, which start one
// when told to stall.
func (s *Server) Lingering() int { return int(s.lingering.Load()) }

// Main acts as a fake program and exits, if this process was started as one.
func Main() {
	path := strings.TrimSuffix(os.Args[0], ".exe")
	act, ok := map[string]func(*fake){"claude": fakeClaude, "codex": fakeCodex}[filepath.Base(path)]
	if !ok {
		return
	}
	f := &fake{url: string(must(os.ReadFile(path + ".url"))), body: object{"args": os.Args[1:], "env": os.Environ()}}
	if len(os.Args) == 1 {
		res := f.post("/linger")
		fmt.Println()
		_, _ = io.Copy(io.Discard, res) // until this process or the server ends
	} else {
		act(f)
	}
	os.Exit(0)
}

// A fake is the half that both programs share.
type fake struct {
	url      string
	body     object
	messages []object
	tools    *mcp.ClientSession
}

func must[T any](v T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
	return v
}

func say(line object) { fmt.Println(encode(line)) }

// flags reads the command line. Known flags map to whether they take a value.
func flags(known map[string]bool) map[string][]string {
	got := map[string][]string{}
	for args := os.Args[1:]; len(args) > 0; args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		valued, ok := known[name]
		if !ok {
			must(0, fmt.Errorf("unknown option '%s'", name))
		}
		if valued && !joined {
			args = args[1:]
			value = args[0]
		}
		got[name] = append(got[name], value)
	}
	return got
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (f *fake) connect(url, authorization string) {
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(authorization)}}
	f.tools = must(mcp.NewClient(&mcp.Implementation{Name: "fake"}, nil).Connect(context.Background(), transport, nil))
	f.body["tools"] = must(f.tools.ListTools(context.Background(), nil)).Tools
	f.body["bridge"] = object{"url": url, "authorization": authorization}
}

func (f *fake) hear(role, text string) {
	f.messages = append(f.messages, object{"role": role, "content": text})
	f.body["messages"] = f.messages
}

func (f *fake) post(path string) io.ReadCloser {
	req := must(http.NewRequestWithContext(context.Background(), http.MethodPost, f.url+path, strings.NewReader(encode(f.body))))
	return must(http.DefaultClient.Do(req)).Body //nolint:bodyclose // the process is about to end
}

func (f *fake) next() (reply Reply) {
	must(0, json.NewDecoder(f.post("/program")).Decode(&reply))
	if reply.Stall {
		helper := exec.CommandContext(context.Background(), os.Args[0])
		ready := must(helper.StdoutPipe())
		must(0, helper.Start())
		must(ready.Read(make([]byte, 1)))
	}
	return reply
}

// interrupt ends the program early if the reply says so.
func (f *fake) interrupt(reply Reply) {
	if reply.Stall {
		_, _ = io.Copy(io.Discard, f.post("/linger"))
	}
	if reply.Stall || reply.Break {
		os.Exit(1)
	}
}

func (f *fake) run(call engine.Call) {
	result := must(f.tools.CallTool(context.Background(), &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Arguments)}))
	f.hear("tool", result.Content[0].(*mcp.TextContent).Text)
	f.body["result"] = result
}
