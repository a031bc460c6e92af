package query

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/recall/lang"
)

// A Period is the time from From up to, but not including, To.
type Period struct {
	From, To time.Time
	AnyYear  bool // "in March": From and To stand for that time in every year
}

// Around returns the period as it applies to t: for AnyYear, in the year in
// which it last began.
func (p Period) Around(t time.Time) Period {
	if !p.AnyYear {
		return p
	}
	years := t.Year() - p.From.Year()
	if p.From.AddDate(years, 0, 0).After(t) {
		years--
	}
	return Period{From: p.From.AddDate(years, 0, 0), To: p.To.AddDate(years, 0, 0)}
}

// Date reads a text that is a date, such as a filter's or a property's value.
// Forms like 01/02/2024, which mean different days to different people, are not read.
func Date(text string, now time.Time) (Period, bool) {
	if strings.Count(text, "/") == 2 && strings.Index(text, "/") <= 2 {
		return Period{}, false
	}
	if year, err := strconv.Atoi(text); err == nil && len(text) == 4 {
		return calendar(now, year, 0, 0)
	}
	p, ok := find(text, now, namedMonth, relative)
	return p.Around(now), ok
}

// Mentioned finds the first time that text speaks of: a date, a month, "in
// 2023", "yesterday", "last week", "three days ago", or the German for these.
func Mentioned(text string, now time.Time) (Period, bool) {
	return find(text, now, namedMonth, relative, bareYear)
}

// A rule is given five words, and reads a time around the third.
type rule func(words []string, now time.Time) (Period, bool)

func find(text string, now time.Time, rules ...rule) (Period, bool) {
	if p, ok := Numeric(text, now); ok {
		return p, true
	}
	words := []string{"", ""} // the rules look two words back and ahead
	for _, w := range lang.Words(nil, text) {
		if w.Text != "of" && w.Text != "de" { // 7th of May, 7 de mayo de 2023
			words = append(words, w.Text)
		}
	}
	words = append(words, "", "")
	for _, rule := range rules {
		for i := 0; i+5 <= len(words); i++ {
			if p, ok := rule(words[i:i+5], now); ok {
				return p, true
			}
		}
	}
	return Period{}, false
}

var numericDate = sync.OnceValue(func() *regexp.Regexp {
	const year = `((?:19|20)\d\d)`
	return regexp.MustCompile(`(?:^|\D)(?:` + year + `[-/._年] ?(\d\d?)(?:[-/._月] ?(\d\d?))?|(\d\d?)\. ?(\d\d?)\. ?` + year + `|` +
		year + `(\d\d)(\d\d)(?:\d{4}|\d{6})?)(?:\D|$)`)
})

// Numeric finds a date written in digits: 2024-03-14, 2024-03, 14.3.2024,
// 20240314 or 2024年3月.
func Numeric(text string, now time.Time) (Period, bool) {
	if !strings.Contains(text, "19") && !strings.Contains(text, "20") {
		return Period{}, false
	}
	m := numericDate().FindStringSubmatch(text)
	if m == nil {
		return Period{}, false
	}
	year, month, day := number(m[1]+m[6]+m[7]), number(m[2]+m[5]+m[8]), number(m[3]+m[4]+m[9])
	if month == 0 {
		return Period{}, false
	}
	return calendar(now, year, month, day)
}

// calendar returns a day or, where day or month is 0, a month or a year.
func calendar(now time.Time, year, month, day int) (Period, bool) {
	from := time.Date(year, time.Month(max(month, 1)), max(day, 1), 0, 0, 0, 0, now.Location())
	p := Period{From: from, To: from.AddDate(0, 0, 1)}
	if month == 0 {
		p.To = from.AddDate(1, 0, 0)
	} else if day == 0 {
		p.To = from.AddDate(0, 1, 0)
	}
	return p, int(from.Month()) == max(month, 1)
}

func namedMonth(w []string, now time.Time) (Period, bool) {
	month := words().months[w[2]]
	if month == 0 {
		return Period{}, false
	}
	day, year := dayNumber(w[1]), yearNumber(w[3])
	if after := dayNumber(w[3]); day == 0 && after != 0 {
		day, year = after, yearNumber(w[4])
	}
	last := slices.Contains(words().last, w[1])
	switch {
	case year != 0:
		return calendar(now, year, month, day)
	case last && month >= int(now.Month()):
		return calendar(now, now.Year()-1, month, 0)
	case last || slices.Contains(words().this, w[1]):
		return calendar(now, now.Year(), month, 0)
	case day == 0 && !slices.Contains(words().during, w[1]):
		return Period{}, false // "may" and "march" are also verbs
	}
	p, ok := calendar(now, now.Year(), month, day)
	p.AnyYear = true
	return p, ok
}

func relative(w []string, now time.Time) (Period, bool) {
	if phrase, ok := words().phrases[w[2]]; ok {
		return phrase.unit.back(now, phrase.count), true
	}
	last := slices.Contains(words().last, w[1])
	if weekday := words().weekdays[w[2]]; weekday != 0 && last {
		return days.back(now, (int(now.Weekday())-weekday+13)%7+1), true
	}
	unit := unit(words().units[w[2]])
	count := max(number(w[1]), words().counts[w[1]])
	switch {
	case unit == 0:
	case count > 0 && (w[3] == "ago" || w[0] == "vor"):
		return unit.back(now, count), true
	case count > 0 && slices.Contains(words().last, w[0]): // the last 3 days
		return Period{From: unit.back(now, count).From, To: days.back(now, 0).To}, true
	case last:
		return unit.back(now, 1), true
	case slices.Contains(words().this, w[1]):
		return unit.back(now, 0), true
	}
	return Period{}, false
}

func bareYear(w []string, now time.Time) (Period, bool) {
	if year := yearNumber(w[2]); year != 0 {
		return calendar(now, year, 0, 0)
	}
	return Period{}, false
}

type unit int

const (
	days unit = iota + 1
	weeks
	months
	years
)

// back returns the day, week, month or year that lies count of them before now's.
func (u unit) back(now time.Time, count int) Period {
	y, m, d := now.Date()
	date := func(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, now.Location()) }
	switch u {
	case days:
		return Period{From: date(y, m, d-count), To: date(y, m, d-count+1)}
	case weeks:
		d -= (int(now.Weekday())+6)%7 + 7*count // weeks start on Monday
		return Period{From: date(y, m, d), To: date(y, m, d+7)}
	case months:
		m -= time.Month(count)
		return Period{From: date(y, m, 1), To: date(y, m+1, 1)}
	default:
		return Period{From: date(y-count, 1, 1), To: date(y-count+1, 1, 1)}
	}
}

func number(word string) int {
	if len(word) > 4 {
		return 0
	}
	n, _ := strconv.Atoi(word) // 0 for anything but a number
	return n
}

func dayNumber(word string) int {
	if n := number(strings.TrimRight(word, "stndrh")); n <= 31 { // 1st, 2nd, 3rd, 4th
		return n
	}
	return 0
}

func yearNumber(word string) int {
	if n := number(word); n >= 1900 && n < 2100 {
		return n
	}
	return 0
}
