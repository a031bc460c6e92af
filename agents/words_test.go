package agents

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
)

func TestEveryTranslationIsInUse(t *testing.T) {
	var source strings.Builder
	var files []string
	for _, dir := range []string{".", "team", "engine", "../vault/extract"} {
		more, _ := filepath.Glob(dir + "/*.go") // the pattern is valid
		files = append(files, more...)
	}
	for _, file := range files {
		if data, _ := os.ReadFile(file); !strings.HasPrefix(file, "words") && !strings.HasSuffix(file, "_test.go") {
			source.Write(data)
		}
	}
	verbs := regexp.MustCompile(`%.`)
	for english, translated := range german() {
		if !strings.Contains(source.String(), strconv.Quote(english)) || !slices.Equal(verbs.FindAllString(english, -1), verbs.FindAllString(translated, -1)) {
			t.Errorf("%q is not in use, or takes other values than %q", english, translated)
		}
	}
}

func TestGermanRemarks(t *testing.T) {
	f := newFixture(t)
	f.model(false)
	f.team.language, f.hits = "de", nil
	f.has(f.answer(inNote("Private/Diary.md", "Dear diary", "Und?")), "Dazu scheint", "weil diese Notiz privat ist und der Anbieter `lab`")
}

func TestReasonsInsideRemarksAreGerman(t *testing.T) {
	f := newFixture(t)
	call := enginetest.Call("session_list", "{}")
	f.model(true, append(slices.Repeat([]enginetest.Reply{call}, maxRepeats), enginetest.Reply{Text: "Fertig."})...)
	f.team.language = "de"
	f.has(f.answer(typed("Los")), "*Vorzeitig beendet: das Modell hat `session_list` 5-mal gleich aufgerufen.*")
	for english, want := range map[string]string{
		"`a.txt`: not read, because 100% odd.": "`a.txt`: nicht gelesen: 100% odd.",
		"No translation.":                      "No translation.",
		"The model saw only about 40% of this file; more does not fit its `contextWindow` of 9 tokens.": "Das Modell hat nur etwa 40 % von dieser Datei gesehen; mehr passt nicht in sein `contextWindow` von 9 Tokens.",
	} {
		if got := f.team.Say(english); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	f := newFixture(t)
	fails := func(text, want string) {
		t.Helper()
		_, err := f.team.Answer(t.Context(), typed(text))
		var named interface{ Failure() (kind, subject string) }
		if !errors.As(err, &named) {
			t.Fatalf("got %v, want %s", err, want)
		}
		if kind, subject := named.Failure(); kind+" "+subject != want {
			t.Errorf("got %s %s, want %s", kind, subject, want)
		}
	}
	f.model(true, enginetest.Reply{Status: 401}, enginetest.Reply{}, enginetest.Call("session_list", "{}"), enginetest.Reply{Status: 429})
	fails("hi", "auth lab")
	fails("hi", "no_answer lab/m")
	fails(strings.Repeat("long ", 5000), "too_long lab/m")
	fails("hi", "rate_limit lab") // after a tool
	fails("hi", "rate_limit lab") // from the mark
	f.write("agents/scout/agent.yaml", "thinking: much")
	fails("hi", "bad_agent agents/scout/agent.yaml:1")
}
