package gate

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	m.Run()
}

// A pair is a local model "first" with the remote fallback "second".
type pair struct {
	*Gate
	first, second *enginetest.Server
	call          Call
	time          time.Time
}

func newPair(t *testing.T, first ...enginetest.Reply) *pair {
	t.Helper()
	p := &pair{first: enginetest.New(first...), second: enginetest.New(), time: time.Date(2030, 3, 4, 12, 0, 0, 0, time.Local)}
	t.Cleanup(p.first.Close)
	t.Cleanup(p.second.Close)
	p.start(t, t.TempDir(), Config{Providers: map[string]Provider{
		"a": {Engine: OpenAICompatible, BaseURL: p.first.URL, Local: true, Models: []ModelConfig{{ID: "first"}}},
		"b": {Engine: Anthropic, BaseURL: p.second.URL, Models: []ModelConfig{{ID: "second", Price: Price{Input: 3, CachedInput: 0.3, Output: 15}}}},
	}})
	p.call = Call{Model: p.Models()[0], Fallback: p.Models()[1:]}
	return p
}

func (p *pair) start(t *testing.T, home string, config Config) {
	t.Helper()
	var err error
	if p.Gate, err = New(config, home); err != nil {
		t.Fatal(err)
	}
	p.SetClock(func() time.Time { return p.time })
}

func (p *pair) say(text string) (Reply, error) {
	return p.Chat(context.Background(), p.call, engine.Request{Messages: []engine.Message{{Role: engine.User, Text: text}}}, nil)
}

func limited(seconds string) enginetest.Reply {
	return enginetest.Reply{Status: 429, Header: http.Header{"Retry-After": {seconds}}}
}

func TestFallbackAndItsMark(t *testing.T) {
	p := newPair(t, enginetest.Reply{Status: 503}, enginetest.Reply{Text: "back"})
	if reply, err := p.say("hi"); err != nil || reply.Model.ID != "second" || len(reply.Hops) != 1 || !strings.Contains(reply.Hops[0].Reason, "503") {
		t.Fatalf("got %+v, %v", reply, err)
	}
	p.start(t, p.home, p.Config())
	p.time = p.time.Add(59 * time.Minute)
	if reply, err := p.say("hi"); err != nil || !strings.HasPrefix(reply.Hops[0].Reason, "not tried: marked unavailable since 12:00") || len(p.first.Requests()) != 1 || len(p.Marks()) != 1 {
		t.Fatalf("after a restart: %+v, %v", reply, err)
	}
	p.time = p.time.Add(2 * time.Minute)
	if reply, err := p.say("hi"); err != nil || reply.Text != "back" || len(reply.Hops) > 0 || len(p.marks.all) > 0 {
		t.Fatalf("after the hour: %+v, %v", reply, err)
	}
}

func TestAMarkNeverBlocksTheOnlyModel(t *testing.T) {
	p := newPair(t, enginetest.Reply{Status: 503}, enginetest.Reply{Text: "back"})
	p.call.Private = true
	if _, err := p.say("secret"); err == nil {
		t.Fatal("a failure went unnoticed")
	}
	if reply, err := p.say("secret"); err != nil || reply.Text != "back" || len(reply.Hops) > 0 || len(p.second.Requests()) > 0 {
		t.Fatalf("got %+v, %v; the remote provider got %d requests", reply, err, len(p.second.Requests()))
	}
}

