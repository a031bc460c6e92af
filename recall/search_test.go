package recall

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestWordsAreScoredByTheTextbookBM25(t *testing.T) {
	f := newFixture(t, files{"1.md": "plum plum pear", "2.md": "plum pear pear pear quince", "3.md": "quince"}, keywordsOnly)
	// Replacing notes must not disturb the lengths, as merging does in bluge.
	for i := range 5 {
		f.write(files{"3.md": strings.Repeat("quince ", 5-i)})
		f.sync()
	}
	s, err := f.newSearch(Query{Text: "plum"})
	f.must(err)
	f.mu.RLock()
	defer f.mu.RUnlock()
	s.scratch = newScratch(len(f.passages.items), len(f.files.items))
	s.terms = s.queryTerms("plum")
	f.must(errors.Join(s.admit(), s.scoreWords()))
	for path, c := range map[string]struct{ count, length float64 }{"1.md": {2, 3}, "2.md": {1, 5}, "3.md": {0, 1}} {
		const documents, holders, average = 3, 2, 3
		want := math.Log(1+(documents-holders+0.5)/(holders+0.5)) * c.count * (passageK1 + 1) / (c.count + passageK1*(1-passageB+passageB*c.length/average))
		if got := float64(s.words.score[f.byPath[path].passages[0]]); math.Abs(got-want) > 1e-5 {
			t.Errorf("%s scores %f, want %f", path, got, want)
		}
	}
}

func TestAHitNamesItsPlace(t *testing.T) {
	f := newFixture(t, house)
	hit := f.search(Query{Text: "replacing before winter", Explain: true})[0]
	if hit.Ref != "vault/House/Boiler" || hit.Title != "Boiler" || hit.Heading != "Decision" || hit.EndLine != 7 || hit.Link() != "[[House/Boiler#Decision]]" {
		t.Errorf("found %+v", hit)
	}
	if m := hit.Matches; len(m) != 2 || hit.Text[m[0][0]:m[0][1]] != "Replace" {
		t.Errorf("matches are %v in %q", m, hit.Text)
	}
	if !slices.ContainsFunc(hit.Explain, func(s Signal) bool { return s.Name == "words" && s.Detail == "replace, winter" && s.Value > 0 }) {
		t.Errorf("explained as %+v", hit.Explain)
	}
	if got := paths(f.search(Query{Text: "boiler", Mode: ModeKeywords, AllPassages: true})); len(got) != 2 {
		t.Errorf("all passages are %q", got)
	}
}

func TestWordsAreFoundInTheirOtherForms(t *testing.T) {
	f := newFixture(t, files{
		"en.md":         "---\naliases: [Greenhouse]\n---\nWe bought the seedlings and are planting them in the garden.",
		"de.md":         "Die Heizungsrechnung für die beiden Häuser ist noch nicht bezahlt, und das Dach ist undicht.",
		"Cafe\u0301.md": "Nous sommes allés à la crêperie, et il y avait des gâteaux pour les enfants.",
		"zh.md":         "我家的猫喜欢晒太阳。",
		"ja.md":         "明日は東京で会議があります。",
	}, keywordsOnly)
	for text, path := range map[string]string{
		"plants": "en.md", "buy": "en.md", "greenhouse": "en.md", "Haus": "de.md", "Rechnung": "de.md", "Heizung": "de.md", "Dachziegel Hausdach": "de.md",
		"café": "Cafe\u0301.md", "creperie": "Cafe\u0301.md", "gâteau": "Cafe\u0301.md", "猫": "zh.md", "太阳": "zh.md", "東京": "ja.md",
	} {
		f.finds(text, path)
	}
}

func TestFilters(t *testing.T) {
	f := newFixture(t, files{
		"Work/2026-03-05.md": "---\nstatus: done\n---\nThe red fox met the board. #meeting/weekly",
		"Work/Plan.md":       "---\nstatus: undone\ndate: 2026-06-01\ntags: [Plan]\n---\nThe fox is red, and lazy.",
		"Home/Fox list.md":   "---\ndate: 2025-01-01\n---\nOne fox.",
	}, keywordsOnly)
	day, plan, list := "Work/2026-03-05.md", "Work/Plan.md", "Home/Fox list.md"
	for text, want := range map[string][]string{
		"fox tag:meeting": {day}, "tag:#plan": {plan}, "fox -tag:plan": {day, list}, "path:work/": {day, plan}, `file:"fox list"`: {list},
		"[status:done]": {day}, "[status]": {day, plan}, `"red fox"`: {day}, "fox -lazy": {day, list}, `fox -"red fox"`: {plan, list},
		"fox before:2026-01-01": {list}, "after:2026-04-01": {plan}, `"lazy`: {plan}, "lazy OR (colour:blue": {plan},
	} {
		f.finds(text, want...)
	}
	if got := paths(f.search(Query{Text: "path:/"})); !slices.Equal(got, []string{plan, day, list}) {
		t.Errorf("a filter alone lists %q, want the newest first", got)
	}
	for _, q := range []Query{{}, {Text: "fox", Source: "attic"}, {Text: "fox", Limit: -1}, {Text: "fox", Without: []string{"luck"}}} {
		if _, err := f.Search(t.Context(), q); !errors.Is(err, ErrBadQuery) {
			t.Errorf("%+v gives %v", q, err)
		}
	}
}

