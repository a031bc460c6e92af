package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/templates"
)

// ErrFull is a refusal that the end of another sub-agent would lift.
var ErrFull = fmt.Errorf("%w", ErrRefused)

// Work is something for an agent to do.
type Work struct {
	// ID is made if it is empty. Starting work whose ID is on record does nothing.
	ID    string
	Agent string // the caller's own if empty
	// Session is made if it does not exist. If it is empty, a colleague works in
	// its main session and a sub-agent in a fresh one.
	Session     string
	Text        string
	Frame       string // shown beside Text; if it is empty, it says who asks
	Attachments []inbox.Attachment

	// Sub cuts the agent's tools, skills and folder down to the caller's.
	// Otherwise it works as a colleague, with its own.
	Sub       bool
	Model     string // a wish, which must be among the assigned ones
	MaxRounds int

	// Wait says that the caller will wait for it, so that a circle is refused at once.
	Wait bool
	// Quiet work wakes nobody, unless a third party waits for what comes of it.
	Quiet bool
	// Apart makes it the root of a new tree: it has a budget of its own, the
	// caller's answer does not wait for it, and it wakes nobody.
	Apart bool
}

// Start hands work over and returns its job's id. Unless it is read with
// [Crew.Await], its result wakes the caller's session. ctx is that of the
// calling turn, if there is one.
func (c *Crew) Start(ctx context.Context, from Caller, w Work) (id string, err error) {
	if _, known := c.inbox.Record(w.ID); known {
		return w.ID, nil
	}
	job, rights, err := c.order(from, w)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.Sub {
		err = c.room(rights)
	}
	if err == nil && w.Wait {
		err = c.circle(lane(from.Agent, from.Session), lane(job.Agent, job.Session))
	}
	if parent, known := c.inbox.Record(from.Job); err == nil && known && !w.Apart {
		err = c.graft(&job, parent, from)
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return "", err
	}
	if id, err = c.inbox.Submit(job); err != nil {
		return "", err
	}
	// The caller may have been stopped too early for that to reach this job.
	if errors.Is(context.Cause(ctx), inbox.ErrStopped) && job.Parent != "" {
		return id, errors.Join(inbox.ErrStopped, c.drop(id))
	}
	return id, nil
}

// order makes the job for some work, if the caller may give it to that agent.
func (c *Crew) order(from Caller, w Work) (job inbox.Job, rights Rights, err error) {
	def, err := c.colleague(cmp.Or(w.Agent, from.Agent, agents.Somora))
	if err != nil {
		return job, rights, err
	}
	rights = from.rightsFor(w)
	brief := &work.Brief{Kind: work.Ask, From: from.Agent, FromSession: from.Session, Quiet: w.Quiet}
	switch {
	case w.MaxRounds < 0:
		err = fmt.Errorf("%w: the number of rounds is negative; leave it out for the agent's own limit", ErrRefused)
	case !w.Sub:
		err = c.accepts(def, rights)
	case def.Kind == persona.Builder && from.Agent != def.Name:
		err = fmt.Errorf("%w: %s is a builder, which works only as itself; hand it the job as a colleague", ErrRefused, def.Name)
	default:
		brief.Kind, w.Session = work.Sub, cmp.Or(w.Session, subSession(from, def.Name))
	}
	if err != nil {
		return job, rights, err
	}
	_, opened, err := c.team.OpenSession(def.Name, w.Session)
	if err != nil {
		return job, rights, err
	}
	pick, err := c.choose(from, def, w.Sub, w.Model)
	if err == nil && from.Private {
		meta, _ := opened.Meta() // the turn reports a session that cannot be read
		err = c.discreet(def, pick, session.Value[string](meta, session.KeyModel))
	}
	if err != nil {
		return job, rights, err
	}
	job = inbox.Job{
		ID: w.ID, Agent: def.Name, Session: opened.Name, Text: w.Text, Frame: cmp.Or(w.Frame, header(from, w.Sub)), Origin: inbox.OriginAgent,
		Attachments: w.Attachments, MaxRounds: w.MaxRounds, Brief: brief,
		Private: from.Private, Untrusted: from.Untrusted,
	}
	if brief.Models, brief.Substituted = refs(pick.models), pick.note; len(pick.models) > 0 {
		job.Provider, job.Model = pick.models[0].Provider, pick.models[0].ID
	}
	brief.Rights, err = json.Marshal(rights)
	return job, rights, err
}

