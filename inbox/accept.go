package inbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/somora/somora/inbox/queue"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// MaxText is the length in bytes of the longest request.
const MaxText = 1 << 20

// ErrRefused marks the errors of [Inbox.Ask] that are the caller's mistake.
var ErrRefused = errors.New("refused")

// Ask queues a job, waits for its turn and returns the answer as the agent
// gave it. An empty Agent is the coordinator, and an empty Session is
// [MainSession]; ID and Run are filled in. Ending ctx withdraws the job or
// stops its turn. Without [Inbox.Run], only this job runs.
func (b *Inbox) Ask(ctx context.Context, job Job) (string, error) {
	if err := b.vault.Check(); err != nil {
		return "", err
	}
	name := job.Agent
	if name == "" {
		name = coordinator
	}
	var ok bool
	if job.Agent, ok = b.team.Resolve(name); !ok {
		return "", fmt.Errorf("%w: %s", ErrRefused, b.noAgent(name))
	}
	record := newJob(job, "@"+job.Agent+" "+job.Text)
	if err := check(job.Text); err != nil {
		return "", fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if !b.repair(ctx) {
		return "", ctx.Err()
	}
	if err := b.accept(record); err != nil {
		return "", err
	}

	done := make(chan outcome, 1)
	b.runner.submit(lane(record), task{urgent: true, run: func() { done <- b.turn(ctx, record, job.Attached) }})
	select {
	case out := <-done:
		if !errors.Is(out.err, errWithdrawn) {
			return out.answer, out.err
		}
		done <- out
	case <-b.stopping.Done():
	case <-ctx.Done():
	}
	waiting := false
	err := b.work.Update(func(j *work.Job) {
		if waiting = j.State == work.Accepted; waiting {
			j.State, j.Retired = work.Delivered, true
		}
	}, record.ID)
	if waiting {
		return "", errors.Join(ctx.Err(), errWithdrawn, err)
	}
	out := <-done
	return out.answer, out.err
}

// coordinator is the name that every team resolves.
const coordinator = "somora"

func (b *Inbox) noAgent(name string) string {
	return fmt.Sprintf("there is no agent %q: ask @%s", name, strings.Join(append([]string{coordinator, "recall"}, b.vault.Agents()...), ", @"))
}

// newJob makes the record of a job. The title names its run in the history.
func newJob(job Job, title string) work.Job {
	run := vault.NewRun(shorten(title, 100))
	if job.Session == "" {
		job.Session = MainSession
	}
	return work.Job{
		ID: newID(), State: work.Accepted, Asked: time.Now().UnixMilli(),
		Agent: job.Agent, Session: job.Session, Text: job.Text, Origin: job.Origin, Parent: job.Parent,
		Path: job.Path, Untrusted: job.Untrusted, Run: run.ID, Title: run.Title,
	}
}

func runOf(job work.Job) vault.Run { return vault.Run{ID: job.Run, Title: job.Title} }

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

// accept records a job, and then adds its row to the agent's queue.
func (b *Inbox) accept(job work.Job) error {
	if err := b.work.Add(job); err != nil {
		return err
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
	}
	return nil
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

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// shorten puts text on one line of at most limit characters.
func shorten(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func since(ms int64) time.Duration { return time.Since(time.UnixMilli(ms)) }