func TestWhenAChainMovesOn(t *testing.T) {
	for name, c := range map[string]struct {
		reply             enginetest.Reply
		background, moves bool
	}{
		"revoked key":               {enginetest.Reply{Status: 401}, false, true},
		"revoked key in background": {enginetest.Reply{Status: 401}, true, false},
		"limit in background":       {limited("5"), true, true},
		"too long":                  {enginetest.Reply{Status: 413}, false, false},
		"after output":              {enginetest.Reply{Text: "Half", Break: true}, false, false},
	} {
		p := newPair(t, c.reply)
		p.call.Background = c.background
		if _, err := p.say("hi"); (err == nil) != c.moves || (len(p.second.Requests()) == 1) != c.moves || len(p.first.Requests()) != 1 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoFallbackAfterAProgramRanATool(t *testing.T) {
	p := newPair(t, enginetest.Call("act", "{}"), enginetest.Reply{Status: 500})
	command, err := p.first.Program(t.TempDir(), "claude")
	if err != nil {
		t.Fatal(err)
	}
	p.start(t, p.home, Config{Providers: map[string]Provider{"a": {Engine: ClaudeCLI, Command: command}, "b": p.Config().Providers["b"]}})
	ran := 0
	_, err = p.Chat(t.Context(), p.call, engine.Request{Tools: []engine.Tool{{Name: "act"}}, Run: func(context.Context, engine.Call) engine.Message {
		ran++
		return engine.Message{Text: "done"}
	}}, nil)
	if err == nil || ran != 1 || len(p.second.Requests()) > 0 {
		t.Errorf("ran %d times: %v", ran, err)
	}
}

func TestUsageLimitHolds(t *testing.T) {
	p := newPair(t, limited("600"), limited(""), limited(""), limited("1"), enginetest.Reply{Text: "OK"})
	p.call.Fallback = nil
	for i, c := range []struct {
		after, wait time.Duration
		requests    int
	}{{0, 10 * time.Minute, 1}, {time.Minute, 9 * time.Minute, 1}, {9 * time.Minute, 10 * time.Minute, 2}, {10 * time.Minute, 20 * time.Minute, 3}} {
		p.time = p.time.Add(c.after)
		_, err := p.say("hi")
		if hold, ok := errors.AsType[*Hold](err); !ok || hold.HeldUntil().Sub(p.time) != c.wait || len(p.first.Requests()) != c.requests {
			t.Fatalf("step %d: %+v after %d requests", i, hold, len(p.first.Requests()))
		}
	}

	config, changed := p.Config(), p.Config().Providers["a"]
	changed.APIKey = "another account"
	config.Providers = map[string]Provider{"a": changed}
	if err := p.Reload(config); err != nil || p.Reload(Config{DefaultModel: "absent"}) == nil {
		t.Fatalf("want one config taken and one refused: %v", err)
	}
	p.SetClock(time.Now)
	if reply, err := p.Chat(t.Context(), p.call, engine.Request{Messages: []engine.Message{{Role: engine.ToolResult, Text: "done"}}}, nil); err != nil || reply.Text != "OK" {
		t.Errorf("a short limit in the middle of a turn: %v", err)
	}
}

func TestModelSettingsReachTheWire(t *testing.T) {
	p := newPair(t)
	p.call.Agent, p.call.Model.Sampling = "writer", engine.Sampling{Temperature: new(1.0), Seed: new(1<<53 + 1)}
	req := engine.Request{Thinking: engine.High, Sampling: engine.Sampling{Temperature: new(0.0)}}
	_, before := p.Chat(t.Context(), p.call, req, nil)
	p.call.Model.Capabilities, p.call.Model.Reasoning = []string{"Reasoning"}, engine.Reasoning{Param: "reasoning", Levels: map[string]string{"high": "xhigh"}}
	if _, err := p.Chat(t.Context(), p.call, req, nil); err != nil || before != nil {
		t.Fatal(before, err)
	}
	for i, want := range []string{`[0,9007199254740993,"somora/writer"]`, `[0,9007199254740993,"somora/writer","xhigh"]`} {
		if got := p.first.Requests()[i].Get("[temperature,seed,user,reasoning_effort,reasoning.effort]"); got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
	}
}

func TestOverride(t *testing.T) {
	config := twoProviders("http://127.0.0.1/v1")
	for flags, want := range map[[2]string]string{
		{"", "big"}: "cloud/lab/giant", {"Cloud", ""}: "cloud/lab/giant", {"home", ""}: "home/qwen3", {"cloud", "both"}: "cloud/both",
		{"cloud", "big"}: "cloud/lab/giant", {"cloud", "new"}: "cloud/new", {"other", "x"}: `config.yaml has no provider "other"; it has cloud, home`,
	} {
		if model, err := config.Override(flags[0], flags[1]); err == nil && model.String() != want || err != nil && err.Error() != want {
			t.Errorf("%q: got %s, %v", flags, model, err)
		}
	}
}

func TestTranscribe(t *testing.T) {
	p := newPair(t, enginetest.Reply{Text: " Buy milk. "})
	text, err := p.Transcribe(t.Context(), Call{Private: true}, "a/whisper", "Diary entry.M4A", []byte("sound"))
	if err != nil || text != "Buy milk." {
		t.Fatalf("got %q, %v", text, err)
	}
	if body := p.first.Requests()[0].Body; !strings.Contains(body, `"audio.m4a"`) || !strings.Contains(body, "sound") || !strings.Contains(body, "whisper") || strings.Contains(body, "Diary") {
		t.Errorf("sent %s", body)
	}
	g, server := open(t, t.TempDir(), 1000)
	if _, err := g.Transcribe(t.Context(), Call{Private: true}, "big", "a.mp3", nil); !errors.Is(err, ErrPrivate) || len(server.Requests()) > 0 {
		t.Errorf("private audio to a remote provider: %v", err)
	}
}
