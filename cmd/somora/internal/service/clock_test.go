package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/cmd/somora/internal/config"
)

// A fake clock cannot go back, so each jump falls between two starts.
func TestAClockThatJumps(t *testing.T) {
	model, root, home := forFakeClock(t), t.TempDir(), config.Home(t.TempDir())
	year, month, day := time.Now().Date()
	noon := time.Date(year, month, day, 12, 0, 0, 0, time.Local)
	const aYear = 366 * 24 * time.Hour
	called := 0
	for n, off := range []time.Duration{0, 5 * time.Hour, -3 * time.Hour, aYear, time.Hour, -aYear, 2 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(noon.Add(off)))
			r := &rig{T: t}
			s, look, stop := serveUnwatched(r, home, root, model)
			defer stop()
			add := func(name, text string) {
				old, _ := os.ReadFile(filepath.Join(root, name)) // none at first
				r.check(os.WriteFile(filepath.Join(root, name), append(old, text...), 0o600))
			}
			if n == 0 {
				add("agents/writer/routines/Briefing.md", "---\ndaily: 12:20\n---\nWrite my briefing")
			}
			add("Ask.md", fmt.Sprintf("\n@somora Anna moved to Lisbon in 1999. Please keep this in mind, %d >>\n", n))
			for range 10 {
				look()
				time.Sleep(5 * time.Minute)
			}
			synctest.Wait()

			calls := map[string]int{}
			for _, req := range model.Requests()[called:] {
				name, _ := purpose(req)
				calls[name]++
				called++
			}
			// The briefing is due on three days: today, and one year ahead and back.
			want := map[string]int{"request": 1, "rem": 1}
			if n == 0 || off.Abs() == aYear {
				want["briefing"] = 1
			}
			if fmt.Sprint(calls) != fmt.Sprint(want) {
				t.Errorf("%s off: the model was called for %v, want %v", off, calls, want)
			}
			runs, err := s.Vault.History(0)
			r.check(err)
			answers := 0
			for _, run := range runs {
				if strings.Contains(run.Title, "Anna moved") {
					answers++
				}
			}
			if open := s.Review.List(false); answers != n+1 || n < 3 && len(open) != 1 {
				t.Errorf("%s off: %d of %d answers can be undone, and the open reviews are %v", off, answers, n+1, open)
			}
		})
	}
}
