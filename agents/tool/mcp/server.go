package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/agents/tool"
)

const (
	connectTime = 15 * time.Second
	callTime    = time.Minute
	minPause    = time.Second
	maxPause    = time.Minute
	// retryWait is how long a turn waits for a server that has failed before.
	retryWait = 2 * time.Second
	maxTools  = 1000
)

type server struct {
	client *Client
	name   string
	cfg    tool.MCPServer
	turn   chan struct{} // held during a call, unless calls may overlap

	mu      sync.Mutex
	state   string
	problem string
	session *sdk.ClientSession
	tools   []tool.Tool
	tried   chan struct{} // closed when the latest try to connect has an outcome
	active  bool          // it is connecting or connected
	pause   time.Duration
	retryAt time.Time
}

func millis(ms int, otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(ms)*time.Millisecond, otherwise)
}

func (s *server) disabled() bool { return s.cfg.Enabled != nil && !*s.cfg.Enabled }
func (s *server) local() bool    { return s.cfg.Local != nil && *s.cfg.Local }

// knowsPrivate reports whether its answers may hold private text.
func (s *server) knowsPrivate() bool { return s.local() && s.client.opts.HasPrivate() }

func (s *server) held() bool {
	onThisMachine := s.cfg.Command != ""
	if u, err := url.Parse(s.cfg.URL); err == nil && !onThisMachine {
		addr, _ := netip.ParseAddr(u.Hostname())
		onThisMachine = addr.IsLoopback() || addr.IsUnspecified() || strings.EqualFold(u.Hostname(), "localhost")
	}
	return s.cfg.Local == nil && onThisMachine && s.client.opts.HasPrivate()
}

func (s *server) serves(turn *tool.Turn) bool {
	named := len(s.cfg.Agents) == 0 || slices.ContainsFunc(s.cfg.Agents, func(name string) bool { return strings.EqualFold(name, turn.Agent) })
	return named && !s.disabled() && !s.held() && (turn.Local || !s.knowsPrivate())
}

// filteredOut reports whether a filter lets none of the server's tools through,
// whatever they are called.
func (s *server) filteredOut(f tool.Filter) bool {
	prefix := strings.ToLower(toolName(s.name, ""))
	couldMatch := func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		fixed := pattern[:strings.IndexAny(pattern+"*", "*?[")]
		return tool.Match(pattern, "", toolset) || strings.HasPrefix(pattern, prefix) || fixed != pattern && strings.HasPrefix(prefix, fixed)
	}
	closed := func(list []string) bool { return !slices.ContainsFunc(list, couldMatch) }
	denied := slices.ContainsFunc(f.Deny, func(pattern string) bool {
		return tool.Match(pattern, prefix, toolset) && (strings.HasSuffix(pattern, "*") || strings.Contains(pattern, ":"))
	})
	return f.Within != nil && s.filteredOut(*f.Within) || slices.ContainsFunc(f.Only, closed) ||
		len(f.Allow) > 0 && closed(f.Allow) || len(f.Allow) == 0 && denied
}

func (s *server) status() Status {
	switch {
	case s.disabled():
		return Status{Name: s.name, State: Disabled}
	case s.held():
		return Status{Name: s.name, State: Held, Problem: fmt.Sprintf("it runs on this machine, where it could read your private notes; "+
			"set mcp.servers.%s.local to false if it reads no notes, or to true to keep it for local models", s.name)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Name: s.name, State: s.state, Problem: s.problem}
	for _, t := range s.tools {
		status.Tools = append(status.Tools, t.Name)
	}
	return status
}

func (s *server) offered() []tool.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// connect starts to connect if it is time to. The channel closes with the outcome.
func (s *server) connect() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active || time.Now().Before(s.retryAt) {
		return s.tried
	}
	tried := make(chan struct{})
	if s.tried = tried; s.client.life.Err() != nil {
		close(tried)
		return tried
	}
	s.active = true
	s.client.workers.Go(func() {
		settle := sync.OnceFunc(func() { close(tried) })
		defer settle()
		s.fail(s.run(settle))
	})
	return tried
}

func orSoon(done <-chan struct{}) <-chan struct{} {
	select {
	case <-done:
		return done
	default:
	}
	ctx, cancel := context.WithTimeout(context.Background(), retryWait)
	go func() {
		defer cancel()
		select {
		case <-done:
		case <-ctx.Done():
		}
	}()
	return ctx.Done()
}

// run connects, and returns why the connection has failed or ended.
func (s *server) run(connected func()) error {
	life, end := context.WithCancelCause(s.client.life)
	defer end(nil)
	link, err := s.open()
	if err != nil {
		return err
	}
	defer link.end()
	limit := millis(s.cfg.ConnectTimeoutMs, connectTime)
	timer := time.AfterFunc(limit, func() {
		end(fmt.Errorf("it did not answer within %s; if it starts slowly, raise connectTimeoutMs", limit))
	})
	defer timer.Stop()
	defer context.AfterFunc(life, link.end)()
	changed := make(chan struct{}, 1)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "somora", Version: s.client.opts.Version}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	}).Connect(life, link.transport, nil)
	if err != nil {
		return link.explain(cmp.Or(context.Cause(life), err))
	}
	defer func() { _ = session.Close() }() // it has failed already, or somora stops
	go func() { end(cmp.Or(session.Wait(), errors.New("it closed the connection"))) }()
	for {
		if err := s.list(life, session); err != nil {
			return link.explain(cmp.Or(context.Cause(life), err))
		}
		timer.Stop()
		connected()
		select {
		case <-changed:
		case <-life.Done():
			return link.explain(context.Cause(life))
		}
	}
}

func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	var tools []tool.Tool
	filter, count := tool.Filter{Only: [][]string{s.cfg.Tools.Include}, Deny: s.cfg.Tools.Exclude}, 0
	if len(s.cfg.Tools.Include) == 0 {
		filter.Only = nil
	}
	for remote, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if count++; count > maxTools {
			return fmt.Errorf("it lists more than %d tools", maxTools)
		}
		if filter.Allows(remote.Name, "") {
			tools = append(tools, s.wrap(remote))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.problem, s.session, s.tools = Connected, "", session, tools
	return nil
}

func (s *server) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == Connected && time.Since(s.retryAt) > maxPause {
		s.pause = 0 // it had been well for a while
	}
	s.state, s.problem, s.session, s.tools, s.active = Failed, s.client.opts.Secrets.Hide(err.Error()), nil, nil, false
	if errors.Is(err, errAuth) {
		s.state = NeedsAuth
	}
	s.pause = min(max(2*s.pause, minPause), maxPause)
	s.retryAt = time.Now().Add(s.pause)
}
