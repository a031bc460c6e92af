package builder

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
)

// The phases and the modes of a session.
const (
	Plan  = "plan"
	Build = "build"

	Attended   = "attended"
	Unattended = "unattended" // it is never offered ask_user
)

// The types of event that a task panel follows, besides those of any turn.
const (
	StateEvent    = "builder_state"   // Phase; fetch the State again
	AskedEvent    = "choice_asked"    // ID, Text, and the options as Input
	AnsweredEvent = "choice_answered" // ID, Text
)

// The keys of a session's settings.
const (
	keyProject  = "builderProject"
	keyPhase    = "builderPhase"
	keyMode     = "builderMode"
	keyPlan     = "builderPlanPath"
	keyPlanHash = "builderPlanHash"
)

// A State is what a task panel shows.
type State struct {
	Project  string         `json:"project"`
	Problem  string         `json:"problem,omitempty"` // with the project
	Phase    string         `json:"phase"`
	Mode     string         `json:"mode"`
	PlanPath string         `json:"planPath,omitempty"`
	Todos    []session.Todo `json:"todos,omitempty"`
	Question *Question      `json:"question,omitempty"`
	Running  time.Time      `json:"runningSince,omitzero"`
	Waits    string         `json:"waits,omitempty"` // for another builder in the project
}

// A Change is the user's. What is empty stays as it is.
type Change struct {
	Project string `json:"project,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Mode    string `json:"mode,omitempty"`
}

// phaseOf is Build by default for work that was handed over, and else Plan.
func phaseOf(s *agents.Scene) string {
	phase := session.Value[string](s.Meta, keyPhase)
	if phase == Build || phase == "" && (s.Job.Brief != nil || s.Job.Origin == inbox.OriginWake) {
		return Build
	}
	return Plan
}

// settlePhase records that a session plans, so that no wake finds it building, or
// that the user has said go.
func settlePhase(s *agents.Scene) error {
	phase := phaseOf(s)
	if slices.Contains([]string{"go", "/go"}, strings.ToLower(strings.Trim(s.Turn.Words, ".! \t\r\n"))) {
		phase = Build
	}
	if s.Dry || s.Turn.Words == "" && phase == Build || phase == session.Value[string](s.Meta, keyPhase) {
		return nil
	}
	s.Meta[keyPhase] = []byte(strconv.Quote(phase))
	return s.Session.Set(map[string]any{keyPhase: phase})
}

func (b *Shop) open(agent, ref string) (agents.Definition, *session.Session, error) {
	folder, err := b.opts.Team.Folder(agent)
	if err != nil {
		return agents.Definition{}, nil, err
	}
	if folder.Kind != persona.Builder {
		return agents.Definition{}, nil, fmt.Errorf("%w: %s is not a builder; `somora agent create --kind builder` makes one", tool.ErrRefused, folder.Name)
	}
	_, s, err := b.opts.Team.OpenSession(folder.Name, ref)
	return folder.Definition, s, err
}

// State describes a builder's session.
func (b *Shop) State(agent, ref string) (State, error) {
	def, s, err := b.open(agent, ref)
	if err != nil {
		return State{}, err
	}
	meta, err := s.Meta()
	if err != nil {
		return State{}, err
	}
	state := State{
		Phase: cmp.Or(session.Value[string](meta, keyPhase), Plan), Mode: cmp.Or(session.Value[string](meta, keyMode), Attended),
		PlanPath: session.Value[string](meta, keyPlan), Todos: session.Value[[]session.Todo](meta, session.KeyTodos),
	}
	if state.Project, err = b.folder(cmp.Or(session.Value[string](meta, keyProject), def.Workspace)); err != nil {
		state.Problem = strings.TrimPrefix(err.Error(), tool.ErrRefused.Error()+": ")
	}
	open := b.opts.Inbox.Work(def.Name, s.Name)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, job := range open {
		state.Waits = cmp.Or(state.Waits, b.LockedOut(job.ID))
		if own := b.claims[job.ID]; own != nil {
			state.Running, state.Question = own.since, b.questions[job.ID]
		}
	}
	return state, nil
}

// Set changes a session from its next turn on. Another project starts with
// planning, because go was said for the last one.
func (b *Shop) Set(agent, ref string, change Change) error {
	def, s, err := b.open(agent, ref)
	if err != nil {
		return err
	}
	values := map[string]any{}
	if change.Project != "" {
		folder, err := b.folder(change.Project)
		if err != nil {
			return err
		}
		if before, _ := b.State(def.Name, s.Name); before.Project != folder { // Set reports a session that cannot be read
			values[keyPhase], values[keyPlan], values[keyPlanHash] = Plan, nil, nil
		}
		values[keyProject] = folder
	}
	if !slices.Contains([]string{"", Plan, Build}, change.Phase) || !slices.Contains([]string{"", Attended, Unattended}, change.Mode) {
		return fmt.Errorf("%w: the phase is plan or build, and the mode attended or unattended", tool.ErrRefused)
	}
	for key, value := range map[string]string{keyPhase: change.Phase, keyMode: change.Mode} {
		if value != "" {
			values[key] = value
		}
	}
	if err := s.Set(values); err != nil {
		return err
	}
	phase, _ := values[keyPhase].(string)
	b.announce(def.Name, s.Name, phase)
	return nil
}

func (b *Shop) announce(agent, name, phase string) {
	b.opts.Team.Events.Publish(event.Event{Type: StateEvent, Agent: agent, Session: name, Phase: phase})
}
