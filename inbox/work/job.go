package work

import (
	"errors"
	"time"
)

// State says how far a job has come.
type State string

// The states of a job, in order.
const (
	Accepted  State = "accepted"  // waits for the runner
	Started   State = "started"   // its turn may have acted
	Ended     State = "ended"     // has an answer or an error
	Delivered State = "delivered" // its asker has been told
)

// A Job is the record of one piece of work. Times are Unix milliseconds.
type Job struct {
	Order
	State State `json:"state"`
	Asked int64 `json:"asked"`
	TS    int64 `json:"ts"` // the last change

	// LeftOver says that an earlier process left it undelivered, and Dead that
	// that process died during its turn.
	LeftOver bool `json:"-"`
	Dead     bool `json:"-"`

	// HeldUntil is when an accepted job is tried again, or the work that a
	// lingering one waits for. Holds are its latest, any of which its note may
	// still show.
	HeldUntil int64  `json:"heldUntil,omitempty"`
	Holds     []Hold `json:"holds,omitempty"`

	Answer  string `json:"answer,omitempty"`
	Error   string `json:"error,omitempty"`
	Cause   Cause  `json:"cause,omitzero"`
	CutOff  bool   `json:"cutOff,omitempty"`  // by a crash or a shutdown
	Stopped bool   `json:"stopped,omitempty"` // by its asker

	// Interim is the answer of its turn, while work that it handed over goes on.
	Interim string `json:"interim,omitempty"`
	// Report is kept for the jobs of a tree.
	Report Report `json:"report,omitzero"`
	// Told says that its asker has had its result, and Dropped that it wants none.
	Told    bool `json:"told,omitempty"`
	Dropped bool `json:"dropped,omitempty"`
	// Why is the reason that its asker has given for dropping it.
	Why string `json:"why,omitempty"`
	// Closed says that nothing more is owed for the work that it handed over.
	Closed bool `json:"closed,omitempty"`

	// Outbox is the note in outbox/ or failed/ that holds the answer or error.
	Outbox string `json:"outbox,omitempty"`

	// Row is the key of the row that another program queued.
	Row string `json:"row,omitempty"`
	// Sum is the digest of the note or drop as it was accepted.
	Sum string `json:"sum,omitempty"`

	// Note is the id of the note that holds the request, and Key the digest
	// of the request's agent and words.
	Note string `json:"note,omitempty"`
	Key  string `json:"key,omitempty"`
	// Language is that of somora's own words in its callout.
	Language string `json:"language,omitempty"`
	// Twins counts the lines with the same words that belonged to no job.
	Twins int `json:"twins,omitempty"`
	// Shown is when the answer or error was last put in the note.
	Shown int64 `json:"shown,omitempty"`
	// Gone is when the request was first missed from its note.
	Gone int64 `json:"gone,omitempty"`
	// Retired jobs no longer stand for a request or a drop.
	Retired bool `json:"retired,omitempty"`
	// Left says why a finished request keeps its mark, or a finished drop
	// stays in the inbox. The record is all that stops it from running again.
	Left string `json:"left,omitempty"`
}

// Finished reports whether the job has its answer or error.
func (j Job) Finished() bool { return j.State == Ended || j.State == Delivered }

// Lingering reports whether the job's turn has ended, but not the job.
func (j Job) Lingering() bool { return j.State == Started && j.Interim != "" }

// A Hold is a wait as the asker was told of it.
type Hold struct {
	Until  string `json:"until"`
	Reason string `json:"reason"`
	Cause  Cause  `json:"cause,omitzero"`
}

// A Cause sorts an error, so that it can be told in another language. An error
// gives one by a method Failure() (kind, subject string).
type Cause struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject,omitempty"` // the provider, model, setting or file
}

// CauseOf returns the cause of an error, or none.
func CauseOf(err error) (c Cause) {
	var failure interface{ Failure() (kind, subject string) }
	if errors.As(err, &failure) {
		c.Kind, c.Subject = failure.Failure()
	}
	return c
}

// Because gives an error a cause of some kind.
func Because(kind string, err error) error { return &caused{err, kind} }

type caused struct {
	error
	kind string
}

func (c *caused) Failure() (kind, subject string) { return c.kind, "" }
func (c *caused) Unwrap() error                   { return c.error }

// LastHold returns the job's latest hold, if it has had one.
func (j Job) LastHold() Hold {
	if len(j.Holds) == 0 {
		return Hold{}
	}
	return j.Holds[len(j.Holds)-1]
}

// A Note is the identity of a note, which outlasts its path.
type Note struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Session is the name of its session with each agent.
	Session string `json:"session,omitempty"`
	// Keys are those of its latest requests. They identify it after a rename.
	Keys []string `json:"keys,omitempty"`
	// Source is set for a web clipping, and Arrived then holds the keys of the
	// requests that it came with.
	Source  string   `json:"source,omitempty"`
	Arrived []string `json:"arrived,omitempty"`
	// Gone is when the file was first missed.
	Gone int64 `json:"gone,omitempty"`
}

// Age returns how long ago a recorded time was. One in the future, from before
// the clock was set back, is as far away as one in the past.
func Age(ms int64) time.Duration { return time.Since(time.UnixMilli(ms)).Abs() }
