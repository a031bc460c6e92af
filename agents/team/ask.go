package team

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/templates"
)

//go:embed *.md
var descriptions embed.FS

// maxImages may go with one message.
const maxImages = 20

// newTool makes one of the team's tools. Their calls run side by side, and
// keep their own time.
func newTool[In any](name string, run func(context.Context, *tool.Turn, In) (tool.Result, error)) tool.Tool {
	description, _ := descriptions.ReadFile(name + ".md") // a test reads them all
	t := tool.New(name, "agents", string(description), run)
	t.Parallel, t.Timeout = true, 365*24*time.Hour
	return t
}

func (c *Crew) askTools() []tool.Tool {
	alone, idle := func(*tool.Turn) bool { return len(c.vault.Agents()) < 2 }, c.noneOut(work.Ask)
	return []tool.Tool{
		newTool("agent_ask", c.ask).IdleIf(alone),
		newTool("agent_ask_result", c.askResult).IdleIf(idle), newTool("agent_ask_cancel", c.askCancel).IdleIf(idle),
	}
}

// noneOut tells whether a session has had the result of all its work of a kind,
// and no follow-up, so that it needs no tool to look after any.
func (c *Crew) noneOut(kind string) func(*tool.Turn) bool {
	return func(u *tool.Turn) bool {
		return len(c.inbox.Records(func(j *work.Job) bool {
			return j.Brief != nil && (j.Brief.Kind == kind && !j.Told && j.Brief.From == u.Agent && j.Brief.FromSession == u.Session ||
				j.Brief.Kind == work.FollowUp && j.Agent == u.Agent && j.Session == u.Session)
		})) == 0
	}
}

type askInput struct {
	Agent   string   `json:"agent"`
	Message string   `json:"message"`
	Session string   `json:"session,omitempty" jsonschema:"theirs; main by default"`
	Create  bool     `json:"create_session,omitempty"`
	Model   string   `json:"model,omitempty" jsonschema:"for a session that this creates"`
	Images  []string `json:"images,omitempty" jsonschema:"paths"`
	Wait    *bool    `json:"wait,omitempty"`
	Timeout int      `json:"timeout_ms,omitempty"`
}

// A route is where a message went, and why.
type route struct {
	Routing      string `json:"routing_reason,omitempty"`
	RoutingNote  string `json:"routing_note,omitempty"`
	Inferred     bool   `json:"session_inferred,omitempty"`
	Created      bool   `json:"session_created,omitempty"`
	SessionModel string `json:"session_model,omitempty"`
	SessionNote  string `json:"session_note,omitempty"`
}

func (c *Crew) ask(ctx context.Context, u *tool.Turn, in askInput) (tool.Result, error) {
	images, err := c.pictures(u, in.Images)
	if err != nil {
		return tool.Result{}, err
	}
	from, err := c.Caller(u)
	if err != nil {
		return tool.Result{}, err
	}
	w := Work{Text: in.Message, Attachments: images, Wait: *cmp.Or(in.Wait, new(true))}
	way, err := c.route(from, in, &w)
	if err != nil {
		return tool.Result{}, err
	}
	id, err := c.Start(ctx, from, w)
	if err != nil {
		return tool.Result{}, err
	}
	if way.Created && in.Model != "" {
		if err := c.team.SetModel(w.Agent, w.Session, in.Model); err != nil {
			way.SessionNote = "The model holds only for this message: " + err.Error()
		}
	}
	result, err := c.answer(ctx, u, id, w.Wait, c.patience(in.Timeout))
	if errors.Is(err, ErrRefused) { // another wait has come between
		err = errors.Join(err, c.drop(id))
	}
	if err != nil {
		return tool.Result{}, err
	}
	return c.Tell(struct {
		Result
		route
	}{result, way}, result)
}

// answer is what a call that has just handed work over returns. If it does not
// wait, that is the same however quick the work was.
func (c *Crew) answer(ctx context.Context, u *tool.Turn, id string, wait bool, patience time.Duration) (Result, error) {
	if wait {
		return c.Await(ctx, u, id, patience)
	}
	job, err := c.own(u, id)
	if err != nil {
		return Result{}, err
	}
	return pending(job), nil
}

