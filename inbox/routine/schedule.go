package routine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows has no zone files

	"github.com/robfig/cron/v3"
)

// A schedule gives its first time after another, or the zero time if there is none.
type schedule interface {
	next(after time.Time) time.Time
}

type interval time.Duration

func (d interval) next(after time.Time) time.Time { return after.Add(time.Duration(d)) }

// moments are in order.
type moments []time.Time

func (m moments) next(after time.Time) time.Time {
	if i := slices.IndexFunc(m, after.Before); i >= 0 {
		return m[i]
	}
	return time.Time{}
}

// A calendar is cron lines that are read off the wall clock of a zone. The
// library would skip a time that daylight saving leaves out, and give one that
// it repeats twice; so it is asked in a zone that has neither.
type calendar struct {
	lines []cron.Schedule
	zone  *time.Location
}

func (c calendar) next(after time.Time) (first time.Time) {
	for _, line := range c.lines {
		for face := line.Next(faceOf(after.In(c.zone))); !face.IsZero(); face = line.Next(face) {
			if t := reached(face, c.zone); t.After(after) {
				first = earliest(first, t)
				break
			}
		}
	}
	return first
}

// faceOf is what a clock shows at t, as a time in UTC.
func faceOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// reached returns the first moment at which a zone's clocks show face, or jump over it.
func reached(face time.Time, zone *time.Location) time.Time {
	t := time.Date(face.Year(), face.Month(), face.Day(), face.Hour(), face.Minute(), face.Second(), 0, zone)
	start, end := t.ZoneBounds()
	switch shown := faceOf(t); {
	case shown.Before(face):
		return end
	case shown.After(face):
		return start
	}
	_, before := start.Add(-time.Second).In(zone).Zone()
	if twin := face.Add(-time.Duration(before) * time.Second).In(zone); twin.Before(t) && faceOf(twin).Equal(face) {
		return twin
	}
	return t
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func readSchedule(key string, values []string, zone *time.Location) (_ schedule, err error) {
	lines := values
	switch key {
	case "every":
		d, err := readDuration(strings.Join(values, ", "))
		if err == nil && d < time.Minute {
			err = errors.New("the shortest interval is 1m")
		}
		return interval(d), err
	case "at":
		return readMoments(values, zone)
	case "daily", "weekly":
		if lines, err = readWeek(strings.Join(values, ", "), key == "weekly"); err != nil {
			return nil, err
		}
	}
	c := calendar{zone: zone}
	for _, line := range lines {
		fields := strings.Fields(line)
		if strings.Contains(line, "=") || strings.HasPrefix(line, "@every") {
			return nil, errors.New("use the properties timezone and every for that")
		} else if len(fields) == 5 {
			fields[4] = strings.NewReplacer("7-", "0-", "-7", "-6,0", "/7", "/7", "7", "0").Replace(fields[4]) // crontabs have two Sundays
		}
		parsed, err := cron.ParseStandard(strings.Join(fields, " "))
		if err != nil {
			return nil, fmt.Errorf(`write minute, hour, day, month and weekday, as in "30 7 * * 1-5" (%w)`, err)
		}
		if parsed.Next(time.Now().UTC()).IsZero() {
			return nil, errors.New("there is no such day: correct the day or the month")
		}
		c.lines = append(c.lines, parsed)
	}
	return c, nil
}

// readMoments takes what Obsidian's date-and-time property writes, and what people type.
func readMoments(values []string, zone *time.Location) (schedule, error) {
	var all moments
	for _, value := range values {
		t, err := time.Parse(time.RFC3339, strings.ToUpper(value))
		for _, layout := range []string{"2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2 3:04 PM", "2006/1/2 15:04", "2.1.2006 15:04"} {
			if face, wrong := time.Parse(layout, strings.ToUpper(value)); wrong == nil {
				t, err = reached(face, zone), nil
			}
		}
		if err != nil {
			return nil, errors.New(`write a date and a time, as in 2030-03-14 09:00; in Obsidian, give the property the type "Date & time"`)
		}
		all = append(all, t)
	}
	slices.SortFunc(all, time.Time.Compare)
	return all, nil
}

// Obsidian's editor has no type for a time alone, so a date may come before it.
var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d[t ])?(\d\d?)(?:[:.](\d\d)(?::00)?)? ?(am|pm|uhr)?\b`)
})

// readWeek turns days and times, as in "mon-fri 07:30, sat 9am", into cron lines.
func readWeek(text string, needsDay bool) (lines []string, err error) {
	wrong := errors.New("write a time such as 07:30")
	if needsDay {
		wrong = errors.New("write a day and a time, such as Friday 17:00")
	}
	days, timed := "", false
	for text = strings.ToLower(text); text != ""; text = strings.TrimLeft(text, " ,") {
		if m := clockPattern().FindStringSubmatch(text); m != nil {
			hour, _ := strconv.Atoi(m[1])
			minute, _ := strconv.Atoi("0" + m[2])
			half := m[3] == "am" || m[3] == "pm"
			if m[2]+m[3] == "" || hour > 23 || minute > 59 || half && hour > 12 || needsDay && days == "" {
				return nil, wrong
			} else if half {
				hour = hour%12 + 12*strings.Count(m[3], "p")
			}
			if days == "" {
				days = ",*"
			}
			lines, text, timed = append(lines, fmt.Sprintf("%d %d * * %s", minute, hour, days[1:])), text[len(m[0]):], true
			continue
		}
		end := strings.IndexAny(text+" ", " ,")
		word := text[:end]
		if text = text[end:]; slices.Contains([]string{"at", "and", "on", "um", "und"}, word) {
			continue
		}
		first, last, isRange := strings.Cut(strings.ReplaceAll(word, "–", "-"), "-")
		from, to := weekday(first), weekday(last)
		if !isRange {
			to = from
		}
		if from < 0 || to < 0 {
			return nil, wrong
		} else if timed {
			days, timed = "", false
		}
		for day := range (to-from+7)%7 + 1 {
			days += "," + strconv.Itoa((from+day)%7)
		}
	}
	if !timed {
		return nil, wrong
	}
	return lines, nil
}

// weekday reads an English or German day, or its first two letters or more.
func weekday(word string) int {
	word = strings.TrimSuffix(word, ".")
	return slices.IndexFunc([]string{
		" sundays sonntags", " mondays montags", " tuesdays dienstags", " wednesdays mittwochs", " thursdays donnerstags", " fridays freitags", " saturdays samstags",
	}, func(names string) bool { return len(word) >= 2 && strings.Contains(names, " "+word) })
}

var spanPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,6}(?:\.\d{1,2})?)? ?([a-zA-Z]+) ?`) })

