package dreams

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
)

// A night is one home with one phase that runs every twelve hours, in a bubble.
type night struct {
	*Dreams
	t     *testing.T
	home  string
	began time.Time
	slept atomic.Int64 // what the wall clock has gained on the timers
	stop  func()

	mu   sync.Mutex
	runs []time.Duration
	work func(context.Context, *Run) error
}

func newNight(t *testing.T, work func(context.Context, *Run) error) *night {
	n := &night{t: t, home: t.TempDir(), began: time.Now(), work: work}
	n.start()
	t.Cleanup(func() { n.stop() })
	return n
}

// glance is how long the alarm takes to notice that the machine has slept.
const glance = 15 * time.Minute

func (n *night) now() time.Time { return time.Now().Add(time.Duration(n.slept.Load())) }

func (n *night) start() {
	n.Dreams = Open(Options{Home: n.home, Now: n.now, Until: func(ctx context.Context, at time.Time) {
		select {
		case <-ctx.Done():
		case <-time.After(min(at.Sub(n.now()), glance)):
		}
	}})
	n.Add(Phase{Name: "deep", Every: 12 * time.Hour, Run: func(ctx context.Context, r *Run) error {
		n.mu.Lock()
		n.runs = append(n.runs, r.Now().Sub(n.began))
		n.mu.Unlock()
		return n.work(ctx, r)
	}})
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = n.Serve(ctx) })
	n.stop = func() { cancel(); serving.Wait() }
	synctest.Wait()
}

// expect lets time pass, and compares the runs so far, in hours.
func (n *night) expect(pass time.Duration, hours ...float64) {
	n.t.Helper()
	time.Sleep(pass)
	synctest.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.EqualFunc(n.runs, hours, func(ran time.Duration, want float64) bool { return ran.Hours() == want }) {
		n.t.Fatalf("ran after %v, want %v hours", n.runs, hours)
	}
}

func busy(_ context.Context, r *Run) error {
	r.Summarise("1 note filed")
	return nil
}

func TestScheduleSurvivesRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, busy)
		n.expect(7 * time.Hour)
		n.stop()
		n.start()
		n.expect(6*time.Hour, 12)
		n.stop()
		time.Sleep(87 * time.Hour)
		n.start()
		n.expect(13*time.Hour, 12, 100, 112) // seven missed runs are one
	})
}

func TestScheduleSurvivesSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, busy)
		n.slept.Store(int64(30 * time.Hour))
		n.expect(time.Hour, 30+glance.Hours())
	})
}

func TestIdleRunsWriteNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, func(context.Context, *Run) error { return gate.ErrNoModel })
		record := filepath.Join(n.home, "dreams.jsonl")
		if err := os.Remove(record); err != nil {
			t.Fatal(err)
		}
		n.expect(40*time.Hour, 12, 24, 36)
		if _, err := os.Stat(record); err == nil {
			t.Error("an idle run was recorded")
		}
	})
}

func TestFailuresBackOffAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, func(context.Context, *Run) error { return errors.New("down") })
		n.expect(14*time.Hour, 12, 12.25, 12.75, 13.75)
		n.stop()
		n.start()
		n.expect(2*time.Hour, 12, 12.25, 12.75, 13.75, 15.75)
		if s := n.States()[0]; s.Failures != 5 || s.Last.Error != "down" {
			t.Errorf("%+v", s)
		}
		n.work = busy
		n.Resume()
		n.expect(13*time.Hour, 12, 12.25, 12.75, 13.75, 15.75, 16, 28)
	})
}

func TestTheCapHoldsAPhase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		midnight := time.Now().Add(20 * time.Hour)
		n := newNight(t, func(ctx context.Context, r *Run) error {
			if r.Now().Before(midnight) {
				return &gate.Hold{Until: midnight, Reason: "the cap is reached"}
			}
			return busy(ctx, r)
		})
		n.expect(33*time.Hour, 12, 20, 32)
	})
}

func TestHoldingOffStopsARunAndPostponesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, func(ctx context.Context, _ *Run) error { <-ctx.Done(); return ctx.Err() })
		n.expect(13*time.Hour, 12)
		if _, err := n.Run(t.Context(), "deep", Request{}); !errors.Is(err, ErrBusy) {
			t.Errorf("a second run: %v", err)
		}
		release, err := n.HoldOff(t.Context(), "the wiki is being moved")
		if _, refused := n.Run(t.Context(), "deep", Request{}); err != nil || !errors.Is(refused, ErrBusy) {
			t.Fatal(err, refused)
		}
		n.expect(2*time.Hour, 12)
		n.work = busy
		release()
		n.expect(time.Hour, 12, 15)
	})
}

func TestADryRunLeavesTheSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNight(t, busy)
		time.Sleep(5 * time.Hour)
		if _, err := n.Run(t.Context(), "deep", Request{DryRun: true}); err != nil {
			t.Fatal(err)
		}
		n.expect(8*time.Hour, 5, 12)
	})
}

func TestAWorkerFallsBackButNotWithPrivateText(t *testing.T) {
	backup := enginetest.Func(func(enginetest.Request) enginetest.Reply { return enginetest.JSON(map[string]int{"n": 7}) })
	defer backup.Close()
	down := enginetest.Func(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Status: 503} })
	defer down.Close()
	g, err := gate.New(gate.Config{DefaultModel: "first", Providers: map[string]gate.Provider{
		"near": {Engine: gate.OpenAICompatible, BaseURL: down.URL, Local: true, Models: []gate.ModelConfig{{ID: "first"}}},
		"far":  {Engine: gate.OpenAICompatible, BaseURL: backup.URL, Models: []gate.ModelConfig{{ID: "second"}}},
	}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d, out := Open(Options{Home: t.TempDir(), Gate: g}), struct{ N int }{}
	d.Add(Phase{Name: "deep", Run: func(ctx context.Context, r *Run) error {
		w, err := r.Worker(Models{Fallback: []string{"second"}})
		if err != nil {
			return err
		}
		q := Question{Prompt: "?", Schema: map[string]string{"type": "object"}}
		if err := w.Decide(ctx, q, &out); err != nil {
			t.Error(err)
		}
		q.Private = true
		return w.Decide(ctx, q, &out)
	}})
	if report, err := d.Run(t.Context(), "deep", Request{}); !Fatal(err) || out.N != 7 || report.Calls != 1 || len(backup.Requests()) != 1 {
		t.Errorf("%+v, %v, %+v", report, err, out)
	}
}

func TestAClockThatWasAheadHoldsNothingUp(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, work := range []func(context.Context, *Run) error{busy, func(context.Context, *Run) error { return nil }, func(context.Context, *Run) error { return errors.New("down") }} {
		synctest.Test(t, func(t *testing.T) {
			n := newNight(t, work)
			n.slept.Store(int64(year))
			n.expect(glance, (year + glance).Hours())
			n.slept.Store(0)
			time.Sleep(13 * time.Hour)
			if synctest.Wait(); len(n.runs) < 2 {
				t.Errorf("ran after %v", n.runs)
			}
		})
	}
}
