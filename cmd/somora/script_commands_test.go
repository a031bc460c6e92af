package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/somora/somora/agents/engine/enginetest"
)

type stateKey struct{}

type scriptState struct {
	models  map[string]*enginetest.Server
	service *exec.Cmd
	exited  chan struct{}
}

func stateOf(ts *testscript.TestScript) *scriptState { return ts.Value(stateKey{}).(*scriptState) }

func wantArgs(ts *testscript.TestScript, neg bool, args []string, n int) {
	if neg || len(args) < n {
		ts.Fatalf("this command takes at least %d arguments, and no !", n)
	}
}

// eventually waits for done, which says what it saw.
func eventually(ts *testscript.TestScript, done func() (saw string, ok bool)) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if saw, ok := done(); ok {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting; last saw:\n%s", saw)
		}
	}
}

func pattern(text string) *regexp.Regexp { return regexp.MustCompile("(?m)" + text) }

func cmdServe(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 0)
	state, log := stateOf(ts), must(os.Create(ts.MkAbs("serve.log")))
	cmd := exec.CommandContext(context.Background(), "somora", append([]string{"serve"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), log, log
	// testscript does not list its variables, so a child reports them.
	ts.Check(ts.Exec("environ"))
	cmd.Env = strings.Split(ts.ReadFile("stdout"), "\x00")
	ts.Check(cmd.Start())
	exited := make(chan struct{})
	state.service, state.exited = cmd, exited
	go func() {
		_, _ = cmd.Wait(), log.Close() // unserve looks at the exit code
		close(exited)
	}()
	ts.Defer(func() {
		_ = cmd.Process.Kill() // it may have ended
		<-exited
		text, _ := os.ReadFile(log.Name())
		ts.Logf("[serve.log]\n%s", text)
		if strings.Contains(string(text), "DATA RACE") {
			ts.Fatalf("the service has a data race")
		}
	})
	eventually(ts, func() (string, bool) {
		select {
		case <-exited:
			ts.Fatalf("serve ended")
		default:
		}
		text := ts.ReadFile(log.Name())
		url := pattern(`^Serving .* at (http://\S+)\n`).FindStringSubmatch(text)
		if url != nil {
			ts.Setenv("URL", url[1])
		}
		return text, url != nil
	})
	ts.Setenv("KEY", strings.TrimSpace(ts.ReadFile(filepath.Join(ts.Getenv("SOMORA_HOME"), "server.key"))))
	eventually(ts, func() (string, bool) {
		_, body := callService(ts, nil, http.MethodGet, "/health", "")
		return body, strings.Contains(body, `"pending":0`)
	})
}

func cmdUnserve(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 0)
	state, kill := stateOf(ts), slices.Contains(args, "-kill")
	if kill || state.service.Process.Signal(os.Interrupt) != nil {
		kill = state.service.Process.Kill() == nil // Windows has no interrupt to send
	}
	<-state.exited
	if !kill && !state.service.ProcessState.Success() {
		ts.Fatalf("serve ended with %v", state.service.ProcessState)
	}
}

func cmdAwait(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 2)
	eventually(ts, func() (saw string, ok bool) {
		for _, path := range must(filepath.Glob(ts.MkAbs(args[0]))) {
			text, err := os.ReadFile(path)
			saw, ok = saw+string(text), ok || err == nil && pattern(args[1]).Match(text)
		}
		return saw, ok
	})
}

func cmdUntil(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 2)
	eventually(ts, func() (string, bool) {
		_ = ts.Exec(args[1], args[2:]...) // it may fail until then
		output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
		return output, pattern(args[0]).MatchString(output)
	})
}

func cmdAppend(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 2)
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o700))
	file := must(os.OpenFile(ts.MkAbs(args[0]), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	must(file.WriteString(strings.Join(args[1:], "\n") + "\n"))
	ts.Check(file.Close())
}

func cmdConfigure(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 1)
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("SOMORA_HOME"), "config.yaml"), []byte(baseConfig+ts.ReadFile(args[0])), 0o600))
}

func cmdCapture(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 2)
	match := pattern(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("stdout has no match with a group for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func cmdModel(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 1)
	var script []enginetest.Reply
	for _, file := range args[1:] {
		replies := json.NewDecoder(strings.NewReader(ts.ReadFile(file)))
		replies.DisallowUnknownFields()
		for replies.More() {
			var reply enginetest.Reply
			ts.Check(replies.Decode(&reply))
			script = append(script, reply)
		}
	}
	model := enginetest.New(script...)
	ts.Defer(model.Close)
	ts.Setenv(args[0], model.URL)
	stateOf(ts).models[args[0]] = model
}

func cmdRequests(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 1)
	model, least := stateOf(ts).models[args[0]], 0
	if len(args) > 1 {
		least = must(strconv.Atoi(args[1]))
	}
	eventually(ts, func() (string, bool) {
		n := len(model.Requests())
		return fmt.Sprint(n, " requests"), n >= least
	})
	out := ts.Stdout() // replaces the last output, even with nothing
	for _, request := range model.Requests() {
		fmt.Fprintln(out, request.Body)
	}
}

func cmdHTTP(ts *testscript.TestScript, neg bool, args []string) {
	var headers []string
	for ; len(args) > 1 && args[0] == "-H"; args = args[2:] {
		headers = append(headers, args[1])
	}
	wantArgs(ts, false, args, 2)
	status, body := callService(ts, headers, args[0], args[1], strings.Join(args[2:], " "))
	fmt.Fprintf(ts.Stdout(), "%d\n%s", status, body)
	if refused := status >= http.StatusBadRequest; refused != neg {
		ts.Fatalf("the status is %d", status)
	}
}

func callService(ts *testscript.TestScript, headers []string, method, path, body string) (status int, reply string) {
	req := must(http.NewRequestWithContext(context.Background(), method, ts.Getenv("URL")+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+ts.Getenv("KEY"))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		req.Header.Set(name, strings.TrimSpace(value))
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	resp, err := http.DefaultClient.Do(req)
	ts.Check(err)
	defer func() { ts.Check(resp.Body.Close()) }()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}
