package server

import (
	"cmp"
	"context"
	"mime"
	"net/http"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
)

func (s *server) sessionRoutes(m mux) {
	const one = "/agents/{agent}/sessions/{session}"
	m.json("GET /sessions", s.sessions)
	m.json("GET /agents/{agent}/sessions", s.sessions)
	m.json("POST /agents/{agent}/sessions", withBody(s.createSession))
	m.json("GET "+one, s.inSession(s.sessionState))
	m.json("GET "+one+"/work", s.inSession(s.sessionWork))
	m.json("POST "+one+"/reset", s.inSession(s.reset))
	m.json("POST "+one+"/compact", s.inSession(s.compact))
	m.json("POST "+one+"/archive", s.inSession(archive(true)))
	m.json("POST "+one+"/unarchive", s.inSession(archive(false)))
	m.raw("GET "+one+"/export", 0, s.export)
	for _, setting := range []string{"model", "thinking", "sampling"} {
		m.json("GET "+one+"/"+setting, s.inSession(s.sessionState))
		m.json("PUT "+one+"/"+setting, s.inSession(s.override(setting)))
		m.json("DELETE "+one+"/"+setting, s.inSession(s.override(setting)))
	}
}

// A sessionRequest is what the routes of one session share.
type sessionRequest struct {
	*http.Request
	agent   string
	session *session.Session
}

func (s *server) inSession(serve func(sessionRequest) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		agent, opened, err := s.existing(r.PathValue("agent"), r.PathValue("session"))
		if err != nil {
			return nil, err
		}
		return serve(sessionRequest{r, agent, opened})
	}
}

// existing opens a session that has a file, or a message on its way there.
func (s *server) existing(agent, ref string) (string, *session.Session, error) {
	agent, err := s.agent(cmp.Or(agent, agents.Somora))
	if err != nil {
		return "", nil, err
	}
	_, opened, err := s.Team.OpenSession(agent, ref)
	if err == nil && !opened.Exists() && len(s.Inbox.Work(agent, opened.Name)) == 0 {
		err = errorf(http.StatusNotFound, "%s has no session %q", agent, ref)
	}
	return agent, opened, err
}

// A Session is one entry of a list.
type Session struct {
	Agent string `json:"agent"`
	session.Info
	Busy bool `json:"busy,omitempty"`
}

// Sessions lists conversations: for each agent main, then the most recently used.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	Total    int       `json:"total"`
}

func (s *server) sessions(r *http.Request) (any, error) {
	names, all := s.Vault.Agents(), []Session{}
	if name := r.PathValue("agent"); name != "" {
		agent, err := s.agent(name)
		if err != nil {
			return nil, err
		}
		names = []string{agent}
	}
	for _, agent := range names {
		infos, err := s.Team.Sessions(agent)
		if err != nil {
			return nil, err
		}
		working := len(s.Inbox.Work(agent, "")) > 0
		for _, info := range infos {
			all = append(all, Session{agent, info, working && len(s.Inbox.Work(agent, info.Name)) > 0})
		}
	}
	sessions, err := paged(r, all)
	return Sessions{sessions, len(all)}, err
}

// NewSession names a session to create.
type NewSession struct {
	Slug string `json:"slug"`
}

func (s *server) createSession(r *http.Request, body NewSession) (any, error) {
	if body.Slug == "" {
		return nil, errorf(http.StatusBadRequest, `the session needs a name; send {"slug": "…"}`)
	}
	agent, _, err := s.existing(r.PathValue("agent"), session.Main)
	if err != nil {
		return nil, err
	}
	created, err := session.Create(s.Vault, agent, body.Slug)
	if err != nil {
		return nil, err
	}
	info, err := created.Info()
	return Session{Agent: agent, Info: info}, err
}

