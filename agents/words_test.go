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
	files, _ := filepath.Glob("*.go") // the pattern is valid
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
