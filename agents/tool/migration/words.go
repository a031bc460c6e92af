package migration

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/somora/somora/agents/tool/approval"
	"github.com/somora/somora/wiki/migrate"
)

// spaced puts blanks around each word of a text.
func spaced(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
}

// orders reports whether a message tells somora to move the wiki.
func orders(message string) bool { return approval.Says(message, migrate.Phrase) }

// chosen fails unless a message makes the whole of a choice. In doubt the user
// is asked again, which costs one sentence.
func chosen(message string, c migrate.Choice) error {
	verb, verdict := "approve", approval.Approve
	if c.Dismiss {
		verb, verdict = "dismiss", approval.Dismiss
	}
	var said, refused string
	everything, partial := false, false
	for _, d := range approval.Read(message) {
		text := strings.ReplaceAll(spaced(strings.Join(d.Words, " ")), migrate.Phrase, "")
		switch {
		case d.Verdict == verdict && d.Force == approval.Order:
			said, everything = said+text, everything || d.All()
		case d.Verdict != verdict && d.Verdict != approval.None:
			refused, partial = refused+text, partial || len(d.Words) > 1
		}
	}
	has := func(text string, stems ...string) bool {
		return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
	}
	names := map[string][]string{
		migrate.Move: {" move", " verschieb"}, migrate.Fold: {" fold ", " folds ", " einarbeit"},
		migrate.Unite: {" unite", " union", " twin", " verein", " zwilling"}, migrate.Relink: {" relink", " link"},
	}
	// "All moves" is not all, and "the moves but for people" is not the moves.
	vague := partial
	for _, name := range names {
		everything, vague = everything && !has(said, name...), vague && !has(refused, name...)
	}
	for _, key := range slices.Concat(c.Actions, c.Groups) {
		action, target, _ := strings.Cut(key, ":")
		byKind := everything && !partial || has(said, names[action]...) && !has(refused, names[action]...) && !vague
		if !byKind && (target == "" || !has(said, spaced(target))) || target != "" && has(refused, spaced(target)) {
			return fmt.Errorf("nothing was recorded: the user's message does not plainly %[1]s %[2]s. Ask them to write \"%[1]s %[2]s\" or \"%[1]s all\", or to tick the review note", verb, key)
		}
	}
	return nil
}
