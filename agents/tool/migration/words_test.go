package migration

import (
	"testing"

	"github.com/somora/somora/wiki/migrate"
)

func TestOnlyAnOrderStartsARun(t *testing.T) {
	for message, want := range map[string]bool{
		"move my wiki": true, "Looks good. Move my wiki!": true, "ja, „move my wiki“": true, "ok,  move my\u00a0wiki please": true,
		"": false, "go ahead": false, "don't move my wiki": false, "Don’t move my wiki yet": false, "do I have to say move my wiki?": false,
		"remove my wiki": false, "move my wikipedia notes": false, "> move my wiki\nwhat is this": false, "move my wiki when I say so": false,
	} {
		if orders(message) != want {
			t.Errorf("orders(%q) is not %v", message, want)
		}
	}
}

func TestOnlyTheUserApproves(t *testing.T) {
	moves, folds := migrate.Choice{Actions: []string{"move"}}, migrate.Choice{Actions: []string{"fold"}}
	for _, c := range []struct {
		message string
		choice  migrate.Choice
		want    bool
	}{
		{"approve the moves", moves, true},
		{"Approve all.", folds, true},
		{"gib alles frei", folds, true},
		{"approve people", migrate.Choice{Groups: []string{"move:people"}}, true},
		{"approve the moves, dismiss the folds", migrate.Choice{Actions: []string{"fold"}, Dismiss: true}, true},
		{"approve the moves, dismiss the folds", folds, false},
		{"approve people", moves, false},
		{"approve the moves except people", moves, false},
		{"Approve all. Don't approve the folds.", folds, false},
		{"approve all, no folds", folds, false},
		{"Verschiebungen genehmigen, Einarbeitungen verwerfen", folds, false},
		{"Verschiebungen genehmigen, Einarbeitungen verwerfen", moves, true},
		{"approve all moves", folds, false},
		{"approve all but the folds", folds, false},
		{"tidy up my wiki", moves, false},
		{"should I approve all?", moves, false},
		{"I don't approve the moves", moves, false},
		{"approve the folds and move my wiki", moves, false},
	} {
		if err := chosen(c.message, c.choice); (err == nil) != c.want {
			t.Errorf("%q for %+v: %v", c.message, c.choice, err)
		}
	}
}
