package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// A snapshot is all that is still changing.
type snapshot struct {
	state   server.SessionState
	pinned  server.Model // by --model or --provider
	files   []vault.Attachment
	past    []string // the user's earlier messages in this session
	offline bool
	awaited bool // a message of this chat has no answer yet

	running   string // the turn
	since     time.Time
	draft     string // the part of the answer that is not printed yet
	thought   string
	tools     []event.Event
	questions []event.Event
	waiting   []waiting
}

type waiting struct{ id, state, text string }

func (s snapshot) clone() snapshot {
	s.tools, s.questions, s.waiting = slices.Clone(s.tools), slices.Clone(s.questions), slices.Clone(s.waiting)
	return s
}

// A record is what a chat remembers of what it has printed.
type record struct {
	mine     map[string]bool // texts that were typed here
	sent     []string        // this chat's turns that have not ended
	begun    map[string]bool // turns whose message is printed
	ended    map[string]bool
	replayed map[string]bool // turns that were read from the file, so their events are old

	said         string // since the last tool call
	shown        int    // how much of it is printed
	recalled     string
	lastThought  string
	showThinking bool
	failed       bool

	outbox []output
	last   kind
}

func newRecord() record {
	return record{mine: map[string]bool{}, begun: map[string]bool{}, ended: map[string]bool{}, replayed: map[string]bool{}}
}

type kind int

const (
	result kind = iota + 1
	aside
	prompt
)

type output struct {
	kind kind
	text string
}

// put prints painted text. A blank line parts it from the last, except among asides.
func (c *Chat) put(k kind, painted string) {
	if painted == "" {
		return
	}
	if c.pick != nil && (k != aside || c.last != aside) || c.pick == nil && k == result && c.shown > 0 {
		painted = "\n" + painted
	}
	c.outbox, c.last = append(c.outbox, output{k, painted}), k
}

func (c *Chat) note(style termtext.Style, mark, text string) {
	c.put(aside, c.front.page().Item(style, mark, text))
}

func (c *Chat) fail(message string) {
	if message == inbox.ErrStopped.Error() {
		c.note(termtext.Yellow, "■ ", "Stopped.")
		return
	}
	c.failed = true
	c.note(termtext.Red, "✗ ", message)
}

func (c *Chat) hold(reason string) {
	c.failed = true
	c.note(termtext.Yellow, "! ", "The message stays in the queue, and `somora serve` answers it later: "+reason)
}

func (c *Chat) apply(e event.Event) {
	if c.replayed[e.Turn] {
		return
	}
	page := c.front.page()
	switch e.Type {
	case event.Queued:
		if c.unqueue(e.Turn); e.Turn != c.running {
			c.waiting = append(c.waiting, waiting{e.Turn, inbox.StateQueued, untitled(e.Text)})
		}
	case event.Steer:
		c.unqueue(e.ID)
		c.waiting = append(c.waiting, waiting{e.ID, "steering", e.Text})
	case event.Held:
		c.unqueue(e.Turn)
		if !c.ended[e.Turn] {
			c.hold(e.Text)
		}
		c.endTurn(e.Turn)
		c.waiting = append(c.waiting, waiting{e.Turn, inbox.StateHeld, e.Text})
	case event.Dequeued:
		if c.unqueue(e.Turn); e.Turn != c.running {
			c.ended[e.Turn] = true
		}
	case event.Started:
		if c.unqueue(e.Turn); e.Turn != c.running {
			c.flush()
			c.running, c.since = e.Turn, time.Now()
			delete(c.ended, e.Turn) // if it was held
		}
	case event.User:
		c.unqueue(e.ID)
		if e.ID == "" && c.begun[e.Turn] {
			break
		}
		if c.begun[e.Turn] = true; !c.mine[e.Text] {
			c.heard(e.Text, "elsewhere", e.Attachments)
		} else if c.pick != nil {
			c.heard(e.Text, "", e.Attachments)
		}
	case event.Memory:
		c.recalled = e.Text
		c.put(aside, page.Line(termtext.Dim, "◇ recalled "+refs(e.Refs)))
	case event.Thinking:
		if e.State == event.Delta {
			c.thought += e.Delta
		}
	case event.Chat:
		c.say(e)
	case event.Tool:
		c.tool(e)
	case event.Asked:
		c.questions = append(c.questions, e)
		c.put(prompt, Question(page, e))
	case builder.AskedEvent:
		c.note(termtext.Yellow, "? ", choices(e))
	case event.Answered:
		c.questions = slices.DeleteFunc(c.questions, func(q event.Event) bool { return q.ID == e.ID })
	case event.Fallback:
		c.note(termtext.Yellow, "! ", Fallback(e))
	case event.Todos:
		c.put(aside, page.Item(termtext.Plain, "  ", checklist(e.Todos)))
	case event.Status:
		c.note(termtext.Dim, "· ", e.Text)
	case event.Agent:
		if e.Phase == event.End {
			if c.flush(); e.Held {
				c.hold(e.Error)
			} else if e.Error != "" {
				c.fail(e.Error)
			}
			c.endTurn(e.Turn)
		}
	}
}

