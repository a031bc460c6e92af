// Package agents defines the team and runs its turns.
//
// An agent is a folder of notes in the vault, read afresh for every turn. A
// turn takes a job from the inbox, recalls what the vault knows about it, and
// answers either through a model or, when there is none that may be used, by
// quoting the best passages. Once begun, it is recorded in the agent's session
// however it ends.
//
// Models are reached only through package gate. What a turn owes the gate is
// to know whether it holds private text; privacy.go decides that.
package agents

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// Config holds the top-level keys of config.yaml that choose models. Its zero
// value is the default: no model.
type Config = gate.Config

// A Provider is one entry of Config.Providers.
type Provider = gate.Provider

// Names that mean something whatever the agents are called.
const (
	Somora = "somora" // the coordinator
	Recall = "recall" // searches, and calls no model

	coordinator = "coordinator"
)

// A Recaller finds the passages that bear on a turn. [*recall.Index] is one.
type Recaller interface {
	Recall(context.Context, recall.Turn) ([]recall.Hit, error)
}

// Options are what a Team needs.
type Options struct {
	Vault     *vault.Vault
	Config    Config
	Recall    Recaller
	LocalOnly recall.LocalOnly
	Tools     []Tool
	Log       *slog.Logger
}

// A Team is the agents of one vault. It is safe for concurrent use, one turn
// at a time in each session.
type Team struct {
	vault     *vault.Vault
	gate      *gate.Gate
	recall    Recaller
	localOnly recall.LocalOnly
	tools     []Tool
	log       *slog.Logger
}

var _ inbox.Team = (*Team)(nil)

// New returns the team, or the first mistake in the config.
func New(o Options) (*Team, error) {
	g, err := gate.New(o.Config, o.Vault.Home())
	if err != nil {
		return nil, err
	}
	return &Team{
		vault: o.Vault, gate: g, recall: o.Recall, localOnly: o.LocalOnly, tools: o.Tools,
		log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
	}, nil
}

// Gate returns the team's gate, for remote embeddings and the day's spend.
func (t *Team) Gate() *gate.Gate { return t.gate }

// Resolve finds an agent by its name in any case. A broken agent is found too,
// so that its asker learns what is wrong. If the coordinator was renamed,
// "somora" is the agent with that role; if there is none, it searches.
func (t *Team) Resolve(name string) (agent string, ok bool) {
	if strings.EqualFold(name, Recall) {
		return Recall, true
	}
	if agent, ok := findAgent(t.vault, name); ok || !strings.EqualFold(name, Somora) {
		return agent, ok
	}
	if agent, ok := findAgent(t.vault, coordinator); ok {
		return agent, true
	}
	all, _ := t.List()
	for _, def := range all {
		if strings.EqualFold(def.Role, coordinator) {
			return def.Name, true
		}
	}
	return Recall, true
}

// Interrupted closes the turn of a job that a crash cut off.
func (t *Team) Interrupted(job inbox.Job) {
	agent, ok := findAgent(t.vault, job.Agent)
	if !ok {
		return
	}
	s, err := session.Open(t.vault, agent, job.Session)
	if err == nil {
		err = s.Repair()
	}
	if err != nil {
		t.log.Warn("cannot close an interrupted turn", "agent", agent, "session", job.Session, "err", err)
	}
}
