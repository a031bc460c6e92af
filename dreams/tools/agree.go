package tools

import "strings"

// Agrees tells whether a user's message says yes to a change that was just put
// to them. In doubt it says no.
func Agrees(words string) bool {
	words = strings.NewReplacer(
		"go ahead", "yes", "do it", "yes", "do that", "yes", "fix it", "yes", "agreed", "yes", "mach das", "ja", "mach es", "ja", "einverstanden", "ja",
	).Replace(strings.ToLower(words))
	return approval{words: words, shown: true}.allows("the-change", false, func(string) bool { return false })
}

// DismissesRest tells whether a user's message says to dismiss the findings that
// they were shown and that are still open.
func DismissesRest(words string) bool {
	// A bare "no" answers the last question, and dismisses nothing else.
	words = strings.ReplaceAll(strings.ToLower(words), " rest", " findings")
	return approval{words: words}.allows("the-rest", true, func(string) bool { return false })
}
