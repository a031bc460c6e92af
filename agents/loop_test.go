package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
)

func TestCallsAndTheirMistakes(t *testing.T) {
	calls := enginetest.Reply{Text: "Looking.", Calls: []engine.Call{
		{ID: "a", Name: "echo", Arguments: `{"n":1}`}, {ID: "b", Name: "echo", Arguments: `{"n`}, {ID: "c", Name: "other"}, {ID: "d", Name: "crash"},
	}}
	cut := enginetest.Call("echo", `{"n":2}`)
	cut.Finish = "length"
	runs := 0
	l := newLab(t, enginetest.New(calls, cut, say("Done.")), enginetest.New(), counts("echo", &runs),
		fake("crash", func(context.Context, *tool.Turn, json.RawMessage) (tool.Result, error) { panic("oh") }))
	if got := l.answer(typed("Go")); got != "Done." || runs != 1 {
		t.Fatalf("got %q after %d runs", got, runs)
	}
	first := last(l.near)
	l.has(fmt.Sprint(first.Messages), `heard {"n":1}`, "not valid JSON", `no tool "other"`, "crash failed", "your reply was cut off")

	l.answer(typed("Sure?"))
	second := last(l.near)
	if open := strings.TrimSuffix(first.Get("messages"), "]"); !strings.HasPrefix(second.Get("messages"), open) || second.Get("tools") != first.Get("tools") {
		t.Errorf("the next turn does not open with the bytes of the last:\n%s\n%s", first.Body, second.Body)
	}
}

func TestAModelThatWillNotStopIsStopped(t *testing.T) {
	same := func(int) string { return `{"n":1}` }
	fresh := func(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }
	for _, c := range []struct {
		code, settings, model, said string
		arguments                   func(int) string
		runs                        int
	}{
		{"doom_loop", "", "near", "the same call of `echo` 5 times", same, 5},
		{"doom_loop", "", "cli", "the same call of `echo` 5 times", same, 5},
		{"round_cap", "", "near", "8 rounds", fresh, 8},
		{"tool_budget", "agentLoop: {maxToolCallsPerTurn: 3}", "near", "3 tool calls", fresh, 3},
		{"tool_budget", "agentLoop: {maxToolCallsPerTurn: 3}", "cli", "3 tool calls", fresh, 3},
		{"malformed_calls", "", "near", "malformed 3 times", func(int) string { return `{"n` }, 0},
	} {
		for _, obeys := range []bool{true, false} {
			t.Run(fmt.Sprint(c.code, c.model, obeys), func(t *testing.T) {
				t.Parallel()
				script := func(req enginetest.Request) enginetest.Reply {
					if text := req.Last().Content; obeys && (strings.Contains(text, "No more tools") || strings.Contains(text, "answer now")) {
						return say("So far.")
					}
					return enginetest.Call("echo", c.arguments(req.N))
				}
				runs := 0
				l := newLab(t, enginetest.Func(script), enginetest.New(), counts("echo", &runs))
				l.addCLI(enginetest.Func(script))
				l.settings("model: " + c.model + "\n" + c.settings)
				if obeys {
					l.has(l.answer(typed("Go")), "So far.", "Stopped early", c.said)
				} else {
					l.fails(typed("Go"), "was stopped", c.said)
				}
				if l.has(l.transcript(), `"forced_final":"`+c.code); runs != c.runs {
					t.Errorf("%d runs, want %d", runs, c.runs)
				}
			})
		}
	}
}

func TestTimeLimits(t *testing.T) {
	hangs := fake("hang", func(ctx context.Context, _ *tool.Turn, _ json.RawMessage) (tool.Result, error) {
		<-ctx.Done()
		return tool.Result{}, ctx.Err()
	})
	call := enginetest.Call("hang", "{}")
	l := newLab(t, enginetest.New(call, say("One."), call, say("Two.")), enginetest.New(), hangs)
	l.settings("agentLoop: {toolCallTimeoutMs: 5}")
	l.lacks(l.answer(typed("Go")), "Stopped")
	l.has(last(l.near).Last().Content, "did not finish within 5ms")
	l.settings("agentLoop: {maxTurnMs: 50}")
	l.has(l.answer(typed("Go")), "Two.", "limit of 50ms")
}

func TestParallelCallsMeetAndOthersDoNot(t *testing.T) {
	var meeting sync.WaitGroup
	meeting.Add(2)
	var mu sync.Mutex
	var order []string
	note := func(name string) { mu.Lock(); defer mu.Unlock(); order = append(order, name) }
	meet := fake("meet", func(context.Context, *tool.Turn, json.RawMessage) (tool.Result, error) {
		meeting.Done()
		meeting.Wait()
		note("meet")
		return tool.Result{Text: "met"}, nil
	})
	meet.Parallel = true
	alone := fake("alone", func(context.Context, *tool.Turn, json.RawMessage) (tool.Result, error) {
		note("alone")
		return tool.Result{}, nil
	})
	step := enginetest.Reply{Calls: []engine.Call{{ID: "a", Name: "alone"}, {ID: "b", Name: "meet"}, {ID: "c", Name: "meet"}, {ID: "d", Name: "alone"}}}
	l := newLab(t, enginetest.New(step, say("Done.")), enginetest.New(), meet, alone)
	if l.answer(typed("Go")); !slices.Equal(order, []string{"alone", "meet", "meet", "alone"}) {
		t.Errorf("ran %v", order)
	}
}

