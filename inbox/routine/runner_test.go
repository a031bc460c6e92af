package routine_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
)

const day = 24 * time.Hour

func TestScheduleRunsAndIsOtherwiseIdle(t *testing.T) {
	run(t, func(r *rig) {
		r.routine("daily: 07:30")
		r.says("next: Sat 1 Jan 07:30")
		r.pass(3 * day)
		r.ranAt("1 07:30", "2 07:30", "3 07:30")
		if job := r.ran(3)[0]; job.Text != "Do it." || !job.Background || job.UserWords || job.Origin != inbox.OriginRoutine {
			r.Errorf("the job is %+v", job)
		}
		r.has(r.Read("agents/ann/outbox/R (2000-01-02 07.30).md"), "[["+folder+"R]]", "the answer")

		r.Must(os.Rename(r.Abs(folder+"R.md"), r.Abs(folder+"S.md")))
		r.sync()
		r.says("last: Mon 3 Jan 07:30")
		r.save(folder+"S.md", "---\ndaily: 07:30\nenabled: false\n---\nDo it.")
		r.pass(3*day + 8*time.Hour)
		if n := r.timers.Load(); n != 3 {
			r.Errorf("%d timers rang for 3 runs", n)
		}
		r.save(folder+"S.md", "---\ndaily: 07:30\nmissed: all\n---\nDo it.")
		r.pass(time.Hour)
		r.ran(3)
	})
}

func TestMissedRuns(t *testing.T) {
	for properties, want := range map[string][2]int{ // after being 1 hour late, and after 3 more days and 9 hours
		"": {1, 1}, "missed: skip": {0, 0}, "missed: once": {1, 2}, "missed: all": {1, 4},
	} {
		for name, lose := range map[string]func(*rig, time.Duration){"stopped": (*rig).away, "asleep": (*rig).jump} {
			t.Run(name+" "+properties, func(t *testing.T) {
				run(t, func(r *rig) {
					r.routine("daily: 07:00\n" + properties)
					lose(r, 8*time.Hour)
					r.ran(want[0])
					lose(r, 3*day+9*time.Hour)
					if r.ran(want[1]); want[1] < 2 {
						r.says("missed Tue 4 Jan 07:00")
					}
				})
			})
		}
	}
}

func TestClockSetBack(t *testing.T) {
	run(t, func(r *rig) {
		r.routine("daily: 07:00")
		r.pass(8 * time.Hour)
		r.jump(-3 * time.Hour)
		r.pass(12 * time.Hour)
		r.ran(1)
		r.jump(3650 * day) // a wrong year, which is then corrected
		r.jump(-3650 * day)
		r.pass(day)
		r.ranAt("1 07:00", "2 07:00")
	})
}

func TestOnceLimitsAndCoolDown(t *testing.T) {
	for properties, want := range map[string][]string{
		"at: 2000-01-01T09:15":     {"1 09:15"},
		"at: 1999-12-31T23:59":     nil,
		"every: 5h\nmaxPerDay: 2":  {"1 05:00", "1 10:00", "2 00:00", "2 01:00"},
		"every: 1h\ncooldown: 12h": {"1 01:00", "1 13:00", "2 01:00"},
	} {
		t.Run(properties, func(t *testing.T) {
			run(t, func(r *rig) {
				r.routine(properties)
				r.pass(14 * time.Hour)
				r.away(0)
				r.pass(14 * time.Hour)
				r.ranAt(want...)
			})
		})
	}
}

func TestPauseAfterErrors(t *testing.T) {
	run(t, func(r *rig) {
		r.replyWith(func(inbox.Job) error { return errors.New("the provider is down") })
		r.routine("every: 1h")
		r.pass(day)
		r.away(day)
		r.ran(3)
		r.says("failed 3 times in a row (the provider is down)")
		r.has(r.Read("agents/ann/outbox/R (2000-01-01 03.00).md"), "Not answered: the provider is down")
		r.replyWith(nil)
		r.routine("every: 1h\nenabled: true")
		r.pass(time.Hour)
		r.ran(4)
	})
}

type hold struct{ until time.Time }

func (hold) Error() string          { return "the cap is reached" }
func (h hold) HeldUntil() time.Time { return h.until }

func TestHeldRunDoesNotPileUp(t *testing.T) {
	run(t, func(r *rig) {
		r.replyWith(func(inbox.Job) error { return hold{time.Now().Add(day)} })
		r.routine("every: 1h")
		r.pass(10*time.Hour + 20*time.Minute)
		r.replyWith(nil)
		r.away(0)
		if jobs := r.ran(3); jobs[0].ID != jobs[1].ID {
			r.Error("the held job did not go on")
		}
		r.has(r.Read("agents/ann/outbox/R (2000-01-01 01.00).md"), "the answer")
	})
}

