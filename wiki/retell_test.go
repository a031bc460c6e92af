package wiki

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/wiki/facts"
)

const debtor = "# Anna\n\n## Properties\n\n- Bob owes Carl 20 €\n- Rent: 900 €\n- Lives in Bonn with Bob and 2 cats\n"

// retold returns the lines that a page gains, timeline entries as "history: …".
func retold(s *Snapshot, said string, edits ...Edit) (string, error) {
	after, err := s.change("people/anna", []byte(debtor), Change{Edits: edits, Source: Source{Text: said}})
	var gained []string
	for _, st := range statements(after) {
		if !st.heading && !strings.Contains(debtor, "- "+st.text+"\n") && !st.retired() {
			gained = append(gained, strings.Replace(st.text, "2026-05-09 —", "history:", 1))
		}
	}
	return strings.Join(gained, " / "), err
}

func TestOtherWordsGiveWayToTheSource(t *testing.T) {
	s := setup(t).now()
	for _, c := range [][4]string{ // the note, the line replaced, the model's text, what the page gains
		{"Anna's birthday is on 4 March.", "", "**Birthday:** 4 March", "**Birthday:** 4 March"},
		{"Anna plays chess. She likes [[people/bob|Bob]].", "", "Plays chess\nLikes Bob, see [[people/bob]]", "Plays chess / She likes [[people/bob|Bob]]."},
		{"Anna owes Bob 50 €.", "", "Bob owes Anna 50 €", "Anna owes Bob 50 €."},
		{"Anna owes Bob 50 €.", "", "Is owed 50 € by Bob", "Anna owes Bob 50 €."},
		{"Bob owes Anna 50 €.", "", "Bob owes 50 €", "Bob owes Anna 50 €."},
		{"Carl owes Bob 20 €.", "", "", "history: Carl owes Bob 20 €."},
		{"Bob owes Carl 20 €.", "", "", ""},
		{"Bob is 40 and Carl is 7.", "", "Bob is 7 and Carl is 40", "Bob is 40 and Carl is 7."},
		{"Anna does not take 5 mg.", "", "Takes 5 mg", "Anna does not take 5 mg."},
		{"Anna eats fish, but not meat.", "", "Eats meat, but not fish", "Anna eats fish, but not meat."},
		{"Anna eats meat.", "", "Never eats meat", "Anna eats meat."},
		{"Anna rarely eats red meat.", "", "Eats red meat", "Anna rarely eats red meat."},
		{"Anna sold the old red car.", "", "Bought the old red car", "Anna sold the old red car."},
		{"Anna lived in Kiel.", "", "Lives in Kiel", "Anna lived in Kiel."},
		{"Flies from Rome to Oslo.", "", "Flies to Rome from Oslo", "Flies from Rome to Oslo."},
		{"Anna likes tea.", "", "Likes tea\nIs a spy", "Likes tea"},
		{"Born 1990-01-01. Married Bob.", "", "Born 1990-01-01\n1990-01-01 — Married Bob", "Born 1990-01-01 / Married Bob."},
		{"## Bob\n- pays 50\n## Carl\n- pays 70", "", "Bob pays 70\nCarl pays 50", "Carl: pays 70 / Bob: pays 50"},
		{"- Bob\n  - pays 50\n- Carl\n  - pays 50", "", "- Bob\n  - pays 50\n- Carl\n  - pays 50", "Bob / pays 50 / Carl / pays 50"},
		{"Bob pays 50.", "", "| who | pays |\n|---|---|\n| Bob | 50 |", "Bob pays 50."},
		{"张伟欠李娜钱", "", "李娜欠张伟钱，张伟欠李娜", "张伟欠李娜钱"},
		{"The rent is 950 €, not 900 €.", "Rent: 900 €", "Rent: 950 €", "Rent: 950 €"},
		{"Anna lives in Kiel.", "Bonn", "Kiel", "Lives in Kiel with Bob and 2 cats / history: Anna lives in Kiel."},
		{"Bob owes Carl 30 €.", "Bob owes Carl 20 €", "Carl owes Bob 30 €", "Bob owes Carl 30 €."},
		{"It is 30 € by now.", "Bob owes Carl 20 €", "Carl owes Bob 30 €", "REFUSED"},
		{"Anna lives in Kiel.", "Bonn", "Kiel, never", "REFUSED"},
		{"Anna hat Bob 50 € für das Boot gegeben.", "", "Gave Bob 50 € for the boat", "Gave Bob 50 € for the boat / history: Anna hat Bob 50 € für das Boot gegeben."},
		{"Anna hat Bob 50 € für das Boot gegeben.", "", "Bob gave Anna 50 € for the boat", "REFUSED"},
		{"Bob hat 50 € und Carl hat 70 €.", "", "Bob has 70 € and Carl has 50 €", "REFUSED"},
		{"Anna hat die 50 € nicht bezahlt.", "", "Has paid the 50 €", "REFUSED"},
	} {
		var edits []Edit
		if c[1] != "" {
			edits = []Edit{{Op: OpReplace, Old: c[1], Text: c[2]}}
		} else if c[2] != "" {
			edits = []Edit{{Op: OpAdd, Section: "Properties", Text: c[2]}}
		}
		got, err := retold(s, c[0], edits...)
		if errors.As(err, new(*Refusal)) {
			got = "REFUSED"
		}
		if got != c[3] {
			t.Errorf("%q as %q: got %q (%v), want %q", c[0], c[2], got, err, c[3])
		}
	}
}