// route finds the agent and the session that a message goes to.
func (c *Crew) route(from Caller, in askInput, w *Work) (way route, err error) {
	agent, opened, err := c.team.OpenSession(strings.TrimPrefix(strings.TrimSpace(in.Agent), "@"), in.Session)
	if err != nil {
		return way, err
	}
	if agent == from.Agent {
		return way, errors.New("you cannot ask yourself; for a helper of your own, use spawn_subagent")
	}
	w.Agent, w.Session, way.Routing = agent, opened.Name, "explicit"
	switch {
	case in.Session == "":
		if origin := c.origin(from, agent); origin != "" {
			w.Session, way.Routing, way.Inferred = origin, "reply_to_origin", true
		} else if way.Routing = "default_main"; from.Session != session.Main {
			way.RoutingNote = "This went to their main session, which may not know what yours is about."
		}
	case opened.Exists():
	case !in.Create:
		return way, fmt.Errorf("%s has no session %q; set create_session, or choose one of: %s", agent, in.Session, c.sessions(agent))
	case session.Slug(in.Session) != in.Session || strings.HasPrefix(strings.ToLower(in.Session), offer.SubPrefix):
		return way, fmt.Errorf("a new session needs a plain name, which is no id and does not begin with %s", offer.SubPrefix)
	default:
		w.Model, way.Created, way.SessionModel = in.Model, true, in.Model
		w.Frame = header(from, false) + "\n" + templates.Prompt("team-created", "session", w.Session, "agent", from.Agent, "model", cmp.Or(in.Model, "your usual one"))
	}
	if in.Model != "" && !way.Created {
		way.SessionNote = "The session exists, so the model was left as it is."
	}
	return way, nil
}

// origin returns the session of an agent from which the caller has heard, or "".
func (c *Crew) origin(from Caller, agent string) string {
	job, _ := c.inbox.Record(from.Job)
	for _, heard := range []work.Job{job, c.tree(rootOf(job.Order)).owner(job)} {
		if heard.Origin == inbox.OriginAgent && heard.Brief != nil && heard.Brief.From == agent {
			return heard.Brief.FromSession
		}
	}
	return ""
}

// sessions names the latest of an agent's sessions. A private one's name may be a note's.
func (c *Crew) sessions(agent string) string {
	const listed = 20
	var names []string
	all, _ := c.team.Sessions(agent) // the list is only a help
	for _, info := range all {
		if len(names) < listed && (info.ID == session.Main || !info.Private && !info.Archived && !strings.HasPrefix(info.Slug, offer.SubPrefix)) {
			names = append(names, info.Name)
		}
	}
	return strings.Join(names, ", ")
}

// pictures copies files that the turn may read to where another turn can.
func (c *Crew) pictures(u *tool.Turn, paths []string) (files []inbox.Attachment, err error) {
	if len(paths) > maxImages {
		return nil, fmt.Errorf("a message takes up to %d images", maxImages)
	}
	for _, path := range paths {
		if c.loadFile == nil || !u.Tools.Allows("file_read", "file") {
			return nil, errors.New("you may not read files, so you cannot send any; leave images out")
		}
		data, read, err := c.loadFile(u, path)
		if err == nil && read.Private && !u.Local {
			err = tool.ErrPrivate
		}
		if err != nil {
			return nil, err
		}
		u.Mark(read.Private, read.Untrusted)
		kept, err := c.team.Attachments.Put(filepath.Base(path), data)
		if err != nil {
			return nil, err
		}
		files = append(files, inbox.Attachment{Name: kept.Name, MIME: kept.MIME, Path: c.team.Attachments.Path(kept.Hash)})
	}
	return files, nil
}

type askResultInput struct {
	ID      string `json:"call_id"`
	Wait    bool   `json:"wait_until_done,omitempty"`
	Timeout int    `json:"timeout_ms,omitempty"`
}

func (c *Crew) askResult(ctx context.Context, u *tool.Turn, in askResultInput) (tool.Result, error) {
	var patience time.Duration
	if in.Wait {
		patience = c.patience(in.Timeout)
	}
	result, err := c.Await(ctx, u, in.ID, patience)
	if err != nil {
		return tool.Result{}, err
	}
	return c.Tell(result, result)
}

type callInput struct {
	ID string `json:"call_id"`
}

// A withdrawal says what has become of a message that was taken back: it was
// "removed" from the queue, "withdrawn" from a turn that runs, or is "unknown".
type withdrawal struct {
	State   string `json:"state"`
	Steered *bool  `json:"steered,omitempty"`
}

// askCancel never ends a colleague's turn, which is the user's to do.
func (c *Crew) askCancel(_ context.Context, u *tool.Turn, in callInput) (tool.Result, error) {
	job, _ := c.own(u, in.ID)
	if job.ID == "" || job.Finished() {
		return c.Tell(withdrawal{State: "unknown"})
	}
	if err := c.inbox.Amend(func(j *work.Job) { j.Dropped = true }, job.ID); err != nil {
		return tool.Result{}, err
	}
	if c.inbox.Dequeue(job.ID) {
		return c.Tell(withdrawal{State: "removed"})
	}
	steered := c.team.Steer(agents.Steering{
		From: u.Agent,
		Job:  inbox.Job{ID: job.ID + "-stop", Agent: job.Agent, Session: job.Session, Origin: inbox.OriginAgent, Parent: u.Job, Text: templates.Prompt("team-withdrawn")},
		Take: func() bool { now, _ := c.inbox.Record(job.ID); return !now.Finished() },
	})
	return c.Tell(withdrawal{"withdrawn", &steered})
}
