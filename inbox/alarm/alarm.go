// Package alarm waits for a time on the wall clock, or for a [Bell].
//
// Go's timers count the time for which the machine is awake, so after a sleep,
// or when the clock is set, they ring at the wrong time. Linux has a timer that
// follows the wall clock. Elsewhere the clock is looked at every few minutes.
package alarm

import (
	"context"
	"time"
)

// glance is the longest wait where the system has no such timer.
const glance = 5 * time.Minute

// Until returns when the clock reaches at, or ctx ends. It may return earlier,
// as when the clock is set, so the caller must look at the time.
func Until(ctx context.Context, at time.Time) {
	if wait(ctx, at) != nil {
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(at), glance)):
		}
	}
}
