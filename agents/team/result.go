package team

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

// Pending is the state of work that is queued, held or running.
const Pending = "pending"

// The verdicts on work that has ended.
const (
	Completed = "completed"
	Partial   = "partial"  // a cap or the budget stopped it
	Degraded  = "degraded" // it answered, but something went wrong on the way
	Failed    = "failed"
)

// A Result is what has become of a piece of work.
type Result struct {
	// A colleague's work has a CallID and a Response, a sub-agent's a TaskID and a Text.
	CallID string `json:"call_id,omitempty"`
	TaskID string `json:"task_id,omitempty"`
	// State is pending, done, failed or cancelled. Phase says more of the first.
	State   string `json:"state"`
	Phase   string `json:"phase,omitempty"`
	Agent   string `json:"target_agent,omitempty"`
	Session string `json:"target_session,omitempty"`

	Response  string   `json:"response,omitempty"`
	Text      string   `json:"result,omitempty"`
	FollowUps []string `json:"follow_ups,omitempty"` // what its later turns have said
	Error     string   `json:"error,omitempty"`
	Hint      string   `json:"hint,omitempty"`

	// Outcome is the runtime's verdict, whatever the model says of its work.
	Outcome string `json:"outcome,omitempty"`
	Reason  string `json:"outcome_reason,omitempty"`

	Model        string   `json:"model,omitempty"`
	Thinking     string   `json:"thinking,omitempty"`
	Substitution string   `json:"substitution,omitempty"`
	Ms           int64    `json:"ms,omitempty"`
	Usage        Usage    `json:"usage,omitzero"`
	ToolCalls    int      `json:"tool_calls,omitempty"`
	Rounds       int      `json:"rounds,omitempty"`
	Files        []string `json:"files_written,omitempty"`

	Private   bool `json:"private,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`
}

// Usage counts tokens.
type Usage struct {
	In  int `json:"tokens_in"`
	Out int `json:"tokens_out"`
}

// Answer returns the text of either kind of work.
func (r Result) Answer() string { return cmp.Or(r.Response, r.Text) }

func stateOf(job work.Job) string {
	switch {
	case job.Stopped:
		return inbox.StateCancelled
	case job.Error != "":
		return inbox.StateFailed
	case job.Finished():
		return inbox.StateDone
	case job.Lingering():
		return inbox.StateWaiting
	case job.State == work.Started:
		return inbox.StateRunning
	case job.HeldUntil != 0:
		return inbox.StateHeld
	}
	return inbox.StateQueued
}

// failure says why a job has no answer.
func failure(job work.Job) string {
	switch {
	case job.CutOff:
		return "it was cut off by a restart before an answer came, and is not run again"
	case job.Stopped && job.Dropped:
		return strings.TrimSuffix("it was taken back: "+job.Why, ": ")
	case job.Stopped && job.Report.Began == 0:
		return "it was removed from the queue by the user before it started"
	case job.Stopped:
		return "it was stopped by the user before it finished"
	}
	return job.Error
}

// verdict judges a job that has ended by what its turn did.
func verdict(job work.Job) (outcome, reason string) {
	switch r := job.Report; {
	case !job.Finished():
		return "", ""
	case job.Error != "":
		return Failed, ""
	case r.Forced == "doom_loop" || r.Forced == "malformed_calls":
		return Degraded, r.Why
	case r.Forced != "":
		return Partial, r.Why
	case r.Rounds == 0:
		return Degraded, "no model could be asked, so the answer only quotes the vault"
	case r.Called > 0 && r.Failed == r.Called:
		return Degraded, "every tool call failed"
	}
	return Completed, ""
}

func substitution(job work.Job) string {
	var notes []string
	if r := job.Report; r.Requested != "" {
		notes = append(notes, fmt.Sprintf("%s answered in place of %s: %s", r.Model, r.Requested, r.Reason))
	}
	if job.Brief != nil && job.Brief.Substituted != "" {
		notes = append(notes, job.Brief.Substituted)
	}
	return strings.Join(notes, "; ")
}

// blank returns a result that says only which work it is of.
func blank(job work.Job, state string) Result {
	r := Result{CallID: job.ID, State: state, Agent: job.Agent, Session: job.Session}
	if job.Brief.Kind == work.Sub {
		r.CallID, r.TaskID = "", job.ID
	}
	return r
}

