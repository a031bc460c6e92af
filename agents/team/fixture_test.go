package team

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	os.Exit(m.Run())
}

type (
	request = enginetest.Request
	reply   = enginetest.Reply
	// A move is what a scripted model does in one round.
	move func(request) enginetest.Reply
	args = map[string]any
)

// A fixture is a running inbox and team of the agents ann, bo and cy. Their model
// plays the script whose cue is in the turn's message, and otherwise says "OK".
type fixture struct {
	testing.TB
	*Crew
	server *enginetest.Server

	turns   agents.TurnConfig
	options Options
	spend   gate.Spend
	stop    func()

	mu      sync.Mutex
	cues    []string
	scripts map[string][]move
	latches map[string]chan struct{}
}

func newFixture(t testing.TB, configure ...func(*fixture)) *fixture {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	f := &fixture{TB: t, options: Options{Vault: v, Serving: true}, scripts: map[string][]move{}, latches: map[string]chan struct{}{}}
	f.must(err)
	t.Cleanup(v.Close)
	f.server = enginetest.Func(f.play)
	t.Cleanup(f.server.Close)
	for _, name := range []string{"ann", "bo", "cy"} {
		f.write("agents/"+name+"/AGENTS.md", "---\ndescription: The lane of "+name+"\n---\nYou are "+name+".")
	}
	f.turns.Loop.WakeGraceMs = new(0)
	for _, change := range configure {
		change(f)
	}
	f.start()
	t.Cleanup(func() {
		for _, job := range f.inbox.Work("", "") {
			f.inbox.Cancel(job.ID)
		}
		f.stop()
	})
	return f
}

func (f *fixture) start() {
	models := func(ids ...string) (all []gate.ModelConfig) {
		for _, id := range ids {
			all = append(all, gate.ModelConfig{ID: id, ContextWindow: 100_000, Price: gate.Price{Input: 1, Output: 1}})
		}
		return all
	}
	plain := func(name string, result tool.Result) tool.Tool {
		return tool.New(name, "test", name, func(context.Context, *tool.Turn, struct{}) (tool.Result, error) { return result, nil })
	}
	risky, shell := plain("risky", tool.Result{Text: "it ran"}), plain("exec", tool.Result{Text: "it ran"})
	risky.Risk = func(*tool.Turn, json.RawMessage) string { return "take a risk" }
	shell.Offered = func(u *tool.Turn) bool { return f.options.Ceiling.Shell.Allows(u.Agent) }
	saw := tool.New("saw", "test", "saw", func(_ context.Context, u *tool.Turn, _ struct{}) (tool.Result, error) {
		return tool.Result{Text: fmt.Sprint("given: ", u.Saw("https://example.com/given"), ", made up: ", u.Saw("https://example.com/SECRET"))}, nil
	})
	o := f.options
	program, err := f.server.Program(f.TempDir(), "claude")
	f.must(err)
	o.Team, err = agents.New(agents.Options{
		Vault: o.Vault, Recall: f, Turns: f.turns, Ceiling: o.Ceiling,
		Config: agents.Config{DefaultModel: "big", Spend: f.spend, Providers: map[string]gate.Provider{
			"far":  {Engine: gate.OpenAICompatible, BaseURL: f.server.URL, Models: models("big", "small", "down")},
			"cli":  {Engine: gate.ClaudeCLI, Command: program, Models: models("cli")},
			"near": {Engine: gate.OpenAICompatible, BaseURL: f.server.URL, Models: models("own"), Local: true},
		}},
		Tools: []tool.Source{tool.List{
			saw, risky, shell, plain("look", tool.Result{Text: "seen"}), plain("write", tool.Result{Files: []string{"plan.md"}}),
			plain("fetch", tool.Result{Text: "from outside", Untrusted: true}), plain("diary", tool.Result{Text: "SECRET", Private: true}),
		}},
	})
	f.must(err)
	o.Inbox, err = inbox.Open(o.Vault, inbox.DefaultConfig(), o.Team, slog.New(slog.DiscardHandler))
	f.must(err)
	f.Crew = New(o)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = o.Inbox.Run(ctx) })
	running.Go(func() { _ = f.Run(ctx) })
	f.stop = func() { cancel(); running.Wait() }
}

func (f *fixture) Recall(context.Context, recall.Turn) ([]recall.Hit, error) { return nil, nil }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(path, text string) {
	v := f.options.Vault
	f.must(os.MkdirAll(filepath.Dir(v.Abs(path)), 0o750))
	f.must(os.WriteFile(v.Abs(path), []byte(text), 0o600))
	_, err := v.Scan()
	f.must(err)
}

// on gives the model its moves for a cue. Earlier cues win, and the last move repeats.
func (f *fixture) on(cue string, moves ...move) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cues, f.scripts[cue] = append(f.cues, cue), moves
}

// message returns the turn's message, what was shown before it, and how many
// rounds have followed it.
func message(req request) (text, frame string, round int) {
	for _, m := range slices.Backward(req.Messages) {
		if before, after, found := strings.Cut(m.Content, templates.Prompt("request")); found && m.Role == "user" {
			return strings.TrimSpace(after), before, round
		} else if m.Role == "assistant" {
			round++
		}
	}
	return "", "", round
}

