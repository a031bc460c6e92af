package main

import (
	"context"
	"time"

	psutil "github.com/shirou/gopsutil/v4/process"
)

// settle is the time between the last query and the start of the idle period.
const settle = 5 * time.Second

// usage is what a process has spent so far, and what it holds.
type usage struct{ cpuSeconds, residentMB float64 }

func (p *process) usage(ctx context.Context) (usage, error) {
	handle, err := psutil.NewProcessWithContext(ctx, int32(p.cmd.Process.Pid))
	if err != nil {
		return usage{}, err
	}
	times, err := handle.TimesWithContext(ctx)
	if err != nil {
		return usage{}, err
	}
	memory, err := handle.MemoryInfoWithContext(ctx)
	if err != nil {
		return usage{}, err
	}
	return usage{times.User + times.System, float64(memory.RSS) / 1e6}, nil
}

// rest measures both servers while nothing is asked and no file changes.
func (s *speed) rest(ctx context.Context, where string, ours, theirs *server) error {
	var before, after [2]usage
	sample := func(wait time.Duration, into *[2]usage) error {
		err := pause(ctx, wait)
		for i, side := range []*server{ours, theirs} {
			if err == nil {
				into[i], err = side.usage(ctx)
			}
		}
		return err
	}
	if err := sample(settle, &before); err != nil {
		return err
	}
	if err := sample(s.idle, &after); err != nil {
		return err
	}
	percent := func(i int) float64 { return 100 * (after[i].cpuSeconds - before[i].cpuSeconds) / s.idle.Seconds() }
	s.amounts("Idle on "+where+", share of a core", "%.2f%%", percent(0), percent(1), 0.1)
	s.amounts("Idle on "+where+", resident memory", "%.0f MB", after[0].residentMB, after[1].residentMB, 400)
	s.fact("Idle for %s; just after the searches somora held %.0f MB.", s.idle, before[0].residentMB)
	return nil
}
