package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/recall"
)

const (
	progressTick = 250 * time.Millisecond
	plainTick    = 10 * time.Second // between lines about one step, without a terminal
	barWidth     = 24
)

// showProgress reports on downloads and indexing until the returned function is
// called. Work that ends within the first tick prints nothing.
func (a *app) showProgress(ctx context.Context, c *client.Client) (stop func()) {
	return a.showSteps(ctx, func(ctx context.Context) (step, error) {
		health, err := c.Health(ctx)
		return currentStep(health.Index), err
	})
}

// showSteps reports the step that current names until the returned function is called.
func (a *app) showSteps(ctx context.Context, current func(context.Context) (step, error)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer a.err.setBar("")
		var shown string
		var shownAt time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressTick):
			}
			now, err := current(ctx)
			if err != nil {
				return // the command's own call reports it
			}
			if a.err.terminal {
				a.err.setBar(now.text(true))
			} else if now.what != "" && (now.what != shown || time.Since(shownAt) >= plainTick) {
				a.err.printf("%s\n", now.text(false))
				shown, shownAt = now.what, time.Now()
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

type step struct {
	what, unit  string
	done, total int64
}

func currentStep(s recall.Status) step {
	switch {
	case s.Download != nil:
		return step{"Downloading " + s.Download.What, "MB", s.Download.Done >> 20, s.Download.Total >> 20}
	case s.Pending > 0 && s.Files == 0:
		return step{what: "Reading the vault"}
	case s.Pending > 0:
		return step{"Indexing keywords", "files", int64(s.Files), int64(s.Files + s.Pending)}
	case s.Vectors == recall.VectorsFilling && s.Runtime == "":
		return step{what: "Loading the embedding model"}
	case s.Vectors == recall.VectorsFilling:
		return step{"Embedding (keyword search already works)", "passages", int64(s.Embedded), int64(s.Embedded + s.Unembedded)}
	}
	return step{}
}

func (s step) text(withBar bool) string {
	switch {
	case s.total == 0 && s.done == 0:
		return s.what
	case s.total == 0:
		return fmt.Sprintf("%s: %d %s", s.what, s.done, s.unit)
	case !withBar:
		return fmt.Sprintf("%s: %d of %d %s", s.what, s.done, s.total, s.unit)
	}
	full := int(min(s.done, s.total) * barWidth / s.total)
	return fmt.Sprintf("%s%s %d/%d %s · %s", strings.Repeat("█", full), strings.Repeat("░", barWidth-full), s.done, s.total, s.unit, s.what)
}

// describeVectors says in a line what state search by meaning is in.
func describeVectors(s recall.Status) string {
	text := s.Vectors
	if s.Vectors == recall.VectorsFilling && s.Runtime != "" {
		text += fmt.Sprintf(", %d of %d passages", s.Embedded, s.Embedded+s.Unembedded)
	}
	if s.Runtime != "" {
		text += fmt.Sprintf(" (%s on %s)", s.Model, s.Runtime)
	}
	if s.Download != nil {
		text += "; " + currentStep(s).text(false)
	}
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

func (a *app) printIndexed(s recall.Status) {
	a.out.printf("Indexed %s in %s; vectors %s\n", count(s.Files, "file"), count(s.Chunks, "passage"), describeVectors(s))
	if s.Vectors == recall.VectorsOff && s.Model != "" {
		a.err.printf("Warning: the embedding model could not be had, so search finds words but not meaning. When the cause above is mended, run `somora index` again.\n")
	}
	if len(s.Skipped) > 0 {
		a.out.printf("Skipped %s; `somora status` says why.\n", count(len(s.Skipped), "file"))
	}
}

// showWaiting is showProgress for a command whose job is something else. It
// stays out of logs and pipes.
func (a *app) showWaiting(ctx context.Context, c *client.Client) (stop func()) {
	if !a.err.terminal {
		return func() {}
	}
	return a.showProgress(ctx, c)
}
