// Package mcp gives agents the tools of the MCP servers in the home's config.
//
// A server starts when a turn first may use it. One that fails is tried again by
// a later turn, after a pause that grows from one second to a minute; nothing
// runs on a timer. A call is never sent twice.
//
// A private turn calls only servers marked local, and asks before one may write. A server on this machine can
// read the vault, so while that has private notes, it is held back until the
// config says whether it is local.
package mcp

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/somora/somora/agents/tool"
)

// The states of a server.
const (
	Pending   = "pending" // no turn has needed it yet
	Connected = "connected"
	Failed    = "failed"
	NeedsAuth = "needs-auth"
	Disabled  = "disabled"
	Held      = "held" // until the config says whether it is local
)

// Status says how a server is.
type Status struct {
	Name    string   `json:"name"`
	State   string   `json:"state"`
	Tools   []string `json:"tools,omitempty"`
	Problem string   `json:"problem,omitempty"` // the cause and the remedy
}

// Options are what a Client needs.
type Options struct {
	Config     tool.MCP
	Home       string // where programs start, unless they have a cwd
	Version    string
	Secrets    tool.Secrets
	HasPrivate func() bool // whether the vault has private notes
	// Confide makes private what changes in a turn's workspace until done is called.
	Confide func(*tool.Turn) (done func(), err error)
}

// A Client is a [tool.Source]. It is safe for concurrent use.
type Client struct {
	opts    Options
	servers []*server
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// New returns a client that has started nothing. The caller must close it.
func New(opts Options) *Client {
	c := &Client{opts: opts}
	c.life, c.stop = context.WithCancel(context.Background())
	for _, name := range slices.Sorted(maps.Keys(opts.Config.Servers)) {
		c.servers = append(c.servers, &server{client: c, name: name, cfg: opts.Config.Servers[name], state: Pending, turn: make(chan struct{}, 1)})
	}
	return c
}

// Tools connects to the servers that the turn may use, and returns their tools.
func (c *Client) Tools(ctx context.Context, turn *tool.Turn) (tools []tool.Tool) {
	servers := slices.DeleteFunc(slices.Clone(c.servers), func(s *server) bool { return !s.serves(turn) || s.filteredOut(turn.Tools) })
	awaited := make([]<-chan struct{}, len(servers))
	for i, s := range servers {
		// Only the first try may keep a turn waiting for long.
		first := s.status().State == Pending
		if awaited[i] = s.connect(); !first {
			awaited[i] = orSoon(awaited[i])
		}
	}
	for i, s := range servers {
		select {
		case <-awaited[i]:
		case <-ctx.Done():
		}
		tools = append(tools, s.offered()...)
	}
	return tools
}

// Check connects to every server that is turned on, and returns their states.
func (c *Client) Check(ctx context.Context) []Status {
	var awaited []<-chan struct{}
	for _, s := range c.servers {
		if state := s.status().State; state != Disabled && state != Held {
			awaited = append(awaited, s.connect())
		}
	}
	for _, done := range awaited {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	return c.Status()
}

// Status returns the servers' states, by name. It starts none.
func (c *Client) Status() (all []Status) {
	for _, s := range c.servers {
		all = append(all, s.status())
	}
	return all
}

// Close ends every connection and program.
func (c *Client) Close() {
	c.stop()
	for _, s := range c.servers {
		s.mu.Lock() // whoever holds it may still add a worker
		s.state = Disabled
		s.mu.Unlock()
	}
	c.workers.Wait()
}
