package inbox

import (
	"context"

	"github.com/somora/somora/vault"
)

// The doors through which work arrives: the values of [Job.Origin].
const (
	OriginNote  = "note"
	OriginDrop  = "drop"
	OriginQueue = "queue"
	OriginCLI   = "cli"
	OriginHTTP  = "http"
)

// MainSession takes the jobs that name no session.
const MainSession = "main"

// A Job is one turn for one agent.
type Job struct {
	ID      string
	Agent   string // as [Team.Resolve] spells it
	Session string // as the asker spelled it
	Text    string // the user's words
	Origin  string
	Parent  string // the job that asked for this one, if any

	Path      string // the note or drop
	Attached  string // its text: context, not the user's words
	Untrusted bool   // Attached was clipped or dropped

	// Run groups everything that the job writes, for history and undo.
	Run vault.Run
}

// A Team answers jobs. Its methods are called concurrently, but Answer never
// twice at once for one session.
type Team interface {
	// Resolve finds an agent by its name in any case. "somora" is the
	// coordinator, and "recall" resolves to itself.
	Resolve(name string) (agent string, ok bool)
	// Answer runs one turn, and closes it in the session however it ends.
	// The inbox makes the text inert and delivers it.
	Answer(ctx context.Context, job Job) (string, error)
	// Interrupted closes the turn of a job that a crash cut off. The turn
	// may not have begun, or may be closed already.
	Interrupted(job Job)
}