// SessionWork is what runs and waits in a session.
type SessionWork struct {
	Busy     bool         `json:"busy"`
	Active   *inbox.Work  `json:"active"`
	Queued   []inbox.Work `json:"queued"`
	Children []inbox.Work `json:"children"` // open jobs that this session's turns asked for
	// PendingWakes are the tasks and calls that have ended, and are yet to wake it.
	PendingWakes []string `json:"pendingWakes"`
}

func (s *server) sessionWork(r sessionRequest) (any, error) {
	work := SessionWork{Queued: []inbox.Work{}, Children: []inbox.Work{}, PendingWakes: orEmpty(s.Crew.PendingWakes(r.agent, r.session.Name))}
	for _, job := range s.Inbox.Work(r.agent, r.session.Name) {
		if work.Busy = true; job.State == inbox.StateRunning {
			work.Active = &job
		} else if job.State != inbox.StateWaiting {
			work.Queued = append(work.Queued, job)
		}
	}
	for _, job := range s.Inbox.Work("", "") {
		if parent, ok := s.Inbox.Job(job.Parent); ok && parent.Agent == r.agent && parent.Session == r.session.Name && (job.Agent != r.agent || job.Session != parent.Session) {
			job.Title = "@" + job.Agent + " " + headline(job.Job.Text) // its run is named after the whole request
			work.Children = append(work.Children, job)
		}
	}
	return work, nil
}

// exclusive runs do between two turns of a session.
func (s *server) exclusive(r sessionRequest, do func(context.Context) error) error {
	_, err := busy(s, func() (any, error) { return nil, s.Inbox.Exclusive(r.Context(), r.agent, r.session.Name, do) })
	return err
}

// Reset names the session that now holds the old transcript; none, if it was empty.
type Reset struct {
	Archive string `json:"archive"`
}

func (s *server) reset(r sessionRequest) (any, error) {
	var reset Reset
	err := s.exclusive(r, func(ctx context.Context) (err error) {
		reset.Archive, err = s.Team.Reset(ctx, r.agent, r.session.ID)
		return err
	})
	return reset, err
}

// Compact says what a summary should keep.
type Compact struct {
	Instructions string `json:"instructions,omitempty"`
}

// Compacted counts the turns that were summarised; 0 if the session is too short.
type Compacted struct {
	Turns   int    `json:"turns"`
	Summary string `json:"summary"`
}

func (s *server) compact(r sessionRequest) (any, error) {
	var body Compact
	if err := readJSON(r.Request, &body); err != nil {
		return nil, err
	}
	if len(s.Inbox.Work(r.agent, r.session.Name)) > 0 {
		return nil, errorf(http.StatusConflict, "the session is busy; compact it when its turns have ended")
	}
	var result Compacted
	err := s.exclusive(r, func(ctx context.Context) (err error) {
		result.Turns, result.Summary, err = s.Team.Compact(ctx, r.agent, r.session.ID, body.Instructions)
		return err
	})
	return result, err
}

func archive(archived bool) func(sessionRequest) (any, error) {
	return func(r sessionRequest) (any, error) {
		if archived && r.session.ID == session.Main {
			return nil, errorf(http.StatusBadRequest, "%v", r.session.Archive(true))
		}
		return Done{true}, r.session.Archive(archived)
	}
}

func (s *server) export(w http.ResponseWriter, r *http.Request) {
	agent, opened, err := s.existing(r.PathValue("agent"), r.PathValue("session"))
	if err != nil {
		Fail(w, err)
		return
	}
	write, kind, extension := opened.Markdown, "text/markdown", ".md"
	switch format := r.FormValue("format"); format {
	case "", "markdown", "md":
	case "json", "jsonl":
		write, kind, extension = opened.JSONL, "application/jsonl", ".jsonl"
	default:
		Fail(w, errorf(http.StatusBadRequest, "there is no format %.20q; use markdown or json", format))
		return
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": agent + "-" + opened.Name + extension}))
	if write(w) != nil {
		panic(http.ErrAbortHandler) // so that half a transcript cannot pass for all of it
	}
}