func TestLargeResultsSpillAndOldOnesShrink(t *testing.T) {
	l := newLab(t, enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		if req.N == 6 {
			return say("Done.")
		}
		return enginetest.Call("big", map[string]int{"n": req.N})
	}), enginetest.New(), gives("big", tool.Result{Text: strings.Repeat("many words ", 9000)}))
	l.answer(typed("Go"))
	req := last(l.near)
	l.has(req.Last().Content, "All of it is in")
	l.has(req.Body, "removed to make room")
	if len(req.Body) > 8192*engine.BytesPerToken {
		t.Errorf("sent %d bytes", len(req.Body))
	}
	l.lacks(l.transcript(), "removed to make room")
}

func TestGating(t *testing.T) {
	runs := 0
	l := newLab(t, enginetest.New(enginetest.Call("echo", "{}"), say("No.")), enginetest.New(), counts("echo", &runs))
	l.write("agents/scout/AGENTS.md", "---\ntools.deny: toolset:test, session_*\n---\n")
	l.answer(typed("Go"))
	if got := last(l.near).Tools; runs > 0 || !slices.Equal(got, []string{"analyze_file", "todo_write"}) {
		t.Errorf("offered %v; %d runs", got, runs)
	}
}

func TestFallback(t *testing.T) {
	runs := 0
	down := enginetest.Reply{Status: 503}
	l := newLab(t, enginetest.New(enginetest.Call("echo", "{}"), down), enginetest.New(say("Backup.")), counts("echo", &runs))
	l.settings("fallback: far")
	if l.fails(typed("Act"), "HTTP 503"); runs != 1 || bodies(l.far) != "" {
		t.Fatalf("a turn that had called a tool was repeated: %d runs", runs)
	}
	l.has(l.answer(typed("Again")), "Backup.", "`far/far` answered in place of `near/near`")
	l.has(l.transcript(), `"kind":"model_fallback"`, `"model":"far/far"`)
	l.has(bodies(l.far), "heard", "ended before it was finished")
}

func TestHolds(t *testing.T) {
	limit := enginetest.Reply{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}
	costly := enginetest.Reply{Text: "Dear.", Usage: engine.Usage{In: 9900}}
	runs := 0
	l := newLab(t, enginetest.New(), enginetest.New(costly, say("Now."), enginetest.Call("echo", "{}"), limit), counts("echo", &runs))
	l.settings("model: far")
	l.options.Config.Spend.DailyTokens = new(10_000)
	l.restart()
	l.answer(inbox.Job{Agent: "scout", Session: "other", Text: "Spend"})
	for range 2 {
		if _, err := l.team.Answer(t.Context(), typed("Later")); !isHold(err) {
			t.Fatalf("got %v", err)
		}
	}
	l.options.Config.Spend.DailyTokens = nil
	l.restart()
	l.has(l.answer(typed("Later")), "Now.")
	if strings.Count(l.transcript(), `"user_message"`) != 1 || len(last(l.far).Messages) != 2 {
		t.Errorf("the message was kept or sent twice:\n%s", l.transcript())
	}
	if _, err := l.team.Answer(t.Context(), typed("Act")); err == nil || isHold(err) || runs != 1 {
		t.Errorf("a turn that had acted gave %v", err)
	}
}

func isHold(err error) bool {
	_, held := errors.AsType[*gate.Hold](err)
	return held
}

func TestSessionOverAgentOverModel(t *testing.T) {
	l := newLab(t, enginetest.New(), enginetest.New())
	l.settings("thinking: low\nsampling: {temperature: 0.2, top_p: 0.6}")
	l.answer(typed("One"))
	l.has(last(l.near).Body, `"reasoning_effort":"low"`, `"temperature":0.2`)
	_, s, err := l.team.OpenSession("scout", "")
	l.must(err)
	l.must(s.Set(map[string]any{session.KeyThinking: "high", session.KeySampling: engine.Sampling{Temperature: new(0.3)}}))
	l.answer(typed("Two"))
	l.has(last(l.near).Body, `"reasoning_effort":"high"`, `"temperature":0.3`, `"top_p":0.6`, `"seed":1`)
}

