package review

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

// A Series is a source of findings. Those of one day share a note.
type Series struct {
	// Name follows the date in the note's name: "Memories of researcher".
	Name string `json:"name"`
	// Intro is markdown that opens the note.
	Intro string `json:"intro,omitempty"`
	// Apart gives this call's findings a note of their own.
	Apart bool `json:"apart,omitempty"`
	// Private marks the note for local models only.
	Private bool `json:"private,omitempty"`
	// Beneath puts a single finding under a request, and in no review note. Name
	// is then the title of its callout.
	Beneath Request `json:"beneath,omitzero"`
}

// A Finding is one thing for the user to decide. Any of its text may be a model's.
type Finding struct {
	Kind string `json:"kind"`
	// Key identifies the matter within its kind. A finding is not proposed
	// while one with its key is open, or once one has been dismissed. One with
	// no key always is.
	Key   string `json:"key,omitempty"`
	Agent string `json:"agent,omitempty"` // whose finding it is, if anyone's
	Title string `json:"title"`           // one line
	Body  string `json:"body,omitempty"`  // markdown: the reason, a quote, a [Diff]
	// Text is a part that the user may edit before ticking.
	Text string `json:"text,omitempty"`
	// Members make the finding a group, from which the user may strike some.
	Members []Member `json:"members,omitempty"`
	// Rank orders a note: the highest comes first.
	Rank float64 `json:"rank,omitempty"`
	// Payload is for the applier. It never enters the vault.
	Payload json.RawMessage `json:"payload,omitempty"`
}

// A Member is one of a group.
type Member struct {
	Key    string `json:"key"`
	Title  string `json:"title"`
	Struck bool   `json:"struck,omitempty"` // the user has left it out
}

// A Tick is a finding as the user has approved it: Text is as edited, and
// Members holds only those that were not struck.
type Tick struct {
	Finding
	ID     string
	Path   string    // the note that it was ticked in
	Edited bool      // the user has changed Text
	Run    vault.Run // for all that is written, so that it can be undone
}

// State says what has become of a finding.
type State string

// The states of a finding.
const (
	Pending   State = "open"
	Ticked    State = "ticked"   // waits to be applied, or stands as an approval
	Applying  State = "applying" // its applier may have acted
	Applied   State = "applied"
	Dismissed State = "dismissed"
	PutAway   State = "put-away" // untouched for too long, or deleted from its note
	Withdrawn State = "withdrawn"
)

// Closed reports whether a finding in this state needs nothing more.
func (s State) Closed() bool { return s != Pending && s != Ticked && s != Applying }

// An Item is a finding with what has become of it. Text and Members are as the
// note has them, or had them when it was ticked.
type Item struct {
	Finding
	ID    string `json:"id"`
	Note  string `json:"note"` // the note's id
	Path  string `json:"path"`
	State State  `json:"state"`
	// Outcome is what applying it did or, if it is open, why that failed.
	Outcome string `json:"outcome,omitempty"`
	Run     string `json:"run,omitempty"`
}

// A Note is a review note.
type Note struct {
	ID      string    `json:"id"`
	Path    string    `json:"path"`
	Series  Series    `json:"series"`
	Created time.Time `json:"created"`
	Open    int       `json:"open"`
	// Problem says why ticks in the note cannot be read.
	Problem string `json:"problem,omitempty"`
	Items   []Item `json:"items"` // best first
}

// Diff shows the change from one text to another, for a finding's body.
func Diff(before, after string) string {
	var lines []string
	for line := range strings.Lines(vault.Diff([]byte(before), []byte(after))) {
		if !strings.HasPrefix(line, "@@") {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		} else if len(lines) > 0 {
			lines = append(lines, "…")
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return fenced("diff", strings.Join(lines, "\n"))
}

// Code shows a text as it is, for a finding's body.
func Code(text string) string { return fenced("text", text) }

// fenced makes a code block that no line of text, nor one of three backticks
// that the user adds, can close.
func fenced(language, text string) string {
	fence := "````"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + language + "\n" + text + "\n" + fence
}
