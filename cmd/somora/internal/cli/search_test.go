package cli

import (
	"strings"
	"testing"

	"github.com/somora/somora/recall"
)

func TestAHitOnATerminal(t *testing.T) {
	hit := recall.Hit{
		Source: recall.SourceVault, Path: "Haus/Öl & Gas.md", Title: "Öl\x1b[2J", Heading: "Der Preis", Line: 3,
		Text: "Der \x1b]0;title\aKessel\u202e bleibt.", Matches: [][2]int{{14, 20}},
	}
	got := formatHit(&console{terminal: true, colour: true}, "Meine Notizen", hit)
	for _, want := range []string{
		"\x1b[1;33mKessel\x1b[m bleibt.",
		"\x1b]8;;obsidian://open?vault=Meine%20Notizen&file=Haus%2F%C3%96l%20%26%20Gas%23Der%20Preis\x1b\\",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	if strings.Contains(got, "\x1b[2J") || strings.Contains(got, "\x1b]0;") {
		t.Errorf("the note's escapes reach the terminal: %q", got)
	}
}
