package inbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/queue"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// MaxText is the length in bytes of the longest request.
const MaxText = 1 << 20

// coordinator is the name that every team resolves.
const coordinator = "somora"

func (b *Inbox) noAgent(name string) string {
	return fmt.Sprintf("there is no agent %q: ask @%s", name, strings.Join(append([]string{coordinator, "recall"}, b.vault.Agents()...), ", @"))
}

// newJob makes the record of a job. The title names its run in the history.
func newJob(job Job, title string) work.Job {
	job.ID, job.Session = cmp.Or(job.ID, newID()), cmp.Or(job.Session, MainSession)
	if job.Run.ID == "" {
		job.Run = vault.NewRun(note.ShortLine(title, 100))
	}
	return work.Job{Order: job, State: work.Accepted, Asked: time.Now().UnixMilli()}
}

// check refuses words that no turn can be made of.
func check(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the request is empty: say what you want")
	case len(text) > MaxText:
		return fmt.Errorf("the request is longer than %d MiB: drop a long text as a file", MaxText>>20)
	}
	return nil
}

// record puts new jobs on record, and queues those that have not failed already.
func (b *Inbox) record(jobs ...work.Job) ([]*flight, error) {
	flights := make([]*flight, len(jobs))
	for i, job := range jobs {
		flights[i] = b.launch(job.ID)
	}
	err := b.work.Add(jobs...)
	for _, job := range jobs {
		if err == nil && job.State == work.Accepted {
			b.enqueue(job)
		} else {
			b.land(job.ID, outcome{err: cmp.Or(err, errors.New(job.Error))})
		}
	}
	return flights, err
}

// accept records and queues a job, and adds its row to the agent's queue while
// the turn begins.
func (b *Inbox) accept(job work.Job) (*flight, error) {
	inherited := b.ranElsewhere(job)
	if inherited {
		job.State, job.Error, job.Cause.Kind, job.CutOff = work.Ended, inheritedError, words.Inherited, true
	}
	behind := b.runner.busy()
	flights, err := b.record(job)
	if err != nil {
		return nil, err
	}
	if inherited {
		b.changed(job.ID)
	}
	row := queue.Row{
		ID: job.ID, TS: job.Asked, Origin: job.Origin, Parent: job.Parent,
		Session: job.Session, Path: job.Path, Untrusted: job.Untrusted, Text: job.Text,
	}
	folder := b.folder(job.Agent)
	if path.Base(folder) != job.Agent {
		row.Agent = job.Agent
	}
	// The record is what runs the job, so it does not fail for want of its row.
	if err := b.vault.Append(path.Join(folder, queueFile), row); err != nil {
		b.log.Warn("inbox: the job's row is missing from the queue", "job", job.ID, "error", err)
		if behind && vault.Halts(err) && OnTheLine(job.Order) { // the turns before it wait for the disk
			b.end(job, work.Accepted, outcome{err: err})
		}
	}
	return flights[0], nil
}

// folder returns the folder that holds an agent's queue and outbox. @recall has
// none, and uses the coordinator's.
func (b *Inbox) folder(agent string) string {
	if agent == "recall" {
		if name, ok := b.team.Resolve(coordinator); ok {
			agent = name
		}
	}
	return path.Join(b.vault.AgentsDir(), agent)
}

var lastID atomic.Int64

// newID returns an id that sorts after all earlier ones of this process.
func newID() string {
	for {
		last := lastID.Load()
		if next := max(last+1, time.Now().UnixMilli()); lastID.CompareAndSwap(last, next) {
			return strconv.FormatInt(next, 36) + strings.ToLower(rand.Text()[:4])
		}
	}
}

// sessionName names a new session after a file.
func sessionName(origin, p string) string {
	parts := strings.FieldsFunc(strings.ToLower(vault.BareName(p)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(append([]string{origin}, parts...), "-")
	return strings.TrimSuffix(note.Prefix(slug, 40), "-") + "-" + newID()
}

func digest(data []byte) string { return vault.Digest(data, 16) }
