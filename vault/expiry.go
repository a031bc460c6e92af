package vault

import (
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const day = 24 * time.Hour

// A dayRow of days.jsonl names a day, in UTC, on which a run changed a file. The
// file holds the latest ones in the order in which they came, whatever their dates.
type dayRow struct {
	Day time.Time `json:"day"`
}

func daysRecord(home string) string { return filepath.Join(home, "days.jsonl") }

// noteDay puts today among the days of use.
func (v *Vault) noteDay() error {
	today := time.Now().UTC().Truncate(day)
	defer v.locks.lock(daysRecord(v.home))()
	if v.noted.Equal(today) {
		return nil
	}
	days, _ := ReadRows[dayRow](daysRecord(v.home)) // what cannot be read protects nothing
	if !slices.ContainsFunc(days, func(row dayRow) bool { return row.Day.Equal(today) }) {
		if err := ReplaceRecord(daysRecord(v.home), latestDays(append(days, dayRow{today}), HistoryAge)); err != nil {
			return err
		}
	}
	v.noted = today
	return nil
}

// latestDays returns as many as an age can touch.
func latestDays(days []dayRow, age time.Duration) []dayRow {
	return days[max(0, len(days)-int(age/day)-1):]
}

// Expired returns the test for whether something from a given time may be
// deleted: it is older than age, which is at most [HistoryAge], and the home has
// been in use on as many days since. A clock that jumps by a year adds one day,
// so it costs nothing that was made before the jump or while it was wrong.
func Expired(home string, now time.Time, age time.Duration) func(time.Time) bool {
	recent := sync.OnceValue(func() []dayRow {
		days, _ := ReadRows[dayRow](daysRecord(home))
		return latestDays(days, age)
	})
	return func(t time.Time) bool {
		return now.Sub(t) > age && !slices.ContainsFunc(recent(), func(row dayRow) bool { return !t.Before(row.Day) })
	}
}