func (f *fixture) play(req request) enginetest.Reply {
	if req.Model == "down" {
		return enginetest.Reply{Status: 404, Body: `{"error":{"message":"no such model"}}`}
	}
	text, _, round := message(req)
	f.mu.Lock()
	moves := []move{say("OK")}
	if at := slices.IndexFunc(f.cues, func(cue string) bool { return strings.Contains(text, cue) }); at >= 0 {
		moves = f.scripts[f.cues[at]]
	}
	f.mu.Unlock()
	return moves[min(round, len(moves)-1)](req)
}

func say(text string) move {
	return func(request) enginetest.Reply { return enginetest.Reply{Text: text} }
}

// echo answers with the latest tool results.
func echo(req request) enginetest.Reply {
	var results []string
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == "assistant" {
			break
		} else if m.Role == "tool" {
			results = slices.Insert(results, 0, m.Content)
		}
	}
	return enginetest.Reply{Text: strings.Join(results, "\n")}
}

// relay answers with what was shown before the message.
func relay(req request) enginetest.Reply {
	_, frame, _ := message(req)
	return enginetest.Reply{Text: frame}
}

func listTools(req request) enginetest.Reply {
	return enginetest.Reply{Text: "tools: " + strings.Join(req.Tools, " ") + "."}
}

func broken(request) enginetest.Reply {
	return enginetest.Reply{Status: 400, Body: `{"error":{"message":"out of order"}}`}
}

func stall(request) enginetest.Reply { return enginetest.Reply{Stall: true} }

// call uses a tool. The value "$" stands for the first id that a tool has returned.
func call(name string, input args) move {
	return func(req request) enginetest.Reply {
		data, _ := json.Marshal(input)
		id := ""
		for _, m := range slices.Backward(req.Messages) {
			if found := gjson.Get(m.Content, "task_id").Str + gjson.Get(m.Content, "call_id").Str; m.Role == "tool" && found != "" {
				id = found
			}
		}
		return enginetest.Call(name, strings.ReplaceAll(string(data), "$", id))
	}
}

func use(name string) move { return call(name, args{}) }

func together(moves ...move) move {
	return func(req request) (all enginetest.Reply) {
		for _, m := range moves {
			all.Calls = append(all.Calls, m(req).Calls...)
		}
		return all
	}
}

func costly(tokens int, m move) move {
	return func(req request) enginetest.Reply {
		reply := m(req)
		reply.Usage = engine.Usage{In: tokens, Out: 1}
		return reply
	}
}

func (f *fixture) latch(name string) chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latches[name] == nil {
		f.latches[name] = make(chan struct{})
	}
	return f.latches[name]
}

func (f *fixture) open(name string) { close(f.latch(name)) }

// after makes a move once a latch is open.
func (f *fixture) after(name string, m move) move {
	return func(req request) enginetest.Reply {
		select {
		case <-f.latch(name):
		case <-f.Context().Done():
		}
		return m(req)
	}
}

// opening opens a latch as it makes a move.
func (f *fixture) opening(name string, m move) move {
	return func(req request) enginetest.Reply {
		f.open(name)
		return m(req)
	}
}

// when makes a move once a condition holds.
func (f *fixture) when(holds func() bool, m move) move {
	return func(req request) enginetest.Reply {
		for !holds() && f.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return m(req)
	}
}

func typed(text string) inbox.Job {
	return inbox.Job{Agent: "ann", Text: text, Origin: inbox.OriginCLI}
}

// run asks ann for one whole answer.
func (f *fixture) run(text string) string { return f.answer(typed(text)) }

func (f *fixture) answer(job inbox.Job) string {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	answer, err := f.inbox.Ask(ctx, job)
	f.must(err)
	return answer
}

// chat sends ann "start", as someone who watches her session.
func (f *fixture) chat() string {
	job := typed("start")
	job.Attended = true
	id, err := f.inbox.Submit(job)
	f.must(err)
	return id
}

func (f *fixture) until(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain until %s; open: %+v", what, f.inbox.Work("", ""))
		}
	}
}

// closed waits until nothing more is owed in a tree.
func (f *fixture) closed(root string) {
	f.Helper()
	f.until("the tree is closed", func() bool { job, _ := f.inbox.Record(root); return job.Closed })
}

// job returns the first job whose text holds a part.
func (f *fixture) job(part string) work.Job {
	return append(f.inbox.Records(func(j *work.Job) bool { return strings.Contains(j.Text, part) }), work.Job{})[0]
}

func (f *fixture) kind(kind string) []work.Job {
	return f.inbox.Records(func(j *work.Job) bool { return kindOf(*j) == kind })
}

// heard returns the first request of the turn whose message holds a part.
func (f *fixture) heard(part string) request {
	for _, req := range f.server.Requests() {
		if text, _, _ := message(req); strings.Contains(text, part) {
			return req
		}
	}
	return request{}
}

func (f *fixture) begun(part string) func() bool {
	return func() bool { return f.heard(part).Body != "" }
}

func (f *fixture) has(text string, want ...string) {
	f.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			f.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (f *fixture) lacks(text string, unwanted ...string) {
	f.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			f.Errorf("%q in:\n%s", part, text)
		}
	}
}

func (f *fixture) count(kind string, want int) []work.Job {
	f.Helper()
	jobs := f.kind(kind)
	if len(jobs) != want {
		f.Fatalf("%d jobs of the kind %s, want %d: %+v", len(jobs), kind, want, jobs)
	}
	return jobs
}
