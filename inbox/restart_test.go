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
		r.Crash("work.jsonl")
		r.Rename("N.md", "M.md")
		r.slow(0)
		r.start()

		job := r.ran(3)[2]
		r.Equal("the job that waited", job.Path+" "+job.Text, "M.md why?")
		r.Equal("the note attached", strings.Contains(job.Attached, "@ann why?"), true)
		r.Equal("the number interrupted", len(r.team.interrupted), 2)
		r.Has("M.md", "@ann when?\n> [!somora] ann\n> Not answered: somora stopped", "> answer 3")
		r.Has(tray+"/failed/a (why it failed).md", "somora stopped")
		r.Lists(tray)

		// Only the user starts it again, not a late sync.
		r.pass(time.Hour)
		r.save("M.md", asked+"\n@ann why? >>\n")
		r.Has("M.md", "somora stopped")
		r.ran(3)
		r.edit("M.md", "when?", "when? >>")
		r.ran(4)
	})
}

// unrecord cuts work.jsonl off where it first holds part.
func (r *rig) unrecord(part string) {
	name := filepath.Join(r.Home, "work.jsonl")
	data, err := os.ReadFile(name)
	r.Must(err)
	before, _, found := strings.Cut(string(data), part)
	r.Equal(part+" recorded", found, true)
	r.Must(os.WriteFile(name, []byte(before), 0o600)) // which also tears a row
}

func TestFinishedAnswerIsDeliveredOnceAfterACrash(t *testing.T) {
	for name, before := range map[string]string{"before the write": asked, "after the write": answered} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.save("N.md", asked)
				r.Stop()
				r.unrecord(`"delivered"`)
				r.Put("N.md", before)
				r.start()
				r.pass(time.Minute)
				r.Is("N.md", answered)
				r.Lists(outbox)
				r.ran(1)
			})
		})
	}
	t.Run("drop", func(t *testing.T) {
		run(t, func(r *rig) {
			r.drop("a.txt", "text")
			r.Stop()
			r.unrecord(`"outbox"`)
			r.Rename(tray+"/done/a.txt", tray+"/a.txt")
			r.start()
			r.pass(time.Minute)
			r.Lists(outbox, "a (answer).md")
			r.Lists(tray+"/done", "a.txt")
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
		r.Stop()
		r.Has("Short.md", "> answer 2")
		r.Has("Long.md", "somora stopped")
		r.ran(2)

		r.start()
		r.pass(time.Minute)
		r.Has("Short.md", "> answer 3")
		r.ran(3)
	})
}

func TestWorkPausesWhileTheVaultIsAway(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(10 * time.Second)
		r.save("N.md", asked+"\n@ann why? >>\n")
		away := filepath.Join(r.TempDir(), "away")
		r.Must(os.Rename(r.Root, away))
		time.Sleep(time.Hour)
		r.ran(1)
		_, err := r.inbox.Ask(r.Context(), inbox.Job{Text: "hi"})
		r.Equal("Ask refusing", err != nil, true)

		r.Must(os.Rename(away, r.Root)) // fails if anything was created in its place
		r.pass(time.Minute)
		r.Has("N.md", "> answer 1", "> answer 2")
		r.Lists(outbox)
	})
}

func TestNothingLooksAtTheDiskWhileIdle(t *testing.T) {
	run(t, func(r *rig) {
		r.save("N.md", asked)
		r.drop("empty.md", "")
		r.enqueue(`{"text":"one"}`)
		r.pass(time.Minute)

		// With no listing, only a timer could find these.
		r.Put("N.md", "@ann why? >>\n")
		r.Put(tray+"/empty.md", "text >>")
		r.Put(queue, r.Read(queue)+`{"text":"two"}`+"\n")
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

func TestStartReadsOnlyTheNotesThatMayAsk(t *testing.T) {
	run(t, func(r *rig) {
		r.save("N.md", asked)
		r.save("Own mark.md", "@ann why? ;;\n")
		r.save("Plain.md", "some plain text\n")
		r.pass(time.Minute)
		r.restart()

		// A listing with the stamp that the note had shows whether it is read.
		r.Stop()
		listing := r.Scan()
		r.Put("Plain.md", asked)
		r.begin()
		r.inbox.Sync(listing)
		time.Sleep(time.Second)
		r.ran(1)

		r.Stop()
		r.Put("N.md", asked)
		r.start()
		r.Is("N.md", answered)
		r.Has("Plain.md", "answer 2")
		r.cfg.SendMark = ";;"
		r.restart()
		r.Has("Own mark.md", "answer 3")
	})
}
