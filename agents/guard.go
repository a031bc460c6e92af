package agents

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/somora/somora/templates"
)

const (
	warnRepeats  = 3 // of one call with one result
	maxRepeats   = 5
	maxMalformed = 3 // steps in a row
	maxRefused   = 3 // calls that an engine with its own loop makes after it was stopped
)

// A guard counts what a model does, so that it cannot go on for ever.
type guard struct {
	calls, malformed, refused int
	repeats                   map[[sha256.Size]byte]int
}

// mayStep stops the loop if no further step of calls may run.
func (l *loop) mayStep(ctx context.Context) {
	l.checkTime()
	for _, e := range l.extensions {
		if e.Step == nil || l.stopped != "" {
			continue
		}
		if err := e.Step(ctx, &l.Scene); err != nil {
			l.stop("budget", err.Error())
		}
	}
}

func (l *loop) checkTime() {
	if !time.Now().Before(l.deadline) {
		l.stop("time_cap", fmt.Sprintf("the limit of %s for one turn is reached", millis(l.caps.MaxTurnMs)))
	}
}

// admit counts a call, and refuses it once the loop has been stopped.
func (l *loop) admit() error {
	if l.calls++; l.calls > l.caps.MaxToolCalls {
		l.stop("tool_budget", fmt.Sprintf("the limit of %d tool calls is reached", l.caps.MaxToolCalls))
	}
	if l.stopped != "" {
		return fmt.Errorf("not run, because %s; answer now with what you have", l.stopped)
	}
	return nil
}

// review looks at a finished step for a model that is stuck.
func (l *loop) review(calls []*call) {
	if l.repeats == nil {
		l.repeats = map[[sha256.Size]byte]int{}
	}
	allMalformed := true
	for _, c := range calls {
		if allMalformed = allMalformed && c.malformed; c.malformed {
			continue
		}
		// Decoding sorts the keys and drops the spacing.
		var input any
		_ = json.Unmarshal(c.input, &input)
		key := sha256.Sum256(fmt.Append(nil, c.Name, input, c.result.Text, c.err))
		l.repeats[key]++
		if n := l.repeats[key]; n >= maxRepeats {
			l.stop("doom_loop", fmt.Sprintf("the model made the same call of `%s` %d times", c.Name, n))
		} else if n >= warnRepeats {
			c.message.Text += "\n\n" + templates.Prompt("repeated", "count", strconv.Itoa(n))
		}
	}
	if l.malformed++; !allMalformed {
		l.malformed = 0
	}
	if l.malformed >= maxMalformed {
		l.stop("malformed_calls", fmt.Sprintf("the model's tool calls were cut off or malformed %d times in a row", l.malformed))
	}
	l.checkTime()
}