// The model shuffles, drops and adds words. What it adds to the page is what was said.
func TestAHostileModelCannotReword(t *testing.T) {
	s := setup(t).now()
	pool := []string{
		"Anna owes Dora 50 €.", "Dora does not eat meat.", "Emil paid 70 € and Dora paid 30 €.", "Dora takes 5 mg before lunch.",
		"Emil moved from Rome to Oslo on 4 March.", "Anna never smoked.", "Dora sold Emil the boat.",
	}
	rapid.Check(t, func(t *rapid.T) {
		said := rapid.SliceOfNDistinct(rapid.SampledFrom(pool), 1, 3, rapid.ID).Draw(t, "said")
		words := strings.Fields(strings.ReplaceAll(strings.Join(said, " \n "), ".", " ¶"))
		for range rapid.IntRange(1, 2).Draw(t, "twists") {
			i, k := rapid.IntRange(0, len(words)-1).Draw(t, "i"), rapid.IntRange(0, len(words)-1).Draw(t, "k")
			switch rapid.IntRange(0, 3).Draw(t, "twist") {
			case 0:
				words[i] = ""
			case 1:
				words[i] += rapid.SampledFrom([]string{" not", " hardly", " by", " Emil"}).Draw(t, "word")
			default:
				words[i], words[k] = words[k], words[i]
			}
		}
		got, err := retold(s, strings.Join(said, " "), Edit{Op: OpAdd, Text: strings.ReplaceAll(strings.Join(words, " "), "¶", "\n")})
		if err != nil {
			return
		}
		gists := func(sentences []string) (all []string) {
			for _, text := range sentences {
				if gist := strings.Join(facts.Gist(text), " "); gist != "" {
					all = append(all, strings.TrimPrefix(gist, "anna "))
				}
			}
			return slices.Compact(slices.Sorted(slices.Values(all)))
		}
		if have := gists(facts.Sentences(strings.NewReplacer(" / ", "\n", "history: ", "").Replace(got))); !slices.Equal(have, gists(said)) {
			t.Fatalf("%q became %q", said, got)
		}
	})
}

func TestAFoldKeepsWhatStandsUnderWhat(t *testing.T) {
	f := setup(t, "somora/a/club.md", "# Club\n\n## Notes\n\n- Bob\n  - pays 50\n- Carl\n\n## Dora\n\n- pays 70\n",
		"somora/b/club.md", "# Club\n\n## Notes\n\n- Bob\n  - is 40\n- Carl\n\n## Emil\n\n- pays 70\n")
	_, err := f.Fold(f.run, "b/club", "a/club", false)
	f.ok(err)
	f.has(f.text("somora/a/club.md"), "- Carl\n- Bob\n  - is 40\n\n", "## Emil\n\n- pays 70\n")
}
