package builder

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
)

// patience is how long a question waits.
const patience = 30 * time.Minute

// A Question waits for the user's choice, or for their own words.
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"question"`
	Options []string `json:"options"`

	answer chan string
}

type askInput struct {
	Question string   `json:"question"`
	Options  []string `json:"options"`
}

// ask takes its answer from [Shop.Answer], or from the next message that the
// user types into the session.
func (b *Shop) ask(ctx context.Context, u *tool.Turn, in askInput) (tool.Result, error) {
	if len(in.Options) < 2 || len(in.Options) > 6 {
		return tool.Result{}, errors.New("give 2 to 6 options")
	}
	if job, _ := b.opts.Inbox.Job(u.Job); !job.Job.Attended {
		return tool.Result{}, errors.New("nobody is here to answer; take the safest option, and say so in your report")
	}
	q := &Question{ID: strings.ToLower(rand.Text()[:12]), Text: in.Question, Options: in.Options, answer: make(chan string, 1)}
	typed := make(chan inbox.Job, 1)
	defer b.opts.Inbox.Subscribe(func(w inbox.Work) {
		if w.State == inbox.StateQueued && w.Agent == u.Agent && w.Session == u.Session && w.Job.Attended && !w.Job.Whole && len(w.Job.Attachments) == 0 {
			select {
			case typed <- w.Job:
			default: // a second message is a turn of its own
			}
		}
	})()
	b.mu.Lock()
	b.questions[u.Job] = q
	b.mu.Unlock()
	e := event.Event{Type: AskedEvent, Agent: u.Agent, Session: u.Session, Turn: u.Job, ID: q.ID, Text: q.Text}
	e.Input, _ = json.Marshal(q.Options) // strings always encode
	b.opts.Team.Events.Publish(e)

	answer, err := b.await(ctx, q, typed)
	b.mu.Lock()
	delete(b.questions, u.Job)
	b.mu.Unlock()
	if n, notNumber := strconv.Atoi(strings.TrimSpace(answer)); notNumber == nil && n >= 1 && n <= len(q.Options) {
		answer = q.Options[n-1]
	}
	e.Type, e.Text, e.Input = AnsweredEvent, answer, nil
	b.opts.Team.Events.Publish(e)
	return tool.Result{Text: "The user answers: " + answer}, err
}

func (b *Shop) await(ctx context.Context, q *Question, typed <-chan inbox.Job) (string, error) {
	defer inbox.Yield(ctx)()
	for late := time.After(patience); ; {
		select {
		case answer := <-q.answer:
			return answer, nil
		case job := <-typed:
			if b.opts.Inbox.Dequeue(job.ID) {
				return job.Text, nil
			}
		case <-late:
			return "", errors.New("the user did not answer in time; take the safest option, and say so in your report")
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// Answer answers an open question, with an option's number or any words.
func (b *Shop) Answer(id, answer string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for job, q := range b.questions {
		if q.ID == id && strings.TrimSpace(answer) != "" {
			delete(b.questions, job)
			q.answer <- answer
			return nil
		}
	}
	return fmt.Errorf("%w: the answer is empty, or the question %.40q is no longer open", tool.ErrRefused, id)
}
