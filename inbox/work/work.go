// Package work keeps work.jsonl, the home's record of what has been accepted,
// has started and has finished on this machine.
//
// The vault cannot hold this record, because a sync service may replace any
// file there with an older one. A change is on disk when the call that makes
// it returns, so callers record first and act afterwards.
//
// Each row is the whole of one job or note, and the last row for an id wins.
// The format only ever gains fields. The file is rewritten as it grows, and
// keeps all open jobs, the latest finished ones, and the key of every queue
// row that was ever taken.
package work

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

const (
	// How many finished jobs are remembered. Each kind has its own number, so
	// that a flood of one cannot push out another.
	keptRequests, keptDrops, keptOthers = 5000, 2000, 1000
	// slack is how many superseded rows the file may gather.
	slack = 2000
	// noteAge is how long a deleted note is remembered.
	noteAge = 90 * 24 * time.Hour
)

type row struct {
	*Job
	Identity *Note    `json:"identity,omitempty"`
	Taken    []string `json:"taken,omitempty"`
}

// A Log is the open record. It is safe for concurrent use.
type Log struct {
	path string

	mu     sync.Mutex
	jobs   map[string]*Job
	byNote map[string][]*Job
	notes  map[string]Note
	taken  map[string]struct{}
	staged []string // the jobs that have changed since their last row
	rows   int      // in the file
	limit  int      // the number of rows at which it is rewritten
}

// Open reads the record at path, which need not exist yet.
func Open(path string) (*Log, error) {
	l := &Log{
		path:   path,
		jobs:   map[string]*Job{},
		byNote: map[string][]*Job{},
		notes:  map[string]Note{},
		taken:  map[string]struct{}{},
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the record of work: %w", err)
	}
	for _, r := range vault.Rows[row](bytes.NewReader(data)) {
		l.apply(r)
	}
	l.forget()
	return l, nil
}

func (l *Log) apply(r row) {
	l.rows++
	for _, key := range r.Taken {
		l.taken[key] = struct{}{}
	}
	if r.Identity != nil {
		l.notes[r.Identity.ID] = *r.Identity
	}
	if r.Job == nil || r.ID == "" {
		return
	}
	if r.Row != "" {
		l.taken[r.Row] = struct{}{}
	}
	if known := l.jobs[r.ID]; known != nil {
		*known = *r.Job
		return
	}
	l.jobs[r.ID] = r.Job
	if r.Note != "" {
		l.byNote[r.Note] = append(l.byNote[r.Note], r.Job)
	}
}

func (l *Log) write(rows ...row) error {
	if len(rows) == 0 {
		return nil
	}
	if l.rows >= l.limit {
		if err := l.rewrite(); err != nil {
			return fmt.Errorf("shorten %s: %w", l.path, err)
		}
	}
	var values []any
	for _, id := range l.staged {
		if job := l.jobs[id]; job != nil && !slices.ContainsFunc(rows, func(r row) bool { return r.Job != nil && r.ID == id }) {
			values = append(values, row{Job: job})
		}
	}
	for _, r := range rows {
		values = append(values, r)
	}
	if err := vault.AppendRecord(l.path, values...); err != nil {
		return fmt.Errorf("record work: %w", err)
	}
	l.staged, l.rows = nil, l.rows+len(values)-len(rows)
	for _, r := range rows {
		l.apply(r)
	}
	return nil
}

// Add records new jobs, with one write for all.
func (l *Log) Add(jobs ...Job) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	rows := make([]row, len(jobs))
	for i, job := range jobs {
		job.TS = time.Now().UnixMilli()
		rows[i].Job = &job
	}
	return l.write(rows...)
}

// Update records a change to each of the jobs, with one write for all. It
// passes over those that change leaves as they are, and forgotten ones. change
// must replace a slice, not write to it.
func (l *Log) Update(change func(*Job), ids ...string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var rows []row
	for _, id := range ids {
		if known := l.jobs[id]; known != nil {
			job := *known
			if change(&job); !reflect.DeepEqual(&job, known) {
				job.TS = time.Now().UnixMilli()
				rows = append(rows, row{Job: &job})
			}
		}
	}
	return l.write(rows...)
}

// PutNotes records the identities of notes, with one write for all.
func (l *Log) PutNotes(notes ...Note) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	rows := make([]row, len(notes))
	for i, n := range notes {
		rows[i].Identity = &n
	}
	return l.write(rows...)
}

// Job returns the job with an id.
func (l *Log) Job(id string) (Job, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if job := l.jobs[id]; job != nil {
		return *job, true
	}
	return Job{}, false
}

// Jobs returns the jobs that match, oldest first.
func (l *Log) Jobs(match func(*Job) bool) []Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	var jobs []Job
	for _, job := range l.jobs {
		if match(job) {
			jobs = append(jobs, *job)
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return byAge(&a, &b) })
	return jobs
}

// Of returns the jobs of a note, oldest first.
func (l *Log) Of(noteID string) []Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	var jobs []Job
	for _, job := range l.byNote[noteID] {
		jobs = append(jobs, *job)
	}
	return jobs
}

// Notes returns every recorded note.
func (l *Log) Notes() []Note {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.notes))
}

// Note returns the note with an id.
func (l *Log) Note(id string) (Note, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n, ok := l.notes[id]
	return n, ok
}

// Taken reports whether a job was ever made from the queue row with this key.
func (l *Log) Taken(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.taken[key]
	return ok
}

// byAge orders jobs as they were asked. Ids ascend within a millisecond.
func byAge(a, b *Job) int {
	return cmp.Or(cmp.Compare(a.Asked, b.Asked), cmp.Compare(a.ID, b.ID))
}

// forget drops what is no longer needed, and returns the remaining jobs,
// oldest first.
func (l *Log) forget() []*Job {
	jobs := slices.SortedFunc(maps.Values(l.jobs), byAge)
	requests, drops, others := keptRequests, keptDrops, keptOthers
	open := l.openTrees()
	for _, job := range slices.Backward(jobs) {
		if job.State != Delivered || open[cmp.Or(job.Root, job.ID)] || job.Left != "" && job.Gone == 0 && !job.Retired {
			continue
		}
		left := &others
		if job.Note != "" {
			left = &requests
		} else if job.Sum != "" {
			left = &drops
		}
		if *left--; *left < 0 {
			delete(l.jobs, job.ID)
		}
	}
	forgotten := func(job *Job) bool { return l.jobs[job.ID] == nil }
	for id, n := range l.notes {
		l.byNote[id] = slices.DeleteFunc(l.byNote[id], forgotten)
		if n.Gone != 0 && time.Since(time.UnixMilli(n.Gone)) > noteAge {
			delete(l.notes, id)
			delete(l.byNote, id)
		}
	}
	live := len(l.jobs) + len(l.notes) + len(l.taken)/keysPerRow
	l.limit = live + max(slack, live/2)
	return slices.DeleteFunc(jobs, forgotten)
}

const keysPerRow = 1000

func (l *Log) rewrite() error {
	var rows []row
	for _, job := range l.forget() {
		rows = append(rows, row{Job: job})
	}
	for _, n := range l.notes {
		rows = append(rows, row{Identity: &n})
	}
	for keys := range slices.Chunk(slices.Collect(maps.Keys(l.taken)), keysPerRow) {
		rows = append(rows, row{Taken: keys})
	}
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	for _, r := range rows {
		if err := enc.Encode(r); err != nil {
			return err
		}
	}
	if err := vault.WriteRecord(l.path, data.Bytes(), 0o600); err != nil {
		return err
	}
	l.rows = len(rows)
	return nil
}
