package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// maxTurns bounds the history that a turn reads, and so its cost. A session
// that has this many since its summary is compacted.
const maxTurns = 100

// A turn is one job on its way to an answer.
type turn struct {
	*Team
	Scene  // its Session is nil for @recall, which keeps none
	config *TurnConfig
	cut    <-chan struct{} // closed when it is to stop; nil if it is no job's

	summary  session.Compaction
	past     []session.Turn // since the summary, oldest first
	files    []attached
	repeated string // a private note whose text the job holds

	model    gate.Model // zero if the turn only quotes
	backups  []gate.Model
	thinking engine.Thinking
	sampling engine.Sampling
	tools    []tool.Tool

	end vault.SessionRow // counts rounds and usage

	mu sync.Mutex // for the rest, and for writes to the session
	// why says what made the turn private, if that was known at its start.
	why string
	// remarks are somora's own words to the user, shown under the answer.
	remarks   []string
	steering  []Steering
	questions map[string]question
	saying    strings.Builder // since the last tool call
}

func (t *Team) newTurn(job inbox.Job) *turn {
	u := &turn{Team: t, config: t.turns.Load(), questions: map[string]question{}}
	u.Job, u.Turn = job, &tool.Turn{Job: job.ID, Agent: job.Agent, Session: cmp.Or(job.Session, session.Main), Run: job.Run}
	if job.UserWords {
		u.Turn.Words = job.Text
	}
	u.end = vault.SessionRow{Kind: vault.RowTurnEnd, TurnID: job.ID}
	return u
}

// Answer runs one turn. The text is a model's or a note's, and not yet inert.
func (t *Team) Answer(ctx context.Context, job inbox.Job) (text string, err error) {
	u := t.newTurn(job)
	u.cut = ctx.Done()
	defer func() { u.announce(text, err) }()
	u.Report.Began = time.Now().UnixMilli()
	text, err = u.done(u.run(ctx))
	if u.doneReading(err); err != nil {
		return "", err
	}
	text = u.withKept(text)
	if u.Turn.Private() {
		u.remark("%s", note.PrivateMark)
	}
	for i, remark := range u.remarks {
		u.remarks[i] = t.Say(remark)
	}
	if len(u.remarks) > 0 {
		text += "\n\n*" + strings.Join(u.remarks, " ") + "*"
	}
	return text, nil
}

// done completes the report, and lets the extensions have the last word.
func (u *turn) done(text string, err error) (string, error) {
	r := &u.Report
	r.Ended, r.Private, r.Untrusted = time.Now().UnixMilli(), u.Turn.Private(), u.Turn.Untrusted()
	if u.model.Reasons() {
		r.Thinking = string(u.thinking)
	}
	out := Outcome{text, u.remarks, err}
	for _, e := range u.extensions {
		if e.Done != nil {
			e.Done(&u.Scene, &out)
		}
	}
	u.remarks = out.Remarks
	return out.Text, out.Err
}

func (u *turn) run(ctx context.Context) (string, error) {
	if name, _ := u.Resolve(u.Job.Agent); name == Recall {
		u.greet()
		return u.quote(ctx)
	}
	if err := u.locate(); err != nil {
		return "", u.postpone(err)
	}
	leave, err := u.lanes.enter(ctx, u)
	if err != nil {
		return "", err
	}
	defer leave()
	u.greet()
	if err := u.open(ctx); err != nil {
		return "", u.postpone(err)
	}
	defer u.ended(u.Agent.Name, u.Session.ID, false)
	switch err := u.choose(); {
	case errors.Is(err, gate.ErrNoModel):
	case errors.Is(err, gate.ErrPrivate):
		u.remark("No model was asked, because %s and the provider `%s` is not local.", u.why, u.model.Provider)
		u.model = gate.Model{}
	case err != nil:
		return "", err
	}
	if err := u.perceive(ctx); err != nil {
		return "", err
	}
	if u.model.ID == "" {
		return u.quote(ctx)
	}
	return u.ask(ctx)
}

