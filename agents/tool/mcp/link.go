package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/child"
	"github.com/somora/somora/vault/note"
)

const (
	// grace is how long a program gets to end by itself.
	grace     = 500 * time.Millisecond
	maxAnswer = sdk.DefaultMaxEventSize
)

var errAuth = errors.New("it refuses somora; put a valid token in its headers in config.yaml")

// A link is the way to one server.
type link struct {
	transport sdk.Transport
	end       func()
	explain   func(error) error
}

func (s *server) open() (*link, error) {
	if s.cfg.Command != "" {
		return s.startProgram()
	}
	trip := &headers{values: s.cfg.Headers}
	client := &http.Client{Transport: trip, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if req.URL.Host != via[0].URL.Host || req.URL.Scheme != via[0].URL.Scheme || len(via) > 5 {
			return fmt.Errorf("it redirects to %s://%s; if you trust that, put it in the url", req.URL.Scheme, req.URL.Host)
		}
		return nil
	}}
	return &link{
		transport: &sdk.StreamableClientTransport{Endpoint: s.cfg.URL, HTTPClient: client},
		end:       func() {},
		explain: func(err error) error {
			if trip.refused.Load() {
				return errAuth
			}
			if failed, ok := errors.AsType[*url.Error](err); ok { // the address may hold a key
				return fmt.Errorf("%w; check its url, and that it is running", failed.Err)
			}
			return err
		},
	}, nil
}

// headers adds the configured headers to each request.
type headers struct {
	values  map[string]string
	refused atomic.Bool
}

func (h *headers) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h.values {
		if !strings.EqualFold(name, "Accept") { // the protocol needs its own
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && req.Method == http.MethodPost {
		h.refused.Store(resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden)
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswer) // the SDK bounds events and lines, but not a plain body
	}
	return resp, err
}

func (s *server) startProgram() (*link, error) {
	opts := s.client.opts
	program := s.cfg.Command
	if strings.HasPrefix(program, "~") {
		program = tool.Absolute(opts.Home, program)
	}
	cmd := exec.Command(program, s.cfg.Args...) //nolint:noctx // end also ends its descendants
	log := &child.Log{Keep: 300}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = tool.Absolute(opts.Home, s.cfg.Cwd), child.Environ(opts.Secrets, nil), log, time.Second
	for name, value := range s.cfg.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// Not cmd.StdoutPipe, which Wait would close before its last lines are read.
	stdout, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Close() }() // the program has its own copy
	cmd.Stdout = w
	stdin, err := cmd.StdinPipe()
	var kill func()
	if err == nil {
		kill, err = child.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; check its command (the program alone, with the rest in args) and cwd", err), stdout.Close())
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // what it wrote last says more than its exit code
		kill()
		close(exited)
	}()
	l := &link{transport: &sdk.IOTransport{Reader: stdout, Writer: stdin}}
	l.end = func() {
		_ = stdin.Close() // asks it to end
		select {
		case <-exited:
		case <-time.After(grace):
		}
		kill()
		<-exited
		_ = stdout.Close()
	}
	l.explain = func(err error) error {
		l.end()
		if said, _ := log.Since(0); strings.TrimSpace(said) != "" {
			return fmt.Errorf("%w; it wrote: %s", err, note.OneLine(said))
		}
		return err
	}
	return l, nil
}
