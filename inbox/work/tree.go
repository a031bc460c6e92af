package work

import (
	"encoding/json"
	"slices"
)

// The kinds of [Brief]. The first two hand work over; the others bring word of
// it back to the session that did.
const (
	Ask      = "ask"       // to a colleague, who works with its own tools
	Sub      = "sub"       // to a sub-agent, which has none that its caller lacks
	Wake     = "wake"      // the work has ended
	FollowUp = "follow-up" // so has all that it started
)

// A Brief is the part of an order that one agent's turn gives another's. No
// door takes one from a file or a request, so it cannot be forged.
type Brief struct {
	Kind string `json:"kind"`
	// From and FromSession are the asker's; both are empty for the user.
	From        string `json:"from,omitempty"`
	FromSession string `json:"fromSession,omitempty"`
	// About is the job that a wake or a follow-up tells of.
	About string `json:"about,omitempty"`
	// Quiet work wakes nobody.
	Quiet bool `json:"quiet,omitempty"`
	// Account is the job whose budget it draws on.
	Account string `json:"account,omitempty"`
	// Models are those that it may use, in fallback order; none means the agent's
	// own. Substituted says why they are not the ones that its definition names.
	Models      []string `json:"models,omitempty"`
	Substituted string   `json:"substituted,omitempty"`
	// Rights are in the terms of the package that runs the turn.
	Rights json.RawMessage `json:"rights,omitempty"`
}

// HandedOver reports whether the job is a colleague's or a sub-agent's piece of work.
func (o Order) HandedOver() bool {
	return o.Brief != nil && (o.Brief.Kind == Ask || o.Brief.Kind == Sub)
}

// A Report is what a turn has done. Times are Unix milliseconds.
type Report struct {
	Began int64 `json:"began,omitempty"`
	Ended int64 `json:"ended,omitempty"`

	Model    string `json:"model,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	// Requested is the model that should have answered, and Reason why it did not.
	Requested string `json:"requested,omitempty"`
	Reason    string `json:"reason,omitempty"`

	Rounds int `json:"rounds,omitempty"` // calls of the model
	Steps  int `json:"steps,omitempty"`  // rounds of tool calls that a budget has paid for
	// Builder says that the turn had caps of its own in place of a budget.
	Builder bool `json:"builder,omitempty"`
	// Forced is the code, and Why the words, for which it had to stop early.
	Forced string `json:"forced,omitempty"`
	Why    string `json:"why,omitempty"`

	In     int `json:"tokens_in,omitempty"`
	Cached int `json:"tokens_in_cached,omitempty"`
	Out    int `json:"tokens_out,omitempty"`
	// Paid counts tokens as the daily cap does, and Money is their price.
	Paid  int     `json:"tokens_paid,omitempty"`
	Money float64 `json:"money,omitempty"`

	// Calls holds the first of the Called tool calls, of which Failed failed.
	Calls  []Call   `json:"calls,omitempty"`
	Called int      `json:"called,omitempty"`
	Failed int      `json:"failed,omitempty"`
	Files  []string `json:"files,omitempty"` // that it wrote

	Private   bool `json:"private,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`
}

// A Call is one use of a tool.
type Call struct {
	Tool   string `json:"tool"`
	Began  int64  `json:"began"`
	Ended  int64  `json:"ended"`
	Failed bool   `json:"failed,omitempty"`
}

// listed is how many calls, and how many files, a report names.
const listed = 100

// Add counts a call, and the files that it wrote.
func (r *Report) Add(call Call, files []string) {
	if r.Called++; call.Failed {
		r.Failed++
	}
	if len(r.Calls) < listed {
		r.Calls = append(r.Calls, call)
	}
	for _, file := range files {
		if len(r.Files) < listed && !slices.Contains(r.Files, file) {
			r.Files = append(r.Files, file)
		}
	}
}
