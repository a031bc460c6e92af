package dreams

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// A Request says how a phase is to run.
type Request struct {
	// DryRun decides and reports as usual, with calls to the model, but writes
	// nothing: not to the vault, and no cache or marker.
	DryRun bool `json:"dryRun,omitempty"`
	// Force looks again at what the phase remembers as done or skipped.
	Force bool `json:"force,omitempty"`
	// Agent, if set, limits the run to one agent's sessions or memory.
	Agent string `json:"agent,omitempty"`
	// Folder is the one that `wiki learn` reads.
	Folder string `json:"folder,omitempty"`

	// Scheduled says that nobody asked, so calls are background work.
	Scheduled bool `json:"-"`
	// Watch, if set, hears of each step.
	Watch func(Progress) `json:"-"`
}

// Progress says how far a run is. Total is 0 while it is not known.
type Progress struct {
	Done  int    `json:"done"`
	Total int    `json:"total"`
	What  string `json:"what,omitempty"` // the item in hand: a name, never its text
}

// A Report is what one run did.
type Report struct {
	Phase   string    `json:"phase"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	DryRun  bool      `json:"dryRun,omitempty"`
	// Run is the id for `somora undo`, if the run changed anything.
	Run string `json:"run,omitempty"`
	// Summary is one line of counts, with no note text. It is empty if there was nothing to do.
	Summary string `json:"summary,omitempty"`
	// Lines tell of each item. They are for whoever asked, and are not recorded.
	Lines []string `json:"lines,omitempty"`
	// Private says that Lines hold private text.
	Private bool `json:"private,omitempty"`
	// Problems name the items that failed, with the cause.
	Problems []string `json:"problems,omitempty"`
	// Proposed counts the findings that now wait for a tick.
	Proposed int    `json:"proposed,omitempty"`
	Calls    int    `json:"calls"`
	Tokens   int    `json:"tokens"`
	Error    string `json:"error,omitempty"` // why it could not go on
}

// A Run is one run of a phase. Its methods are safe for concurrent use.
type Run struct {
	Request
	// Undo is the run for all writes to the vault. The phase may set its Keep.
	Undo vault.Run

	dreams *Dreams
	cancel context.CancelCauseFunc
	done   chan struct{}

	mu       sync.Mutex
	report   Report
	progress Progress
}

// Now reads the clock that dreams go by.
func (r *Run) Now() time.Time { return r.dreams.Now() }

// Step reports progress.
func (r *Run) Step(done, total int, what string) {
	p := Progress{done, total, what}
	r.update(func() { r.progress = p })
	if r.Watch != nil {
		r.Watch(p)
	}
}

// Say adds a line about one item to the report.
func (r *Run) Say(format string, args ...any) {
	r.update(func() { r.report.Lines = append(r.report.Lines, fmt.Sprintf(format, args...)) })
}

// MarkPrivate says that a line of the report is for local models only.
func (r *Run) MarkPrivate() { r.update(func() { r.report.Private = true }) }

// Summarise sets the report's line of counts. A run with nothing to do sets none.
func (r *Run) Summarise(format string, args ...any) {
	r.update(func() { r.report.Summary = fmt.Sprintf(format, args...) })
}

// Fail reports an item that could not be done. `status` shows it until the next run.
func (r *Run) Fail(item string, err error) {
	problem := fmt.Sprintf("%s: %v", item, err)
	r.update(func() {
		if !slices.Contains(r.report.Problems, problem) {
			r.report.Problems = append(r.report.Problems, problem)
		}
	})
}

// Proposed counts findings that now wait for a tick.
func (r *Run) Proposed(n int) { r.update(func() { r.report.Proposed += n }) }

// Wrote says that something was written under Undo, so the report names its id.
func (r *Run) Wrote() { r.update(func() { r.report.Run = r.Undo.ID }) }

func (r *Run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *Run) snapshot() (report Report, progress Progress) {
	r.update(func() {
		report, progress = r.report, r.progress
		report.Lines, report.Problems = slices.Clone(report.Lines), slices.Clone(report.Problems)
	})
	return report, progress
}

// idle tells whether the run found nothing to do.
func (r Report) idle() bool {
	return r.Summary == "" && r.Run == "" && r.Calls == 0 && len(r.Problems) == 0 && r.Error == ""
}
