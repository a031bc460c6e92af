// Package migration lets an agent lead the user through a wiki migration.
//
// The tool decides nothing for the user: it records an approval, and starts a
// run, only if the message that the user typed into this turn says so. A model
// that is not local learns no private page's name from it.
package migration

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/wiki/migrate"
)

//go:embed wiki_migrate.md
var description string

type input struct {
	Step    string   `json:"step"`
	ID      string   `json:"id,omitempty" jsonschema:"the newest by default"`
	Rules   bool     `json:"rules,omitempty" jsonschema:"judge without a model, at no cost"`
	Actions []string `json:"actions,omitempty" jsonschema:"every group of these: move, fold, unite, relink"`
	Groups  []string `json:"groups,omitempty" jsonschema:"keys, such as move:people; status lists their pages"`
	Without []string `json:"without,omitempty" jsonschema:"pages to leave out"`
}

// Tool returns wiki_migrate, which acts only where the user is speaking. It is
// offered in other turns too, since a list that changes defeats prompt caches.
func Tool(m *migrate.Migrator) tool.Tool {
	t := tool.New("wiki_migrate", "wiki", description, func(ctx context.Context, turn *tool.Turn, in input) (tool.Result, error) {
		if turn.Words == "" {
			return tool.Result{}, errors.New("only the user's own message can take a step of a migration; tell them what is next")
		}
		c := &call{Migrator: m, turn: turn, in: in}
		err := c.run(ctx)
		return tool.Result{Text: c.text.String(), Private: c.private}, err
	}).Choose("step", "plan", "judge", "status", "approve", "dismiss", "dry-run", "run")
	t.Timeout = 30 * time.Minute
	return t.IdleIf(func(*tool.Turn) bool {
		s, err := m.Wiki.Snapshot()
		return err != nil || s.Structure.TemplateVersion > 0
	})
}

type call struct {
	*migrate.Migrator
	turn    *tool.Turn
	in      input
	text    strings.Builder
	private bool
}

func (c *call) say(lines ...string) { c.text.WriteString(strings.Join(lines, "\n") + "\n") }

// shows reports whether the turn may be told a name.
func (c *call) shows(private bool) bool {
	c.private = c.private || private && c.turn.Local
	return !private || c.turn.Local
}

func (c *call) run(ctx context.Context) error {
	switch in := c.in; in.Step {
	case "plan":
		return c.plan()
	case "judge":
		return c.status(c.Refine(ctx, in.ID, migrate.JudgeOptions{Rules: in.Rules}))
	case "status":
		return c.status(c.Status(in.ID))
	case "approve", "dismiss":
		choice := migrate.Choice{Groups: in.Groups, Actions: in.Actions, Strike: in.Without, Dismiss: in.Step == "dismiss"}
		if err := chosen(c.turn.Words, choice); err != nil {
			return err
		}
		c.in.Groups = nil
		return c.status(c.Approve(ctx, in.ID, choice))
	case "dry-run":
		return c.report(c.DryRun(ctx, in.ID))
	case "run":
		if !orders(c.turn.Words) {
			return fmt.Errorf("nothing has moved: the user's own message must say %q, in these English words and not as a question or with a \"not\". Ask them to", migrate.Phrase)
		}
		return c.report(c.Run(ctx, in.ID, migrate.Phrase))
	}
	return errors.New("there is no such step")
}

func (c *call) plan() error {
	p, err := c.Plan()
	if err != nil {
		return err
	}
	if c.say(p.Lines()...); p.Advice != "" {
		return nil
	}
	if e, err := c.Estimate(p.ID, migrate.JudgeOptions{}); err == nil {
		c.say("Judging with the model: " + e.Cost)
	}
	c.say("Migration: " + p.ID)
	return nil
}

func (c *call) status(st *migrate.Status, err error) error {
	if err != nil {
		return err
	}
	c.say(fmt.Sprintf("Migration %s is %s.", st.ID, st.Phase))
	if st.Note != "" {
		c.say("Review note: " + st.Note)
	}
	hidden := 0
	for _, g := range st.Groups {
		if !c.shows(g.Private) {
			hidden++
			continue
		}
		c.say(strings.TrimSpace(fmt.Sprintf("- %s · %s · %s", g.Key, g.Title(), g.Status)))
		for _, member := range g.Active() {
			if slices.Contains(c.in.Groups, g.Key) && c.shows(member.Private) {
				c.say(strings.TrimSuffix("  - "+member.Page+": "+member.Reason, ": "))
			}
		}
	}
	if hidden > 0 {
		c.say(fmt.Sprintf("%d more are private; the user sees them in the review note.", hidden))
	}
	return nil
}

func (c *call) report(r *migrate.Report, err error) error {
	if err != nil {
		return err
	}
	c.say(map[bool]string{true: "Nothing has changed. The run would:", false: "The run has ended. It:"}[r.DryRun])
	c.say(r.Lines()...)
	if len(r.Problems) > 0 {
		c.say(fmt.Sprintf("It met %d problems.", len(r.Problems)))
	}
	c.say("The user can read every step in " + r.File)
	return nil
}
