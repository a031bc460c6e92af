package inbox_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
)

var typists = flag.Int("typists", 4, "how many random scripts the typist plays")

// A typist asks, types, renames and saves stale buffers in any order, over turns
// of any length and restarts. Few different words make many requests equal.
func FuzzAnyOrderOfTypingAndTurns(f *testing.F) {
	for seed := range uint64(*typists) {
		random, script := rand.New(rand.NewPCG(seed, 0)), make([]byte, 40)
		for i := range script {
			script[i] = byte(random.Uint32())
		}
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		run(t, func(r *rig) {
			r.replyWith(func(_ context.Context, job inbox.Job) (string, error) { return "on " + job.Text + " " + job.ID, nil })
			path, buffer, requests := "N.md", "start\n", 0
			var typed []string
			r.save(path, buffer)
			for step, b := range script[:min(len(script), 60)] {
				r.slow(time.Duration(b/8%3) * 900 * time.Millisecond)
				switch b % 8 {
				case 0, 1:
					buffer = r.Read(path)
					continue
				case 2:
					r.restart()
				case 3:
					r.pass(0)
					r.Rename(path, fmt.Sprint(step, ".md"))
					path = fmt.Sprint(step, ".md")
					r.pass(0)
				case 4, 5:
					requests++
					buffer += fmt.Sprintf("\n@ann question %d >>\n", b/72%3)
				}
				typed = append(typed, fmt.Sprintf("line %d.\n", step))
				buffer = typed[len(typed)-1] + "\n" + buffer
				r.Put(path, buffer)
				r.pass(time.Duration(b/24%3) * 500 * time.Millisecond)
			}
			r.pass(time.Minute)
			r.Has(path, typed...)
			r.Lacks(path, ">>")
			r.Lacks(path, "Working")
			r.Lists(outbox)
			jobs := r.ran(requests)
			for _, job := range jobs {
				r.Has(path, "@ann "+job.Text+"\n> [!somora] ann\n> on "+job.Text+" "+job.ID+"\n")
			}
			r.Equal("the number of callouts", strings.Count(r.Read(path), "[!somora]"), requests)
			r.Equal("a second session", slices.ContainsFunc(jobs, func(j inbox.Job) bool { return j.Session != jobs[0].Session }), false)
		})
	})
}
