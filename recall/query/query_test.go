package query

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// now is a Wednesday.
var now = time.Date(2025, 2, 12, 15, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	day := func(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, time.UTC) }
	for text, want := range map[string]Query{
		`boiler TAG:#house/heat -path:Old`: {"boiler", []Filter{{Kind: Tag, Value: "house/heat"}, {Kind: Path, Not: true, Value: "Old"}}},
		`file:"Heat pump" cost`:            {"cost", []Filter{{Kind: File, Value: "Heat pump"}}},
		`“heat pump” -gas -"old one"`: {"heat pump", []Filter{
			{Kind: Phrase, Value: "heat pump"}, {Kind: Word, Not: true, Value: "gas"}, {Kind: Phrase, Not: true, Value: "old one"},
		}},
		`[status: in work] [up:[[House]]]`: {"", []Filter{{Kind: Property, Key: "status", Value: "in work"}, {Kind: Property, Key: "up", Value: "House"}}},
		`after:2024-03 before:14.5.2024`: {"", []Filter{
			{Kind: After, Value: "2024-03", Time: day(2024, 4, 1)}, {Kind: Before, Value: "14.5.2024", Time: day(2024, 5, 14)},
		}},
	} {
		if got, err := Parse(text, now); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%s) = %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

func TestEverythingElseIsText(t *testing.T) {
	for _, text := range []string{
		`a 3" pipe`, `"open and "shut"`, `tag:`, `note: this`, `[[Boiler]] [x] [a:b`, `-5 degrees - or so --force`,
		`[see: this](there)`, `file:///tmp/x https://example.org`, `""`, `a OR (b AND c*)`,
	} {
		if got, err := Parse(text, now); err != nil || got.Text != text || got.Filters != nil {
			t.Errorf("Parse(%s) = %+v, %v", text, got, err)
		}
	}
}

func TestAnUnreadableDateIsNamed(t *testing.T) {
	for _, date := range []string{"01/02/2024", "2024-13-01", "2023-02-30", "soon"} {
		if _, err := Parse("before:"+date, now); err == nil || !strings.Contains(err.Error(), date) {
			t.Errorf("before:%s gave %v", date, err)
		}
	}
}

func TestProseKeepsItsPunctuation(t *testing.T) {
	got := ParseProse(`what is "new" -roughly- in tag:house?`, now)
	if want := (Query{`what is "new" -roughly- in`, []Filter{{Kind: Tag, Value: "house"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestMentioned(t *testing.T) {
	for text, want := range map[string]string{
		"what happened last March?": "2024-03-01 2024-04-01",
		"last January":              "2025-01-01 2025-02-01",
		"Was war gestern los?":      "2025-02-11 2025-02-12",
		"letzte Woche":              "2025-02-03 2025-02-10",
		"vor drei Monaten":          "2024-11-01 2024-12-01",
		"2 days ago":                "2025-02-10 2025-02-11",
		"the last 3 days":           "2025-02-09 2025-02-13",
		"last Wednesday":            "2025-02-05 2025-02-06",
		"last Sunday":               "2025-02-09 2025-02-10",
		"on the 7th of May, 2023":   "2023-05-07 2023-05-08",
		"May 7, 2023":               "2023-05-07 2023-05-08",
		"am 3. März 2022":           "2022-03-03 2022-03-04",
		"in June":                   "2024-06-01 2024-07-01",
		"trips in 2021":             "2021-01-01 2022-01-01",
		"2023年5月的会议":                "2023-05-01 2023-06-01",
		"it may rain on the march":  "",
		"version 1.2.3, port 18737": "",
	} {
		got := ""
		if p, ok := Mentioned(text, now); ok {
			p = p.Around(now)
			got = p.From.Format(time.DateOnly) + " " + p.To.Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("Mentioned(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	part := rapid.SampledFrom([]string{" ", `"`, "-", "[", "]", ":", "tag:", "path:", "#", "zebra", "(", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(part).Draw(t, "parts"), "")
		q, err := Parse(text, now)
		var kept strings.Builder
		kept.WriteString(q.Text)
		for _, f := range q.Filters {
			if f.Kind != Phrase || f.Not {
				kept.WriteString(" " + f.Key + " " + f.Value)
			}
		}
		if err != nil || strings.Count(kept.String(), "zebra") != strings.Count(text, "zebra") {
			t.Fatalf("Parse(%q) = %+v, %v", text, q, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a TAG:#b -path:"c d" [e:[[f]]] [gh] -"i" “j”`, `after:2024-03 vor 3 Tagen, 7th of May`, `before:"last March" 29.2.2023`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, ok := Mentioned(text, now); ok && !p.From.Before(p.To) {
			t.Fatalf("the period is %v", p)
		}
		if prose := ParseProse(text, now); len(prose.Filters) > MaxFilters || len(prose.Filters)+len(strings.Fields(prose.Text)) != len(strings.Fields(text)) {
			t.Fatalf("as prose it is %+v", prose)
		}
		q, err := Parse(text, now)
		if err != nil {
			return
		}
		kept := strings.Count(q.Text, "z") // a letter that no operator has
		for _, f := range q.Filters {
			if f.Key+f.Value == "" {
				t.Fatalf("an empty filter in %+v", q)
			}
			if f.Kind != Phrase || f.Not {
				kept += strings.Count(f.Key+f.Value, "z")
			}
		}
		if kept != strings.Count(text, "z") {
			t.Fatalf("text is lost or doubled in %+v", q)
		}
	})
}
