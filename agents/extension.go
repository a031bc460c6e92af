package agents

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

// A Scene is a turn as an [Extension] sees it.
type Scene struct {
	Job     inbox.Job
	Agent   persona.Definition
	Session *session.Session
	Meta    session.Meta // as it was when the turn began
	// Turn holds the marks: text that is added to the prompt must set those that
	// it carries, and be private only if Turn.Local.
	Turn *tool.Turn

	Dry      bool // the prompt is only being looked at, so nothing may be written
	NoRecall bool // set by Prepare, it turns automatic recall off
	// Linked and Remarks, set by Prepare, are what the request points to, and
	// what the user is told of that under the answer.
	Linked  []Linked
	Remarks []string
	// Attendant, set by Prepare, is the job whose asker answers this turn's questions.
	Attendant *inbox.Job

	// Model is the one in use, and Offered names the tools, once they are chosen.
	Model   gate.Model
	Offered []string
	// LeftOut names those of them for which the model's window has no room.
	LeftOut []string
	// Report is the turn so far. Only Step and Done may read it.
	Report work.Report
}

// A Slot is a place in the system prompt. After the self-pointer and the persona
// they follow in this order.
type Slot int

// The slots.
const (
	TeamSlot Slot = iota
	ToolsSlot
	WikiSlot
	SkillsSlot
	SessionSlot
	ProjectSlot
)

func (s Slot) String() string {
	return [...]string{"team", "tools", "wiki", "skills", "session", "project"}[s]
}

// An Extension adds to every turn. Any field may be left out.
type Extension struct {
	Tools tool.Source
	// Settings are the top-level keys of agent.yaml that it acts on; see
	// [persona.Settings.Decode]. "kind" says that it runs builders.
	Settings []string

	// Prepare runs before a model is chosen. It may change the scene's Agent and
	// narrow its Turn; an error ends the turn.
	Prepare func(context.Context, *Scene) error
	// Block returns text for Slot. Providers cache the prompt only while that
	// stays the same from turn to turn.
	Slot  Slot
	Block func(context.Context, *Scene) string
	// Frame returns text that is shown before this turn's message.
	Frame func(context.Context, *Scene) string

	// Step is asked before each step of tool calls is run. An error is the reason
	// for which the model must answer now.
	Step func(context.Context, *Scene) error
	// Approve decides a risky call when nobody attends. Nil lets it run,
	// [ErrUnattended] leaves it to others, and any other error goes to the model.
	Approve func(context.Context, *Scene, Question) error

	// Done is called as a job's turn ends, however it does, and may change how.
	Done func(*Scene, *Outcome)

	// Ended is told when a session has ended a turn, or was reset; id is then
	// that of the archive. It must not block.
	Ended func(agent, id string, reset bool)
}

// An Outcome is the end of a turn.
type Outcome struct {
	Text    string
	Remarks []string // somora's own words, shown under the text
	Err     error
}

// ErrUnattended means that nobody could be asked about a risky call.
var ErrUnattended = errors.New("nobody is here to allow it")

// A Question asks the user whether a risky call may run.
type Question struct {
	ID    string          `json:"id"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
	Risk  string          `json:"text"` // what the call would do, such as "run `make`"
	// Exposes says that the call could pass private text on.
	Exposes bool `json:"exposes,omitempty"`
}

// Extend adds an extension that needs the team itself. Call it before any turn.
func (t *Team) Extend(e Extension) {
	t.extensions = append(t.extensions, e)
	t.settings = append(t.settings, e.Settings...)
}

func (t *Team) ended(agent, id string, reset bool) {
	for _, e := range t.extensions {
		if e.Ended != nil {
			e.Ended(agent, id, reset)
		}
	}
}
