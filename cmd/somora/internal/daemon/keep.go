package daemon

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// restartPause is also what systemd and launchd are told.
const restartPause = 30 * time.Second

// Keep starts run again after each failure, until it succeeds or ctx ends. The
// Task Scheduler cannot: conhost, which hides the window, exits with 0 whatever
// its program did.
func Keep(ctx context.Context, run func() error) error {
	for run() != nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartPause):
		}
	}
	return nil
}

// RunSelf runs this program on the same console, whose end stops both.
func RunSelf(args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return exec.CommandContext(context.Background(), program, args...).Run()
}
