package vault

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyDaysOfUseMakeThingsOld(t *testing.T) {
	const year = 365 * day
	home := t.TempDir()
	// useOn starts with the clock at a distance from its own beginning, and
	// changes a file on each of some days.
	useOn := func(from time.Duration, days int) (first, last time.Time) {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(from + time.Hour)
			first = time.Now()
			for v := (&Vault{home: home}); days > 0; days-- {
				must(t, v.noteDay())
				must(t, v.noteDay())
				last = time.Now()
				time.Sleep(day)
			}
		})
		return first, last
	}
	before, _ := useOn(5*year, 3)
	_, ahead := useOn(6*year, 1)
	equal(t, Expired(home, ahead, HistoryAge)(before), false)

	behind, _ := useOn(4*year, 1)
	_, now := useOn(5*year+3*day, 1)
	equal(t, Expired(home, now, HistoryAge)(behind), false)

	since, now := useOn(5*year+4*day, 91)
	expired := Expired(home, now.Add(time.Hour), HistoryAge)
	equal(t, []bool{expired(behind), expired(before), expired(since), expired(ahead)}, []bool{true, true, false, false})
	equal(t, Expired(home, now, 7*day)(now.Add(-9*day)), true)
}
