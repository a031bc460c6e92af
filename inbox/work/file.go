package work

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/inbox/queue"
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
	// reserved is the room that is kept for an answer on a disk that fills up.
	reserved = 256 << 10
)

type row struct {
	*Job
	Identity  *Note                   `json:"identity,omitempty"`
	Bookmarks map[string]queue.Reader `json:"bookmarks,omitempty"`
	Taken     []string                `json:"taken,omitempty"`
}

func (l *Log) load() error {
	data, err := vault.ReadRecord(l.path)
	for _, r := range vault.Rows[row](bytes.NewReader(data)) {
		l.apply(r)
	}
	for _, job := range l.jobs {
		job.LeftOver, job.Dead = job.State != Delivered, job.State == Started && !job.Lingering()
	}
	l.forget()
	return err
}

func (l *Log) apply(r row) {
	l.rows++
	l.taken.add(r.Taken...)
	maps.Copy(l.bookmarks, r.Bookmarks)
	if r.Identity != nil {
		l.notes[r.Identity.ID] = *r.Identity
	}
	if r.Job == nil || r.ID == "" {
		return
	}
	if known := l.byID[r.ID]; known != nil {
		*known = *r.Job
		return
	}
	l.jobs, l.byID[r.ID] = append(l.jobs, r.Job), r.Job
	if r.Note != "" {
		l.byNote[r.Note] = append(l.byNote[r.Note], r.Job)
	}
	if r.Row != "" {
		l.taken.add(r.Row)
	}
}

func (l *Log) write(rows ...row) error {
	if len(rows) == 0 || l.broken != nil {
		return l.broken
	}
	var values []any
	for _, id := range l.staged {
		if job := l.byID[id]; job != nil && !slices.ContainsFunc(rows, func(r row) bool { return r.Job != nil && r.ID == id }) {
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
	// A disk with no room for the copy may still have some for more rows.
	if l.rows >= l.limit && l.rewrite() != nil {
		l.limit = l.rows + slack
	}
	return nil
}

// needed reports whether a job is kept whatever its age.
func (j *Job) needed() bool {
	standsInTheWay := j.Left != "" && j.Gone == 0 && !j.Retired
	unpublished := j.Origin == OriginRoutine && j.Answer != ""
	return j.State != Delivered || standsInTheWay || unpublished
}

// forget drops what is no longer needed.
func (l *Log) forget() {
	open := map[string]bool{} // the roots of the trees that are not closed
	for _, job := range l.jobs {
		if root := l.byID[job.Root]; job.Brief != nil && root != nil && !root.Closed {
			open[root.ID] = true
		}
	}
	requests, drops, others := keptRequests, keptDrops, keptOthers
	for _, job := range slices.Backward(l.jobs) {
		if job.needed() || open[cmp.Or(job.Root, job.ID)] {
			continue
		}
		left := &others
		if job.Note != "" {
			left = &requests
		} else if job.Sum != "" {
			left = &drops
		}
		if *left--; *left < 0 {
			delete(l.byID, job.ID)
		}
	}
	forgotten := func(job *Job) bool { return l.byID[job.ID] == nil }
	l.jobs = slices.DeleteFunc(l.jobs, forgotten)
	expired := vault.Expired(filepath.Dir(l.path), time.Now(), noteAge)
	for id, n := range l.notes {
		l.byNote[id] = slices.DeleteFunc(l.byNote[id], forgotten)
		if n.Gone != 0 && expired(time.UnixMilli(n.Gone)) {
			delete(l.notes, id)
			delete(l.byNote, id)
		}
	}
	l.limit = len(l.jobs) + len(l.notes) + max(slack, len(l.jobs)/4)
}

func (l *Log) rewrite() error {
	if err := l.taken.archive(); err != nil {
		return err
	}
	l.forget()
	rows := []row{{Bookmarks: l.bookmarks}}
	for _, job := range l.jobs {
		rows = append(rows, row{Job: job})
	}
	for _, n := range l.notes {
		rows = append(rows, row{Identity: &n})
	}
	if err := vault.ReplaceRecord(l.path, rows); err != nil {
		return err
	}
	l.rows = len(rows)
	return nil
}

func (l *Log) reservePath() string { return strings.TrimSuffix(l.path, ".jsonl") + ".reserve" }

// reserve takes up room on the disk, which [Log.Update] gives back if an answer
// cannot be recorded otherwise.
func (l *Log) reserve() {
	if _, err := os.Stat(l.reservePath()); err != nil {
		filler := make([]byte, reserved)
		rand.Read(filler)                                     // so that no file system compresses it
		_ = vault.WriteRecord(l.reservePath(), filler, 0o600) // the next job tries again
	}
}
