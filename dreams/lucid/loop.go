package lucid

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/approval"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/tools"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/book"
)

// loopPatience is how long a review loop lasts without a turn.
const loopPatience = 24 * time.Hour

// A Loop lets one agent at a time walk through findings with the user, and
// change the wiki meanwhile. It is safe for concurrent use.
type Loop struct {
	Options
	now   func() time.Time
	tools func() []tool.Tool

	mu     sync.Mutex
	record *book.Book[*Holder] // nil until it is needed
	job    string              // the turn whose calls are counted
	calls  int
}

// A Holder is the conversation that has the loop.
type Holder struct {
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	Review  string    `json:"review,omitempty"` // the id of the review note
	Started time.Time `json:"started"`
	Active  time.Time `json:"active"`
	Job     string    `json:"job"` // the turn that started it
}

// NewLoop reads nothing yet.
func NewLoop(o Options, now func() time.Time) *Loop {
	l := &Loop{Options: o, now: now}
	l.tools = sync.OnceValue(l.makeTools)
	return l
}

// Holder returns who has the loop, or nil.
func (l *Loop) Holder() (*Holder, error) {
	var holder *Holder
	err := l.change(func(h *Holder) (*Holder, error) { holder = h; return h, nil })
	return holder, err
}

// change replaces the holder, which is never changed in place.
func (l *Loop) change(do func(*Holder) (*Holder, error)) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.record == nil {
		if l.record, err = book.Open[*Holder](filepath.Join(l.Vault.Home(), "lucid-loop.jsonl"), false); err != nil {
			return err
		}
	}
	old := l.record.Records["holder"]
	if old != nil && l.now().Sub(old.Active).Abs() > loopPatience {
		old = nil
	}
	next, err := do(old)
	if err != nil || next == old {
		return err
	}
	l.record.Records["holder"] = next
	return l.record.Save("holder")
}

func (h *Holder) is(turn *tool.Turn) bool {
	return h != nil && h.Agent == turn.Agent && h.Session == turn.Session
}

// holds is false if the record cannot be read; dream_review then says why.
func (l *Loop) holds(turn *tool.Turn) bool {
	h, _ := l.Holder()
	return h.is(turn)
}

// Extension gives agents the dream_review tool, and the holder the wiki tools in
// the place of those that could change files or hand the work on.
func (l *Loop) Extension() agents.Extension {
	return agents.Extension{
		Tools: tool.SourceFunc(func(context.Context, *tool.Turn) []tool.Tool { return l.tools() }),
		Prepare: func(_ context.Context, scene *agents.Scene) error {
			if !l.holds(scene.Turn) {
				return nil
			}
			usual := scene.Turn.Tools
			scene.Turn.Tools = tool.Filter{Within: &usual, Deny: []string{
				"toolset:exec", "toolset:skill", "toolset:agents", "builder_*", "file_write", "file_patch",
			}}
			if scene.Dry || scene.Turn.Words == "" {
				return nil
			}
			return l.change(func(h *Holder) (*Holder, error) {
				if !h.is(scene.Turn) {
					return h, nil
				}
				active := *h
				active.Active = l.now()
				return &active, nil
			})
		},
		Frame: func(_ context.Context, scene *agents.Scene) string {
			h, _ := l.Holder()
			if !h.is(scene.Turn) {
				return ""
			}
			text, private := l.brief(h.Review, scene.Turn)
			scene.Turn.Mark(private, false)
			return text
		},
	}
}

// open returns the open findings that a turn may see: of one note, or of all.
func (l *Loop) open(id string, turn *tool.Turn) (items []review.Item, private bool) {
	s, err := l.Wiki.Snapshot()
	if err != nil {
		return nil, false
	}
	for _, n := range l.Board.List(false) {
		for _, item := range n.Items {
			if item.Kind != Kind || item.State.Closed() || id != "" && n.ID != id {
				continue
			}
			if secret := n.Series.Private || payloadOf(item.Finding).private(s); turn.Local || !secret {
				items, private = append(items, item), private || secret
			}
		}
	}
	return items, private
}

func (l *Loop) brief(id string, turn *tool.Turn) (text string, private bool) {
	const shown = 12
	items, private := l.open(id, turn)
	for _, item := range items[:min(len(items), shown)] {
		text += fmt.Sprintf("- %s: %s\n", item.ID, item.Title)
		for _, quote := range payloadOf(item.Finding).Quotes {
			text += "  > " + dreams.Clip(quote, 300) + "\n"
		}
	}
	if len(items) > shown {
		text += fmt.Sprintf("- and %d more", len(items)-shown)
	} else if text == "" {
		text = "(none)"
	}
	return templates.Prompt("lucid-loop", "calls", strconv.Itoa(l.Config.MaxCallsPerTurn), "findings", strings.TrimSpace(text)), private
}