func TestAPhraseIsFoundWhereverTheNoteIsCut(t *testing.T) {
	var words, signs []string
	for i := range 900 {
		words, signs = append(words, fmt.Sprintf("w%dx", i)), append(signs, string(rune(0x4e00+i)))
	}
	f := newFixture(t, files{
		"Long.md": strings.Join(words, " "), "Signs.md": strings.Join(signs, ""),
		"Parted.md": "The red\n\n# Other\n\nfox ran.",
	}, keywordsOnly)
	for i := 0; i+4 <= len(words); i += 3 {
		f.finds(`"`+strings.Join(words[i:i+4], " ")+`"`, "Long.md")
		f.finds(`"`+strings.Join(signs[i:i+4], "")+`"`, "Signs.md")
	}
	f.finds(`"`+strings.Join(words[100:600], " ")+`"`, "Long.md")
	f.finds(`"w1x w300x"`)
	f.finds(`"red fox"`)
}

func TestBlankFormsAndTablesOfNotesAreNoAnswer(t *testing.T) {
	f := newFixture(t, files{
		"Templates/Recipe template.md": "---\ncuisine:\n---\n## Ingredients\n\n-",
		"Soup.md":                      "A recipe with few ingredients: leek, water and salt.",
		"Porto.md":                     "---\ncountry: Portugal\n---\n## Trips\n\n![[Trips.base#Location]]",
	}, keywordsOnly)
	wantFirst(t, f.search(Query{Text: "recipe ingredients"}), "Soup.md")
	wantFirst(t, f.search(Query{Text: "recipe template"}), "Templates/Recipe template.md")
	if hits := f.search(Query{Text: "porto"}); len(hits) != 1 || hits[0].Text != "country: Portugal" {
		t.Errorf("got %+v, want the properties", hits)
	}
	if hits := f.search(Query{Text: "trips"}); len(hits) != 1 || hits[0].Heading != "Trips" {
		t.Errorf("got %+v, want the heading", hits)
	}
}

func TestBookkeepingIsFilteredByButNotSearched(t *testing.T) {
	page := "somora/people/ann.md"
	f := newFixture(t, files{page: "---\nsources: [writer/ann]\nphone: 5550100\n---\nAnn fixes pipes. [^src-1a]\n\n[^src-1a]: 2026-03-01 · writer\n"}, keywordsOnly)
	f.finds("writer")
	f.finds("[sources:writer]", page)
	f.finds("5550100", page)
}

func TestASessionIsCitedByItsNote(t *testing.T) {
	f := newFixture(t, files{"agents/al/AGENTS.md": "Be kind.", "agents/al/sessions/main.jsonl": talk("the plumber came")}, keywordsOnly)
	hits := f.search(Query{Agent: "al", Text: "plumber"})
	if len(hits) != 1 || hits[0].Link() != "[[agents/al/sessions/main]]" {
		t.Fatalf("got %+v", hits)
	}
	if _, err := f.Get(t.Context(), hits[0].Link(), Viewer{Agent: "al"}); err != nil {
		t.Error(err)
	}
}

func TestCrowdsDoNotHideTheAnswer(t *testing.T) {
	notes := files{
		"Verdict.md":  "The best film this year, by rating, was the one about the lighthouse.",
		"Faint.md":    "A long walk, a late lunch, the shopping, the washing and half a film. #rare",
		"Reel.md":     strings.Repeat("## Take\n\nA film, a film and a film.\n\n", 400),
		"somora/f.md": "Of all the many things that were said on that evening, one was about a film.",
	}
	for i := range 300 {
		notes[fmt.Sprint("Films/", i, ".md")] = fmt.Sprintf("---\ncategory: film\nrating: %d\nyear: %d\n---\n", i%10, 1900+i%100)
	}
	f := newFixture(t, notes)
	wantFirst(t, f.search(Query{Text: "film with the best rating this year"}), "Verdict.md")
	wantFirst(t, f.search(Query{Text: "film tag:rare"}), "Faint.md")
	wantFirst(t, f.search(Query{Text: "film", Source: SourceWiki}), "somora/f.md")
	if hits := f.search(Query{Text: "film", Limit: 200}); len(hits) != 200 {
		t.Errorf("found %d notes, want 200", len(hits))
	}
}

