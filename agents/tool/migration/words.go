package migration

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/somora/somora/wiki/migrate"
)

// statements returns the words, in lower case, of each sentence that is no
// question, quotation or condition and holds no denial.
func statements(message string) (all [][]string) {
	hedges := []string{
		"not", "no", "never", "dont", "wont", "cant", "cannot", "shouldnt", "didnt", "if", "when", "before", "until", "unless", "later", "say", "except", "but",
		"nicht", "nichts", "nie", "kein", "keine", "wenn", "falls", "bevor", "später", "sage", "außer", "aber",
	}
	message = strings.NewReplacer("'", "", "’", "", ". ", "\n", "!", "\n", "?", "?\n", ";", "\n").Replace(strings.ToLower(message))
	for sentence := range strings.Lines(message) {
		words := split(sentence)
		if !strings.Contains(sentence, "?") && !strings.HasPrefix(strings.TrimSpace(sentence), ">") &&
			!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(hedges, word) }) {
			all = append(all, words)
		}
	}
	return all
}

func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func spaced(words []string) string { return " " + strings.Join(words, " ") + " " }

// orders reports whether a message tells somora to move the wiki.
func orders(message string) bool {
	return slices.ContainsFunc(statements(message), func(words []string) bool { return strings.Contains(spaced(words), " "+migrate.Phrase+" ") })
}

// chosen fails unless a message makes the whole of a choice. In doubt the user
// is asked again, which costs one sentence.
func chosen(message string, c migrate.Choice) error {
	verb, stems := "approve", []string{" approve ", " approved ", " genehmig", " freigeb", " freigegeben", " frei "}
	if c.Dismiss {
		verb, stems = "dismiss", []string{" dismiss", " reject", " verw", " ablehn"}
	}
	var clauses []string
	has := func(text string, stems ...string) bool {
		return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
	}
	for _, words := range statements(message) {
		text := strings.ReplaceAll(spaced(words), migrate.Phrase, "")
		// "Approve the moves, dismiss the folds" approves no fold.
		text = strings.NewReplacer(" approve ", " \n approve ", " dismiss ", " \n dismiss ", " reject ", " \n reject ").Replace(text)
		for clause := range strings.Lines(text) {
			if has(clause, stems...) {
				clauses = append(clauses, clause)
			}
		}
	}
	said := strings.Join(clauses, "")
	names := map[string][]string{
		migrate.Move: {" move", " verschieb"}, migrate.Fold: {" fold ", " folds ", " einarbeit"},
		migrate.Unite: {" unite", " union", " twin", " verein", " zwilling"}, migrate.Relink: {" relink", " link"},
	}
	// "All moves" is not all.
	everything := has(said, " all ", " everything ", " alle ", " alles ")
	for _, name := range names {
		everything = everything && !has(said, name...)
	}
	for _, key := range slices.Concat(c.Actions, c.Groups) {
		action, target, _ := strings.Cut(key, ":")
		if !everything && !has(said, names[action]...) && (target == "" || !has(said, spaced(split(target)))) {
			return fmt.Errorf("nothing was recorded: the user's message does not plainly %[1]s %[2]s. Ask them to write \"%[1]s %[2]s\" or \"%[1]s all\", or to tick the review note", verb, key)
		}
	}
	return nil
}
