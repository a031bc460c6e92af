package inbox

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox/work"
)

// Status is what the inbox is doing, and what it has left alone. The lists of
// files are filled only while [Inbox.Run] runs.
type Status struct {
	Running []Work `json:"running,omitempty"`
	// Waiting holds the first jobs that wait, and Queued counts them all.
	Waiting []Work `json:"waiting,omitempty"`
	Queued  int    `json:"queued"`
	// Failed holds the latest failures of the past week, newest first.
	Failed []Work `json:"failed,omitempty"`

	// Ignored holds requests, drops and rows that do not run, or not yet.
	Ignored []Notice `json:"ignored,omitempty"`
	// Stray holds files that look meant for an inbox but are not in one.
	Stray []Notice `json:"stray,omitempty"`
	// Conflicts holds the conflict copies that sync services have made.
	Conflicts []string `json:"conflicts,omitempty"`
}

// A Notice says why a file, or a line of it, was left alone.
type Notice struct {
	Path   string `json:"path"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

const (
	listedJobs = 20
	failureAge = 7 * 24 * time.Hour
)

// Status reports the present state.
func (b *Inbox) Status() Status {
	s := b.notices.status()
	failed := 0
	for _, job := range b.work.Latest(func(j *work.Job) bool {
		if !j.Finished() && !j.Dead || j.Retired || j.Stopped || j.Finished() && j.Error == "" || work.Age(j.Asked) >= failureAge {
			return false
		}
		failed++
		return failed <= listedJobs
	}) {
		s.Failed = append(s.Failed, b.workOf(job))
	}
	for _, w := range b.list(func(j *work.Job) bool {
		if j.State == work.Accepted {
			s.Queued++
		}
		return j.State == work.Accepted && s.Queued <= listedJobs || j.State == work.Started && !j.Dead
	}) {
		if w.State == StateRunning || w.State == StateWaiting {
			s.Running = append(s.Running, w)
		} else {
			s.Waiting = append(s.Waiting, w)
		}
	}
	return s
}

// notices collects, path by path, what the doors have to say in [Status].
type notices struct {
	mu        sync.Mutex
	ignored   map[string][]Notice
	troubles  map[string]trouble
	stray     map[string]string
	conflicts map[string]struct{}
}

// A trouble is the latest of a run of failed looks at a path.
type trouble struct {
	reason   string
	failures int
}

func newNotices() *notices {
	return &notices{
		ignored:   map[string][]Notice{},
		troubles:  map[string]trouble{},
		stray:     map[string]string{},
		conflicts: map[string]struct{}{},
	}
}

// ignore replaces the list of what is ignored in a file.
func (n *notices) ignore(path string, list ...Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if delete(n.ignored, path); len(list) > 0 {
		n.ignored[path] = list
	}
}

// also adds to the list of what is ignored in a file.
func (n *notices) also(notice Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ignored[notice.Path] = append(n.ignored[notice.Path], notice)
}

// place notes whether a file is a conflict copy, or has strayed.
func (n *notices) place(path string, exists, conflict bool, stray string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if delete(n.conflicts, path); exists && conflict {
		n.conflicts[path] = struct{}{}
	}
	if delete(n.stray, path); exists && stray != "" {
		n.stray[path] = stray
	}
}

// trouble notes the outcome of a look, and returns how many in a row failed.
func (n *notices) trouble(path string, err error) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil {
		delete(n.troubles, path)
		return 0
	}
	n.troubles[path] = trouble{err.Error(), n.troubles[path].failures + 1}
	return n.troubles[path].failures
}

func (n *notices) failures(path string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.troubles[path].failures
}

func (n *notices) troubled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.troubles))
}

// paths returns the files in which something is ignored.
func (n *notices) paths() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.ignored))
}

func (n *notices) status() Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := Status{Conflicts: slices.Sorted(maps.Keys(n.conflicts))}
	for _, list := range n.ignored {
		s.Ignored = append(s.Ignored, list...)
	}
	for path, t := range n.troubles {
		s.Ignored = append(s.Ignored, Notice{Path: path, Reason: t.reason})
	}
	for path, reason := range n.stray {
		s.Stray = append(s.Stray, Notice{Path: path, Reason: reason})
	}
	byPlace := func(a, b Notice) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) }
	slices.SortFunc(s.Ignored, byPlace)
	slices.SortFunc(s.Stray, byPlace)
	return s
}
