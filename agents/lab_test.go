package agents

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault/note"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	os.Exit(m.Run())
}

// picture is as much of a PNG as it takes to tell its type.
const picture = "\x89PNG\r\n\x1a\nSECRET pixels"

// A lab has a local and a remote provider, a fake CLI, and tools. Each provider
// has a model of its own name, and one with vision, such as "near-eyes".
type lab struct {
	*fixture
	near, far, cli *enginetest.Server
	options        Options
}

func newLab(t *testing.T, near, far *enginetest.Server, tools ...tool.Tool) *lab {
	l := &lab{fixture: newFixture(t), near: near, far: far}
	provider := func(name string, server *enginetest.Server) gate.Provider {
		t.Cleanup(server.Close)
		return gate.Provider{Engine: gate.OpenAICompatible, BaseURL: server.URL, Local: name == "near", Models: []gate.ModelConfig{
			{ID: name, ContextWindow: 8192, Capabilities: []string{"text", "reasoning"}, Sampling: engine.Sampling{TopP: new(0.5), Seed: new(1), Temperature: new(0.1)}},
			{ID: name + "-eyes", ContextWindow: 32768, Capabilities: []string{"text", "image"}},
		}}
	}
	l.server = near
	l.options = Options{
		Vault: l.vault, Recall: l, LocalOnly: recall.LocalOnly{Folders: []string{"Private"}, Tags: []string{"health"}}, Tools: []tool.Source{tool.List(tools)},
		Config: Config{DefaultModel: "near", Providers: map[string]gate.Provider{"near": provider("near", near), "far": provider("far", far)}},
		LoadFile: func(_ *tool.Turn, path string) ([]byte, tool.Result, error) {
			data, err := l.vault.Read(path)
			return data, tool.Result{Private: l.options.LocalOnly.Covers(path, note.Parse(nil)), Sources: []string{path}}, err
		},
	}
	l.restart()
	return l
}

func (l *lab) restart() {
	var err error
	l.team, err = New(l.options)
	l.must(err)
}

// addCLI adds the model "cli", whose engine runs its own loop.
func (l *lab) addCLI(server *enginetest.Server) {
	l.cli = server
	l.Cleanup(server.Close)
	program, err := server.Program(l.TempDir(), "claude")
	l.must(err)
	l.options.Config.Providers["cli"] = gate.Provider{Engine: gate.ClaudeCLI, Command: program, Models: []gate.ModelConfig{{ID: "cli", ContextWindow: 100_000}}}
	l.restart()
}

func (l *lab) settings(yaml string) { l.write("agents/scout/agent.yaml", yaml) }

func (l *lab) attach(job inbox.Job, path string) inbox.Job {
	job.Attachments = append(job.Attachments, inbox.Attachment{Name: filepath.Base(path), Path: l.vault.Abs(path)})
	return job
}

// on calls do for each event of a type in the main session.
func (l *lab) on(kind string, do func(event.Event)) {
	events, err := l.team.Watch(l.Context(), "scout", "")
	l.must(err)
	go func() {
		for e := range events {
			if e.Type == kind {
				do(e)
			}
		}
	}()
}

func (l *lab) transcript() string {
	data, err := l.vault.Read("agents/scout/sessions/main.jsonl")
	l.must(err)
	return string(data)
}

func bodies(server *enginetest.Server) string {
	var all strings.Builder
	for _, req := range server.Requests() {
		all.WriteString(req.Body)
	}
	return all.String()
}

func last(server *enginetest.Server) enginetest.Request {
	all := server.Requests()
	return all[len(all)-1]
}

func say(text string) enginetest.Reply { return enginetest.Reply{Text: text} }

func fake(name string, run func(context.Context, *tool.Turn, json.RawMessage) (tool.Result, error)) tool.Tool {
	return tool.Tool{Name: name, Toolset: "test", Description: "A test's tool.", Parameters: map[string]any{"type": "object"}, Run: run}
}

func gives(name string, result tool.Result) tool.Tool {
	return fake(name, func(context.Context, *tool.Turn, json.RawMessage) (tool.Result, error) { return result, nil })
}

func counts(name string, runs *int) tool.Tool {
	return fake(name, func(_ context.Context, _ *tool.Turn, input json.RawMessage) (tool.Result, error) {
		*runs++
		return tool.Result{Text: "heard " + string(input)}, nil
	})
}

func isSummary(req enginetest.Request) bool { return strings.Contains(req.System(), "running summary") }
