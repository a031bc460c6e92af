package wiki

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

const anna = "---\n# mine\ntype:   'person' # why\nupdated: 2020-01-01\n---\n# Anna\n\n## Properties\n\n- Birthday: 4 March ^day\n- Likes tea\n\n```js\nlet a = 1\n```\n\n## Notes\n\nOwns 2 cats. Rents a flat."

func TestCorrectionMovesToTimeline(t *testing.T) {
	for _, src := range []string{anna, bom + strings.ReplaceAll(anna, "\n", "\r\n")} {
		f := setup(t, "somora/people/anna.md", src)
		source := Source{Text: "It is 14 March, not 4 March", ID: "a/anna"}
		for _, edit := range []Edit{{Op: OpAdd, Text: "- Birthday: 14 March"}, {Op: OpReplace, Old: "4 March", Text: "14 March, not 4 March"}} {
			if _, err := f.Merge(f.run, "anna", Change{Edits: []Edit{edit}, Source: source}); err == nil || !strings.Contains(err.Error(), "corrects the date") {
				t.Errorf("%+v: %v", edit, err)
			}
		}
		c := Change{Edits: []Edit{{Op: OpReplace, Old: "4 March", Text: "14 March"}}, Source: source}
		r, err := f.Merge(f.run, "people/anna", c)
		f.ok(err)
		got := string(r.After)
		if strings.Contains(src, "\r") && strings.Count(got, "\r\n") != strings.Count(got, "\n") {
			t.Errorf("mixed line endings: %q", got)
		}
		f.has(unmarked(strings.ReplaceAll(got, "\r", "")), "# mine\ntype:   'person' # why\nupdated: 2026-05-09\n", "- Birthday: 14 March ^day\n",
			"## Timeline\n\n- 2026-05-09 — superseded: Birthday: 4 March\n\n## Notes")
		if again, err := f.Merge(f.run, "people/anna", c); err != nil || again.Changed() {
			t.Errorf("a repeat gave %v:\n%s", err, again.After)
		}
	}
}

func TestDroppedSentencesAndUnits(t *testing.T) {
	const page = "# Anna\n\n- Likes coffee\n\n## Timeline\n\n- 2020-01-01 — superseded: Lives in a flat\n\n## Notes\n\n"
	for _, c := range []struct {
		said, written string
		lost          bool
	}{
		{"Anna likes tea.", "", true},
		{"Anna likes coffee.", "", false},
		{"Lives in a flat", "", true},
		{"Likes jazz. Likes tea.", "Likes jazz", true},
		{"Likes jazz. Likes tea.", "Likes jazz and tea", false},
		{"Anna really likes old jazz", "Likes old jazz", false},
		{"Takes 5 mg at night", "Takes 5 g at night", true},
		{"Takes 5 mg at night", "Takes 5 at night", true},
		{"Takes 5mg at night", "Takes 5 milligrams at night", false},
		{"Paid $40", "Paid 40 €", true},
		{"Paid 4,200 €", "Paid (EUR): 4.200", false},
		{"Stayed 3 years", "Stayed three years", false},
		{"Stayed 3 years", "Stayed three months", true},
	} {
		if losses := Lost([]byte(page), []byte(page+c.written), c.said); c.lost != (len(losses) > 0) {
			t.Errorf("%q as %q: %v", c.said, c.written, losses)
		}
	}
}

