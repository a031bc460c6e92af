package alarm

import (
	"context"
	"sync"
	"time"
)

// A Bell tells a loop to look at its work. Rings that it has yet to hear count as one.
type Bell chan struct{}

// NewBell returns one that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wait returns when the bell rings, when ctx ends, or at a time, unless that is
// zero. It waits for the time with until, which is [Until] but on a fake clock.
func (b Bell) Wait(ctx context.Context, at time.Time, until func(context.Context, time.Time)) {
	var timer sync.WaitGroup
	defer timer.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !at.IsZero() {
		timer.Go(func() { until(ctx, at); cancel() })
	}
	select {
	case <-b:
	case <-ctx.Done():
	}
}
