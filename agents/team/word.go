package team

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/templates"
)

const (
	openingBytes = 160 // of an answer, in the record of a wake
	// resultBytes of an answer are shown with its wake; the rest can be fetched.
	resultBytes = 32 << 10
)

// word makes a turn that tells a job's asker of it, in the asker's line.
func (t tree) word(about work.Job, kind, id string) inbox.Job {
	owner := t.owner(t.byID[about.Parent])
	return inbox.Job{
		ID: id, Agent: about.Brief.From, Session: about.Brief.FromSession, Origin: inbox.OriginWake, Parent: about.Parent,
		Provider: owner.Provider, Model: owner.Model, MaxRounds: owner.MaxRounds, Run: owner.Run,
		Brief: &work.Brief{Kind: kind, About: about.ID, From: about.Agent, FromSession: about.Session},
	}
}

func subject(job work.Job) string {
	if job.Brief.Kind == work.Sub {
		return fmt.Sprintf("[subagent attention] Task '%s' (sub-agent '%s', session '%s')", job.ID, job.Agent, job.Session)
	}
	return fmt.Sprintf("[agent answer] The message to %s (session '%s', call_id \"%s\")", job.Agent, job.Session, job.ID)
}

// wake tells that a job has ended. Its text is stored in the asker's session,
// whatever model that has, and so holds nothing private.
func (t tree) wake(job work.Job) inbox.Job {
	word, r := t.word(job, work.Wake, wakeID(job.ID)), t.result(job).public()
	word.Text, word.Untrusted = fmt.Sprintf("%s ended with state '%s'.", subject(job), r.State), r.Untrusted
	switch {
	case job.Stopped || job.CutOff:
		word.Text += " There is no result: " + failure(job) + "."
	case r.Error != "":
		word.Text += " There is no result: " + r.Error
	case r.Answer() != "":
		word.Text += fmt.Sprintf(" Outcome: %s, %d tool calls, %d rounds. It begins: %q", r.Outcome, r.ToolCalls, r.Rounds, clip.Line(r.Answer(), openingBytes))
	}
	if len(r.Files) > 0 {
		word.Text += fmt.Sprintf(" Files written (%d): %s", len(r.Files), strings.Join(r.Files, ", "))
	}
	return word
}

// followUp tells what a settled job's line has said since its answer. A colleague's
// is a message like any other.
func (t tree) followUp(job work.Job) inbox.Job {
	word, said := t.word(job, work.FollowUp, followUpID(job.ID)), t.afterword(job)
	word.Text = subject(job) + " has a follow-up: the work it started has finished."
	switch word.Untrusted = said.untrusted && !said.private; {
	case said.private:
	case job.Brief.Kind == work.Ask:
		word.Origin, word.Text = inbox.OriginAgent, clip.Text(said.String(), 0, resultBytes)
	default:
		word.Text += fmt.Sprintf(" It begins: %q", clip.Line(said.String(), openingBytes))
	}
	return word
}

// frame gives a wake the result that it tells of, which saves a round and works
// when the budget is gone, and says where the turn's answer goes.
func (c *Crew) frame(_ context.Context, s *agents.Scene) string {
	if s.Job.Brief == nil || s.Job.HandedOver() {
		return ""
	}
	t := c.tree(rootOf(s.Job))
	about := t.byID[s.Job.Brief.About]
	if !about.HandedOver() {
		return ""
	}
	said, fetch := t.afterword(about), fmt.Sprintf("agent_ask_result({call_id: %q})", about.ID)
	if s.Job.Brief.Kind == work.Wake {
		said = words{}
		said.add(cmp.Or(about.Answer, failure(about)), about)
	}
	if about.Brief.Kind == work.Sub {
		fetch = fmt.Sprintf("subagent_result({task_id: %q})", about.ID)
	}
	var parts []string
	switch {
	case s.Job.Origin == inbox.OriginAgent:
		parts = append(parts, templates.Prompt("team-follow-up", "agent", about.Agent, "session", about.Session, "id", about.ID))
	case said.private && !s.Turn.Local:
		parts = append(parts, withheld)
	default:
		s.Turn.Mark(said.private, said.untrusted)
		text := clip.Text(said.String(), 0, min(resultBytes, s.Model.ContextWindow/2))
		parts = append(parts, templates.Prompt("team-wake", "result", session.Fence(text), "fetch", fetch))
	}
	switch owner := t.owner(t.byID[s.Job.ID]); {
	case wanted(owner) && owner.Error == "":
		parts = append(parts, templates.Prompt("team-forward", "agent", owner.Brief.From, "id", owner.ID))
	case owner.Lingering():
		parts = append(parts, templates.Prompt("team-whole"))
	}
	return strings.Join(parts, "\n\n")
}
