package facts

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const monthNames = "january jan januar jänner|february feb februar|march mar märz maerz mär mrz|april apr|may mai|june jun juni|" +
	"july jul juli|august aug|september sep sept|october oct oktober okt|november nov|december dec dezember dez"

var months = sync.OnceValue(func() map[string]int {
	all := map[string]int{}
	for i, names := range strings.Split(monthNames, "|") {
		for name := range strings.FieldsSeq(names) {
			all[name] = i + 1
		}
	}
	return all
})

// A dateForm is one way to write a date. Each order names the groups of the
// pattern; several orders make the form ambiguous.
type dateForm struct {
	re     *regexp.Regexp
	orders []string
}

var dateForms = sync.OnceValue(func() []dateForm {
	expand := strings.NewReplacer(
		"MONTH", `(`+strings.ReplaceAll(monthNames, " ", "|")+`)\b`,
		"DAY", `(\d{1,2})(?:st|nd|rd|th)?`,
		"YEAR", `((?:1[5-9]|2[01])\d\d)`,
		"HAN", `([\d〇一二三四五六七八九十]{1,4})`,
	)
	form := func(expr string, orders ...string) dateForm {
		return dateForm{regexp.MustCompile("(?i)" + expand.Replace(expr)), orders}
	}
	return []dateForm{
		form(`\bYEAR[-/.](\d\d?)[-/.](\d\d?)(?:T|\b)`, "ymd"),
		form(`(?:HAN ?[年년] ?)?HAN ?[月월] ?HAN ?[日号일]`, "ymd"),
		form(`HAN ?[年년] ?HAN ?[月월]`, "ym"),
		form(`\b(\d\d?)\. ?(\d\d?)\. ?YEAR\b`, "dmy"),
		form(`(?:^|[^\d.])(\d\d)\.(\d\d)\.(\d\d)(?:$|[^\d.]|\.$|\. )`, "dmy"),
		form(`\b(\d\d?)[/-](\d\d?)[/-]YEAR\b`, "dmy", "mdy"),
		form(`(?:^|[^\d.])(\d\d?)\.(\d\d?)\.(?:$|\D)`, "dm"),
		form(`\bDAY\.?(?: of |[ -]?)MONTH(?:\.?,?[ -]YEAR\b)?`, "dmy"),
		form(`\bMONTH\.? (?:the )?DAY\b(?:,? YEAR\b)?`, "mdy"),
		form(`\bMONTH\.?,? YEAR\b`, "my"),
		form(`\bYEAR-(\d\d)\b`, "ym"),
		form(`\b(\d\d)/YEAR\b`, "my"),
	}
})

// readDates records the dates and returns the rest of the line.
func (t *Text) readDates(line string) string {
	if !strings.ContainsAny(line, "0123456789月") {
		return line
	}
	for _, form := range dateForms() {
		line = replace(form.re, line, func(m []string, before string) string {
			f := Fact{Kind: Date, Text: strings.Trim(m[0], " ,;:()"), Denied: pattern().denial.MatchString(strings.TrimRight(before, " ") + " ")}
			f.Denied = f.Denied || pattern().denial.MatchString(before)
			var implied []string
			for _, order := range form.orders {
				y, month, d, ok := readDate(order, m[1:])
				if !ok {
					continue
				}
				f.readings = append(f.readings, dateKey(y, month, d))
				implied = append(implied, dateKey(0, month, d), dateKey(y, month, 0), dateKey(0, month, 0))
				if y > 0 {
					implied = append(implied, "number:"+strconv.Itoa(y))
				}
			}
			if f.readings == nil {
				return m[0]
			}
			// "It costs 3.5." ends a sentence as well as it names a day.
			if form.orders[0] == "dm" {
				f.readings = append(f.readings, numberKeys(m[1]+"."+m[2], 0)...)
			}
			t.add(f, implied...)
			return " · "
		})
	}
	return line
}

func readDate(order string, groups []string) (y, m, d int, ok bool) {
	for i, part := range order {
		value, err := strconv.Atoi(groups[i])
		if err != nil {
			value = max(months()[strings.ToLower(groups[i])], hanNumber(groups[i]))
		}
		switch part {
		case 'y':
			if y = value; len(groups[i]) == 2 {
				y = 1950 + (value+50)%100
			}
		case 'm':
			m = value
		case 'd':
			if d = value; d == 0 {
				return 0, 0, 0, false
			}
		}
	}
	return y, m, d, 1 <= m && m <= 12 && d <= 31
}

func dateKey(y, m, d int) string { return fmt.Sprintf("date:%d-%d-%d", y, m, d) }