type reviewInput struct {
	Action      string `json:"action"`
	DreamID     string `json:"dream_id,omitempty" jsonschema:"a review note's id; leave out for all open wiki findings"`
	Summary     string `json:"summary,omitempty" jsonschema:"for end: what was changed"`
	DismissRest bool   `json:"dismiss_rest,omitempty" jsonschema:"for end: only if the user has said so"`
}

// Risk implements [tool.Risky].
func (in reviewInput) Risk() string {
	if in.DismissRest {
		return "dismiss the open wiki findings"
	}
	return ""
}

var errNoUser = errors.New("this needs the user's word, and no user wrote this turn's message: ask them, or let them tick the review note")

func (l *Loop) review(ctx context.Context, turn *tool.Turn, in reviewInput) (tool.Result, error) {
	switch strings.ToLower(in.Action) {
	case "start":
		return l.start(turn, strings.TrimSpace(in.DreamID))
	case "end":
		return l.end(ctx, turn, in)
	}
	return tool.Result{}, errors.New(`the action is "start" or "end"`)
}

func (l *Loop) start(turn *tool.Turn, id string) (tool.Result, error) {
	if turn.Words == "" {
		return tool.Result{}, errNoUser
	}
	if items, _ := l.open(id, turn); id != "" && len(items) == 0 {
		return tool.Result{}, fmt.Errorf("%q is no review note with open wiki findings; leave dream_id out, or see dream_list", id)
	}
	err := l.change(func(h *Holder) (*Holder, error) {
		if h != nil && h.Agent != turn.Agent {
			return nil, fmt.Errorf("%s is reviewing the wiki; that ends when it says so, or a day after its last turn", h.Agent)
		}
		next := &Holder{Agent: turn.Agent, Session: turn.Session, Review: id, Started: l.now(), Active: l.now(), Job: turn.Job}
		if h.is(turn) {
			next.Started, next.Job = h.Started, h.Job
		}
		return next, nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	text, private := l.brief(id, turn)
	return tool.Result{Text: text + "\n\nYou get the wiki_* tools with the user's next message.", Private: private}, nil
}

func (l *Loop) end(ctx context.Context, turn *tool.Turn, in reviewInput) (tool.Result, error) {
	h, err := l.Holder()
	switch {
	case err != nil:
		return tool.Result{}, err
	case h == nil || h.Agent != turn.Agent:
		return tool.Result{}, errors.New("you are not reviewing the wiki")
	case strings.TrimSpace(in.Summary) == "":
		return tool.Result{}, errors.New("give a summary of what was changed")
	case in.DismissRest && !tools.DismissesRest(turn.Words):
		return tool.Result{}, errors.New(`only the user can dismiss findings: they can answer "dismiss the rest", or you can end without it`)
	}
	items, _ := l.open(h.Review, turn)
	text := fmt.Sprintf("The review has ended. Findings that stay open: %d.", len(items))
	if in.DismissRest {
		text = fmt.Sprintf("The review has ended. Findings dismissed: %d.", len(items))
		for _, item := range items {
			if _, err := l.Board.Tick(ctx, review.Choice{ID: item.ID, Dismiss: true}); err != nil {
				return tool.Result{}, err
			}
		}
	}
	return tool.Result{Text: text}, l.change(func(*Holder) (*Holder, error) { return nil, nil }) //nolint:nilnil // nobody holds it
}

// admit counts a call that changes the wiki, and returns the run for it.
func (l *Loop) admit(turn *tool.Turn) (vault.Run, error) {
	run := turn.Run
	run.Keep = true // a deleted page is nowhere else
	return run, l.change(func(h *Holder) (*Holder, error) {
		if l.job != turn.Job {
			l.job, l.calls = turn.Job, 0
		}
		switch {
		case !h.is(turn):
			return h, errors.New("the review has ended")
		case turn.Words == "" || turn.Job == h.Job:
			return h, errNoUser
		case !approval.Agrees(turn.Words):
			return h, errors.New(`the user has not agreed in this message: say what you would change, and ask them to answer "yes"`)
		case l.calls >= l.Config.MaxCallsPerTurn:
			return h, fmt.Errorf("that is %d wiki calls in this turn: tell the user what was done, and wait", l.calls)
		}
		l.calls++
		return h, nil
	})
}
