package inbox

import (
	"context"

	"github.com/somora/somora/inbox/work"
)

// The doors through which work arrives: the values of a [Job]'s Origin.
const (
	OriginNote  = "note"
	OriginDrop  = "drop"
	OriginQueue = "queue"
	OriginCLI   = "cli"
	OriginHTTP  = "http"
	OriginAgent = "agent" // another agent's turn
	OriginWake  = "wake"  // something that the agent started has ended
)

// MainSession takes the jobs that name no session.
const MainSession = "main"

type (
	// A Job is one turn for one agent.
	Job = work.Order
	// An Attachment is a file that goes with a job.
	Attachment = work.Attachment
)

// A Team answers jobs. Its methods are called concurrently, but Answer never
// twice at once for one session.
type Team interface {
	// Resolve finds an agent by its name in any case. "somora" is the
	// coordinator, and "recall" resolves to itself.
	Resolve(name string) (agent string, ok bool)
	// Answer runs one turn, and closes it in the session however it ends.
	// The inbox makes the text inert and delivers it. When the user stops the
	// turn, ctx ends with the cause [ErrStopped].
	//
	// An error with a method HeldUntil() time.Time puts the job back in the
	// queue until then, and Answer is called again with the same job. It must
	// be returned only while nothing has acted.
	Answer(ctx context.Context, job Job) (string, error)
	// Interrupted closes the turn of a job that a crash cut off. The turn
	// may not have begun, or may be closed already.
	Interrupted(job Job)
}

// OnTheLine reports whether a job's asker waits on a connection, and so had
// better hear of a disk that cannot be written than wait for it.
func OnTheLine(job Job) bool { return job.Origin == OriginCLI || job.Origin == OriginHTTP }
