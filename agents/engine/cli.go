package engine

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/agents/tool/child"
)

// A launch is one run of a vendor's program, in an empty folder of its own.
type launch struct {
	dir    string
	bridge *bridge // nil if no tools are offered
	args   []string
	env    []string
	stdin  string
	err    error // the first file that could not be written
}

// file keeps text out of the command line, which other users can read.
func (l *launch) file(name, content string) string {
	path := filepath.Join(l.dir, name)
	l.err = cmp.Or(l.err, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// A dialect is what differs between the programs. One is made for each run.
type dialect interface {
	prepare(l *launch, req Request)
	// read takes a line of output, and returns an error to end the run.
	read(event gjson.Result) error
	// outcome gives the reply so far, and whether the program called it complete.
	outcome() (Reply, bool)
}

// A program is the part of a CLI engine that both share.
type program struct {
	Endpoint
	login string // the command that signs in
}

func (p program) chat(ctx context.Context, req Request, speak func() dialect) (Reply, error) {
	var acted atomic.Bool
	req.Sampling = Sampling{} // neither program takes any
	return negotiate(req, func(req Request) (Reply, error) {
		reply, err := p.run(ctx, req, speak(), &acted)
		if failure, ok := errors.AsType[*Error](err); ok && acted.Load() {
			failure.objection = "" // a second try would run the tools again
		}
		return reply, err
	})
}

func (p program) run(ctx context.Context, req Request, d dialect, acted *atomic.Bool) (Reply, error) {
	dir, err := os.MkdirTemp("", "somora-cli-")
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	call, silence, done := p.watch(ctx)
	defer done()
	l := &launch{dir: dir, env: cliEnvironment()}
	var inTool atomic.Bool
	if len(req.Tools) > 0 && req.Run != nil && !req.NoCalls {
		l.bridge, err = openBridge(call, req.Tools, func(ctx context.Context, c Call) Message {
			acted.Store(true)
			inTool.Store(true) // the program is rightly silent while a tool waits for the user
			silence.Stop()
			defer func() { inTool.Store(false); silence.Reset(p.Patience) }()
			return req.Run(ctx, c)
		})
		if err != nil {
			return Reply{}, err
		}
		defer l.bridge.close()
	}
	if d.prepare(l, req); l.err != nil {
		return Reply{}, l.err
	}

	stderr := child.Log{Keep: 4096}
	output, stdout := io.Pipe()
	cmd := exec.CommandContext(call, p.Command, l.args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, l.env, strings.NewReader(l.stdin), stdout, &stderr
	cmd.WaitDelay = time.Second
	end, err := child.Start(cmd)
	if err != nil {
		return Reply{}, cmp.Or(ctx.Err(), error(p.down("cannot be started ("+p.quote(err.Error())+")")))
	}
	defer end() // with whatever it has started, such as the real binary behind an npm wrapper
	context.AfterFunc(call, end)
	exit := make(chan error, 1)
	go func() {
		exit <- cmd.Wait()
		_ = stdout.Close()
	}()
	var failure error
	complete := false
	for lines := bufio.NewReader(io.LimitReader(output, maxReply)); failure == nil && !complete && err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if !inTool.Load() {
			silence.Reset(p.Patience)
		}
		if bytes.HasPrefix(line, []byte("{")) && gjson.ValidBytes(line) {
			failure = d.read(gjson.ParseBytes(line))
			var sofar Reply
			if sofar, complete = d.outcome(); req.Used != nil {
				req.Used(sofar.Usage)
			}
		}
	}
	silent := call.Err() != nil
	go func() { _, _ = io.Copy(io.Discard, output) }()
	if complete { // it may have a refreshed login to save
		silence.Reset(2 * time.Second)
	} else {
		done()
	}
	ended := <-exit

	reply, _ := d.outcome()
	log, _ := stderr.Since(0)
	switch {
	case complete:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case failure != nil:
		return reply, failure
	case silent:
		return reply, p.down("said nothing for " + p.Patience.String())
	case strings.TrimSpace(log) != "" && ended != nil:
		return reply, p.explain(0, lastWords(log))
	}
	return reply, p.down(brokeOff)
}

// cliEnvironment is ours without keys, and without what would make a program
// use an account, address or session other than its own login.
func cliEnvironment() []string {
	own := []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_GIT_BASH_PATH", "CODEX_HOME", "CODEX_CA_CERTIFICATE"}
	env := slices.DeleteFunc(child.Environ(func() []string { return nil }, own), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !slices.Contains(own, name) && slices.ContainsFunc([]string{"ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_"}, func(p string) bool { return strings.HasPrefix(name, p) })
	})
	direct := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+",127.0.0.1", ",") // the bridge
	return append(env, "NO_PROXY="+direct, "no_proxy="+direct)
}

// lastWords starts at the last line that names an error, if there is one.
func lastWords(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	for i, line := range slices.Backward(lines) {
		if mentions(line, "error") {
			return strings.Join(lines[i:], " ")
		}
	}
	return lines[len(lines)-1]
}

// transcript gives a conversation to a program that takes one prompt and, as
// somora runs it, remembers nothing. The parts keep their bytes from turn to turn.
func transcript(messages []Message) (parts []Message) {
	if len(messages) == 1 {
		return messages
	}
	parts = append(parts, Message{Text: "This is the conversation so far, one JSON object for each message. You are the assistant. Reply to its end, in plain words."})
	for _, m := range messages {
		row := object{"role": m.Role, "text": m.Text}
		for i, c := range m.Calls {
			row[fmt.Sprint("call", i+1)] = object{"tool": c.Name, "input": c.input()}
		}
		parts = append(parts, Message{Text: encode(row), Images: m.Images})
	}
	return parts
}
