package inbox_test

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// BenchmarkHandOver times a job from the call that queues it until its turn begins.
func BenchmarkHandOver(b *testing.B) {
	v, err := vault.Open(vault.Config{Root: b.TempDir(), Home: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	var (
		asked time.Time
		times []time.Duration
	)
	box, err := inbox.Open(v, inbox.DefaultConfig(), &team{vault: v, reply: func(context.Context, inbox.Job) (string, error) {
		times = append(times, time.Since(asked))
		return "done", nil
	}}, slog.New(slog.DiscardHandler))
	if err != nil {
		b.Fatal(err)
	}
	defer box.Close()
	for b.Loop() {
		asked = time.Now()
		if _, err := box.Ask(b.Context(), inbox.Job{Text: "when?"}); err != nil {
			b.Fatal(err)
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}
