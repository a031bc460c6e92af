package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

// remote is a pair whose priced model alone is called, under the given caps.
func remote(t *testing.T, caps Spend, answer func(enginetest.Request) enginetest.Reply) *pair {
	t.Helper()
	p := newPair(t)
	p.second = enginetest.Func(answer)
	t.Cleanup(p.second.Close)
	provider := p.Config().Providers["b"]
	provider.BaseURL = p.second.URL
	p.start(t, p.home, Config{Spend: caps, Providers: map[string]Provider{"b": provider}})
	p.call = Call{Model: p.Models()[0], Agent: "writer"}
	return p
}

func using(usage engine.Usage) func(enginetest.Request) enginetest.Reply {
	return func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "OK", Usage: usage} }
}

func TestBackgroundGetsAQuarter(t *testing.T) {
	p := remote(t, Spend{DailyTokens: new(1000)}, using(engine.Usage{In: 240, Out: 10}))
	p.call.Background = true
	_, first := p.say("dream")
	_, err := p.say("dream")
	hold, held := errors.AsType[*Hold](err)
	if first != nil || !held || !errors.Is(err, ErrCap) || !hold.Until.Equal(time.Date(2030, 3, 5, 0, 0, 0, 0, time.Local)) {
		t.Fatalf("got %v, then %v", first, err)
	}
	p.call.Background = false
	if _, err := p.say("asked"); err != nil {
		t.Errorf("the user was held: %v", err)
	}
	_, err = p.say(strings.Repeat("long ", 1000))
	if _, held := errors.AsType[*Hold](err); held || !errors.Is(err, ErrCap) {
		t.Errorf("a call that no day could hold: %#v", err)
	}
}

func TestMoneyCap(t *testing.T) {
	p := remote(t, Spend{DailyMoney: new(4.0), DailyTokens: new(0)}, using(engine.Usage{In: 2e6, Cached: 1e6, Out: 1e5}))
	if got := p.Estimate(p.call, 4, 1e6, 1e5).String(); got != "about 1,100,000 tokens in 4 calls to b/second, costing about 4.50; that is more than is left of today's cap" {
		t.Error(got)
	}
	if _, err := p.say("hi"); err != nil {
		t.Fatal(err)
	}
	if _, err := p.say("hi"); !errors.Is(err, ErrCap) || !strings.Contains(err.Error(), "4.80 are used") || !strings.Contains(err.Error(), "spend.dailyMoney") {
		t.Errorf("got %v", err)
	}
	p.time = p.time.AddDate(0, 0, 1)
	p.call.Agent = "explorer"
	_, err := p.say("hi")
	uses, readErr := p.Spending(7)
	if err != nil || readErr != nil || len(uses) != 2 || uses[0].Date+uses[0].Agent != "2030-03-05explorer" || uses[1].Agent != "writer" || uses[1].Money != 4.8 || uses[1].Tokens != 1_100_000 {
		t.Errorf("got %+v, %v, %v", uses, err, readErr)
	}
}

func TestMoneyCapHoldsWithAPriceForOutputAlone(t *testing.T) {
	p := remote(t, Spend{DailyMoney: new(1.0)}, using(engine.Usage{In: 10, Out: 1e5}))
	p.call.Model.Price = Price{Output: 15}
	_, first := p.say("hi")
	if _, err := p.say("hi"); first != nil || !errors.Is(err, ErrCap) {
		t.Errorf("got %v, then %v", first, err)
	}
}

func TestCallsSideBySideShareTheCap(t *testing.T) {
	p := remote(t, Spend{DailyTokens: new(350)}, using(engine.Usage{In: 105}))
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { _, _ = p.say(strings.Repeat("x", 300)) })
	}
	calls.Wait()
	if day, err := p.Today(); err != nil || day.Calls == 0 || day.Tokens > 350 || day.Calls != len(p.second.Requests()) {
		t.Errorf("got %+v, %v", day, err)
	}
}

// history writes a row of one token for each step before now, and opens a gate on it.
func history(home string, now time.Time, rows int, step time.Duration, eol string) (*Gate, error) {
	var file strings.Builder
	for i := rows - 1; i >= 0; i-- {
		fmt.Fprintf(&file, `{"ts":%d,"purpose":"chat","provider":"b","model":"m","tokens_in":1}%s`, now.Add(-time.Duration(i)*step).UnixMilli(), eol)
	}
	g, err := New(Config{}, home)
	g.SetClock(func() time.Time { return now })
	return g, errors.Join(err, os.WriteFile(filepath.Join(home, "spend.jsonl"), []byte(file.String()), 0o600))
}

func TestTodayIsFoundInAnyHistory(t *testing.T) {
	home, noon := t.TempDir(), time.Date(2030, 3, 4, 12, 0, 0, 0, time.UTC)
	rapid.Check(t, func(t *rapid.T) {
		rows, step := rapid.IntRange(0, 600).Draw(t, "rows"), time.Duration(rapid.IntRange(1, 3000).Draw(t, "minutes"))*time.Minute
		g, err := history(home, noon, rows, step, rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "\n{\"torn\n"}).Draw(t, "eol"))
		day, readErr := g.Today()
		if want := min(rows, int(12*time.Hour/step)+1); err != nil || readErr != nil || day.Tokens != want {
			t.Fatalf("got %d, want %d: %v, %v", day.Tokens, want, err, readErr)
		}
	})
}

// BenchmarkToday is the first reading after a start, at 100 calls a day.
func BenchmarkToday(b *testing.B) {
	for _, rows := range []int{1_000, 1_000_000} {
		b.Run(fmt.Sprint(rows, "rows"), func(b *testing.B) {
			g, err := history(b.TempDir(), time.Now(), rows, 24*time.Hour/100, "\n")
			for b.Loop() {
				g.ledger.midnight = time.Time{}
				if _, readErr := g.Today(); err != nil || readErr != nil {
					b.Fatal(err, readErr)
				}
			}
		})
	}
}
