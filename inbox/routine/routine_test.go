package routine

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/templates"
)

func parse(properties string) (*Routine, error) {
	return Parse([]byte("---\n"+properties+"\n---\nDo it."), time.UTC)
}

func times(r *Routine, from time.Time, layout string, n int) string {
	var list []string
	for t := r.schedule.next(from); !t.IsZero() && len(list) < n; t = r.schedule.next(t) {
		list = append(list, t.In(r.zone).Format(layout))
	}
	return strings.Join(list, ", ")
}

func TestSpellings(t *testing.T) {
	monday := time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)
	for want, spellings := range map[string][]string{
		"Mon 07:30, Tue 07:30": {
			"daily: 07:30", `daily: "07:30"`, "Daily: 7:30 AM", "daily: 7.30", "daily: 07:30:00", "daily: 7:30 Uhr", "daily:\n  - 07:30",
			"daily: 2027-03-01T07:30:00", "daily: 07:30\nevery:\ntags: [x]\nenabled: true", "cron: 30 7 * * *", "weekly: mon-fri 07:30", `{"daily": "07:30"}`,
		},
		"Mon 12:00, Tue 00:00": {"daily: [12am, 12pm]", "daily: 0:00 and 12:00", "every: 12h", "every: 12 Stunden", "every: 0.5d", "every: 11h 60min"},
		"Fri 17:00, Sun 17:00": {"weekly: Friday, Sunday at 5pm", "weekly: [So 17:00, freitags 17:00]", "weekly: [fri, sun, 17:00]", `cron: "0 17 * * 5,7"`},
		"Sat 09:00, Sun 09:00": {`cron: "0 9 * * 6-7"`, "daily: sat–sun 9:00"},
		"Tue 09:05":            {"at: 2030-01-08T09:05", "at: 2030-01-08T09:05:00", "at: 2030-01-08 9:05", "at: 8.1.2030 09:05", "at: 2030-01-08T10:05:00+01:00"},
	} {
		for _, properties := range spellings {
			if r, err := parse(properties); err != nil {
				t.Errorf("%s: %v", properties, err)
			} else if got := times(r, monday, "Mon 15:04", 2); got != want {
				t.Errorf("%s: runs %s, want %s", properties, got, want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for properties, want := range map[string]string{
		"tags: [a]": "does not say when", "daily: 450": "such as 07:30", "daily: 7": "such as 07:30", "daily: 25:00": "such as 07:30",
		"daily: true": "such as 07:30", "daily: 07:30 CET": "such as 07:30", "weekly: Friday": "day and a time", "weekly: 17:00": "day and a time",
		"every: 2": "such as 30m", "every: 10s": "shortest", "every: 1M": "months", "every: 1 month": "such as 30m", "every: 999999w": "up to a year",
		"at: 2030-01-08": "Date & time", "at: 01/02/2030 09:00": "date and a time",
		"cron: */5 * * * *": "quotes", "cron: 0 0 31 2 *": "no such day", "cron: TZ=x": "timezone", "cron: 1 2 3": "minute, hour",
		"when: #meeting": "comment", "when: meeting": "only filters", "when: [status:done]": "needs quotes", "when: tag:a OR tag:b": "only filters",
		"daily: 07:30\nwhen: tag:a": "both daily and when", "every: 2h\nenabeld: false": "use enabled", "every: 2h\ndisabled: true": "use enabled",
		"every: 2h\nenabled: maybe": "true or false", "every: 2h\ntimezone: Mars": "Europe/Berlin", "every: 2h\nmax_per_day: 0": "from 1",
		"every: 2h\nEvery: 3h": "twice", "every: 2h\nmissed: never": "skip, once or all",
	} {
		if _, err := parse(properties); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", properties, err, want)
		}
	}
	for _, filter := range []string{`"[status:done]"`, `'"heat pump" -draft'`, "tag:#meeting", `path:"My Notes"`, "[tag:a, path:b]"} {
		if _, err := parse("when: " + filter); err != nil {
			t.Error(err)
		}
	}
}

func TestDaylightSaving(t *testing.T) {
	for _, c := range []struct{ properties, from, want string }{
		{"daily: 02:30\ntimezone: Europe/Berlin", "2027-03-27", "27 02:30 CET, 28 03:00 CEST, 29 02:30 CEST"},
		{"daily: 02:30\ntimezone: Europe/Berlin", "2027-10-30", "30 02:30 CEST, 31 02:30 CEST, 1 02:30 CET"},
		{"daily: 02:30\ntimezone: America/New_York", "2027-03-13", "13 02:30 EST, 14 03:00 EDT, 15 02:30 EDT"},
		{"daily: 01:30\ntimezone: America/New_York", "2027-11-06", "6 01:30 EDT, 7 01:30 EDT, 8 01:30 EST"},
	} {
		r, err := parse(c.properties)
		if err != nil {
			t.Fatal(err)
		}
		from, _ := time.Parse(time.DateOnly, c.from)
		if got := times(r, from, "2 15:04 MST", 3); got != c.want {
			t.Errorf("%s: runs %s, want %s", c.properties, got, c.want)
		}
	}
}

// Any properties are refused, or give times that move forward, and of which the
// look back from now finds the latest.
func FuzzSchedule(f *testing.F) {
	for _, properties := range []string{
		"daily: 02:30\ntimezone: Europe/Berlin", "weekly: sat-tue 9pm, wed 7.30\ntimezone: Australia/Lord_Howe", "every: 1.5h", "when: tag:a",
		`cron: "*/7 2 * * 6-7"` + "\ntimezone: America/Santiago", `cron: "@daily"`, "at: [2027-03-28 02:30, 2027-03-28 03:00]\ntimezone: CET",
	} {
		f.Add(properties, uint32(6_000_000))
	}
	f.Fuzz(func(t *testing.T, properties string, seconds uint32) {
		r, err := parse(properties)
		if err != nil || r.schedule == nil {
			return
		}
		from := time.Unix(1.8e9+int64(seconds), 0)
		var all []time.Time
		for last := from; len(all) < 2*maxMadeUp; {
			next := r.schedule.next(last)
			if next.IsZero() {
				break
			} else if !next.After(last) {
				t.Fatalf("after %v comes %v", last, next)
			}
			all, last = append(all, next), next
		}
		if len(all) == 0 {
			return
		}
		got, want := lastTimes(r.schedule, from, all[len(all)-1]), all[max(0, len(all)-maxMadeUp):]
		if !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("the latest times are %v, want %v", got, want)
		}
	})
}

func TestStartersAreOffAndWorkWhenOn(t *testing.T) {
	for _, language := range []string{"en", "de"} {
		names, _ := fs.Glob(templates.Routines(language), "*.md")
		if len(names) != 2 {
			t.Fatal(names)
		}
		for _, name := range names {
			data, _ := fs.ReadFile(templates.Routines(language), name)
			if r, err := Parse(data, time.UTC); err != nil || !r.Off {
				t.Errorf("%s is not off: %v", name, err)
			}
			r, err := Parse([]byte(strings.Replace(string(data), "false", "true", 1)), time.UTC)
			if err != nil || r.Off || strings.Contains(r.Request, "%%") {
				t.Errorf("%s switched on: %+v, %v", name, r, err)
			}
		}
	}
}
