// Package chat is `somora chat`: a conversation in the terminal, held through
// the HTTP routes alone.
//
// A [Chat] follows one session's events and carries out what the user enters.
// It prints whatever is finished, once, and the terminal's scrollback keeps it;
// what still changes is a small snapshot that the front redraws. There are two
// fronts: a screen with an editor, and plain lines for pipes. All text passes
// through termtext on its way to either.
//
// A slash command is a [Command]; see commands.go to add one.
package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// Options say how a chat begins.
type Options struct {
	Lane server.Lane
	// Provider and Model hold for each message, until /model chooses another.
	Provider, Model string
	Resume          bool   // begin with the session picker
	First           string // a message to begin with
	Attach          []string
	Attended        bool // a person can answer questions
}

// A front shows a chat. Its methods are called with the chat locked.
type front interface {
	page() termtext.Page
	// print adds finished text. An aside tells of the work, and is no result.
	print(painted string, aside bool)
	show(snapshot)
}

// A Choice is one line of a picker.
type Choice struct{ Value, Detail string }

// A Chat is safe for concurrent use, but takes what the user enters one at a time.
type Chat struct {
	*client.Client
	life  context.Context
	front front
	// pick is nil where nobody can choose. It returns "" if the user declines.
	pick func(ctx context.Context, title string, choices []Choice) string

	// These belong to the goroutine that calls enter.
	opts     Options
	unfollow func()
	listed   []string // the jobs that /queue has numbered

	mu sync.Mutex
	snapshot
	record
}

// errExit ends the chat.
var errExit = errors.New("exit")

// Lane names the current session.
func (c *Chat) Lane() server.Lane {
	c.mu.Lock()
	defer c.mu.Unlock()
	return server.Lane{Agent: c.state.Agent, Session: c.state.Session}
}

// Say prints plain text.
func (c *Chat) Say(format string, args ...any) {
	c.update(func() { c.put(result, c.front.page().Item(termtext.Plain, "", fmt.Sprintf(format, args...))) })
}

// Markdown prints a document.
func (c *Chat) Markdown(source string) {
	c.update(func() { c.put(result, c.front.page().Markdown(source)) })
}

// List prints rows in columns, or else the sentence none.
func (c *Chat) List(rows [][]string, none string) {
	if len(rows) == 0 {
		c.Say("%s", none)
		return
	}
	c.update(func() { c.put(result, c.front.page().Columns(rows)) })
}

// Pick lets the user choose, and returns "" if they do not. Without a screen it
// only lists the choices.
func (c *Chat) Pick(ctx context.Context, title string, choices []Choice) string {
	if c.pick != nil && len(choices) > 0 {
		return c.pick(ctx, title, choices)
	}
	c.listChoices(choices)
	return ""
}

func (c *Chat) listChoices(choices []Choice) {
	var rows [][]string
	for _, choice := range choices {
		rows = append(rows, []string{choice.Value, choice.Detail})
	}
	c.List(rows, "There are none.")
}

// Send queues the user's message, with the files that they have attached.
func (c *Chat) Send(ctx context.Context, text string) error { return c.send(ctx, text, nil) }

func (c *Chat) send(ctx context.Context, text string, steer *bool) error {
	lane := c.Lane()
	message := server.Send{
		Agent: lane.Agent, Session: lane.Session, Text: text, Origin: "cli", Steer: steer,
		Attended: c.opts.Attended, Provider: c.opts.Provider, Model: c.opts.Model,
	}
	c.update(func() { // its events can come before the reply
		message.Attachments, c.mine[text] = c.files, true
	})
	sent, err := c.Submit(ctx, message)
	if err != nil {
		return fmt.Errorf("not sent: %w", err)
	}
	c.update(func() { c.files, c.sent = nil, append(c.sent, sent.TurnID) })
	return nil
}

// update changes the chat under its lock, and shows the outcome. The snapshot
// goes first, so that the screen has made room for what is printed.
func (c *Chat) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.sent = slices.DeleteFunc(c.sent, func(id string) bool { return c.ended[id] })
	c.awaited = len(c.sent) > 0
	c.front.show(c.clone())
	for _, out := range c.outbox {
		c.front.print(out.text, out.kind != result)
	}
	c.outbox = nil
}

// begin opens the first session. Its error is the command's.
func (c *Chat) begin(ctx context.Context) error {
	if c.opts.Provider != "" || c.opts.Model != "" {
		if err := c.pin(ctx); err != nil {
			return err
		}
	}
	for _, path := range c.opts.Attach {
		if err := c.attach(ctx, path); err != nil {
			return err
		}
	}
	lane := c.opts.Lane
	if c.opts.Resume {
		choices, err := c.sessionChoices(ctx, lane.Agent)
		if err != nil {
			return err
		}
		chosen := c.Pick(ctx, "Resume a session", choices)
		if chosen == "" {
			return errExit
		}
		lane = laneOf(lane.Agent, chosen)
	}
	if err := c.open(ctx, lane, true); err != nil || c.opts.First == "" {
		return err
	}
	return c.Send(ctx, c.opts.First)
}

// enter carries out a line, and returns false when the user wants to leave.
func (c *Chat) enter(ctx context.Context, line string) bool {
	var err error
	if name, arg, ok := parseCommand(line); ok {
		if c.pick != nil && name != "steer" { // a message is printed when it is read
			c.update(func() { c.put(prompt, c.front.page().Item(termtext.Dim, "› ", line)) })
		}
		err = c.command(ctx, name, arg)
	} else if strings.HasPrefix(line, "//") {
		err = c.Send(ctx, line[1:])
	} else {
		err = c.Send(ctx, line)
	}
	if errors.Is(err, errExit) {
		return false
	}
	if err != nil && ctx.Err() != nil {
		err = inbox.ErrStopped
	}
	c.report(err)
	return true
}

func (c *Chat) report(err error) {
	if err != nil && c.life.Err() == nil {
		c.update(func() { c.fail(err.Error()) })
	}
}

// stop ends the running turn.
func (c *Chat) stop() {
	_, err := c.Abort(c.life, c.Lane())
	c.report(err)
}

// leave lets the work go on if a service is there to do it. Otherwise it would
// keep this process from ending, so it is stopped.
func (c *Chat) leave(ctx context.Context) (farewell string) {
	if c.unfollow == nil {
		return ""
	}
	c.unfollow()
	if len(c.sent) == 0 || ctx.Err() != nil {
		return ""
	}
	// All of this may have settled itself by now, so a refusal is no news.
	if health, err := client.Get[server.Health](ctx, c.Client, "/health"); err == nil && health.Serving {
		for _, question := range c.questions {
			_ = c.Permit(ctx, question.ID, false)
		}
		return "The turn goes on in the service; its answer will be in this session."
	}
	for _, id := range slices.Backward(c.sent) {
		_ = c.Dequeue(ctx, id)
	}
	_, _ = c.Abort(ctx, c.Lane())
	return "Stopped the turn, because no service is running to finish it."
}

func (c *Chat) attach(ctx context.Context, path string) error {
	file, err := Upload(ctx, c.Client, path)
	if err == nil {
		c.update(func() { c.files = append(c.files, file) })
	}
	return err
}

func fileNames(files []vault.Attachment) string {
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	return strings.Join(names, ", ")
}

func notFound(err error) bool { return server.StatusOf(err) == http.StatusNotFound }

// permit answers a question.
func (c *Chat) permit(id string, allow bool) {
	c.update(func() { c.apply(event.Event{Type: event.Answered, ID: id}) })
	c.report(c.Permit(c.life, id, allow))
}
