package team

import (
	"cmp"
	"context"
	"fmt"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/inbox/work"
)

// budgetCode is the [work.Report.Forced] of a turn that the budget has stopped.
const budgetCode = "budget"

// A Budget is what a request and the work under it may use, and have used. A step
// is a round of tool calls, or the handing over of a piece of work.
type Budget struct {
	Steps     int     `json:"steps"`
	MaxSteps  int     `json:"maxSteps"`
	Tokens    int     `json:"tokens"` // as the daily cap counts them
	MaxTokens int     `json:"maxTokens"`
	Money     float64 `json:"money,omitempty"`
	MaxMoney  float64 `json:"maxMoney,omitempty"`
}

// account returns the job whose budget another draws on.
func (t tree) account(job work.Job) work.Job {
	owner := t.owner(job)
	if owner.HandedOver() && t.has(owner.Brief.Account) {
		return t.byID[owner.Brief.Account]
	}
	return owner
}

// budget sums what has been drawn on a job's account. A builder has caps of its
// own, and draws nothing but the step that gave it its work.
func (c *Crew) budget(t tree, job work.Job) Budget {
	account, limits := t.account(job), c.config.Load().Limits
	b := Budget{MaxSteps: cmp.Or(account.MaxSteps, limits.MaxSteps), MaxTokens: limits.MaxTokens, MaxMoney: limits.MaxMoney}
	for _, j := range t.jobs {
		if t.account(j).ID != account.ID {
			continue
		}
		if !j.Report.Builder {
			b.Steps, b.Tokens, b.Money = b.Steps+j.Report.Steps, b.Tokens+j.Report.Paid, b.Money+j.Report.Money
		}
		if j.HandedOver() && j.ID != account.ID {
			b.Steps++
		}
	}
	return b
}

func (b Budget) spent() error {
	switch {
	case b.Tokens >= b.MaxTokens:
		return fmt.Errorf("the request's budget of %d tokens is used up (`team.maxTokens`)", b.MaxTokens)
	case b.MaxMoney > 0 && b.Money >= b.MaxMoney:
		return fmt.Errorf("the request's budget of %g in money is used up (`team.maxMoney`)", b.MaxMoney)
	}
	return nil
}

func (b Budget) affords() error {
	if b.Steps >= b.MaxSteps {
		return fmt.Errorf("the request's budget of %d steps is used up (`--max-iterations`, `team.maxIterations`)", b.MaxSteps)
	}
	return b.spent()
}

// step pays for a round of tool calls before it is run. A turn that works alone
// has its own caps, unless its asker has set a budget.
func (c *Crew) step(_ context.Context, s *agents.Scene) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.turns[s.Job.ID]
	if t == nil {
		return nil
	}
	s.Report.Builder = s.Agent.Kind == persona.Builder
	report := s.Report
	report.Private, report.Untrusted = s.Turn.Private(), s.Turn.Untrusted()
	if !report.Builder {
		if t.shared || s.Job.MaxSteps > 0 {
			tree := c.tree(rootOf(s.Job))
			tree.report(s.Job.ID, report)
			if err := c.budget(tree, tree.byID[s.Job.ID]).affords(); err != nil {
				return err
			}
		}
		report.Steps++
	}
	if t.shared {
		if err := c.inbox.Amend(func(j *work.Job) { j.Report = report }, s.Job.ID); err != nil {
			return err
		}
	}
	t.report, s.Report.Steps = report, report.Steps
	return nil
}

// report replaces what is on record of a job with what is known.
func (t tree) report(id string, report work.Report) {
	for i := range t.jobs {
		if t.jobs[i].ID == id {
			t.jobs[i].Report = report
		}
	}
}
