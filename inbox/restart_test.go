package inbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
)

func TestCrashClosesRunningTurnsAndKeepsWaitingOnes(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Hour)
		r.drop("a.txt", "text")
		r.save("N.md", asked+"\n@ann why? >>\n")
		r.pass(time.Second)
		r.crash()
		r.rename("N.md", "M.md")
		r.slow(0)
		r.start()

		job := r.ran(3)[2]
		equal(r, "the job that waited", job.Path+" "+job.Text, "M.md why?")
		equal(r, "the note attached", strings.Contains(job.Attached, "@ann why?"), true)
		equal(r, "the number interrupted", len(r.team.interrupted), 2)
		r.has("M.md", "@ann when?\n> [!somora] ann\n> Not answered: somora stopped", "> answer 3")
		r.has(tray+"/failed/a (why it failed).md", "somora stopped")
		r.lists(tray)

		// Only the user starts it again, not a late sync.
		r.pass(time.Hour)
		r.save("M.md", asked+"\n@ann why? >>\n")
		r.has("M.md", "somora stopped")
		r.ran(3)
		r.edit("M.md", "when?", "when? >>")
		r.ran(4)
	})
}

// unrecord cuts work.jsonl off where it first holds part.
func (r *rig) unrecord(part string) {
	name := filepath.Join(r.home, "work.jsonl")
	data, err := os.ReadFile(name)
	r.must(err)
	before, _, found := strings.Cut(string(data), part)
	equal(r, part+" recorded", found, true)
	r.must(os.WriteFile(name, []byte(before), 0o600)) // which also tears a row
}

func TestFinishedAnswerIsDeliveredOnceAfterACrash(t *testing.T) {
	for name, before := range map[string]string{"before the write": asked, "after the write": answered} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.save("N.md", asked)
				r.stop()
				r.unrecord(`"delivered"`)
				r.put("N.md", before)
				r.start()
				r.pass(time.Minute)
				r.is("N.md", answered)
				r.lists(outbox)
				r.ran(1)
			})
		})
	}
	t.Run("drop", func(t *testing.T) {
		run(t, func(r *rig) {
			r.drop("a.txt", "text")
			r.stop()
			r.unrecord(`"outbox"`)
			r.rename(tray+"/done/a.txt", tray+"/a.txt")
			r.start()
			r.pass(time.Minute)
			r.lists(outbox, "a (answer).md")
			r.lists(tray+"/done", "a.txt")
			r.ran(1)
		})
	})
}

func TestShutdownLetsAShortTurnFinish(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Hour)
		r.save("Long.md", asked)
		r.slow(2 * time.Second)
		r.save("Short.md", asked+"\n@ann why? >>\n")
		r.stop()
		r.has("Short.md", "> answer 2")
		r.has("Long.md", "somora stopped")
		r.ran(2)

		r.start()
		r.pass(time.Minute)
		r.has("Short.md", "> answer 3")
		r.ran(3)
	})
}

func TestWorkPausesWhileTheVaultIsAway(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(10 * time.Second)
		r.save("N.md", asked+"\n@ann why? >>\n")
		away := filepath.Join(r.TempDir(), "away")
		r.must(os.Rename(r.root, away))
		time.Sleep(time.Hour)
		r.ran(1)
		_, err := r.inbox.Ask(r.Context(), inbox.Job{Text: "hi"})
		equal(r, "Ask refusing", err != nil, true)

		r.must(os.Rename(away, r.root)) // fails if anything was created in its place
		r.pass(time.Minute)
		r.has("N.md", "> answer 1", "> answer 2")
		r.lists(outbox)
	})
}

func TestNothingLooksAtTheDiskWhileIdle(t *testing.T) {
	run(t, func(r *rig) {
		r.save("N.md", asked)
		r.drop("empty.md", "")
		r.enqueue(`{"text":"one"}`)
		r.pass(time.Minute)

		// With no listing, only a timer could find these.
		r.put("N.md", "@ann why? >>\n")
		r.put(tray+"/empty.md", "text >>")
		r.put(queue, r.read(queue)+`{"text":"two"}`+"\n")
		time.Sleep(24 * time.Hour)
		r.ran(2)
	})
}

func TestConfigIsChecked(t *testing.T) {
	for key, spoil := range map[string]func(*inbox.Config){
		"inbox.sendMark":    func(c *inbox.Config) { c.SendMark = "a b" },
		"inbox.concurrency": func(c *inbox.Config) { c.Concurrency = 0 },
		"inbox.dropQuietMs": func(c *inbox.Config) { c.DropQuietMs = -1 },
	} {
		cfg := inbox.DefaultConfig()
		spoil(&cfg)
		if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
