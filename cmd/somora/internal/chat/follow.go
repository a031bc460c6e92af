package chat

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

const (
	historyRows = 300
	recapTurns  = 3 // shown on entering a session
	maxPause    = 5 * time.Second
)

// open makes a session the current one. If that fails, the last one stays.
func (c *Chat) open(ctx context.Context, lane server.Lane, create bool) error {
	state, err := c.Session(ctx, lane)
	if create && lane.Session != "" && notFound(err) {
		if _, err = c.CreateSession(ctx, cmp.Or(lane.Agent, agents.Somora), lane.Session); err == nil {
			state, err = c.Session(ctx, lane)
		}
	}
	if agent := strings.ToLower(lane.Agent); notFound(err) && slices.Contains([]string{"", agents.Somora, agents.Recall}, agent) {
		if _, absent := c.Session(ctx, server.Lane{Agent: agent}); notFound(absent) {
			return &server.Error{Status: http.StatusNotFound, Message: "a chat needs an agent: `somora agent list` names them, and `somora init` writes the starter team"}
		}
	}
	if err != nil {
		return err
	}
	lane = server.Lane{Agent: state.Agent, Session: state.Session}
	following, cancel := context.WithCancel(c.life)
	conn, err := c.connect(following, lane)
	if err != nil {
		cancel()
		return err
	}
	if c.unfollow != nil {
		c.unfollow()
	}
	c.update(func() {
		c.snapshot = snapshot{state: state, files: c.files, pinned: c.pinned}
		c.sent, c.said, c.shown = nil, "", 0
		c.greet()
		c.catchUp(conn, true)
	})
	done := make(chan struct{})
	c.unfollow = func() { cancel(); <-done }
	go func() {
		defer close(done)
		c.follow(following, lane, conn.events)
	}()
	return nil
}

func (c *Chat) greet() {
	if c.pick == nil {
		return
	}
	page := c.front.page()
	c.put(prompt, page.Item(termtext.Bold, "── ", c.state.Agent+" · "+c.state.Session))
	if c.state.Model == "" && c.pinned.Ref == "" {
		c.note(termtext.Yellow, "! ", "No model is set up, so answers quote your notes. `somora init` offers the models that it finds.")
	}
}

// A connection is a stream, and what had happened when it was opened.
type connection struct {
	events client.Events
	rows   []vault.SessionRow
	work   server.SessionWork
	health server.Health
}

func (c *Chat) connect(ctx context.Context, lane server.Lane) (conn connection, err error) {
	if conn.events, err = c.Watch(ctx, lane); err != nil {
		return conn, err
	}
	// In this order, a turn that ends meanwhile is in the one or in the other.
	var history server.ChatHistory
	if conn.work, err = c.SessionWork(ctx, lane); err == nil {
		history, err = c.ChatHistory(ctx, lane, historyRows)
	}
	if err == nil {
		conn.health, err = client.Get[server.Health](ctx, c.Client, "/health")
	}
	if conn.rows = history.Events; err != nil {
		_ = conn.events.Close() // it was only read
	}
	return conn, err
}

// follow shows a session's events until ctx ends, through any change of owner.
func (c *Chat) follow(ctx context.Context, lane server.Lane, events client.Events) {
	for {
		for e, err := events.Next(); err == nil; e, err = events.Next() {
			c.update(func() { c.apply(e) })
			if e.Phase == event.End || e.Type == event.Model || e.Type == event.Reset {
				c.Refresh(ctx)
			}
		}
		_ = events.Close() // it was only read
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, maxPause) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			conn, err := c.connect(ctx, lane)
			if err == nil {
				events = conn.events
				c.update(func() { c.catchUp(conn, false) })
				c.Refresh(ctx)
				break
			}
			c.update(func() {
				if ctx.Err() == nil && !c.offline {
					c.offline = true
					c.fail("Lost the session, and will keep trying: " + err.Error())
				}
			})
		}
	}
}

// Refresh reads the session's settings and gauge again.
func (c *Chat) Refresh(ctx context.Context) {
	if state, err := c.Session(ctx, c.Lane()); err == nil { // otherwise the old figures stand
		c.update(func() { c.state = state })
	}
}

// catchUp prints the turns that were missed, or on entering the last few.
func (c *Chat) catchUp(conn connection, entering bool) {
	if entering { // old failures are not this chat's
		defer func(failed bool) { c.failed = failed }(c.failed)
	}
	turns := splitTurns(conn.rows)
	for i, turn := range turns {
		id, end := turnID(turn), turn[len(turn)-1]
		finished := end.Kind == vault.RowTurnEnd && !end.Held
		if entering && turn[0].Origin != nil && turn[0].Origin.Kind == "human" {
			c.past = append(c.past, turn[0].Text)
		}
		switch {
		case entering && (c.pick == nil || i < len(turns)-recapTurns), !entering && (c.ended[id] || !finished && c.begun[id]):
		case !entering && (c.begun[id] || id == c.running):
			c.replay(slices.DeleteFunc(turn, func(row vault.SessionRow) bool { return row.Kind != vault.RowAssistant && row.Kind != vault.RowError }))
		default:
			if entering && i > 0 && i == len(turns)-recapTurns {
				c.note(termtext.Dim, "", "Earlier turns are left out; /history shows more.")
			}
			c.replay(turn)
		}
		if c.begun[id] = true; finished {
			c.ended[id], c.replayed[id] = true, true
		}
	}
	c.offline, c.questions, c.waiting = false, nil, nil
	// A command that has become the owner lists the last one's work, but leaves it alone.
	orphaned := !entering && !conn.health.Serving
	for _, job := range conn.work.Queued {
		if orphaned {
			job.State = "waits for `somora serve`"
			c.sent = slices.DeleteFunc(c.sent, func(id string) bool { return id == job.ID })
		}
		c.waiting = append(c.waiting, waiting{job.ID, job.State, untitled(job.Title)})
	}
	if active := conn.work.Active; c.running != "" && (orphaned || active == nil || active.ID != c.running) {
		if !c.ended[c.running] {
			c.flush()
			c.fail("somora stopped, which cut this turn off. Send the message again.")
		}
		c.endTurn(c.running)
	}
}

// splitTurns cuts rows before each message that began a turn.
func splitTurns(rows []vault.SessionRow) (turns [][]vault.SessionRow) {
	for _, row := range rows {
		if row.Kind == vault.RowUser && !row.Steer || len(turns) == 0 {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], row)
	}
	return turns
}

func turnID(turn []vault.SessionRow) (id string) {
	for _, row := range turn {
		id = cmp.Or(row.TurnID, id)
	}
	return id
}

// replay prints rows of the session's file much as their events were.
func (c *Chat) replay(rows []vault.SessionRow) {
	for _, row := range rows {
		switch row.Kind {
		case vault.RowUser:
			from := ""
			if row.Origin != nil && row.Origin.Kind != "human" {
				from = cmp.Or(row.FromAgent, row.Origin.Door, inbox.OriginAgent)
			}
			c.heard(row.Text, from, row.Attachments)
		case vault.RowToolCall:
			c.answer(row.Text)
			c.put(aside, c.front.page().Line(termtext.Dim, fmt.Sprintf("· %s %s", row.Tool, row.Input)))
		case vault.RowAssistant:
			c.answer(row.Text)
		case vault.RowError:
			c.answer(cmp.Or(row.Text, c.said))
			c.fail(row.Message)
		}
	}
}
