// Package agents defines the team and runs its turns.
//
// An agent is a folder of notes in the vault, read afresh for every turn. A
// turn takes a job from the inbox, recalls what the vault knows about it, and
// answers either through a model and its tools or, when there is no model that
// may be used, by quoting the best passages. Once begun, it is recorded in the
// agent's session however it ends, and each call is on record before it acts.
//
// To read a turn, follow turn.go, model.go, prompt.go, loop.go and call.go.
// Other packages add to turns through an [Extension].
//
// Models are reached only through package gate. What a turn owes the gate is
// to know whether it holds private text; privacy.go decides that.
package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/builtin"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/privacy"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// Names that mean something whatever the agents are called.
const (
	Somora = "somora"         // the coordinator
	Recall = persona.Reserved // searches, and calls no model

	coordinator = "coordinator"
)

// ErrNoAgent is the error for a name that no agent has.
var ErrNoAgent = errors.New("there is no agent")

type (
	// A Definition is an agent as its folder describes it.
	Definition = persona.Definition
	// A Problem is something wrong with one of an agent's files.
	Problem = persona.Problem
)

// A Recaller finds the passages that bear on a turn. [*recall.Index] is one.
type Recaller interface {
	Recall(context.Context, recall.Turn) ([]recall.Hit, error)
}

// Options are what a Team needs.
type Options struct {
	Vault     *vault.Vault
	Config    Config
	Turns     TurnConfig
	Ceiling   tool.Config
	LocalOnly recall.LocalOnly
	Recall    Recaller
	Index     privacy.Index // to notice a message that repeats a private note
	Language  string        // of somora's own words in answers: "de", or else English
	Log       *slog.Logger

	Tools      []tool.Source
	LoadFile   builtin.Loader // for analyze_file
	Extensions []Extension
}

// A Team is the agents of one vault. It is safe for concurrent use, and runs
// one turn at a time in each session.
type Team struct {
	Events      event.Bus
	Attachments attach.Store

	vault      *vault.Vault
	gate       *gate.Gate
	recall     Recaller
	language   string
	log        *slog.Logger
	sources    []tool.Source
	loadFile   builtin.Loader
	extensions []Extension
	settings   []string // that extensions act on
	ceiling    tool.Config
	turns      atomic.Pointer[TurnConfig]
	privacy    *privacy.Judge
	lanes      lanes
	sessions   session.Lister
}

var _ inbox.Team = (*Team)(nil)

// Privacy returns the judge of which files are private.
func (t *Team) Privacy() *privacy.Judge { return t.privacy }

// New returns the team, or the first mistake in the config.
func New(o Options) (*Team, error) {
	g, err := gate.New(o.Config, o.Vault.Home())
	if err != nil {
		return nil, err
	}
	t := &Team{
		vault: o.Vault, gate: g, recall: o.Recall, language: o.Language, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		sources: o.Tools, loadFile: o.LoadFile, ceiling: o.Ceiling, Attachments: attach.Store(o.Vault.Home()),
		privacy: privacy.New(o.Vault, o.LocalOnly),
	}
	t.privacy.Index = o.Index
	for _, e := range o.Extensions {
		t.Extend(e)
	}
	t.Reload(o.Turns)
	return t, o.Turns.Validate(o.Config)
}

// Reload makes a valid config the one for later turns.
func (t *Team) Reload(config TurnConfig) { t.turns.Store(new(config.withDefaults())) }

// Gate returns the team's gate, for remote embeddings and the day's spend.
func (t *Team) Gate() *gate.Gate { return t.gate }

// List returns the agents that work, by name, and all that is wrong with any.
func (t *Team) List() (all []Definition, problems []Problem) {
	for _, name := range t.vault.Agents() {
		folder := t.check(name)
		if problems = append(problems, folder.Problems...); folder.Err() == nil {
			all = append(all, folder.Definition)
		}
	}
	return all, problems
}

// Folder reads an agent's folder, broken or not.
func (t *Team) Folder(name string) (*persona.Folder, error) {
	name, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return t.check(name), nil
}

// Create makes a new agent.
func (t *Team) Create(run vault.Run, name string, change persona.Change) error {
	return persona.Create(t.vault, run, name, t.settings, change)
}

// check reads an agent, and holds its wishes against the config.
func (t *Team) check(name string) *persona.Folder {
	folder := persona.Load(t.vault, name, t.settings)
	warn := func(key string, err error) {
		if err != nil {
			folder.Warn(err.Error(), key, key+".path", key+".mode")
		}
	}
	if folder.Model != "" {
		_, err := t.gate.Resolve(folder.Model)
		warn("model", err)
	}
	for _, ref := range folder.Fallback {
		_, err := t.gate.Resolve(ref)
		warn("fallback", err)
	}
	if folder.Workspace != "" {
		_, err := t.ceiling.Folder(t.vault.Home(), folder.Workspace)
		warn("workspace", err)
	}
	if wish := folder.Permissions; wish != "" && t.ceiling.Permissions.Mode.Narrow(wish) != wish {
		warn("permissions", errors.New(`"permissions: auto" has no effect, because only config.yaml can grant it`))
	}
	return folder
}

// Resolve finds an agent by its name in any case. A broken agent is found too,
// so that its asker learns what is wrong. If the coordinator was renamed,
// "somora" is the agent with that role; if there is none, it searches.
func (t *Team) Resolve(name string) (agent string, ok bool) {
	if strings.EqualFold(name, Recall) {
		return Recall, true
	}
	if agent, ok := persona.Find(t.vault, name); ok || !strings.EqualFold(name, Somora) {
		return agent, ok
	}
	if agent, ok := persona.Find(t.vault, coordinator); ok {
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

// find is Resolve for the agents that have a folder.
func (t *Team) find(name string) (string, error) {
	if agent, ok := t.Resolve(name); ok && agent != Recall {
		return agent, nil
	}
	return "", fmt.Errorf("%w %.70q; ask one of %s", ErrNoAgent, name, strings.Join(t.vault.Agents(), ", "))
}

// Interrupted closes the turn of a job that a crash cut off.
func (t *Team) Interrupted(job inbox.Job) {
	ForgetReading(t.vault, job.ID)
	agent, ok := persona.Find(t.vault, job.Agent)
	if !ok {
		return
	}
	s, err := session.Open(t.vault, agent, job.Session)
	if err == nil && t.lanes.running(agent, s.Name) == nil { // a running turn has done it
		err = s.Repair()
	}
	if err != nil {
		t.log.Warn("cannot close an interrupted turn", "agent", agent, "session", job.Session, "err", err)
	}
}