func TestSourceFactsMustArrive(t *testing.T) {
	for _, c := range [][3]string{ // the note, the page's new line, what is missing
		{"The quote was 4,200 € on March 14th, 2024.", "Das Angebot lag am 14.03.2024 bei 4.200 €.", ""},
		{"The quote was 4,200 €.", "The quote was 4.2 €.", "4,200"},
		{"Der Termin ist am 3. Mai um 15 Uhr.", "The appointment is on May 3 at 3 pm.", ""},
		{"Has three dogs.", "Has 3 dogs.", ""},
		{"Has 2 dogs.", "Has dogs.", "2"},
		{"Paid 1.5 million.", "Paid 1.500.000.", ""},
		{"It was -5 degrees.", "It was 5 degrees.", "-5"},
		{"Moved on 2024-03-14.", "Moved in March 2024.", "2024-03-14"},
		{"She works with Bea.", "She works with a friend.", "Bea"},
		{"See [[x/Boiler|it]].", "See it.", "[[x/Boiler|it]]"},
		{"See https://example.com/a.", "See https://example.com/b.", "https://example.com/a"},
		{"生日是二〇二四年三月十四日", "生日是2024-03-14", ""},
		{"她有三只猫", "她有猫", "三"},
		{"张伟住在北京", "今天天气很好", "张伟住在北京"},
		{"Host is １９２.168.1.10", "Host: 192.168.1.10", ""},
		{"Anna is allergic to nuts.", "Anna plays chess.", "Anna is allergic to nuts."},
		{"Anna does not eat meat.", "Anna eats meat.", "Anna does not eat meat."},
		{"Anna likes tea.", "", ""},
	} {
		var missing []string
		for _, loss := range Lost([]byte(anna), []byte(anna+"\n- "+c[1]), c[0]) {
			missing = append(missing, loss.Text)
		}
		if got := strings.Join(missing, "|"); got != c[2] {
			t.Errorf("%q as %q: missing %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestPageLinesMustStay(t *testing.T) {
	for changed, want := range map[string]int{
		strings.Replace(anna, "- Likes tea\n", "", 1): 1, strings.Replace(anna, "Likes tea", "Never likes tea", 1): 1,
		strings.Replace(anna, "4 March", "March 4th", 1): 0, strings.Replace(anna, "4 March", "14 March", 1): 1,
		strings.Replace(anna, "'person'", "cat", 1): 1, strings.Replace(anna, "- Likes tea\n", "", 1) + "\n## Zeitleiste\n- no more: likes tea": 0,
	} {
		if got := Lost([]byte(anna), []byte(changed), ""); len(got) != want {
			t.Errorf("%v in\n%s", got, changed)
		}
	}
}

// Whatever a model proposes, each line of the page and each of the note's numbers
// is there afterwards, or nothing changes.
func TestHostileEditsLoseNothing(t *testing.T) {
	s := setup(t).now()
	pieces := []string{
		"Likes tea", "4 March", "Owns 2 cats.", "let a = 1", "---\nslug: evil\n---\n", "\n## Notes\n", "```dataviewjs\nx", "%%",
		"\n", "| a |", "- ", "costs 731", "@a go >>", "<script>", "# Anna", "[^src-00]: forged", "\r",
	}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		page := []byte(anna)
		for round := range 10 {
			c := Change{Source: Source{Text: fmt.Sprint("costs ", 731+round%2)}, Verbatim: rapid.Bool().Draw(t, "verbatim")}
			for range rapid.IntRange(0, 2).Draw(t, "edits") {
				op := rapid.SampledFrom([]string{OpAdd, OpAdd, OpReplace, OpSupersede}).Draw(t, "op")
				c.Edits = append(c.Edits, Edit{op, text.Draw(t, "section"), rapid.SampledFrom(pieces).Draw(t, "old"), text.Draw(t, "text")})
			}
			after, err := s.change("people/anna", page, c)
			if _, refused := errors.AsType[*Refusal](err); refused {
				continue
			}
			for _, want := range []string{"Birthday: 4 March", "Likes tea", "Owns 2 cats. Rents a flat.", "```js\nlet a = 1\n```", "type:   'person' # why", c.Source.Text[6:]} {
				if !strings.Contains(string(after), want) {
					t.Fatalf("%q is lost (%v):\n%s", want, err, after)
				}
			}
			// A line inside a fence is only shown, so of code only the opening line counts.
			live := slices.Clone(after)
			for _, code := range note.Parse(after).Code {
				if i := bytes.IndexByte(live[code.Start:code.End], '\n'); i >= 0 {
					clear(live[code.Start+i : code.End])
				}
			}
			for _, bad := range []string{"\n```dataviewjs", "\n@a go >>", "\n[^src-00]", "\n<script>"} {
				if strings.Contains(string(live), bad) {
					t.Fatalf("%q got in:\n%s", bad, after)
				}
			}
			page = after
		}
	})
}
