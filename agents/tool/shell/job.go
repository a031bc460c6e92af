package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/child"
)

// keptOutput is how much of each end of a command's output is kept.
const keptOutput = 512 << 10

// Running is the state of a job that has not ended. Any other says how it did.
const Running = "running"

// A Job describes a command.
type Job struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	Parent  string    `json:"parent"` // the turn that started it
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	State   string    `json:"state"`

	Private   bool `json:"private,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`
}

type job struct {
	Job
	background bool
	dir        string
	marks      tool.Turn // of the turns that have fed it
	log        child.Log
	read       atomic.Int64 // how much of the log the agent has had
	stdin      io.Writer
	end        func()
	stopped    atomic.Pointer[string] // why
	awaited    atomic.Bool            // its end needs no telling
	done       chan struct{}
	outcome    string // read after done

	mu sync.Mutex
	// These end the watches on its workspace, if there are any.
	confided, distrusted func()
}

// program returns the command line that runs a command in this system's shell.
func program(command string) []string {
	if runtime.GOOS == "windows" {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", "[Console]::OutputEncoding=[Text.UTF8Encoding]::new($false); " + command}
	}
	if _, err := exec.LookPath("bash"); err == nil {
		return []string{"bash", "-c", command}
	}
	return []string{"sh", "-c", command}
}

func (s *Shell) start(turn *tool.Turn, in execInput) (_ *job, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.makeRoom(turn.Agent, in.Background); err != nil {
		return nil, err
	}
	j := &job{
		Job: Job{
			ID: strings.ToLower(rand.Text()[:6]), Agent: turn.Agent, Session: turn.Session, Parent: turn.Job,
			Command: in.Command, Started: time.Now(),
		},
		background: in.Background, dir: in.Cwd, log: child.Log{Keep: keptOutput}, done: make(chan struct{}),
	}
	defer func() {
		if err != nil {
			j.unwatch()
		}
	}()
	if err := s.feed(j, turn, in.Command); err != nil {
		return nil, err
	}
	line := program(in.Command)
	cmd := exec.Command(line[0], line[1:]...) //nolint:noctx // j.end also ends its descendants
	cmd.Dir, cmd.Stdout, cmd.Stderr = in.Cwd, &j.log, &j.log
	cmd.Env = child.Environ(s.opts.Secrets, s.opts.Config.Shell.Env)
	cmd.WaitDelay = time.Second // for what it left running with the output open
	if in.Background {
		if j.stdin, err = cmd.StdinPipe(); err != nil {
			return nil, err
		}
	}
	if err := s.remember(j); err != nil {
		return nil, err
	}
	if j.end, err = child.Start(cmd); err != nil {
		s.forget(j.ID)
		return nil, err
	}
	s.jobs = append(s.jobs, j)
	s.running.Go(func() {
		j.wait(cmd, in.limit())
		j.unwatch()
		close(j.done)
		if j.background && !j.awaited.Load() {
			s.tell(j.describe())
		}
		s.forget(j.ID)
	})
	return j, nil
}

// feed gives a job the marks of a turn that is about to start it or write to it.
// From the moment that it could know private or outside text, its workspace is watched.
func (s *Shell) feed(j *job, turn *tool.Turn, input string) (err error) {
	if err := refuse(input); err != nil {
		return err
	}
	fetched := downloads(input)
	j.marks.Mark(turn.Private(), turn.Untrusted() || fetched || s.namesDistrusted(j.dir, input))
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.confided == nil && s.exposes(turn) {
		j.confided, err = s.opts.Confide(turn)
	}
	// A builder's files are the user's code, whatever it has looked up on the way.
	if err == nil && j.distrusted == nil && (fetched || j.marks.Untrusted() && turn.Project == "") {
		j.distrusted, err = s.opts.Distrust(turn)
	}
	return err
}

// namesDistrusted reports whether a word of a command is a file with outside text.
func (s *Shell) namesDistrusted(dir, command string) bool {
	const most = 200 // past that it is a script or a text, not a list of files
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;|&<>()=", r) })
	return slices.ContainsFunc(words[:min(len(words), most)], func(word string) bool { return s.opts.Distrusted(tool.Absolute(dir, word)) })
}

func (j *job) unwatch() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, done := range []func(){j.confided, j.distrusted} {
		if done != nil {
			done()
		}
	}
	j.confided, j.distrusted = func() {}, func() {}
}

// makeRoom forgets old jobs, and says why no new one can start.
func (s *Shell) makeRoom(agent string, background bool) error {
	if s.closed {
		return errors.New("somora is stopping")
	}
	running, finished := 0, 0
	for i, j := range slices.Backward(s.jobs) {
		switch {
		case !j.ended():
			if j.background && j.Agent == agent {
				running++
			}
		case j.background && finished < maxFinished:
			finished++
		default:
			s.jobs = slices.Delete(s.jobs, i, i+1)
		}
	}
	if background && running >= maxRunning {
		return fmt.Errorf("%d of your jobs are running, which is the limit; kill one or let it end", running)
	}
	return nil
}

func (j *job) wait(cmd *exec.Cmd, limit time.Duration) {
	timer := time.AfterFunc(limit, func() { j.stop(fmt.Sprintf("it reached its time limit of %s", limit)) })
	err := cmd.Wait()
	timer.Stop()
	j.end()
	switch why := j.stopped.Load(); {
	case why != nil:
		j.outcome = *why
	case errors.Is(err, exec.ErrWaitDelay):
		j.outcome = "exit code 0; what it left running was ended, so use background for that"
	case cmd.ProcessState.ExitCode() < 0:
		j.outcome = fmt.Sprint(err)
	default:
		j.outcome = fmt.Sprintf("exit code %d", cmd.ProcessState.ExitCode())
	}
}

func (j *job) stop(why string) {
	j.stopped.CompareAndSwap(nil, &why)
	j.end()
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) state() string {
	if j.ended() {
		return j.outcome
	}
	return Running
}

func (j *job) describe() Job {
	described := j.Job
	described.State, described.Private, described.Untrusted = j.state(), j.marks.Private(), j.marks.Untrusted()
	return described
}

func (j *job) write(ctx context.Context, input string) error {
	written := make(chan error, 1)
	go func() { // ends with the job at the latest
		_, err := io.WriteString(j.stdin, input)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return fmt.Errorf("job %s takes no input: %s", j.ID, j.state())
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
