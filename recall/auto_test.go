package recall

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestRecallSpeaksOnlyToThePoint(t *testing.T) {
	for _, option := range []func(*fixture){keywordsOnly, func(*fixture) {}} {
		f := newFixture(t, house, option)
		if hits := f.recall(Turn{Text: "what did we decide about the boiler?"}); !slices.Equal(paths(hits), []string{"House/Boiler.md"}) {
			t.Errorf("recalled %+v", hits)
		}
		for _, text := range []string{
			"", "thanks!", "how are you", "that was great, isn't it?", "ok, and you?", "wie geht's?", "你好吗？", "make it shorter",
			"who composed the Magic Flute?", "how many minutes does light take from the sun?",
		} {
			if hits := f.recall(Turn{Text: text, History: []string{"what about the boiler"}}); len(hits) > 0 {
				t.Errorf("%q recalls %+v", text, hits)
			}
		}
	}
}

func TestAFollowUpIsReadWithTheMessagesBefore(t *testing.T) {
	for _, option := range []func(*fixture){keywordsOnly, func(*fixture) {}} {
		f := newFixture(t, house, option)
		wantFirst(t, f.recall(Turn{Text: "and the quote?", History: []string{"Is the boiler still leaking?"}}), "House/Boiler.md")
		wantFirst(t, f.recall(Turn{Text: "and the quote?", History: []string{"Did the storm harm the tiles?"}}), "House/Roof.md")
		for _, text := range []string{"why?", "tell me more", "thanks! and when was that?", "how urgent is it?", "warum?", "为什么？"} {
			wantFirst(t, f.recall(Turn{Text: text, History: []string{"Did the storm harm the tiles?"}}), "House/Roof.md")
			if hits := f.recall(Turn{Text: text, History: []string{"Who composed the Magic Flute?"}}); len(hits) > 0 {
				t.Errorf("%q, on another subject, recalls %q", text, paths(hits))
			}
		}
		wantFirst(t, f.recall(Turn{Text: "what about the dough?", History: []string{"Did the storm harm the tiles?"}}), "Kitchen/Bread.md")
		wantFirst(t, f.recall(Turn{Text: "how long do I bake the bread?", History: []string{"Did the storm harm the tiles?"}}), "Kitchen/Bread.md")
	}
}

func TestRecallDoesNotRepeatItself(t *testing.T) {
	const question = "When do we replace the boiler?"
	f := newFixture(t, house)
	first := f.recall(Turn{Agent: "helper", Text: question})
	f.write(files{mainSession: talk(question, "We replace the boiler before winter.")})
	f.sync()
	if again := f.recall(Turn{Agent: "helper", Text: strings.ToLower(question)}); !slices.Equal(paths(again), paths(first)) {
		t.Errorf("asked again, the sources are %q, not %q", paths(again), paths(first))
	}
	again := f.recall(Turn{Text: question, Shown: []string{first[0].Key()}})
	if slices.ContainsFunc(again, func(h Hit) bool { return h.Key() == first[0].Key() }) {
		t.Error("a passage is shown twice")
	}
}

func TestRecallKeepsToItsBudget(t *testing.T) {
	notes := files{}
	for name := range strings.FieldsSeq("a b c d e f g") {
		notes[name+".md"] = strings.Repeat("The compost needs turning. ", 20)
	}
	for tokens, want := range map[int]int{1500: 5, 300: 2, 1: 1} {
		f := newFixture(t, notes, func(f *fixture) { f.opts.Config.AutoInject.MaxTokens = tokens })
		if hits := f.recall(Turn{Text: "compost"}); len(hits) != want {
			t.Errorf("%d tokens hold %d hits, want %d", tokens, len(hits), want)
		}
	}
}

func TestRecallOnTheRealModels(t *testing.T) {
	if os.Getenv("SOMORA_TEST_REAL") == "" {
		t.Skip("set SOMORA_TEST_REAL=1 to download and run the models")
	}
	sample, notes := os.DirFS("../templates/sample"), files{}
	err := fs.WalkDir(sample, ".", func(path string, _ fs.DirEntry, err error) error {
		if data, _ := fs.ReadFile(sample, path); len(data) > 0 {
			notes[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for language, questions := range map[string]map[string]string{
		"en": {
			"how much will the new heating cost?": "House/Boiler.md", "when is the insurance due?": "House/Insurance.md",
			"hey, how are you doing?": "", "who won the battle of Hastings?": "",
		},
		"de": {"Wie backe ich Brot?": "Kitchen/Sourdough.md", "网络断了怎么办？": "House/Wi-Fi.md", "Guten Abend!": ""},
	} {
		f := newFixture(t, notes, func(f *fixture) { f.opts.OpenEmbedder, f.opts.Language = nil, language })
		if s := f.Status(); s.Vectors != VectorsReady {
			t.Fatalf("status is %+v", s)
		}
		for text, want := range questions {
			if got := paths(f.recall(Turn{Text: text})); want == "" && len(got) > 0 || want != "" && !slices.Contains(got, want) {
				t.Errorf("%q recalls %q, want %q", text, got, want)
			}
		}
	}
}