func TestSourcesAreBoosted(t *testing.T) {
	const text = "The meter is in the cellar.\n"
	f := newFixture(t, files{"a.md": text, "somora/a.md": text, "somora/logs/a.md": text, "agents/helper/memory/a.md": text})
	var refs []string
	for _, hit := range f.search(Query{Text: "meter", Agent: "helper"}) {
		refs = append(refs, hit.Ref)
	}
	if want := []string{"wiki/a", "memory/a", "vault/a", "wiki/logs/a"}; !slices.Equal(refs, want) {
		t.Errorf("ranked %q, want %q", refs, want)
	}
}

func TestEachSignalDecidesATie(t *testing.T) {
	for _, c := range []struct {
		signal, query string
		notes         files
	}{
		{"date", "dentist in March 2026", files{"a/2026-01-05.md": "The dentist.", "b/2026-03-05.md": "The dentist."}},
		{"proximity", "garden hose", files{"a/x.md": "garden gate lock spare hose", "b/x.md": "gate lock spare garden hose"}},
		{"title", "ladder", files{"a/Shed.md": "A ladder.", "b/Ladder.md": "In the shed, behind the ladder rack."}},
	} {
		f := newFixture(t, c.notes, keywordsOnly)
		with, without := f.search(Query{Text: c.query})[0], f.search(Query{Text: c.query, Without: []string{c.signal}})[0]
		if with.Path[0] != 'b' || without.Path[0] != 'a' {
			t.Errorf("%s comes first with %s, and %s without", with.Path, c.signal, without.Path)
		}
	}
}

func TestAnAnswerIsFoundByItsQuestion(t *testing.T) {
	f := newFixture(t, files{mainSession: talk("Nice weather.", "Indeed.", "Which colour should the fence be?", "Dark green, like the shutters.", "Fine.")})
	hits := f.search(Query{Text: "fence colour", Agent: "helper", Limit: 2})
	if !slices.ContainsFunc(hits, func(h Hit) bool { return h.Line == 4 }) {
		t.Errorf("found %+v", hits)
	}
}

func TestLikeFindsRelatives(t *testing.T) {
	notes := maps.Clone(house)
	notes["Kitchen/Rolls.md"] = "Use the starter, and bake the dough in small pieces."
	hits := newFixture(t, notes).search(Query{Like: "[[Bread]]"})
	wantFirst(t, hits, "Kitchen/Rolls.md")
	if slices.Contains(paths(hits), "Kitchen/Bread.md") {
		t.Error("a note is its own relative")
	}
}

func TestGetAndBacklinks(t *testing.T) {
	f := newFixture(t, files{"A/Boiler.md": "Leaks.\n", "B.md": "See [[boiler]].", "C.md": "`[[Boiler]]`"}, keywordsOnly)
	for _, name := range []string{"vault/A/Boiler", "A/Boiler.md", "[[Boiler#Part|label]]"} {
		d, err := f.Get(t.Context(), name, Viewer{})
		from, _ := f.Backlinks(t.Context(), name, Viewer{})
		if err != nil || d.Text != "Leaks.\n" || len(from) != 1 || from[0].Path != "B.md" {
			t.Errorf("%s is %+v, %v, linked from %v", name, d, err, from)
		}
	}
	if _, err := f.Get(t.Context(), "../outside", Viewer{}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a path out of the vault gives %v", err)
	}
}

func TestBacklinksFollowChanges(t *testing.T) {
	f := newFixture(t, files{"Old/Boiler.md": "Leaks.", "B.md": "[[boiler]] and [[Boiler.md]]", "C.md": "[[Boiler.v2]]"}, keywordsOnly)
	linked := func(name string, want ...string) {
		t.Helper()
		f.sync()
		from, err := f.Backlinks(t.Context(), name, Viewer{})
		if err != nil || !slices.EqualFunc(from, want, func(d Document, path string) bool { return d.Path == path }) {
			t.Errorf("%s is linked from %v (%v), want %q", name, from, err, want)
		}
	}
	linked("Old/Boiler", "B.md")
	f.write(files{"A/Boiler.md": "A shorter path wins.", "C.md": "[it](Old/Boiler.md)"})
	linked("Old/Boiler", "C.md")
	linked("boiler", "B.md")
	f.must(errors.Join(os.Remove(f.abs("A/Boiler.md")), os.Remove(f.abs("C.md"))))
	linked("boiler", "B.md")
	linked("Old/Boiler", "B.md")
}

