package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/somora/somora/inbox/queue"
	"github.com/somora/somora/inbox/work"
)

const (
	queueFile = "queue.jsonl"
	// bookmarkEvery is how many bytes of a queue a start may have to read again.
	bookmarkEvery = 256 << 10
	// maxOpenRows is how many of a queue's rows are open jobs at once. Further
	// ones wait in the file, where they cost nothing.
	maxOpenRows = 200
)

// The queueDoor takes the rows that other programs append to a queue.
type queueDoor struct {
	*Inbox
	due     *agenda
	readers map[string]*queue.Reader
}

func newQueueDoor(b *Inbox) *queueDoor {
	return &queueDoor{Inbox: b, due: newAgenda(), readers: map[string]*queue.Reader{}}
}

func (d *queueDoor) look(paths []string) {
	for _, path := range paths {
		d.looked(d.due, path, d.take(path))
	}
}

func (d *queueDoor) take(path string) error {
	d.notices.ignore(path)
	f, err := d.vault.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if d.readers[path] == nil {
		d.readers[path] = new(d.work.Bookmark(path))
	}
	reader := d.readers[path]
	pending, replaced, err := reader.Read(f)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if marked := d.work.Bookmark(path).Offset; reader.Offset >= marked+bookmarkEvery || replaced && marked > 0 {
		if err := d.work.PutBookmark(path, *reader); err != nil {
			return err
		}
	}

	name := d.vault.Classify(path).Agent
	agent, ok := d.team.Resolve(name)
	if !ok {
		if len(pending) > 0 {
			d.notices.ignore(path, Notice{path, pending[0].Line, d.noAgent(name)})
		}
		return nil
	}
	var (
		jobs     []work.Job
		receipts []any
	)
	room := maxOpenRows - len(d.work.Jobs(func(j *work.Job) bool { return !j.Finished() && j.Row != "" && j.Agent == agent }))
	for i, p := range pending {
		if len(jobs) >= room {
			d.notices.ignore(path, Notice{path, p.Line, fmt.Sprintf("%d more rows wait for those before them", len(pending)-i)})
			break // the end of a job, or the receipts, bring us back
		}
		if p.Unfinished {
			d.notices.ignore(path, Notice{path, p.Line, p.Err.Error()})
			// A receipt would break into the row while it is being written.
			break
		}
		receipt := queue.Row{ID: newID(), Took: p.Sum, TS: time.Now().UnixMilli(), Origin: OriginQueue}
		key := digest([]byte(agent + "/" + p.Key))
		if taken, err := d.work.Taken(key); err != nil {
			return err
		} else if taken {
			receipt.Error = "this row has been taken before; to send it again, append it once more"
		} else {
			job := queued(agent, path, p)
			job.Row = key
			receipt.ID, receipt.Session, receipt.Error = job.ID, job.Session, job.Error
			jobs = append(jobs, job)
		}
		receipts = append(receipts, receipt)
	}
	if replaced && len(pending) == 0 {
		// Rows that come after this one cannot be mistaken for those of the
		// file that was here before.
		receipts = append(receipts, queue.Row{ID: newID(), TS: time.Now().UnixMilli()})
	}
	if _, err := d.record(jobs...); err != nil || len(receipts) == 0 {
		return err
	}
	return d.vault.Append(path, receipts...)
}

// queued makes the job for a row: one that has already failed, if the row is bad.
func queued(agent, path string, p queue.Pending) work.Job {
	job := newJob(Job{Agent: agent, Session: p.Session, Text: p.Text, Origin: OriginQueue, Untrusted: p.Untrusted, UserWords: !p.Untrusted}, "@"+agent+" "+p.Text)
	err := p.Err
	if err == nil {
		err = check(p.Text)
	}
	if err != nil {
		job.State, job.Session, job.Text, job.Path = work.Delivered, "", "", path
		job.Error = fmt.Sprintf("line %d: %v", p.Line, err)
	}
	return job
}