func TestPermissions(t *testing.T) {
	for name, c := range map[string]struct {
		mode                       tool.Mode
		settings                   string
		attended, allow, untrusted bool
		told                       string
	}{
		"allowed":             {attended: true, allow: true, told: "heard"},
		"refused":             {attended: true, told: "the user said no"},
		"nobody there":        {told: "nobody is here"},
		"auto":                {mode: tool.Auto, told: "heard"},
		"auto but untrusted":  {mode: tool.Auto, untrusted: true, told: "nobody is here"},
		"the vault restricts": {mode: tool.Auto, settings: "permissions: ask", told: "nobody is here"},
		"the vault grants":    {settings: "permissions: auto", told: "nobody is here"},
	} {
		t.Run(name, func(t *testing.T) {
			runs := 0
			risky := counts("risky", &runs)
			risky.Risk = func(*tool.Turn, json.RawMessage) string { return "do harm" }
			l := newLab(t, enginetest.New(enginetest.Call("risky", "{}"), say("Done.")), enginetest.New(), risky)
			l.options.Ceiling.Permissions.Mode = c.mode
			l.restart()
			l.settings(c.settings)
			l.on(event.Asked, func(e event.Event) { l.team.Permit(e.ID, c.allow && e.Text == "do harm") })
			job := typed("Go")
			job.Attended, job.Untrusted = c.attended, c.untrusted
			text := l.answer(job)
			l.has(last(l.near).Last().Content, c.told)
			if (runs == 1) != (c.told == "heard") || strings.Contains(text, "needs your permission") != (c.told == "nobody is here") {
				t.Errorf("%d runs, and %q", runs, text)
			}
		})
	}
}

func TestSteering(t *testing.T) {
	for _, model := range []string{"near", "cli"} {
		t.Run(model, func(t *testing.T) {
			var l *lab
			var words string
			steer := func(text string, take bool) {
				job := inbox.Job{ID: text, Agent: "Scout", Text: text, UserWords: true}
				if !l.team.Steer(Steering{Job: job, Take: func() bool { return take }}) {
					t.Error("no turn is running")
				}
			}
			script := func(req enginetest.Request) enginetest.Reply {
				if req.N == 0 {
					steer("In metres", true)
					steer("Withdrawn", false)
				}
				if req.N < 2 {
					return enginetest.Call("look", map[string]int{"n": req.N})
				}
				steer("Too late", true)
				return say("Done.")
			}
			l = newLab(t, enginetest.Func(script), enginetest.New(), fake("look", func(_ context.Context, turn *tool.Turn, _ json.RawMessage) (tool.Result, error) {
				words = turn.Words
				return tool.Result{}, nil
			}))
			l.addCLI(enginetest.Func(script))
			l.settings("model: " + model)
			l.answer(typed("How far?"))
			l.has(bodies(l.near)+bodies(l.cli), "In metres")
			l.has(words, "In metres")
			l.lacks(l.transcript(), "Withdrawn")
			l.lacks(l.transcript(), "Too late")
			l.lastTurn("user_message turn_start tool_call tool_result user_message tool_call tool_result assistant_message turn_end")
		})
	}
}

func TestEventsAndStop(t *testing.T) {
	l := newLab(t, enginetest.New(enginetest.Call("todo_write", `{"todos":[{"content":"Measure","status":"Done"}]}`), enginetest.Reply{Text: "Half of it", Stall: true}), enginetest.New())
	watching, done := context.WithCancel(t.Context())
	events, err := l.team.Watch(watching, "scout", "main")
	l.must(err)
	ctx, stop := context.WithCancelCause(t.Context())
	go func() {
		defer done()
		if _, err := l.team.Answer(ctx, typed("Go")); !errors.Is(err, inbox.ErrStopped) {
			t.Errorf("got %v", err)
		}
	}()
	var kinds []string
	var said strings.Builder
	for e := range events {
		kinds = append(kinds, e.Type+e.Phase)
		if said.WriteString(e.Delta); said.String() == "Half of it" {
			stop(inbox.ErrStopped)
		}
	}
	stop(nil)
	if got := strings.Join(slices.Compact(kinds), " "); got != "turn_started user_message agentstart memory toolcall todo_updated toolresult chat turn_error agentend" {
		t.Errorf("got %s", got)
	}
	l.has(l.transcript(), `"text":"Half of it"`, `"interrupted":true`, "- [x] Measure")
}

func TestImages(t *testing.T) {
	l := newLab(t, enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		if strings.Contains(req.System(), "Describe this image") {
			return say("A red boiler.")
		}
		return say("OK")
	}), enginetest.New())
	l.write("photo.png", picture)
	l.answer(l.attach(typed("What is it?"), "photo.png"))
	l.has(l.near.Requests()[0].Body, `"model":"near-eyes"`, "data:image/png")
	l.has(last(l.near).Body, "A red boiler.")
	l.lacks(last(l.near).Body, "data:image/png")

	l.settings("model: far-eyes")
	l.answer(typed("And its colour?"))
	l.has(last(l.far).Body, "data:image/png")

	l.write("blob.bin", "\x00\x01\x02")
	l.fails(l.attach(typed("And this?"), "blob.bin"), "blob.bin cannot be read")
}

func TestSessionTools(t *testing.T) {
	l := newLab(t, enginetest.New(say("OK"), enginetest.Call("session_list", "{}"), enginetest.Call("session_model", `{"model":"far"}`), say("Switched.")), enginetest.New(say("From far.")))
	l.options.Ceiling.Permissions.Mode = tool.Auto
	l.restart()
	job := typed("Hello")
	job.Session = "garden"
	l.answer(job)
	l.answer(typed("Switch"))
	l.has(bodies(l.near), "- garden (last used")
	l.restart()
	l.has(l.answer(typed("Who?")), "From far.")
}
