package templates

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestValuesStayText(t *testing.T) {
	got := Prompt("note", "link", "{text}", "text", "{link}")
	if !strings.Contains(got, "This is {text}.") || !strings.HasSuffix(got, "\n{link}") {
		t.Errorf("got %q", got)
	}
}

func TestSoulsHaveFiveSections(t *testing.T) {
	souls, _ := fs.Glob(Team(), "*/SOUL.md")
	if len(souls) != 6 {
		t.Fatalf("got %v", souls)
	}
	for _, name := range souls {
		text, _ := fs.ReadFile(Team(), name)
		got := strings.Join(regexp.MustCompile(`(?m)^#.*`).FindAllString(string(text), -1), " ")
		if got != "## Identity ## Principles ## Voice ## Boundaries ## Workflow" {
			t.Errorf("%s has %s", name, got)
		}
	}
}

func TestStartHere(t *testing.T) {
	for language, title := range map[string]string{"en": "# Start here", "de": "# Hier geht es los", "fr": "# Start here"} {
		if !strings.HasPrefix(string(StartHere(language)), title) {
			t.Errorf("%s does not start with %q", language, title)
		}
	}
}
