package inbox_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox"
)

const queue = "agents/ann/queue.jsonl"

func (r *rig) enqueue(rows ...string) {
	old, _ := os.ReadFile(r.Abs(queue))
	r.save(queue, string(old)+strings.Join(rows, "\n")+"\n")
}

func TestRowsRunInOrderWithinASession(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(10 * time.Second)
		r.enqueue(`{"text":"one"}`, `{"text":"two","session":"20270101-120000_MAIN.jsonl"}`, `{"text":"one"}`, `{"text":"aside","session":"other"}`)
		r.ran(2)
		r.pass(time.Minute)
		var order []string
		for _, job := range r.ran(4) {
			if job.Session != "other" {
				order = append(order, job.Origin+":"+job.Text)
			}
		}
		r.Equal("the order", strings.Join(order, " "), "queue:one queue:two queue:one")
	})
}

func TestFloodOfRowsWaitsInTheFile(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Hour)
		r.enqueue(slices.Repeat([]string{`{"text":"again"}`}, 203)...)
		r.Equal("the open jobs", len(r.inbox.Work("", "")), 200)
		r.ignores(queue, "3 more rows")
		time.Sleep(3*time.Hour + time.Minute) // with no listing
		r.Equal("the open jobs", len(r.inbox.Work("", "")), 200)
		r.Equal("the receipts", strings.Count(r.Read(queue), `"took"`), 203)
		r.Equal("what is ignored", len(r.inbox.Status().Ignored), 0)
	})
}

func TestOlderQueuePutBackRunsNothingAgain(t *testing.T) {
	run(t, func(r *rig) {
		const row = `{"text":"one"}`
		r.enqueue(row)
		first := r.Read(queue)
		r.enqueue(row)
		r.ran(2)
		for _, older := range []string{first + row + "\n", row + "\n", "", first} {
			r.save(queue, older)
			r.ran(2)
		}
		r.enqueue(row)
		r.ran(3)

		r.Stop()
		r.Put(queue, first+row+"\n")
		r.start()
		r.ran(3)
	})
}

func TestLostHomeReplaysNothing(t *testing.T) {
	run(t, func(r *rig) {
		r.enqueue(`{"text":"one"}`)
		r.save("Done.md", asked)
		r.drop("a.txt", "text")
		slowly(r)
		r.Crash("work.jsonl")
		r.Home = r.TempDir()
		r.start()
		r.pass(time.Minute)
		r.ran(4)
		r.Has("N.md", "This request was lost")

		r.edit("N.md", "when?", "when? >>")
		r.pass(time.Minute)
		r.Is("N.md", "@ann when?\n> [!somora] ann\n> answer 5\n")
	})
}

func TestBadRowsAreReportedAndPassedOver(t *testing.T) {
	run(t, func(r *rig) {
		r.enqueue(`hello`, `{"txt":"x"}`, `{"text":"`+strings.Repeat("x", inbox.MaxText+1)+`"}`, `{"text":"good"}`)
		r.ran(1)
		failed := r.inbox.Status().Failed
		r.Equal("the number of failures", len(failed), 3)
		for i, want := range []string{"line 3: the request is longer", `line 2: the row has no "text"`, "line 1: the row is not"} {
			r.Equal(failed[i].Error, strings.HasPrefix(failed[i].Error, want), true)
		}

		r.save(queue, r.Read(queue)+`{"text":"ha`)
		r.ignores(queue, "not one line")
		r.save(queue, r.Read(queue)+`lf"}`)
		r.pass(0)
		r.Equal("the text", r.ran(2)[1].Text, "half")
	})
}

func TestAskWithoutRunRunsOnlyItsJob(t *testing.T) {
	run(t, func(r *rig) {
		r.Stop()
		r.Put(queue, `{"text":"waits"}`+"\n")
		r.Put("N.md", asked)
		r.open()
		answer, err := r.inbox.Ask(r.Context(), inbox.Job{Text: "hi", Origin: inbox.OriginCLI})
		r.Must(err)
		r.Equal("the answer", answer, "answer 1")
		job := r.ran(1)[0]
		r.Equal("agent and session", job.Agent+"/"+job.Session, "boss/main")
		r.Has("agents/boss/queue.jsonl", `"origin":"cli"`)

		for _, bad := range []inbox.Job{{Agent: "nobody", Text: "hi"}, {Text: " "}} {
			_, err = r.inbox.Ask(r.Context(), bad)
			r.Equal("refused", errors.Is(err, inbox.ErrRefused), true)
		}
		r.start()
		r.ran(3)
	})
}

func TestEndingAnAskStopsOrWithdrawsIt(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Minute)
		errs := make(chan error)
		for _, patience := range []time.Duration{2 * time.Second, time.Second} {
			go func() {
				ctx, cancel := context.WithTimeout(r.Context(), patience)
				defer cancel()
				_, err := r.inbox.Ask(ctx, inbox.Job{Text: "hi"})
				errs <- err
			}()
			synctest.Wait()
		}
		for range 2 {
			r.Equal("timed out", errors.Is(<-errs, context.DeadlineExceeded), true)
		}
		r.pass(time.Hour)
		r.restart()
		r.ran(1)
	})
}

func TestPanicAndEmptyAnswerAreErrors(t *testing.T) {
	run(t, func(r *rig) {
		r.replyWith(func(context.Context, inbox.Job) (string, error) { panic("oops") })
		r.save("A.md", asked)
		r.Has("A.md", "Not answered", "oops")
		r.reply(" \n", nil)
		r.save("B.md", asked)
		r.Has("B.md", "Not answered", "empty")
	})
}
