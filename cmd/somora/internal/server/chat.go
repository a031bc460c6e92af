package server

import (
	"cmp"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

const (
	defaultHistory = 200
	maxHistory     = 5000
)

// FilenameHeader names an attachment, percent-encoded where need be.
const FilenameHeader = "X-Somora-Filename"

func (s *server) chatRoutes(m mux) {
	m.stream("GET /chat/stream", s.chatStream)
	m.stream("GET /activity/stream", s.activityStream)
	m.json("GET /chat/history", s.chatHistory)
	m.json("POST /chat/abort", withBody(s.abort))
	m.json("DELETE /chat/queue/{id}", s.dequeue)
	m.json("POST /chat/questions/{id}", withBody(s.permit))
	m.raw("POST /attachments", attach.MaxPDF, s.upload)
	m.raw("GET /attachments/{hash}", 0, s.download)
	m.json("GET /models", s.models)
}

// Done answers a request that has nothing else to say.
type Done struct {
	OK bool `json:"ok"`
}

func (s *server) chatStream(r *http.Request, out *events) error {
	agent, name, err := s.lane(r.FormValue("agent"), r.FormValue("session"))
	if err != nil {
		return err
	}
	all, err := s.Team.Watch(r.Context(), agent, name)
	if err != nil {
		return err
	}
	return relay(out, all, func(event.Event) bool { return true })
}

// activityStream tells what happens in all sessions, but not what is said.
func (s *server) activityStream(r *http.Request, out *events) error {
	return relay(out, s.Team.Events.Watch(r.Context(), "", ""), func(e event.Event) bool {
		return slices.Contains([]string{event.Queued, event.Dequeued, event.Started, event.Agent, event.Asked, event.Answered, event.Reset}, e.Type)
	})
}

func relay(out *events, all iter.Seq[event.Event], wanted func(event.Event) bool) error {
	if err := out.open(); err != nil {
		return err
	}
	for e := range all {
		if !wanted(e) {
			continue
		}
		if err := out.send(e.Type, e); err != nil {
			return err
		}
	}
	return nil
}

// ChatHistory is a page of a session's rows, the oldest first.
type ChatHistory struct {
	Events   []vault.SessionRow `json:"events"`
	HasMore  bool               `json:"hasMore"`
	OldestTS int64              `json:"oldestTs"`
}

func (s *server) chatHistory(r *http.Request) (any, error) {
	_, opened, err := s.existing(r.FormValue("agent"), r.FormValue("session"))
	if err != nil {
		return nil, err
	}
	limit, badLimit := strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(defaultHistory)))
	before, badTime := strconv.ParseInt(cmp.Or(r.FormValue("before"), "0"), 10, 64)
	if badLimit != nil || badTime != nil || limit < 1 || limit > maxHistory {
		return nil, errorf(http.StatusBadRequest, "limit must be a number from 1 to %d, and before a time in epoch milliseconds", maxHistory)
	}
	rows, more, err := opened.History(limit, before)
	page := ChatHistory{Events: orEmpty(rows), HasMore: more}
	if len(rows) > 0 {
		page.OldestTS = rows[0].TS
	}
	return page, err
}

// Lane names a session.
type Lane struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
}

// Aborted says whether a turn was running.
type Aborted struct {
	Aborted bool `json:"aborted"`
}

func (s *server) abort(_ *http.Request, body Lane) (any, error) {
	agent, name, err := s.lane(body.Agent, body.Session)
	if err != nil {
		return nil, err
	}
	return Aborted{s.Inbox.Stop(agent, name)}, nil
}

func (s *server) dequeue(r *http.Request) (any, error) {
	work, known := s.Inbox.Job(r.PathValue("id"))
	switch asker := r.FormValue("agent"); {
	case !known:
		return nil, inbox.ErrUnknownJob
	case asker != "" && !strings.EqualFold(asker, work.Agent):
		return nil, errorf(http.StatusForbidden, "this message waits for %s", work.Agent)
	case !s.Inbox.Dequeue(work.ID):
		return nil, errorf(http.StatusConflict, "its turn has begun or ended; POST /chat/abort stops one that runs")
	}
	return Done{true}, nil
}

// Permit answers a question_asked event.
type Permit struct {
	Allow *bool `json:"allow"`
}

func (s *server) permit(r *http.Request, body Permit) (any, error) {
	if body.Allow == nil {
		return nil, errorf(http.StatusBadRequest, `send {"allow": true} or {"allow": false}`)
	}
	if !s.Team.Permit(r.PathValue("id"), *body.Allow) {
		return nil, errorf(http.StatusNotFound, "no such question is open; it was answered, or its turn has ended")
	}
	return Done{true}, nil
}

func (s *server) upload(w http.ResponseWriter, r *http.Request) {
	name := r.Header.Get(FilenameHeader)
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	data, err := io.ReadAll(r.Body)
	var file vault.Attachment
	if err == nil {
		file, err = s.Team.Attachments.Put(path.Base(strings.ReplaceAll(cmp.Or(name, "attachment"), `\`, "/")), data)
	}
	if err != nil {
		Fail(w, err)
		return
	}
	reply(w, http.StatusOK, file)
}

func (s *server) download(w http.ResponseWriter, r *http.Request) {
	data, err := os.ReadFile(s.Team.Attachments.Path(r.PathValue("hash")))
	if err != nil {
		Fail(w, errorf(http.StatusNotFound, "there is no such attachment"))
		return
	}
	mime, _ := attach.Kind("", data) // it was checked when it was put
	w.Header().Set("Content-Type", mime)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(data) // fails only when the caller has gone
}

// Models lists what config.yaml names.
type Models struct {
	Models []Model `json:"models"`
}

// A Model can be chosen by its Ref or its Alias.
type Model struct {
	Ref           string     `json:"ref"` // provider/id
	Provider      string     `json:"provider"`
	ID            string     `json:"id"`
	Alias         string     `json:"alias,omitempty"`
	Engine        string     `json:"engine"`
	ContextWindow int        `json:"contextWindow"`
	Local         bool       `json:"local"`
	Vision        bool       `json:"vision"`
	Reasoning     bool       `json:"reasoning"`
	Default       bool       `json:"default"`
	Unavailable   *gate.Mark `json:"unavailable,omitempty"`
}

// models lists all, or the one that a message with this provider and model would get.
func (s *server) models(r *http.Request) (any, error) {
	g, all := s.Team.Gate(), []Model{}
	models := g.Models()
	if provider, name := r.FormValue("provider"), r.FormValue("model"); provider != "" || name != "" {
		chosen, err := g.Override(provider, name)
		if err != nil {
			return nil, errorf(http.StatusBadRequest, "%v", err)
		}
		models = []gate.Model{chosen}
	}
	standard, _ := g.Resolve("") // there may be none
	marks := g.Marks()
	for _, m := range models {
		model := Model{m.String(), m.Provider, m.ID, m.Alias, m.Engine, m.ContextWindow, m.Local, m.Vision(), m.Reasons(), m.String() == standard.String(), nil}
		if at := slices.IndexFunc(marks, func(mark gate.Mark) bool { return mark.Model == model.Ref }); at >= 0 {
			model.Unavailable = &marks[at]
		}
		all = append(all, model)
	}
	return Models{all}, nil
}