// readDuration reads "2h", "1h30m", "90 minutes" or "day".
func readDuration(text string) (sum time.Duration, err error) {
	wrong := errors.New("write a length of time up to a year, such as 30m, 2h, 1d or 1w")
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}
	for text != "" {
		m := spanPattern().FindStringSubmatch(text)
		if m == nil || m[1] == "" && (sum > 0 || len(m[2]) < 3) {
			return 0, wrong
		}
		if m[2] == "M" {
			return 0, errors.New("a capital M may mean months: write min for minutes, or use cron")
		}
		unit := slices.IndexFunc([]string{" seconds secs sekunden", " minutes mins minuten", " hours hrs stunden std", " days tage", " weeks wochen"},
			func(names string) bool { return strings.Contains(names, " "+strings.ToLower(m[2])) })
		count, err := strconv.ParseFloat(m[1], 64)
		if err != nil {
			count = 1
		}
		if unit < 0 || sum.Hours()+count*units[unit].Hours() > 366*24 {
			return 0, wrong
		}
		sum, text = sum+time.Duration(count*float64(units[unit])), text[len(m[0]):]
	}
	return sum, nil
}

// Over reports whether a schedule has no time left after now.
func (r *Routine) Over(now time.Time) bool { return r.schedule != nil && r.schedule.next(now).IsZero() }
