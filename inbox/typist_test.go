package inbox_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
)

// A typist asks, types, renames and saves stale buffers at random, over turns
// of any length and restarts. Few different words make many requests equal.
func TestAnyOrderOfTypingAndTurns(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(t, func(r *rig) {
				random := rand.New(rand.NewPCG(seed, 0))
				r.replyWith(func(_ context.Context, job inbox.Job) (string, error) { return "on " + job.Text + " " + job.ID, nil })
				path, buffer, requests := "N.md", "start\n", 0
				var typed []string
				r.save(path, buffer)
				for step := range 40 {
					r.slow(time.Duration(random.IntN(3)) * 900 * time.Millisecond)
					switch random.IntN(8) {
					case 0, 1:
						buffer = r.read(path)
						continue
					case 2:
						r.restart()
					case 3:
						r.pass(0)
						r.rename(path, fmt.Sprint(step, ".md"))
						path = fmt.Sprint(step, ".md")
						r.pass(0)
					case 4, 5:
						requests++
						buffer += fmt.Sprintf("\n@ann question %d >>\n", random.IntN(3))
					}
					typed = append(typed, fmt.Sprintf("line %d.\n", step))
					buffer = typed[len(typed)-1] + "\n" + buffer
					r.put(path, buffer)
					r.pass(time.Duration(random.IntN(3)) * 500 * time.Millisecond)
				}
				r.pass(time.Minute)
				r.has(path, typed...)
				r.lacks(path, ">>")
				r.lacks(path, "Working")
				r.lists(outbox)
				jobs := r.ran(requests)
				for _, job := range jobs {
					r.has(path, "@ann "+job.Text+"\n> [!somora] ann\n> on "+job.Text+" "+job.ID+"\n")
				}
				equal(r, "the number of callouts", strings.Count(r.read(path), "[!somora]"), requests)
				equal(r, "a second session", slices.ContainsFunc(jobs, func(j inbox.Job) bool { return j.Session != jobs[0].Session }), false)
			})
		})
	}
}
