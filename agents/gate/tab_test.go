package gate

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/vault"
)

func TestAProgramStopsAtTheCap(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		for _, rounds := range []int{2, 1000} {
			server := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
				reply := enginetest.Reply{Text: "Done."}
				if req.N < rounds {
					reply = enginetest.Call("read", "{}")
				}
				reply.Usage = engine.Usage{In: 900, Out: 10}
				return reply
			})
			t.Cleanup(server.Close)
			command, err := server.Program(t.TempDir(), name)
			if err != nil {
				t.Fatal(err)
			}
			p := &pair{time: time.Now()}
			p.start(t, t.TempDir(), Config{
				Spend:     Spend{DailyTokens: new(5000)},
				Providers: map[string]Provider{name: {Engine: name + "-cli", Command: command, Models: []ModelConfig{{ID: "m"}}}},
			})
			text := strings.Repeat("x", 1000*engine.BytesPerToken)
			_, err = p.Chat(t.Context(), Call{Model: p.Models()[0]}, engine.Request{
				Messages: []engine.Message{{Role: engine.User, Text: text}}, Tools: []engine.Tool{{Name: "read"}},
				Run: func(context.Context, engine.Call) engine.Message { return engine.Message{Text: text} },
			}, nil)
			day, _ := p.Today()
			if rounds == 2 && (err != nil || day.Tokens != 3*910) {
				t.Errorf("%s: the rows do not add up to its own count: %+v, %v", name, day, err)
			}
			if rounds > 2 && (!errors.Is(err, ErrCap) || day.Tokens < 3000 || day.Tokens > 5000 || len(server.Requests()) > 6) {
				t.Errorf("%s: %d requests, %+v, %v", name, len(server.Requests()), day, err)
			}
		}
	}
}

func TestManyCallsOvershootByOneReplyAtMost(t *testing.T) {
	p := remote(t, Spend{DailyTokens: new(20_000)}, using(engine.Usage{In: 10, Out: 3000}))
	var calls sync.WaitGroup
	for range 64 {
		calls.Go(func() {
			if _, err := p.say("hi"); err != nil && !errors.Is(err, ErrCap) {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	// Fewer would mean that a call was held although there was room for it.
	if day, err := p.Today(); err != nil || day.Calls != 7 {
		t.Errorf("got %+v, %v", day, err)
	}
}

func TestWritingToTheCacheCostsMore(t *testing.T) {
	usage := engine.Usage{In: 4e6, Cached: 1e6, Written: 2e6, WrittenLong: 1e6}
	for price, want := range map[Price]float64{{Input: 4, CachedInput: 1}: 4 + 1 + 5 + 8, {Input: 4, CacheWrite: 6}: 4 + 4 + 6 + 8} {
		if got := price.of(usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: got %v, want %v", price, got, want)
		}
	}
}

func TestACallOverMidnightCountsForTheNewDay(t *testing.T) {
	var p *pair
	var mu sync.Mutex
	p = remote(t, Spend{DailyTokens: new(100)}, func(enginetest.Request) enginetest.Reply {
		mu.Lock()
		defer mu.Unlock()
		p.time = p.time.Add(13 * time.Hour)
		return enginetest.Reply{Text: "OK", Usage: engine.Usage{In: 100}}
	})
	p.SetClock(func() time.Time { mu.Lock(); defer mu.Unlock(); return p.time })
	_, first := p.say("hi")
	if _, err := p.say("hi"); first != nil || !errors.Is(err, ErrCap) {
		t.Errorf("got %v, then %v", first, err)
	}
}

func TestAWrongClockHidesNoSpend(t *testing.T) {
	home, noon := t.TempDir(), time.Date(2030, 3, 4, 12, 0, 0, 0, time.UTC)
	g, err := history(home, noon, 3000, time.Second, "\n")
	var rows []any
	for _, wrong := range []time.Time{noon.AddDate(5, 0, 0), time.Unix(60, 0)} {
		for range 500 {
			rows = append(rows, Row{TS: wrong.UnixMilli(), In: 1})
		}
	}
	path := filepath.Join(home, "spend.jsonl")
	err = errors.Join(err, vault.AppendRecord(path, rows...))
	info, _ := os.Stat(path)
	if err = errors.Join(err, os.Truncate(path, info.Size()-9), vault.AppendRecord(path, Row{TS: noon.UnixMilli(), In: 1})); err != nil {
		t.Fatal(err)
	}
	if day, err := g.Today(); err != nil || day.Tokens != 3001 {
		t.Errorf("got %+v, %v", day, err)
	}
}

func TestAMarkFromTheFutureDoesNotHold(t *testing.T) {
	p := newPair(t, limited("600"), enginetest.Reply{Text: "back"})
	p.call.Fallback = nil
	_, first := p.say("hi")
	p.time = p.time.AddDate(-1, 0, 0)
	if _, err := p.say("hi"); first == nil || err != nil {
		t.Errorf("got %v, then %v", first, err)
	}
}

func TestOverloadIsSatOutOnlyInTheMiddleOfATurn(t *testing.T) {
	for role, requests := range map[engine.Role]int{engine.User: 1, engine.ToolResult: 2} {
		busy := limited("1")
		busy.Status = 529
		p := newPair(t, busy)
		_, err := p.Chat(t.Context(), Call{Model: p.call.Model}, engine.Request{Messages: []engine.Message{{Role: role, Text: "hi"}}}, nil)
		if err == nil || len(p.first.Requests()) != requests {
			t.Errorf("after a %s message: %d requests, %v", role, len(p.first.Requests()), err)
		}
	}
}

func TestAnEndlessReplyIsStopped(t *testing.T) {
	chunk := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("again ", 10_000) + "\"}}]}\n\n"
	p := newPair(t, enginetest.Reply{Status: 200, Body: strings.Repeat(chunk, 100)})
	if reply, err := p.say("hi"); err == nil || !strings.Contains(err.Error(), "maxTokens") || len(reply.Text) > 2*maxReplyBytes {
		t.Errorf("got %d bytes, %v", len(reply.Text), err)
	}
}