// colleague finds an agent that takes work.
func (c *Crew) colleague(name string) (agents.Definition, error) {
	folder, err := c.team.Folder(strings.TrimPrefix(strings.TrimSpace(name), "@"))
	if err != nil {
		return agents.Definition{}, err
	}
	if err := folder.Err(); err != nil {
		return agents.Definition{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if current, _ := c.Chart.Load(); !current.Active(folder.Name) {
		return agents.Definition{}, fmt.Errorf("%w: team.yaml marks %s as not active; choose another agent, or do the work yourself", ErrRefused, folder.Name)
	}
	return folder.Definition, nil
}

func header(from Caller, sub bool) string {
	if sub {
		return templates.Prompt("team-sub", "agent", cmp.Or(from.Agent, "the user"))
	}
	if from.Agent == "" {
		return ""
	}
	return templates.Prompt("team-ask", "agent", from.Agent, "session", from.Session)
}

func subSession(from Caller, agent string) string {
	parent := cmp.Or(from.Agent, "user")
	if parent == agent {
		parent = "self"
	}
	return fmt.Sprintf("%s%s-%s-%s", offer.SubPrefix, parent, time.Now().UTC().Format("150405"), strings.ToLower(rand.Text()[:6]))
}

// room returns nil if one more sub-agent fits under the caps.
func (c *Crew) room(rights Rights) error {
	limits := c.config.Load().Limits
	if rights.Depth > limits.MaxDepth {
		return fmt.Errorf("%w: sub-agents nest at most %d deep; do the work yourself", ErrRefused, limits.MaxDepth)
	}
	open := c.inbox.Records(func(j *work.Job) bool { return !j.Finished() && kindOf(*j) == work.Sub })
	if len(open) >= limits.Total {
		return fmt.Errorf("%w: %d of %d sub-agents are at work on this machine; wait for one to end, or do the work yourself", ErrFull, len(open), limits.Total)
	}
	if len(rights.For) == 0 {
		return nil
	}
	own, limit := 0, limits.PerAgent
	for _, job := range open {
		if other, _ := rightsOf(job); len(other.For) > 0 && other.For[0] == rights.For[0] {
			own++
		}
	}
	if len(rights.For) > 1 {
		limit-- // the last place is for the agent itself
	}
	if own >= limit {
		return fmt.Errorf("%w: %s has %d sub-agents at work, and the limit here is %d; wait for one to end, or do the work yourself", ErrFull, rights.For[0], own, limit)
	}
	return nil
}

// graft makes a job part of its parent's tree, if the budget allows.
func (c *Crew) graft(job *inbox.Job, parent work.Job, from Caller) error {
	root := rootOf(parent.Order)
	if t := c.turns[parent.ID]; t != nil && !t.shared {
		// From here on, its steps must outlast a crash.
		c.inbox.Stage(func(j *work.Job) { j.Report = t.report }, parent.ID)
		t.shared = true
	}
	tree := c.tree(root)
	if !from.Builder {
		if err := c.budget(tree, parent).affords(); err != nil {
			if t := c.turns[parent.ID]; t != nil {
				t.refused = err
			}
			return fmt.Errorf("%w: %w; answer with what you have", ErrRefused, err)
		}
		job.Brief.Account = tree.account(parent).ID
	}
	job.Parent, job.Run = parent.ID, parent.Run // one undo takes back the whole tree
	job.Brief.Quiet = job.Brief.Quiet && !wanted(tree.owner(parent))
	c.kept[root] = true
	return c.inbox.Amend(func(j *work.Job) { j.Closed = false }, root)
}

// drop cancels a job and all beneath it, and tells nobody.
func (c *Crew) drop(id string) error {
	err := c.inbox.Amend(func(j *work.Job) { j.Dropped = true }, id)
	c.inbox.Cancel(id)
	return err
}
