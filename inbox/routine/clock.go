package routine

import (
	"slices"
	"time"
)

// onTime is how late a run is at most if the clock has passed through its time.
const onTime = time.Minute

// tick deals with the times of a schedule that have come.
func (s *state) tick(r *Routine, now time.Time) {
	due := lastTimes(r.schedule, s.Last, now)
	if s.Last = due[len(due)-1]; r.missed == "all" {
		s.Last = due[0]
	}
	switch late := now.Sub(s.Last); {
	case s.hasRun(r.schedule, s.Last, late):
	case r.missed == "skip" && late > 10*time.Minute, r.missed == "" && late > 6*time.Hour:
		s.Missed = s.Last
	default:
		s.Ran = append(s.Ran[max(0, len(s.Ran)+1-maxMadeUp):], s.Last)
		s.fire(firing{Due: s.Last}, now)
	}
}

// lastTimes returns the latest times of a schedule after one and up to now, as
// many as can be made up for. It looks back from now, because a clock that was
// wrong may have left decades of minutes between the two.
func lastTimes(s schedule, after, now time.Time) (due []time.Time) {
	for span, from := time.Hour, now; len(due) < maxMadeUp && !from.Equal(after); span *= 4 {
		if from = after; span < now.Sub(after)/4 {
			from = now.Add(-span)
			if d, counts := s.(interval); counts {
				from = after.Add(from.Sub(after).Truncate(time.Duration(d)))
			}
		}
		due = due[:0]
		for t := s.next(from); !t.IsZero() && !t.After(now); t = s.next(t) {
			due = append(due, t)
		}
	}
	return due[max(0, len(due)-maxMadeUp):]
}

// hasRun reports whether a time has come round again, because the clock was wrong
// for a while or the machine has travelled west.
func (s *state) hasRun(plan schedule, due time.Time, late time.Duration) bool {
	_, counts := plan.(interval)
	return !counts && slices.ContainsFunc(s.Ran, func(ran time.Time) bool {
		if _, repeats := plan.(calendar); repeats && ran.Equal(due) {
			return late > onTime // if the clock has passed through it, the wrong one was the first
		}
		return faceOf(ran).Equal(faceOf(due))
	})
}

// rewind follows a clock that was set back. Within a day, a calendar does not
// run again what it has run; further back, the clock was wrong before, or is now.
func (s *state) rewind(r *Routine, now time.Time) {
	d, counts := r.schedule.(interval)
	if s.Last.After(now) && (counts || s.Last.Sub(now) > 25*time.Hour) {
		s.Last = now
	}
	if counts && now.Sub(d.next(s.Last)) > onTime { // it may have been put right again
		for _, ran := range s.Ran {
			if !ran.After(now) {
				s.Last = latest(s.Last, ran)
			}
		}
	}
	s.Fired, s.edited = notAfter(s.Fired, now), notAfter(s.edited, now)
	s.look, s.retry = notAfter(s.look, now.Add(r.settle)), notAfter(s.retry, now.Add(retryAfter))
}

func notAfter(t, limit time.Time) time.Time {
	if t.After(limit) {
		return limit
	}
	return t
}
