package agents

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// choose picks the model and its backups, and finds out what the turn holds. If
// that is private and none of them is local, it returns [gate.ErrPrivate].
func (u *turn) choose() error {
	model, err := u.wanted()
	if err != nil {
		u.inspect(true)
		return err
	}
	chain := append([]gate.Model{model}, u.resolve(u.Agent.Fallback)...)
	u.inspect(model.Local)
	if u.Turn.Private() {
		chain = localOf(chain)
	}
	if len(chain) == 0 {
		u.model = model
		return gate.ErrPrivate
	}
	u.use(chain[0])
	if u.backups = chain[1:]; !model.Local && u.model.Local {
		u.Report.Requested, u.Report.Reason = model.String(), "it is not local, and "+u.why
		u.remark("`%s` answered, because %s and the provider `%s` is not local.", u.model, u.why, model.Provider)
	}
	thinking, _ := engine.ParseThinking(session.Value[string](u.Meta, session.KeyThinking)) // a wrong word is no override
	u.thinking = cmp.Or(thinking, engine.Thinking(u.Agent.Thinking))
	u.sampling = session.Value[engine.Sampling](u.Meta, session.KeySampling).Over(u.Agent.Sampling)
	return nil
}

// wanted is the model of the job, or else of the session, the agent or the config.
func (u *turn) wanted() (gate.Model, error) {
	job, override := u.Job, session.Value[string](u.Meta, session.KeyModel)
	switch {
	case job.Provider != "" && (job.Origin == inbox.OriginCLI || job.Origin == inbox.OriginHTTP || job.Brief != nil):
		return u.gate.Override(job.Provider, job.Model)
	case job.Model != "":
		return u.gate.Resolve(job.Model)
	}
	model, err := u.gate.Resolve(cmp.Or(override, u.Agent.Model))
	switch {
	case err != nil && override != "":
		err = fmt.Errorf("the session %q is set to another model than its agent's (/model default ends that): %w", u.Session.Name, err)
	case err != nil:
		err = fmt.Errorf("%s/%s/agent.yaml: %w", u.vault.AgentsDir(), u.Agent.Name, err)
	}
	return model, err
}

// resolve leaves out the names that the config lacks; [Team.List] reports those.
func (t *Team) resolve(refs []string) (models []gate.Model) {
	for _, ref := range refs {
		if model, err := t.gate.Resolve(ref); ref != "" && err == nil {
			models = append(models, model)
		}
	}
	return models
}

func localOf(models []gate.Model) []gate.Model {
	return slices.DeleteFunc(slices.Clone(models), func(m gate.Model) bool { return !m.Local })
}

func (u *turn) use(model gate.Model) {
	u.model, u.Turn.Local, u.Turn.Vision = model, model.Local, model.Vision()
	u.Model = model
}

// call asks the gate for the first of some models that works.
func (u *turn) call(models ...gate.Model) gate.Call {
	return gate.Call{Model: models[0], Fallback: models[1:], Agent: u.Agent.Name, Private: u.Turn.Private(), Background: u.Job.Background}
}

// follow keeps the turn on the model that has taken it over, and says so.
func (u *turn) follow(reply gate.Reply) error {
	requested := u.model.String()
	u.use(reply.Model)
	if requested == u.model.String() || len(reply.Hops) == 0 {
		return nil
	}
	reason := reply.Hops[0].Reason
	u.Report.Requested, u.Report.Reason = requested, reason
	u.publish(event.Event{Type: event.Fallback, Requested: requested, Model: u.model.String(), Text: reason})
	if !u.Job.Attended {
		u.remark("`%s` answered in place of `%s`.", u.model, requested)
	}
	return u.record(vault.SessionRow{Kind: vault.RowFallback, Requested: requested, Actual: u.model.String(), Reason: reason})
}

// budget is how many tokens a request may have.
func (u *turn) budget() int {
	window := u.model.ContextWindow
	return window - min(cmp.Or(u.model.MaxTokens, min(window/4, 8192)), window/2)
}

// The kinds of [gate.Failure] that a turn adds.
const (
	noAnswer = "no_answer"
	tooLong  = "too_long"
)

// fail is [fmt.Errorf] for a failure of the turn's model.
func (u *turn) fail(kind, format string, args ...any) error {
	return &gate.Failure{Kind: kind, Subject: u.model.String(), Err: fmt.Errorf(format, args...)}
}