// locate finds the agent and its session.
func (u *turn) locate() (err error) {
	if u.Agent.Name, err = u.find(u.Job.Agent); err != nil {
		return err
	}
	if u.Session, err = session.Open(u.vault, u.Agent.Name, u.Job.Session); err != nil {
		return err
	}
	u.Turn.Agent, u.Turn.Session = u.Agent.Name, u.Session.Name
	return nil
}

// open reads the agent, the end of its session and what came with the job.
func (u *turn) open(ctx context.Context) error {
	// A new session may have got its file while the turn waited for its lane.
	if !u.Session.Exists() {
		s, err := session.Open(u.vault, u.Agent.Name, u.Job.Session)
		if err != nil {
			return err
		}
		u.Session = s
	}
	folder := persona.Load(u.vault, u.Agent.Name, u.settings)
	u.Agent = folder.Definition
	if err := cmp.Or(folder.Err(), u.readSession()); err != nil {
		return err
	}
	u.Turn.Mode, u.Turn.Workspace = u.ceiling.Permissions.Mode.Narrow(u.Agent.Permissions), u.Agent.Workspace
	u.Turn.Tools, u.Turn.Skills = u.Agent.ToolFilter(), u.Agent.SkillFilter()
	for _, e := range u.extensions {
		if e.Prepare == nil {
			continue
		}
		if err := e.Prepare(ctx, &u.Scene); err != nil {
			return err
		}
	}
	if err := u.readAttachments(ctx); err != nil {
		return err
	}
	return u.findRepeated(ctx)
}

func (u *turn) readSession() (err error) {
	if !u.Dry {
		if err := u.Session.Repair(); err != nil {
			return err
		}
	}
	if u.Meta, err = u.Session.Meta(); err != nil {
		return err
	}
	if u.summary = u.Meta.Compaction(); u.summary.ThroughTS == 0 {
		u.past, err = u.Session.Tail(maxTurns)
		return err
	}
	if u.past, err = u.Session.Since(u.summary.ThroughTS, maxTurns); err != nil || len(u.past) > 0 {
		return err
	}
	if rows, _, err := u.Session.History(1, 0); err != nil || len(rows) > 0 || u.Dry {
		return err
	}
	// The user has moved the transcript away, and its summary goes with it.
	u.summary = session.Compaction{}
	return u.Session.Set(map[string]any{session.KeyCompactions: nil})
}

// ask has the model answer.
func (u *turn) ask(ctx context.Context) (string, error) {
	u.publish(event.Event{Type: event.Agent, Phase: event.Start, Model: u.model.String(), Window: u.model.ContextWindow})
	u.end.Usage = &vault.TurnUsage{}
	l := newLoop(u)
	text, err := l.run(ctx)
	if !l.begun {
		return "", u.postpone(err)
	}
	u.end.Model = u.model.String()
	outcome := vault.SessionRow{Kind: vault.RowAssistant, Text: text, NoRecall: u.Job.Origin == inbox.OriginRoutine}
	if err != nil {
		if u.end.Interrupted = ctx.Err() != nil; u.end.Interrupted {
			err = context.Cause(ctx)
		}
		_, provider := errors.AsType[*engine.Error](err)
		if _, u.end.Held = errors.AsType[*gate.Hold](err); u.end.Held && l.acted {
			u.end.Held, err = false, unheld(err)
		}
		outcome = vault.SessionRow{Kind: vault.RowError, Message: err.Error(), ProviderError: provider, Text: clip.Text(u.saying.String(), 0, maxKeptBytes)}
	}
	u.finish(outcome, u.end)
	return text, err
}

// unheld takes the hold out of an error, so that the inbox does not run its job again.
func unheld(err error) error {
	final := &gate.Failure{Err: errors.New(err.Error() + ". Tools had already run, so this request is not repeated; ask again then")}
	var named interface{ Failure() (kind, subject string) }
	if errors.As(err, &named) {
		final.Kind, final.Subject = named.Failure()
	}
	return final
}

