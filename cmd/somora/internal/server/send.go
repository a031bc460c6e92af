package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// maxAttachments is how many files may come with one message.
const maxAttachments = 20

func (s *server) sendRoutes(m mux) {
	m.json("POST /chat/send", withBody(s.send))
	m.json("POST /chat/send-sync", withBody(s.sendSync))
	context.AfterFunc(s.Life, s.Inbox.Subscribe(func(work inbox.Work) {
		ahead := 0
		if work.State == inbox.StateQueued {
			ahead = max(0, slices.IndexFunc(s.Inbox.Work(work.Agent, work.Session), func(w inbox.Work) bool { return w.ID == work.ID }))
		}
		s.Team.Queued(work, ahead)
	}))
	s.chatRoutes(m)
	s.agentRoutes(m)
	s.sessionRoutes(m)
}

// Send asks for one turn.
type Send struct {
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Text    string `json:"text"`
	Origin  string `json:"origin,omitempty"` // "cli", or else it is "http"

	Attachments []vault.Attachment `json:"attachments,omitempty"` // as POST /attachments gave them
	// Attended promises that someone watches the stream, and answers its questions.
	Attended bool `json:"attended,omitempty"`
	// Steer hands the message into a running turn; nil leaves it to the agent's settings.
	Steer *bool `json:"steer,omitempty"`
	// Detach makes /chat/send-sync reply as /chat/send does.
	Detach bool `json:"detach,omitempty"`

	// These hold for this turn alone.
	Provider  string `json:"provider,omitempty"`
	Model     string `json:"model,omitempty"`
	MaxRounds int    `json:"max_rounds,omitempty"`
	// MaxSteps is the budget of the turn and of all that it hands over.
	MaxSteps int `json:"max_iterations,omitempty"`
}

// Sent says that a message is queued.
type Sent struct {
	OK      bool   `json:"ok"`
	Agent   string `json:"agent"`
	Session string `json:"session"`
	TurnID  string `json:"turnId"`
	// Steered says that a running turn was offered it. If that ends without
	// reading it, it is a turn of its own after all.
	Steered bool   `json:"steered"`
	SteerID string `json:"steerId,omitempty"`
}

// Answer ends a turn.
type Answer struct {
	Agent     string `json:"agent"`
	Session   string `json:"session"`
	TurnID    string `json:"turnId"`
	FinalText string `json:"finalText"`
	RunID     string `json:"run"` // under which its writes can be undone

	Model       string           `json:"model,omitempty"`
	Usage       *vault.TurnUsage `json:"usage,omitempty"`
	Rounds      int              `json:"rounds,omitempty"`
	ForcedFinal string           `json:"forced_final,omitempty"`
}

// job checks a message, so that a mistake in it is refused and not queued.
func (s *server) job(r *http.Request, body Send) (job inbox.Job, err error) {
	switch {
	case strings.TrimSpace(body.Text) == "":
		return job, errorf(http.StatusBadRequest, `the message is empty; send {"text": "…"}`)
	case min(body.MaxRounds, body.MaxSteps) < 0:
		return job, errorf(http.StatusBadRequest, "max_rounds or max_iterations is negative; leave it out for the usual limit")
	case len(body.Attachments) > maxAttachments:
		return job, errorf(http.StatusBadRequest, "a message takes up to %d attachments", maxAttachments)
	}
	if err := s.Owner.Searchable(r.Context(), true); err != nil {
		return job, err
	}
	job = inbox.Job{
		Text: body.Text, Origin: inbox.OriginHTTP, UserWords: true, Attended: body.Attended,
		Provider: body.Provider, Model: body.Model, MaxRounds: cmp.Or(body.MaxRounds, body.MaxSteps), MaxSteps: body.MaxSteps,
	}
	if body.Origin == inbox.OriginCLI {
		job.Origin = inbox.OriginCLI
	}
	if job.Agent, job.Session, err = s.lane(body.Agent, body.Session); err != nil {
		return job, err
	}
	if body.Provider != "" || body.Model != "" {
		if _, err := s.Team.Gate().Override(body.Provider, body.Model); err != nil {
			return job, errorf(http.StatusBadRequest, "%v", err)
		}
	}
	for _, file := range body.Attachments {
		path := s.Team.Attachments.Path(file.Hash)
		if _, err := os.Stat(path); err != nil {
			return job, errorf(http.StatusBadRequest, "there is no attachment %.70q; send the file to POST /attachments first", file.Hash)
		}
		job.Attachments = append(job.Attachments, inbox.Attachment{Name: cmp.Or(file.Name, "attachment"), MIME: file.MIME, Path: path})
	}
	return job, nil
}

// lane spells an agent and a session as the inbox knows them.
func (s *server) lane(agent, ref string) (string, string, error) {
	agent, err := s.agent(cmp.Or(agent, agents.Somora))
	if err != nil || agent == agents.Recall {
		return agent, cmp.Or(ref, inbox.MainSession), err
	}
	_, opened, err := s.Team.OpenSession(agent, ref)
	if err != nil {
		return "", "", err
	}
	return agent, opened.Name, nil
}

func (s *server) send(r *http.Request, body Send) (any, error) {
	job, err := s.job(r, body)
	if err != nil {
		return nil, err
	}
	if err := s.queueing(func() (_ []string, err error) {
		job.ID, err = s.Inbox.Submit(job)
		return []string{job.ID}, err
	}); err != nil {
		return nil, err
	}
	sent := Sent{OK: true, Agent: job.Agent, Session: job.Session, TurnID: job.ID}
	if s.steers(body, job.Agent) {
		if sent.Steered = s.Team.Steer(agents.Steering{Job: job, Take: func() bool { return s.Inbox.Dequeue(job.ID) }}); sent.Steered {
			sent.SteerID = job.ID
		}
	}
	return accepted{sent}, nil
}

func (s *server) steers(body Send, agent string) bool {
	if body.Steer != nil {
		return *body.Steer
	}
	folder, err := s.Team.Folder(agent)
	return err == nil && folder.Steering
}

func (s *server) sendSync(r *http.Request, body Send) (any, error) {
	if body.Detach {
		return s.send(r, body)
	}
	job, err := s.job(r, body)
	if err != nil {
		return nil, err
	}
	job.Run = vault.NewRun("@" + job.Agent + " " + headline(job.Text))
	job.ID = job.Run.ID
	text, err := s.Owner.Ask(r.Context(), job)
	if held, ok := errors.AsType[*inbox.Held](err); ok {
		return nil, errorf(http.StatusTooManyRequests, "%v", held)
	} else if err != nil {
		return nil, err
	}
	answer := Answer{Agent: job.Agent, Session: job.Session, TurnID: job.ID, FinalText: text, RunID: job.Run.ID}
	if _, opened, err := s.Team.OpenSession(job.Agent, job.Session); err == nil {
		turns, _ := opened.Tail(3) // the answer is worth having without its figures
		for _, turn := range turns {
			if end, _ := turn.Find(vault.RowTurnEnd); end.TurnID == job.ID {
				answer.Model, answer.Usage, answer.Rounds, answer.ForcedFinal = end.Model, end.Usage, end.Rounds, end.ForcedFinal
			}
		}
	}
	return answer, nil
}

func headline(text string) string {
	return fmt.Sprintf("%.60s", note.OneLine(text))
}
