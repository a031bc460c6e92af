// Package work keeps work.jsonl, the home's record of what has been accepted,
// has started and has finished on this machine.
//
// The vault cannot hold this record, because a sync service may replace any
// file there with an older one. A change is on disk when the call that makes
// it returns, so callers record first and act afterwards.
//
// Each row is the whole of one job, note or bookmark, and the last row for each
// wins. Jobs are in the order of their first rows, whatever the clock said. The
// format only ever gains fields. The file is rewritten as it grows, and keeps
// all open jobs and the latest finished ones.
package work

import (
	"iter"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox/queue"
	"github.com/somora/somora/vault"
)

// A Log is the open record. It is safe for concurrent use.
type Log struct {
	path string

	mu     sync.Mutex
	loaded bool
	broken error // why the file could not be read

	jobs      []*Job // oldest first
	byID      map[string]*Job
	byNote    map[string][]*Job
	notes     map[string]Note
	bookmarks map[string]queue.Reader
	taken     taken

	staged []string // the jobs that have changed since their last row
	rows   int      // in the file
	limit  int      // the number of rows at which it is rewritten
}

// Open returns the record at path, which need not exist yet. The file is read
// at the first use, so a command that needs no job does not wait for it.
func Open(path string) (*Log, error) {
	return &Log{
		path: path, byID: map[string]*Job{}, byNote: map[string][]*Job{}, notes: map[string]Note{},
		bookmarks: map[string]queue.Reader{}, taken: newTaken(path),
	}, vault.CheckRecord(path)
}

func (l *Log) lock() (unlock func()) {
	if l.mu.Lock(); !l.loaded {
		l.loaded, l.broken = true, l.load()
	}
	return l.mu.Unlock
}

// Add records new jobs, with one write for all.
func (l *Log) Add(jobs ...Job) error {
	defer l.lock()()
	rows := make([]row, len(jobs))
	for i, job := range jobs {
		job.TS = time.Now().UnixMilli()
		rows[i].Job = &job
	}
	err := l.write(rows...)
	if err == nil && len(jobs) > 0 {
		l.reserve()
	}
	return err
}

// Update records a change to each of the jobs, with one write for all. It
// passes over those that change leaves as they are, and forgotten ones. change
// must replace a slice, not write to it.
func (l *Log) Update(change func(*Job), ids ...string) error {
	defer l.lock()()
	var rows []row
	answered := false
	for _, id := range ids {
		if known := l.byID[id]; known != nil {
			job := *known
			if change(&job); !reflect.DeepEqual(&job, known) {
				job.TS = time.Now().UnixMilli()
				rows, answered = append(rows, row{Job: &job}), answered || len(job.Answer+job.Interim) > len(known.Answer+known.Interim)
			}
		}
	}
	err := l.write(rows...)
	if err != nil && answered && os.Remove(l.reservePath()) == nil {
		return l.write(rows...)
	}
	return err
}

// Stage changes a job now, and records that ahead of the next change to any job.
// It saves a write where only such a later change depends on this one.
func (l *Log) Stage(change func(*Job), id string) {
	defer l.lock()()
	if job := l.byID[id]; job != nil {
		change(job)
		l.staged = append(l.staged, id)
	}
}

// Job returns the job with an id.
func (l *Log) Job(id string) (Job, bool) {
	defer l.lock()()
	if job := l.byID[id]; job != nil {
		return *job, true
	}
	return Job{}, false
}

// Jobs returns the jobs that match, oldest first.
func (l *Log) Jobs(match func(*Job) bool) []Job {
	defer l.lock()()
	return collect(slices.All(l.jobs), match)
}

// Latest is [Log.Jobs] from the newest to the oldest, and calls match in that order.
func (l *Log) Latest(match func(*Job) bool) []Job {
	defer l.lock()()
	return collect(slices.Backward(l.jobs), match)
}

// Of returns the jobs of a note, oldest first.
func (l *Log) Of(noteID string) []Job {
	defer l.lock()()
	return collect(slices.All(l.byNote[noteID]), func(*Job) bool { return true })
}

func collect(all iter.Seq2[int, *Job], match func(*Job) bool) (jobs []Job) {
	for _, job := range all {
		if match(job) {
			jobs = append(jobs, *job)
		}
	}
	return jobs
}

// PutNotes records the identities of notes, with one write for all.
func (l *Log) PutNotes(notes ...Note) error {
	defer l.lock()()
	rows := make([]row, len(notes))
	for i, n := range notes {
		rows[i].Identity = &n
	}
	return l.write(rows...)
}

// Notes returns every recorded note.
func (l *Log) Notes() []Note {
	defer l.lock()()
	return slices.Collect(maps.Values(l.notes))
}

// Note returns the note with an id.
func (l *Log) Note(id string) (Note, bool) {
	defer l.lock()()
	n, ok := l.notes[id]
	return n, ok
}

// PutBookmark records how far the queue at path has been dealt with.
func (l *Log) PutBookmark(path string, r queue.Reader) error {
	defer l.lock()()
	return l.write(row{Bookmarks: map[string]queue.Reader{path: r}})
}

// Bookmark returns the reader that was last recorded for a queue, or a new one.
func (l *Log) Bookmark(path string) queue.Reader {
	defer l.lock()()
	return l.bookmarks[path]
}

// Taken reports whether a job was ever made from the queue row with this key.
func (l *Log) Taken(key string) (bool, error) {
	defer l.lock()()
	return l.taken.has(key)
}
