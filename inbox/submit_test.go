package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

func (r *rig) submit(job inbox.Job) string {
	r.Helper()
	id, err := r.inbox.Submit(job)
	r.Must(err)
	r.sync()
	return id
}

func (r *rig) states(agent, session string) (states []string) {
	for _, w := range r.inbox.Work(agent, session) {
		states = append(states, w.Job.Text+" "+w.State)
	}
	return states
}

func TestSubmittedJobAndItsResultSurviveARestart(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Minute)
		r.submit(inbox.Job{Agent: "ann", Text: "first"})
		job := inbox.Job{
			ID: "wake-1", Agent: "ANN", Text: "second", Model: "small", Frame: "frame", Attended: true,
			Attachments: []inbox.Attachment{{Name: "a.png", Path: "/a.png"}},
		}
		r.submit(job)
		r.submit(job)
		r.Equal("the work", r.states("Ann", "MAIN"), []string{"first running", "second queued"})
		r.Crash("work.jsonl")
		r.start()
		r.pass(time.Minute)
		r.restart()
		answer, err := r.inbox.Wait(r.Context(), r.submit(job))
		r.Must(err)
		got := r.ran(2)[1]
		r.Equal("the job", []any{answer, got.Model, got.Frame, got.Attachments, got.Attended}, []any{"answer 2", "small", "frame", job.Attachments, false})
		_, err = r.inbox.Wait(r.Context(), "nothing")
		r.Equal("unknown", errors.Is(err, inbox.ErrUnknownJob), true)
	})
}

func TestStopDequeueAndExclusive(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Minute)
		seen := make(chan string, 20)
		defer r.inbox.Subscribe(func(w inbox.Work) { seen <- w.Job.Text + " " + w.State })()
		a, b := r.submit(inbox.Job{Text: "a"}), r.submit(inbox.Job{Text: "b"})
		go func() {
			_ = r.inbox.Exclusive(r.Context(), "", "", func(context.Context) error {
				time.Sleep(time.Second)
				seen <- "reset"
				return nil
			})
		}()
		r.sync()
		r.submit(inbox.Job{Text: "c"})
		r.Equal("the results", []bool{r.inbox.Dequeue(a), r.inbox.Dequeue(b), r.inbox.Stop("ann", ""), r.inbox.Stop("somora", "")}, []bool{false, true, false, true})
		_, err := r.inbox.Wait(r.Context(), a)
		r.Equal("stopped", errors.Is(err, inbox.ErrStopped), true)
		r.pass(2 * time.Minute)
		var order []string
		for len(seen) > 0 {
			order = append(order, <-seen)
		}
		r.Equal("the order", strings.Join(order, ", "), "a queued, a running, b queued, c queued, b cancelled, a cancelled, reset, c running, c done")
		r.Equal("failures", len(r.inbox.Status().Failed), 0)
	})
}

func TestStoppedRequestIsToldAndStaysStopped(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Hour)
		r.save("N.md", asked)
		r.pass(2 * time.Second)
		r.inbox.Cancel(r.ran(1)[0].ID)
		r.pass(time.Minute)
		r.save("N.md", asked) // a stale buffer
		r.Has("N.md", "> Stopped. To send")
		r.ran(1)
	})
}

func TestTurnsThatWaitGiveTheirPlaceBack(t *testing.T) {
	run(t, func(r *rig) {
		const depth = 10 // more than there are places
		r.replyWith(func(ctx context.Context, job inbox.Job) (string, error) {
			if len(job.Text) == depth {
				<-ctx.Done()
				return "", ctx.Err()
			}
			id, err := r.inbox.Submit(inbox.Job{Session: job.ID, Text: job.Text + "x", Parent: job.ID, Origin: inbox.OriginAgent})
			if err != nil {
				return "", err
			}
			return r.inbox.Wait(ctx, id)
		})
		root := r.submit(inbox.Job{Text: "x", Untrusted: true})
		last := r.ran(depth)[depth-1]
		r.Equal("what the last inherits", []any{last.Root, last.Untrusted}, []any{root, true})
		r.inbox.Cancel(root)
		r.sync()
		r.Equal("the tree", len(r.inbox.Records(func(j *work.Job) bool { return j.ID == root || j.Root == root })), depth)
		r.Equal("the open jobs", len(r.inbox.Work("", "")), 0)

		r.slow(time.Hour)
		for i := range depth {
			r.submit(inbox.Job{Session: fmt.Sprint(i), Text: "slow"})
		}
		r.Equal("the running jobs", len(r.inbox.Status().Running), r.cfg.Concurrency)
	})
}

type capReached time.Time

func (capReached) Error() string          { return "the daily cap is reached" }
func (c capReached) HeldUntil() time.Time { return time.Time(c) }

// capUntil holds every turn for a time, and then answers with the job's words.
func (r *rig) capUntil(d time.Duration) {
	until := time.Now().Add(d)
	r.replyWith(func(_ context.Context, job inbox.Job) (string, error) {
		if time.Now().Before(until) {
			return "", fmt.Errorf("no call: %w", capReached(until))
		}
		return "re " + job.Text, nil
	})
}

func TestHeldRequestSaysSoAndGoesOnByItself(t *testing.T) {
	run(t, func(r *rig) {
		r.capUntil(time.Hour)
		r.save("N.md", asked)
		r.Has("N.md", "> Waiting until ", "the daily cap is reached")
		r.Lacks("N.md", ">>")
		r.Equal("the state", r.inbox.Status().Waiting[0].State, inbox.StateHeld)

		r.capUntil(5 * time.Hour)
		r.Crash("work.jsonl")
		r.start()
		r.Has("N.md", time.Now().Add(5*time.Hour).Format("2 Jan 15:04"))
		r.Equal("the callouts", strings.Count(r.Read("N.md"), "[!somora]"), 1)
		r.pass(4 * time.Hour)
		r.ran(2)
		r.pass(time.Hour)
		r.Is("N.md", "@ann when?\n> [!somora] ann\n> re when?\n")
		r.ran(3)
		r.Equal("the interrupted turns", len(r.team.interrupted), 0)
	})
}

func TestHeldJobsResumeInOrder(t *testing.T) {
	run(t, func(r *rig) {
		r.capUntil(24 * time.Hour)
		_, err := r.inbox.Ask(r.Context(), inbox.Job{Text: "a"})
		held, ok := errors.AsType[*inbox.Held](err)
		r.Equal("held", ok, true)
		r.submit(inbox.Job{Text: "b"})
		r.inbox.Dequeue(r.submit(inbox.Job{Text: "c"}))
		r.save("agents/ann/inbox/d.txt", "dropped")
		r.pass(time.Minute)
		r.Must(r.inbox.Exclusive(r.Context(), "", "", func(context.Context) error { return nil }))
		r.Equal("the work", r.states("somora", ""), []string{"a held", "b held"})

		r.capUntil(0)
		r.inbox.Resume()
		answer, err := r.inbox.Wait(r.Context(), held.ID)
		r.Must(err)
		r.pass(0)
		var order strings.Builder
		for _, job := range r.ran(7) {
			if job.Agent == "boss" {
				order.WriteString(job.Text)
			}
		}
		r.Equal("the outcome", []string{answer, order.String()}, []string{"re a", "abcab"})
		r.Lists("agents/ann/inbox/done", "d.txt")
	})
}