func TestWatch(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 1100 { // more than a search returns
			r.Put(fmt.Sprintf("Old/%d.md", i), "#meeting")
		}
		r.save("Untagged.md", "An idea")
		r.routine("when: tag:meeting")
		r.save("Old/1.md", "#meeting, edited")
		r.Must(os.Rename(r.Abs("Old"), r.Abs("Archive")))
		r.sync()
		for i := range 5 {
			r.save("New.md", fmt.Sprint("#meeting draft ", i))
			r.pass(time.Minute)
		}
		r.ran(0)
		r.pass(time.Minute)
		if job := r.ran(1)[0]; job.Path != "New.md" || job.Attached != "#meeting draft 4" || job.Private {
			r.Fatalf("the job is %+v", job)
		}
		r.has(r.Read("agents/ann/outbox/R - New (2000-01-01 00.06).md"), "on [[New]]")

		r.save("New.md", "#meeting final")
		r.Stop()
		r.Must(os.Rename(r.Abs("New.md"), r.Abs("Renamed.md")))
		r.Put("Untagged.md", "---\nsomora: local\n---\nAn idea for a #meeting")
		r.start()
		r.pass(time.Hour)
		if job := r.ran(2)[1]; job.Path != "Untagged.md" || !job.Private {
			r.Fatalf("the job is %+v", job)
		}
		before := r.timers.Load()
		if r.pass(7 * day); r.timers.Load() != before {
			r.Error("a watch set a timer although no note changed")
		}
	})
}

func TestWatchFiresForANoteMadeJustAfterIt(t *testing.T) {
	run(t, func(r *rig) {
		r.Put("Before.md", "#plan")
		r.Put(folder+"R.md", "---\nwhen: tag:plan\n---\nDo it.")
		r.save("After.md", "#plan") // all in one listing
		r.pass(time.Hour)
		r.Equal("the note", r.ran(1)[0].Path, "After.md")
	})
}

func TestWatchThatRepeats(t *testing.T) {
	run(t, func(r *rig) {
		r.save("A.md", "#plan one")
		r.routine("when: \"#plan\"\nrepeat: true")
		for i, text := range []string{"#plan one", "#plan two", "#plan two", "#plan three"} {
			r.save("A.md", text)
			r.pass(time.Hour)
			r.ran((i + 1) / 2)
		}
	})
}

func TestManyNotesWaitForTheNextDay(t *testing.T) {
	run(t, func(r *rig) {
		r.routine("when: path:Clips")
		for i := range 25 {
			r.Put(fmt.Sprintf("Clips/%d.md", i), "text")
		}
		r.sync()
		r.pass(time.Hour)
		r.ran(20)
		r.says("daily limit")
		r.pass(day)
		r.ran(25)
	})
}

func TestRoutinesCannotSetEachOtherOff(t *testing.T) {
	run(t, func(r *rig) {
		r.save(folder+"A.md", "---\nwhen: tag:ping\n---\npong")
		r.save(folder+"B.md", "---\nwhen: tag:pong\n---\nping")
		r.replyWith(func(job inbox.Job) error { // as an agent with a shell can
			r.Put(job.ID+".md", "#"+job.Text)
			r.tell()
			return nil
		})
		r.save("Start.md", "#ping")
		r.pass(7 * day)
		r.ran(5)
		r.has(r.runner.List(strings.Clone)[1].Problem, "set each other off")
	})
}

func TestOverview(t *testing.T) {
	for properties, private := range map[string]bool{"": false, "somora: local": true} {
		t.Run(properties, func(t *testing.T) {
			run(t, func(r *rig) {
				r.save("Old.md", "Ancient.\n- [ ] someday\n- [ ] pay rent 2000-01-04\n- [x] finished")
				r.pass(2 * day)
				r.Put("Diary.md", "---\nsomora: local\n---\nSecret.\n- [ ] hidden")
				r.Put("Boiler.md", "The quote came.")
				r.routine("daily: 07:30\nchanged: 1d\ntasks: true\n" + properties)
				r.pass(day)
				text := r.ran(1)[0].Attached
				r.has(text, "[[Boiler]]: The quote came.", "## Open tasks\n\n- pay rent 2000-01-04 ([[Old]])", "someday")
				if strings.Contains(text, "Ancient") || strings.Contains(text, "finished") ||
					strings.Contains(text, "Secret") != private || strings.Contains(text, "hidden") != private {
					r.Error(text)
				}
			})
		})
	}
}