// question is the row of the job's words, which hits helped to answer.
func (u *turn) question(hits []recall.Hit) vault.SessionRow {
	row := vault.SessionRow{
		Kind: vault.RowUser, Text: u.Job.Text, Untrusted: u.Job.Untrusted,
		Origin: &vault.Origin{Kind: "human", Door: u.Job.Origin, Path: u.Job.Path, Parent: u.Job.Parent},
		// The words that come with a drop or a routine are always the same.
		NoRecall: u.unasked(), Sources: slices.Clone(u.Job.Sources),
	}
	if u.Job.Origin == inbox.OriginAgent || u.Job.Origin == inbox.OriginWake || u.Job.Origin == inbox.OriginRoutine {
		row.Origin.Kind = u.Job.Origin
	}
	if u.Job.Brief != nil && u.Job.Origin == inbox.OriginAgent {
		row.FromAgent = u.Job.Brief.From
	}
	if u.Job.Path != "" {
		row.Sources = append(row.Sources, u.Job.Path)
	}
	for _, file := range u.files {
		if row.Attachments = append(row.Attachments, file.Attachment); file.path != "" {
			row.Sources = append(row.Sources, file.path)
		}
	}
	for _, hit := range hits {
		row.Sources = append(row.Sources, hit.Path)
	}
	return row
}

func (u *turn) start() vault.SessionRow {
	return vault.SessionRow{Kind: vault.RowTurnStart, TurnID: u.Job.ID}
}

// record appends rows to the session, marked with what the turn has seen. The
// marks are handed on, so the end of a session speaks for all of it; only the
// user's words stay trusted whatever else is in sight.
func (u *turn) record(rows ...vault.SessionRow) error {
	return u.insist(func() error {
		u.mu.Lock()
		defer u.mu.Unlock()
		for i := range rows {
			row := &rows[i]
			row.Engine, row.Private = u.model.Engine, u.Turn.Private()
			row.Untrusted = row.Untrusted || row.Kind != vault.RowUser && u.Turn.Untrusted()
		}
		return u.Session.Append(rows...)
	})
}

// finish records the rows that end a turn. The answer is worth having even if
// the session cannot take it.
func (u *turn) finish(rows ...vault.SessionRow) {
	if err := u.record(rows...); err != nil {
		u.log.Error("cannot record a turn", "session", u.Session.Path, "err", err)
		u.remark("This answer could not be added to the session (%v).", err)
	}
}

func (u *turn) remark(format string, args ...any) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(u.remarks, text) {
		u.remarks = append(u.remarks, text)
	}
}

func (u *turn) publish(e event.Event) {
	if !u.Dry {
		e.Agent, e.Session, e.Turn = u.Turn.Agent, u.Turn.Session, u.Job.ID
		u.Events.Publish(e)
	}
}

func (u *turn) greet() {
	u.publish(event.Event{Type: event.Started})
	e := heard(u.question(nil))
	for _, file := range u.Job.Attachments {
		shown := vault.Attachment{Name: file.Name, MIME: file.MIME}
		if hash := filepath.Base(file.Path); file.Path == u.Attachments.Path(hash) { // an upload is kept already
			shown.Hash = hash
		}
		e.Attachments = append(e.Attachments, shown)
	}
	u.publish(e)
}

// heard is the event of a message's row.
func heard(row vault.SessionRow) event.Event {
	return event.Event{Type: event.User, ID: row.SteerID, Text: row.Text, Origin: row.Origin, FromAgent: row.FromAgent}
}

// announce tells watchers how the turn has ended.
func (u *turn) announce(text string, err error) {
	end := event.Event{Type: event.Agent, Phase: event.End, Model: u.end.Model, Usage: u.end.Usage, Window: u.model.ContextWindow}
	if err != nil {
		end.Error = err.Error()
		if _, end.Held = errors.AsType[*gate.Hold](err); !end.Held {
			u.publish(event.Event{Type: event.Failed, Error: end.Error})
		}
	} else {
		u.publish(event.Event{Type: event.Chat, State: event.Final, Text: text})
	}
	u.publish(end)
}