func TestAllAgentsSearchesEveryMemory(t *testing.T) {
	f := newFixture(t, files{mainSession: `{"kind":"user_message","ts":1,"text":"a walrus"}` + "\n"}, keywordsOnly)
	if own, all := f.search(Query{Text: "walrus", Agent: "other"}), f.search(Query{Text: "walrus", Agent: "other", AllAgents: true}); len(own) != 0 || len(all) != 1 {
		t.Errorf("another agent finds %v, and all together %v", own, all)
	}
}

func TestAQuestionDoesNotFindItsOwnEarlierAskings(t *testing.T) {
	const question = "when is the boiler due?"
	f := newFixture(t, files{
		mainSession: strings.Repeat(`{"kind":"user_message","ts":1,"text":"`+question+`"}`+"\n", 20),
		"Boiler.md": "The boiler is due in March.",
	}, keywordsOnly)
	if got := paths(f.search(Query{Text: question, Agent: "helper"})); !slices.Equal(got, []string{"Boiler.md"}) {
		t.Errorf("the question finds %q", got)
	}
	wantFirst(t, f.search(Query{Text: question, Agent: "helper", Source: SourceSession}), mainSession)
}

func TestPrivateTextStaysHere(t *testing.T) {
	f := newFixture(t, files{
		"health/Tooth.md": "secret one", "Tagged.md": "secret two #Diary/2026", "Marked.md": "---\nsomora: Local\n---\nsecret three",
		mainSession: `{"kind":"user_message","ts":1,"text":"secret four","private":true}` + "\n", "Open.md": "no secrets here",
	}, func(f *fixture) {
		f.model.remote, f.opts.LocalOnly = true, LocalOnly{Folders: []string{"Health/"}, Tags: []string{"#diary"}}
	})
	f.recall(Turn{Text: "secret five", History: []string{"secret six"}, Private: true})
	if sent := f.model.take(); len(sent) != 1 || !strings.Contains(sent[0], "no secrets") {
		t.Errorf("a remote model was sent %q", sent)
	}
	if got := paths(f.search(Query{Text: "secret", Agent: "helper", PublicOnly: true})); !slices.Equal(got, []string{"Open.md"}) {
		t.Errorf("a public search finds %q", got)
	}
	hits := f.search(Query{Text: "secret", Agent: "helper"})
	if len(hits) != 5 || slices.ContainsFunc(hits, func(h Hit) bool { return h.Private == (h.Path == "Open.md") }) {
		t.Errorf("a local search finds %+v", hits)
	}
	f.write(files{"Asked.md": "@helper my tooth?\n> [!somora] helper\n> secret seven\n>\n> *" + note.PrivateMark + "*\n\nShopping.\n"})
	f.sync()
	if d, err := f.Get(t.Context(), "Asked", Viewer{PublicOnly: true}); err != nil || strings.Contains(d.Text, "secret") || !strings.Contains(d.Text, "Shopping") {
		t.Errorf("a note with a private answer reads %q, %v", d.Text, err)
	}
	f.write(files{"Open.md": "now a secret #diary"}) // not yet indexed
	for _, name := range []string{"Tooth", "Tagged", "Marked", "Open"} {
		if _, err := f.Get(t.Context(), name, Viewer{PublicOnly: true}); !errors.Is(err, ErrNotFound) {
			t.Errorf("getting %s gives %v", name, err)
		}
	}
}

func TestAnyQueryGivesOrderedScores(t *testing.T) {
	f := newFixture(t, house)
	pieces := []string{"boiler", "the", " ", `"`, "-", "tag:", "path:House", "[", "]", ":", "猫", "\xff", "last March", "quote", "?"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "query"), "")
		hits, err := f.Search(t.Context(), Query{Text: text, Mode: rapid.SampledFrom([]string{"", ModeKeywords, ModeVectors}).Draw(t, "mode")})
		if err != nil && !errors.Is(err, ErrBadQuery) {
			t.Fatal(err)
		}
		for i, hit := range hits {
			if !(hit.Score >= 0 && hit.Score <= 1) || i > 0 && hit.Score > hits[i-1].Score {
				t.Fatalf("hits are %+v", hits)
			}
		}
	})
}

func TestAPropertyIsFoundByItsName(t *testing.T) {
	f := newFixture(t, files{"Set.md": "---\nstatus: open\n---\nA job.\n", "Empty.md": "---\nStatus:\n---\nA job.\n", "None.md": "The status of a job.\n"}, keywordsOnly)
	f.finds("[status]", "Set.md", "Empty.md")
	f.finds("job -[status]", "None.md")
}

func TestRefusedSearches(t *testing.T) {
	f := newFixture(t, house, keywordsOnly)
	for want, q := range map[string]Query{"32 filters": {Text: strings.Repeat("-a ", 33)}, "no vectors": {Text: "boiler", Mode: ModeVectors}} {
		if _, err := f.Search(t.Context(), q); !errors.Is(err, ErrBadQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
