// Package mail carries messages between conversations.
//
// A message is never the user's word, and brings its sender's marks and
// permission mode along. It starts a turn only where the recipient allows that.
// Otherwise it waits in the home until the recipient's next turn reads it, or
// the user delivers or discards it.
package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the description
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/book"
)

//go:embed send_message.md
var description string

// What the user can decide about the messages for a conversation.
const (
	Once    = "once"    // start a turn for those that wait
	Allow   = "allow"   // and for all later ones in this conversation
	Always  = "always"  // and in all of the agent's conversations
	Hold    = "hold"    // let later ones wait
	Discard = "discard" // drop those that wait
)

const (
	key        = "messages" // among a session's settings, and an agent's
	maxBytes   = 8000
	maxWaiting = 20 // for one conversation
)

// A Message waits for a conversation.
type Message struct {
	ID      string    `json:"id"`
	From    string    `json:"from"`
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	Text    string    `json:"text"`
	Sent    time.Time `json:"sent"`
}

type record struct {
	Message
	Sender team.Caller `json:"sender"`
}

// A Post holds the messages of a home. It is safe for concurrent use.
type Post struct {
	team  *agents.Team
	crew  *team.Crew
	mates *mate.Mates

	mu      sync.Mutex
	book    book.Book[record]
	reading map[string]string // the job that has been shown a message
}

// New lets a team's conversations message each other.
func New(home string, t *agents.Team, crew *team.Crew, mates *mate.Mates) *Post {
	p := &Post{team: t, crew: crew, mates: mates, book: book.Book[record]{Path: filepath.Join(home, "messages.jsonl")}, reading: map[string]string{}}
	tools := tool.Lazy(func() tool.List { return tool.List{tool.New("send_message", "tasks", description, p.send)} })
	t.Extend(agents.Extension{
		Tools:    tools,
		Settings: []string{key}, Frame: p.frame, Done: p.done,
		Prepare: func(_ context.Context, s *agents.Scene) error {
			if mate.Own(s.Turn.Session) == "" {
				offer.Sparingly(t, s, "tasks", "send_message")
			}
			return nil
		},
	})
	return p
}

type sendInput struct {
	To   string `json:"to" jsonschema:"a teammate, an agent, a session of yours, or agent/session"`
	Text string `json:"text"`
}

func (p *Post) send(ctx context.Context, u *tool.Turn, in sendInput) (tool.Result, error) {
	if strings.TrimSpace(in.Text) == "" || len(in.Text) > maxBytes {
		return tool.Result{}, fmt.Errorf("a message has 1 to %d bytes; put longer text in a file", maxBytes)
	}
	from, err := p.crew.Caller(u)
	if err != nil {
		return tool.Result{}, err
	}
	to := strings.TrimPrefix(strings.TrimSpace(in.To), "@")
	if p.mates.Has(to) {
		if strings.EqualFold(to, mate.Own(u.Session)) {
			return tool.Result{}, errors.New("that is you")
		}
		_, err := p.mates.Send(ctx, from, to, team.Work{Text: in.Text})
		return tool.Result{Text: "Sent; you are woken with its answer."}, err
	}
	agent, s, err := p.recipient(from, to)
	if err != nil {
		return tool.Result{}, err
	}
	from.Rights.Tools = nil
	r := record{Message{strings.ToLower(rand.Text()[:12]), mate.Sender(from), agent, s.Name, in.Text, time.Now()}, from}
	// One that cannot start a turn, say for lack of budget, waits like any other.
	if p.allowed(agent, s) && p.start(ctx, r, false) == nil {
		return tool.Result{Text: "Sent."}, nil
	}
	return tool.Result{Text: "Sent."}, p.hold(r)
}

func (p *Post) recipient(from team.Caller, to string) (agent string, s *session.Session, err error) {
	agent, ref, both := strings.Cut(to, "/")
	if _, isAgent := p.team.Resolve(to); !both && !isAgent {
		agent, ref = from.Agent, to
	}
	agent, s, err = p.team.OpenSession(agent, ref)
	switch {
	case err != nil:
	case !s.Exists() && s.Name != session.Main || strings.HasPrefix(s.Name, offer.SubPrefix):
		err = fmt.Errorf("%s has no conversation %.70q that takes messages; session_list names them", agent, ref)
	case agent == from.Agent && s.Name == from.Session:
		err = errors.New("that is this conversation")
	default:
		err = p.crew.Accepts(from, agent)
	}
	return agent, s, err
}

