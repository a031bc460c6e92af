package routine_test

import (
	"os"
	"strings"
	"testing"
	"time"
)

const year = 365 * day

func TestClockThatWasWrongForAWhileRepeatsNoRun(t *testing.T) {
	for properties, want := range map[string]int{
		"daily: 07:00": 1, "daily: 07:00\nmissed: once": 1, "at: 2000-01-01 07:00\nmissed: once": 1, "every: 7h\nmissed: once": 1,
	} {
		t.Run(properties, func(t *testing.T) {
			run(t, func(r *rig) {
				r.routine(properties)
				r.pass(8 * time.Hour)
				r.jump(-30 * year) // as on a machine without a battery
				r.pass(time.Minute)
				r.jump(30 * year)
				r.pass(time.Hour)
				r.ran(want)
			})
		})
	}
}

func TestJumpOfDecadesIsOneRun(t *testing.T) {
	for _, properties := range []string{"every: 1m", `cron: "* * * * *"`} {
		t.Run(properties, func(t *testing.T) {
			run(t, func(r *rig) {
				r.routine(properties)
				r.pass(10 * time.Second)
				r.jump(200 * year)
				r.ran(1)
				r.jump(-200 * year)
				r.pass(3*time.Minute + time.Second)
				r.ran(4)
			})
		})
	}
}

func TestClockThatWasAheadLeavesNoSilence(t *testing.T) {
	run(t, func(r *rig) {
		r.routine("daily: 07:00")
		r.pass(3 * day)
		r.jump(-3 * day)
		r.pass(day)
		r.ranAt("1 07:00", "2 07:00", "3 07:00", "1 07:00")
	})
}

func TestTravel(t *testing.T) {
	run(t, func(r *rig) {
		r.routine("daily: 07:00")
		r.pass(8 * time.Hour)
		r.zone.Store(time.FixedZone("UTC", -6*3600)) // the machine's zone keeps its name
		r.sync()
		r.pass(30 * time.Hour)
		r.zone.Store(time.FixedZone("UTC", 9*3600))
		r.sync()
		r.pass(day)
		r.ranAt("1 07:00", "2 07:00", "3 07:00")
	})
}

func TestNoteDatedInTheFutureIsNotNewsEveryDay(t *testing.T) {
	run(t, func(r *rig) {
		r.Put("Future.md", "Wrongly dated.")
		r.Must(os.Chtimes(r.Abs("Future.md"), time.Now(), time.Now().Add(year)))
		r.Put("Now.md", "New.")
		r.routine("daily: 07:30\nchanged: 1d")
		r.pass(day)
		text := r.ran(1)[0].Attached
		r.Equal("what it is shown", []bool{strings.Contains(text, "[[Now]]"), strings.Contains(text, "Future")}, []bool{true, false})
	})
}
