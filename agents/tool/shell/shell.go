// Package shell gives agents that the home's config names the tools exec and
// process.
//
// A command has the user's full power; the guard rails only stop accidents. It
// can read any note, so while the vault has private ones, only local models get
// the shell, and what it prints counts as private. No mark can follow what it
// does with private text outside the workspace, so such a command always asks.
package shell

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/tool"
)

var (
	//go:embed exec.md
	execDescription string
	//go:embed process.md
	processDescription string
)

// WakeFrame goes with the turn that tells an agent of a job's end.
//
//go:embed wake.md
var WakeFrame string

const (
	defaultTime       = 2 * time.Minute
	maxTime           = 30 * time.Minute
	maxBackgroundTime = 24 * time.Hour
	maxRunning        = 16 // background jobs of one agent
	maxFinished       = 32 // that are remembered
)

// Options are what a Shell needs.
type Options struct {
	Config     tool.Config
	Home       string
	Secrets    tool.Secrets
	HasPrivate func() bool // whether the vault has private notes
	// Confide makes private what changes in a turn's workspace until done is called.
	Confide func(*tool.Turn) (done func(), err error)
	// Distrust does the same for untrusted text, and Distrusted knows such files.
	Distrust   func(*tool.Turn) (done func(), err error)
	Distrusted func(abs string) bool
	// Wake queues a turn that tells an agent of a job's end. If it is nil, nothing
	// outlasts the turn for long, and background jobs are refused.
	Wake func(j Job, text string)
}

// A Shell runs commands. It is safe for concurrent use.
type Shell struct {
	opts    Options
	running sync.WaitGroup
	lost    []Job // that the last service left running

	mu     sync.Mutex
	jobs   []*job
	closed bool
}

// New returns a shell. The caller must close it.
func New(opts Options) *Shell {
	s := &Shell{opts: opts}
	if opts.Wake != nil {
		s.lost = s.remembered()
	}
	return s
}

// Tools returns exec and process.
func (s *Shell) Tools() tool.List {
	name := program("")[0]
	tools := tool.List{
		tool.New("exec", "exec", strings.ReplaceAll(execDescription, "{shell}", name+" on "+runtime.GOOS), s.exec),
		tool.New("process", "exec", processDescription, s.process).Choose("action", "list", "poll", "log", "write", "kill"),
	}
	for i := range tools {
		tools[i].Exposes = s.exposes
		tools[i].Offered = func(turn *tool.Turn) bool {
			return s.opts.Config.Shell.Allows(turn.Agent) && (turn.Local || !s.LocalOnly())
		}
	}
	tools[0].Timeout = maxTime + time.Minute
	return tools
}

// LocalOnly reports whether the shell is kept from models that are not local.
func (s *Shell) LocalOnly() bool { return !s.opts.Config.Shell.RemoteModels && s.opts.HasPrivate() }

// exposes reports whether a turn's commands could come by private text.
func (s *Shell) exposes(turn *tool.Turn) bool { return turn.Private() || s.LocalOnly() }

type execInput struct {
	Command    string `json:"command"`
	Cwd        string `json:"cwd,omitempty"`
	Timeout    int    `json:"timeout_seconds,omitempty" jsonschema:"120 by default"`
	Background bool   `json:"background,omitempty"`
}

// Risk implements [tool.Risky]. Nobody is asked about a command that will be refused.
func (in execInput) Risk() string {
	switch {
	case refuse(in.Command) != nil:
		return ""
	case in.Cwd != "":
		return fmt.Sprintf("run `%s` in %s", in.Command, in.Cwd)
	}
	return fmt.Sprintf("run `%s`", in.Command)
}

func (in execInput) limit() time.Duration {
	usual, most := defaultTime, maxTime
	if in.Background {
		usual, most = maxBackgroundTime, maxBackgroundTime
	}
	if in.Timeout <= 0 {
		return usual
	}
	return time.Duration(min(in.Timeout, int(most.Seconds()))) * time.Second
}