func (p *Post) allowed(agent string, s *session.Session) bool {
	var usual string
	if folder, err := p.team.Folder(agent); err == nil {
		_ = folder.Decode(key, &usual) // anything but "allow" holds
	}
	meta, err := s.Meta()
	return err == nil && strings.EqualFold(cmp.Or(session.Value[string](meta, key), usual), Allow)
}

func (p *Post) start(ctx context.Context, r record, apart bool) error {
	_, err := p.crew.Start(ctx, r.Sender, team.Work{
		ID: "message-" + r.ID, Agent: r.Agent, Session: r.Session, Text: r.Text, Frame: templates.Prompt("message", "from", r.From), Quiet: true, Apart: apart,
	})
	return err
}

func (p *Post) hold(r record) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting, err := p.waiting(r.Agent, r.Session); err != nil || len(waiting) >= maxWaiting {
		return cmp.Or(err, fmt.Errorf("%d messages wait unread there already", maxWaiting))
	}
	if err := p.book.Put(r.ID, r); err != nil {
		return err
	}
	p.team.Events.Publish(event.Event{Type: event.Status, Agent: r.Agent, Session: r.Session, Text: "A message from " + r.From + " waits; /inbox shows it, and can let it start a turn"})
	return nil
}

// waiting returns a conversation's unread messages, or all if agent is empty.
func (p *Post) waiting(agent, name string) (found []record, err error) {
	all, err := p.book.All()
	for id, r := range all {
		if p.reading[id] == "" && (agent == "" || r.Agent == agent && r.Session == name) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b record) int { return cmp.Or(a.Sent.Compare(b.Sent), cmp.Compare(a.ID, b.ID)) })
	return found, err
}

// Waiting returns a session's unread messages, oldest first; all of them if agent is empty.
func (p *Post) Waiting(agent, name string) ([]Message, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, err := p.waiting(agent, name)
	messages := []Message{}
	for _, r := range found {
		messages = append(messages, r.Message)
	}
	return messages, err
}

// Decide applies the user's decision to a conversation, and returns the jobs that it has queued.
func (p *Post) Decide(ctx context.Context, agent, ref, decision string) (jobs []string, err error) {
	agent, s, err := p.team.OpenSession(agent, ref)
	if err != nil {
		return nil, err
	}
	switch decision {
	case Once, Discard:
	case Allow, Hold:
		err = s.Set(map[string]any{key: decision})
	case Always:
		var folder *persona.Folder
		if folder, err = p.team.Folder(agent); err == nil {
			err = errors.Join(folder.Edit(vault.NewRun("Allow messages for "+agent), persona.Change{Set: map[string]any{key: Allow}}), s.Set(map[string]any{key: nil}))
		}
	default:
		err = fmt.Errorf("%w: say once, allow, always, hold or discard", tool.ErrRefused)
	}
	if err != nil || decision == Hold {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, err := p.waiting(agent, s.Name)
	for _, r := range waiting {
		if decision != Discard {
			if err := p.start(ctx, r, true); err != nil {
				return jobs, err
			}
			jobs = append(jobs, "message-"+r.ID)
		}
		err = errors.Join(err, p.book.Delete(r.ID))
	}
	return jobs, err
}

// frame shows a turn the messages that wait, as far as its model may see them
// and has room.
func (p *Post) frame(_ context.Context, s *agents.Scene) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, _ := p.waiting(s.Turn.Agent, s.Turn.Session) // Waiting reports it
	var parts []string
	room := s.Model.ContextWindow / 2
	for _, r := range waiting {
		if s.Dry || r.Sender.Private && !s.Turn.Local || len(parts) > 0 && len(r.Text) > room {
			continue
		}
		s.Turn.Mark(r.Sender.Private, r.Sender.Untrusted)
		s.Turn.Mode = s.Turn.Mode.Narrow(r.Sender.Rights.Mode)
		p.reading[r.ID], room = s.Job.ID, room-len(r.Text)
		parts = append(parts, templates.Prompt("message-held", "from", r.From, "text", session.Fence(r.Text)))
	}
	return strings.Join(parts, "\n\n")
}

// done counts messages as read only if their turn has answered.
func (p *Post) done(s *agents.Scene, out *agents.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, job := range p.reading {
		if job != s.Job.ID {
			continue
		}
		if delete(p.reading, id); out.Err == nil {
			_ = p.book.Delete(id) // failing that, it is shown once more
		}
	}
}
