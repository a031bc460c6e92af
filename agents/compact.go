package agents

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/history"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/vault"
)

const (
	maxSummaryTokens = 3000
	maxSummarisers   = 3
	// autoReach bounds the turns, and so the cost, of a summary that nobody asked for.
	autoReach = 500
)

// crowded reports whether it is time to compact, given the replay that fits.
func (u *turn) crowded(prefix engine.Request, past history.Past) bool {
	if len(u.past) >= maxTurns || past.Dropped > 0 {
		return true
	}
	// While nothing is lost, a summary is worth a call only for several turns.
	if len(u.past) < 2*u.config.Compaction.Cushion {
		return false
	}
	return past.Reduced > 0 || float64(u.size(prefix, past)) >= u.config.Compaction.TriggerRatio*float64(u.budget())
}

// size is the larger of the estimate and the provider's count for the last turn.
// That count is of no use after tool calls, whose results are replayed shorter.
func (u *turn) size(prefix engine.Request, past history.Past) int {
	tokens := prefix.Tokens() + past.Tokens
	if len(u.past) == 0 {
		return tokens
	}
	last := u.past[len(u.past)-1]
	_, called := last.Find(vault.RowToolCall)
	if end, _ := last.Find(vault.RowTurnEnd); end.Usage != nil && !called && end.TS > u.summary.TS {
		return max(tokens, end.Usage.Context)
	}
	return tokens
}

// compact folds all but the last turns into the summary, and returns how many
// that were. The turns that stay take at most some tokens, as words alone. It
// looks at most reach turns back.
func (u *turn) compact(ctx context.Context, tokens, reach int, wish string) (int, error) {
	cut := max(0, len(u.past)-u.config.Compaction.Cushion)
	cut = min(cut+history.Replay(u.past[cut:], tokens, nil).Dropped, len(u.past)-1)
	if cut <= 0 {
		return 0, nil
	}
	config := u.config.Compaction
	models := u.resolve([]string{config.Model})
	if config.PreferSessionModel == nil || *config.PreferSessionModel {
		models = append(models, u.model)
	}
	models = slices.Concat(models, u.resolve(config.Workers), []gate.Model{u.model}, u.backups)
	if u.Turn.Private() {
		models = localOf(models)
	}
	models = slices.CompactFunc(models, func(a, b gate.Model) bool { return a.String() == b.String() })
	if len(models) == 0 {
		return 0, errors.New("this conversation is private, and no local model can summarise it")
	}
	older, err := u.older(reach)
	if err != nil {
		return 0, err
	}
	u.publish(event.Event{Type: event.Status, Text: "Summarising the earlier conversation"})
	summariser := history.Summariser{
		Gate: u.gate, Call: u.call(models[:min(len(models), maxSummarisers)]...), Tokens: min(u.budget()/8, maxSummaryTokens), Wish: wish,
	}
	summary, err := summariser.Fold(ctx, u.summary, slices.Concat(older, u.past[:cut]))
	if err != nil {
		return 0, err
	}
	// Other writers' rows may share a millisecond, and no turn that stays may be covered.
	summary.ThroughTS = min(summary.ThroughTS, u.past[cut][0].TS-1)
	if err := u.Session.Set(map[string]any{session.KeyCompactions: []session.Compaction{summary}}); err != nil {
		return 0, err
	}
	u.summary, u.past = summary, u.past[cut:]
	return len(older) + cut, nil
}

// older returns the turns that lie between the summary and those that the turn
// has read, among the last n. The turn's model was chosen without them, so they
// are left out if they would make it private.
func (u *turn) older(n int) ([]session.Turn, error) {
	turns, err := u.Session.Since(cmp.Or(u.summary.ThroughTS, math.MinInt64), n)
	turns = turns[:max(0, slices.IndexFunc(turns, func(t session.Turn) bool { return t[0].TS >= u.past[0][0].TS }))]
	if !u.Turn.Private() && u.holdsPrivate(turns) {
		return nil, err
	}
	return turns, err
}

// makeRoom compacts for a turn, which goes on with less history if that fails.
func (u *turn) makeRoom(ctx context.Context, tokens int) {
	if _, err := u.compact(ctx, tokens, autoReach, ""); err != nil && ctx.Err() == nil {
		u.log.Warn("cannot compact a session", "agent", u.Agent.Name, "err", err)
		u.publish(event.Event{Type: event.Status, Text: "The earlier conversation could not be summarised: " + err.Error()})
	}
}
