package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/cmd/somora/e2e/rig"
)

const cutOff = "somora stopped before the answer was finished"

func TestKills(t *testing.T) {
	t.Parallel()
	r, random := rig.New(t), rand.New(rand.NewPCG(*seed, 1))
	r.Configure("inbox: {dropQuietMs: 20}")
	asked := echo(r, 30*time.Millisecond)
	r.Run("init", "--vault", r.Vault, "--yes")

	// Even numbers are requests in notes, and odd ones are drops.
	noteOf := func(n int) string { return fmt.Sprintf("N%d.md", n) }
	inbox := func(n int, folder string) string {
		return path.Join("agents/writer/inbox", folder, fmt.Sprintf("D%d.txt", n))
	}
	whole := regexp.MustCompile(`^Before\.\n\n@writer q\d+x( >>\n|\n> \[!somora\] writer\n> .+\n(> - \[ \] Stop .+\n)?)\nAfter\.\n$`)
	total := 0
	for range *kills {
		r.Start()
		for range 2 {
			r.Write(noteOf(total), "Before.\n\n@writer "+question(total)+" >>\n\nAfter.\n")
			r.Write(inbox(total+1, ""), question(total+1))
			total += 2
		}
		// Half of the kills are timed from the first turn, so that they fall
		// among the turns however slow the machine is.
		window := 200 * time.Millisecond
		if random.IntN(2) == 0 {
			window = 80 * time.Millisecond
			r.Await("a turn begins", func() bool {
				return asked.Of(question(total-1))+asked.Of(question(total-2))+asked.Of(question(total-3))+asked.Of(question(total-4)) > 0
			})
		}
		time.Sleep(time.Duration(random.Int64N(int64(window))))
		r.Kill()
		for n := 0; n < total; n += 2 {
			if text := r.Read(noteOf(n)); !whole.MatchString(text) {
				t.Fatalf("%s is torn:\n%s", noteOf(n), text)
			}
		}
	}

	r.Start()
	failures := 0
	for n := range total {
		var outcome string
		r.Await(question(n)+" has its outcome", func() bool {
			switch {
			case n%2 == 0:
				outcome = r.Read(noteOf(n))
			case r.Read(inbox(n, "done")) == question(n):
				outcome = r.Read(fmt.Sprintf("agents/writer/outbox/D%d (answer).md", n))
			case r.Read(inbox(n, "failed")) == question(n):
				outcome = r.Read(fmt.Sprintf("agents/writer/inbox/failed/D%d (why it failed).md", n))
			}
			return strings.Contains(outcome, answer(n)) || strings.Contains(outcome, cutOff)
		})
		if strings.Contains(outcome, cutOff) {
			failures++
		}
	}
	r.Stop()
	for n := range total {
		if count := asked.Of(question(n)); count > 1 {
			t.Errorf("%s ran %d times", question(n), count)
		}
	}
	filed, dropped := 0, regexp.MustCompile(`^D\d`)
	r.Must(fs.WalkDir(os.DirFS(r.Vault), ".", func(file string, entry fs.DirEntry, err error) error {
		if name := path.Base(file); dropped.MatchString(name) {
			filed++
		} else if err == nil && !entry.IsDir() && strings.HasPrefix(name, ".") {
			t.Errorf("%s was left behind", file)
		}
		return err
	}))
	if filed != total {
		t.Errorf("%d drops left %d files, want each and one note on it", total/2, filed)
	}
	t.Logf("%d kills: %d of %d jobs were answered, and the others told that they were cut off", *kills, total-failures, total)
}