func (s *Shell) exec(ctx context.Context, turn *tool.Turn, in execInput) (tool.Result, error) {
	if err := refuse(in.Command); err != nil {
		return tool.Result{}, err
	}
	if in.Background && s.opts.Wake == nil {
		return tool.Result{}, errors.New("background commands need `somora serve`, which is not running; run it in the foreground")
	}
	dir, err := s.opts.Config.Folder(s.opts.Home, cmp.Or(turn.Project, turn.Workspace))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return tool.Result{}, err
	}
	in.Cwd = tool.Absolute(dir, in.Cwd)
	if info, err := os.Stat(in.Cwd); err != nil || !info.IsDir() {
		return tool.Result{}, fmt.Errorf("there is no folder %s; create it, or leave cwd out", in.Cwd)
	}
	j, err := s.start(turn, in)
	if err != nil {
		return tool.Result{}, err
	}
	if in.Background {
		return tool.Result{Text: fmt.Sprintf("Started as job %s. You will be told when it ends.", j.ID)}, nil
	}
	defer context.AfterFunc(ctx, func() { j.stop("was stopped") })()
	<-j.done
	return s.report(j, true), ctx.Err()
}

type processInput struct {
	Action string `json:"action"`
	ID     string `json:"id,omitempty" jsonschema:"of the job"`
	Input  string `json:"input,omitempty" jsonschema:"for write; end a line with \\n"`
}

// Risk implements [tool.Risky]: a job may be a shell that runs its input.
func (in processInput) Risk() string {
	if in.Action != "write" || refuse(in.Input) != nil {
		return ""
	}
	return fmt.Sprintf("send %q to job %s", in.Input, in.ID)
}

func (s *Shell) process(ctx context.Context, turn *tool.Turn, in processInput) (tool.Result, error) {
	s.mu.Lock()
	jobs := slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool {
		return !j.background || j.Agent != turn.Agent || j.Session != turn.Session
	})
	s.mu.Unlock()
	if in.Action == "list" {
		return list(jobs), nil
	}
	at := slices.IndexFunc(jobs, func(j *job) bool { return j.ID == in.ID })
	if at < 0 {
		return tool.Result{}, fmt.Errorf("this conversation has no job %q; the action list shows those that somora remembers", in.ID)
	}
	j := jobs[at]
	switch in.Action {
	case "poll", "log":
	case "kill":
		j.awaited.Store(true)
		j.stop("was killed")
		<-j.done
	case "write":
		if err := s.feed(j, turn, in.Input); err != nil {
			return tool.Result{}, err
		}
		if err := j.write(ctx, in.Input); err != nil {
			return tool.Result{}, err
		}
	default:
		return tool.Result{}, errors.New("the action must be list, poll, log, write or kill")
	}
	return s.report(j, in.Action == "log"), nil
}

func list(jobs []*job) (result tool.Result) {
	for _, j := range jobs {
		result.Text += fmt.Sprintf("%s %s: %s\n", j.ID, j.state(), j.Command)
		result.Private, result.Untrusted = result.Private || j.marks.Private(), result.Untrusted || j.marks.Untrusted()
	}
	result.Text = cmp.Or(result.Text, "There are no jobs.")
	return result
}

// report gives a job's state, and its output: all of it, or what is new.
func (s *Shell) report(j *job, all bool) tool.Result {
	state, from := j.state(), j.read.Load()
	if all {
		from = 0
	}
	output, end := j.log.Since(from)
	j.read.Store(end)
	if output = s.opts.Secrets.Hide(output); output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return tool.Result{Text: output + "[" + state + "]", Private: j.marks.Private() || s.LocalOnly(), Untrusted: j.marks.Untrusted()}
}

// Jobs returns the background jobs that run or have lately ended, oldest first.
func (s *Shell) Jobs() (jobs []Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if j.background {
			jobs = append(jobs, j.describe())
		}
	}
	return jobs
}

// Close ends every command, and returns when the agents have been told.
func (s *Shell) Close() {
	s.mu.Lock()
	s.closed = true
	for _, j := range s.jobs {
		j.stop("somora stopped")
	}
	s.mu.Unlock()
	s.running.Wait()
}
