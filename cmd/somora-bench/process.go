package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// process is a server that the benchmark started.
type process struct {
	cmd     *exec.Cmd
	started time.Time
	stop    func()        // interrupts it and waits; may be called again
	done    chan struct{} // closed when it has ended
	log     bytes.Buffer  // readable once it has ended
}

// start runs a program until stop is called or ctx ends.
func start(ctx context.Context, env []string, program string, args ...string) (*process, error) {
	ctx, cancel := context.WithCancel(ctx)
	p := &process{cmd: exec.CommandContext(ctx, program, args...), done: make(chan struct{})}
	p.cmd.Env = env
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	p.cmd.WaitDelay = 20 * time.Second
	p.stop = func() { cancel(); <-p.done }
	p.started = time.Now()
	if err := p.cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // await reports an early end, with the log
		close(p.done)
	}()
	return p, nil
}

// cpuTime is what the process used, once it has ended.
func (p *process) cpuTime() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// await polls until the condition holds, and fails if the process ends or
// patience runs out first. It pauses for a fiftieth of the time waited so far,
// which keeps the error near 2% and takes little CPU from what is being timed.
func (p *process) await(what string, patience time.Duration, holds func() (bool, error)) error {
	for begun := time.Now(); ; {
		ok, err := holds()
		switch {
		case ok && err == nil:
			return nil
		case err != nil:
			p.stop()
			return fmt.Errorf("waiting until %s: %w\n%s", what, err, &p.log)
		case time.Since(begun) > patience:
			p.stop()
			return fmt.Errorf("waited %s until %s, in vain\n%s", patience, what, &p.log)
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s ended (%s) before %s\n%s", p.cmd.Path, p.cmd.ProcessState, what, &p.log)
		case <-time.After(min(max(time.Since(begun)/50, 2*time.Millisecond), 100*time.Millisecond)):
		}
	}
}

// awaitFile waits for the process to write a file, and gives its text.
func (p *process) awaitFile(path string, patience time.Duration) (text string, err error) {
	err = p.await("it listens", patience, func() (bool, error) {
		data, _ := os.ReadFile(path) // missing until then
		text = string(bytes.TrimSpace(data))
		return text != "", nil
	})
	return text, err
}

// output runs a command for what it prints.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &complaint)
	}
	return out, err
}