func pending(job work.Job) Result {
	r := blank(job, Pending)
	if !job.Finished() {
		r.Phase = stateOf(job)
	}
	if job.HeldUntil != 0 {
		r.Hint = "It waits until " + job.LastHold().Until + ": " + job.LastHold().Reason + ". "
	}
	if wanted(job) {
		r.Hint += "You will be woken with the result; do not send it again, and do not poll."
	}
	return r
}

func (t tree) result(job work.Job) Result {
	if !job.Finished() {
		return pending(job)
	}
	r := blank(job, stateOf(job))
	answer := &r.Response
	if job.Brief.Kind == work.Sub {
		answer = &r.Text
	}
	said := t.afterword(job)
	if job.Parent != "" { // the answer of a root is whole
		r.FollowUps = slices.Clone(said.texts)
	}
	said.add(job.Answer, job)
	*answer, r.Error, r.Private, r.Untrusted = job.Answer, failure(job), said.private, said.untrusted
	if job.Stopped && !job.Dropped {
		r.Hint = "Do not try it again unless the user asks."
		if job.Brief.Kind == work.Ask {
			r.State = inbox.StateFailed
		}
	} else if job.Error == "" && wanted(job) && !t.settled(job) {
		r.Hint = "Work that it started goes on; you will get a follow-up."
	}
	report := job.Report
	r.Outcome, r.Reason = verdict(job)
	r.Model, r.Thinking, r.Substitution, r.Ms = report.Model, report.Thinking, substitution(job), max(0, report.Ended-job.Asked)
	r.Usage, r.ToolCalls, r.Rounds, r.Files = Usage{report.In, report.Out}, report.Called, report.Rounds, report.Files
	return r
}

// Settled returns the result of work that was handed over, once all that it has
// started in turn has ended and been reported. It tells the asker nothing.
func (c *Crew) Settled(job work.Job) (_ Result, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tree(rootOf(job.Order))
	if job = t.byID[job.ID]; !job.HandedOver() || !job.Finished() || job.Parent != "" && job.Error == "" && !t.settled(job) {
		return Result{}, false
	}
	return t.result(job), true
}

const withheld = "It draws on private notes, which your model may not see. Tell the user that they can read it in the trace."

// public returns what a model that is not local may know of a result.
func (r Result) public() Result {
	if !r.Private {
		return r
	}
	return Result{CallID: r.CallID, TaskID: r.TaskID, State: r.State, Agent: r.Agent, Session: r.Session, Outcome: r.Outcome, Hint: withheld}
}

// Tell words a value that holds results for a model, with their marks.
func (c *Crew) Tell(value any, results ...Result) (tool.Result, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	told := tool.Result{Text: strings.TrimSpace(text.String())}
	for _, r := range results {
		told.Private, told.Untrusted = told.Private || r.Private, told.Untrusted || r.Untrusted
		if r.Answer() == "" {
			continue
		}
		// So that the asker's session turns private if a note behind the answer does.
		if _, opened, err := c.team.OpenSession(r.Agent, r.Session); err == nil {
			told.Sources = append(told.Sources, opened.Path)
		}
	}
	return told, err
}

// A Summary is a piece of work in a list. It holds none of its text.
type Summary struct {
	TaskID  string `json:"task_id"`
	State   string `json:"state"`
	Agent   string `json:"target_agent"`
	Session string `json:"target_session"`
	From    string `json:"parent_agent,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Asked   int64  `json:"created_at"`
	Ended   int64  `json:"finished_at,omitempty"`
}

func summarise(job work.Job) Summary {
	outcome, _ := verdict(job)
	return Summary{job.ID, stateOf(job), job.Agent, job.Session, job.Brief.From, outcome, job.Asked, job.Report.Ended}
}

// Subagents lists the tasks that a session has given to sub-agents, newest first.
// An empty agent, session or state stands for all.
func (c *Crew) Subagents(agent, session, state string, limit int) []Summary {
	list := []Summary{}
	for _, job := range slices.Backward(c.inbox.Records(func(j *work.Job) bool {
		return kindOf(*j) == work.Sub && (agent == "" || strings.EqualFold(j.Brief.From, agent)) &&
			(session == "" || j.Brief.FromSession == session) && (state == "" || strings.EqualFold(stateOf(*j), state))
	})) {
		if len(list) < limit {
			list = append(list, summarise(job))
		}
	}
	return list
}