// untitled drops the @agent with which the title of a job begins.
func untitled(title string) string {
	if _, text, ok := strings.Cut(title, " "); ok && title[0] == '@' {
		return text
	}
	return title
}

func (c *Chat) unqueue(id string) {
	c.waiting = slices.DeleteFunc(c.waiting, func(w waiting) bool { return w.id == id })
}

func (c *Chat) endTurn(id string) {
	if c.ended[id] = true; id == c.running {
		c.running, c.tools, c.questions = "", nil, nil
	}
}

func (c *Chat) heard(text, from string, files []vault.Attachment) {
	page := c.front.page()
	if from == "" {
		c.put(prompt, page.Item(termtext.Bold, "› ", shorten(text, 12)))
	} else {
		c.put(prompt, page.Item(termtext.Yellow, "» ", "from "+from+": "+shorten(text, 6)))
	}
	if len(files) > 0 {
		c.note(termtext.Dim, "+ ", fileNames(files))
	}
}

func (c *Chat) say(e event.Event) {
	c.endThought()
	if e.State == event.Final {
		c.answer(e.Text)
		return
	}
	if e.Restart {
		if !strings.HasPrefix(e.Delta, c.said[:c.shown]) {
			c.shown = 0
		}
		c.said = ""
	}
	c.said += e.Delta
	if strings.Contains(e.Delta, "\n") {
		if n := termtext.Settled(c.said[c.shown:]); n > 0 {
			c.put(result, c.front.page().Markdown(c.said[c.shown:c.shown+n]))
			c.shown += n
		}
	}
	c.draft = c.said[c.shown:]
}

// answer prints what has not been of a whole stretch of text.
func (c *Chat) answer(text string) {
	rest, _ := strings.CutPrefix(strings.TrimSpace(text), strings.TrimSpace(c.said[:c.shown]))
	c.put(result, c.front.page().Markdown(rest))
	c.said, c.shown, c.draft = "", 0, ""
}

func (c *Chat) flush() {
	c.endThought()
	c.answer(c.said)
}

func (c *Chat) endThought() {
	thought := strings.TrimSpace(c.thought)
	if c.thought = ""; thought == "" {
		return
	}
	if c.lastThought = thought; c.showThinking {
		c.note(termtext.Dim+termtext.Italic, "∴ ", thought)
	} else {
		c.put(aside, c.front.page().Line(termtext.Dim+termtext.Italic, "∴ "+thought))
	}
}

func (c *Chat) tool(e event.Event) {
	if e.Phase == event.Call {
		c.endThought()
		c.answer(cmp.Or(c.said, e.Text))
		c.tools = append(c.tools, e)
		return
	}
	var call event.Event // stays empty if it began before the chat looked
	if at := slices.IndexFunc(c.tools, func(t event.Event) bool { return t.ID == e.ID }); at >= 0 {
		call = c.tools[at]
		c.tools = slices.Delete(c.tools, at, at+1)
	}
	page := c.front.page()
	line, inner := e.Tool+" "+call.Summary, page.Inside("✓ ")
	if e.Phase == event.Error {
		c.put(aside, page.Paint(termtext.Red, "✗ ")+inner.Line(termtext.Plain, line)+"\n"+page.Item(termtext.Dim, "  ", e.Summary))
	} else if e.Tool != "todo_write" { // the checklist speaks for it
		c.put(aside, page.Paint(termtext.Green, "✓ ")+inner.Line(termtext.Plain, line)+"\n  "+inner.Line(termtext.Dim, e.Summary))
	}
}

// refs names the notes of a recall, each once.
func refs(all []string) string {
	var names []string
	for _, ref := range all {
		if strings.HasPrefix(ref, "session/") {
			ref = "earlier conversation"
		}
		if ref = strings.TrimPrefix(ref, "vault/"); !slices.Contains(names, ref) {
			names = append(names, ref)
		}
	}
	return strings.Join(names, ", ")
}

func checklist(todos []session.Todo) string {
	var lines []string
	for _, todo := range todos {
		lines = append(lines, cmp.Or(map[string]string{"completed": "[x] ", "in_progress": "[>] "}[todo.Status], "[ ] ")+todo.Content)
	}
	return strings.Join(lines, "\n")
}

// shorten keeps the first lines of a text, and says how much is left out.
func shorten(text string, most int) string {
	text = strings.TrimSpace(text)
	lines := strings.SplitN(text, "\n", most+1)
	head := fmt.Sprintf("%.*s", most*200, strings.Join(lines[:min(most, len(lines))], "\n"))
	if len(head) >= len(text) {
		return text
	}
	return fmt.Sprintf("%s\n… (%d lines in all)", head, strings.Count(text, "\n")+1)
}
