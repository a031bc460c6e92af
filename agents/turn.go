package agents

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// maxReplayTurns bounds the history that a turn reads, and so its cost.
const maxReplayTurns = 40

// A turn is one job on its way to an answer.
type turn struct {
	*Team
	job     inbox.Job
	def     Definition
	session *session.Session // nil for @recall, which keeps none
	past    []session.Turn   // oldest first
	model   gate.Model       // zero if the turn only quotes

	// private says why the turn holds private text; "" if it holds none.
	private string
	// remarks are somora's own words to the user, shown under the answer.
	remarks []string
}

// Answer runs one turn. The text is a model's or a note's, and not yet inert.
func (t *Team) Answer(ctx context.Context, job inbox.Job) (string, error) {
	u := &turn{Team: t, job: job}
	text, err := u.run(ctx)
	if err != nil {
		return "", err
	}
	if u.private != "" {
		u.remarks = append(u.remarks, privateMark)
	}
	if len(u.remarks) > 0 {
		text += "\n\n*" + strings.Join(u.remarks, " ") + "*"
	}
	return text, nil
}

func (u *turn) run(ctx context.Context) (string, error) {
	name, ok := u.Resolve(u.job.Agent)
	if !ok {
		return "", fmt.Errorf("there is no agent %q; ask one of %s", u.job.Agent, strings.Join(append([]string{Somora, Recall}, u.vault.Agents()...), ", "))
	}
	if name == Recall {
		return u.quote(ctx)
	}
	if err := u.open(name); err != nil {
		return "", err
	}
	model, err := u.gate.Resolve(u.def.Model)
	if errors.Is(err, gate.ErrNoModel) {
		return u.quote(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("%s/%s/%s: %w", u.vault.AgentsDir(), name, settingsFile, err)
	}
	u.checkPrivacy(model)
	if u.private != "" && !model.Local {
		u.remarks = append(u.remarks, fmt.Sprintf("No model was asked, because %s and the provider `%s` is not local.", u.private, model.Provider))
		return u.quote(ctx)
	}
	u.model = model
	return u.ask(ctx)
}

// open reads the agent and the end of its session.
func (u *turn) open(name string) (err error) {
	l := u.load(name)
	if err := l.err(); err != nil {
		return err
	}
	u.def = l.def
	if u.session, err = session.Open(u.vault, name, u.job.Session); err != nil {
		return err
	}
	if err := u.session.Repair(); err != nil {
		return err
	}
	u.past, err = u.session.Tail(maxReplayTurns)
	return err
}

// ask has the model answer.
func (u *turn) ask(ctx context.Context) (string, error) {
	req, asked, err := u.compose(ctx)
	if err != nil {
		return "", err
	}
	if err := u.record(asked, u.start()); err != nil {
		return "", err
	}
	end := vault.SessionRow{Kind: vault.RowTurnEnd, TurnID: u.job.ID, Model: u.model.String(), Usage: &vault.TurnUsage{}}
	text, err := u.converse(ctx, req, &end)
	outcome := vault.SessionRow{Kind: vault.RowAssistant, Text: text}
	if err != nil {
		_, provider := errors.AsType[*engine.Error](err)
		outcome = vault.SessionRow{Kind: vault.RowError, Message: err.Error(), ProviderError: provider}
		end.Interrupted = ctx.Err() != nil
	}
	u.finish(outcome, end)
	return text, err
}

// question is the row of the user's words, which hits helped to answer.
func (u *turn) question(hits []recall.Hit) vault.SessionRow {
	row := vault.SessionRow{
		Kind: vault.RowUser, Text: u.job.Text,
		Origin: &vault.Origin{Kind: "human", Door: u.job.Origin, Path: u.job.Path, Parent: u.job.Parent},
		// The words that come with a drop are the inbox's, and always the same.
		NoRecall: u.job.Origin == inbox.OriginDrop,
	}
	if u.job.Path != "" {
		row.Sources = append(row.Sources, u.job.Path)
	}
	for _, hit := range hits {
		row.Sources = append(row.Sources, hit.Path)
	}
	return row
}

func (u *turn) start() vault.SessionRow {
	return vault.SessionRow{Kind: vault.RowTurnStart, TurnID: u.job.ID}
}

// record appends rows to the session, marked with what the turn has seen.
func (u *turn) record(rows ...vault.SessionRow) error {
	for i := range rows {
		rows[i].Engine = u.model.Engine
		rows[i].Untrusted = u.job.Untrusted
		// The mark is handed on, so the end of a session speaks for all of it.
		rows[i].Private = u.private != "" || u.pastPrivate()
	}
	return u.session.Append(rows...)
}

// finish records the rows that end a turn. The answer is worth having even if
// the session cannot take it.
func (u *turn) finish(rows ...vault.SessionRow) {
	if err := u.record(rows...); err != nil {
		u.log.Error("cannot record a turn", "session", u.session.Path, "err", err)
		u.remarks = append(u.remarks, fmt.Sprintf("This answer could not be added to the session (%v).", err))
	}
}
