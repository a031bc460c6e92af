package rem

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/wiki/facts"
)

var joint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`; |,? (?:and|und) `) })

// says tells whether one piece of the passage is the fact, word for word. A piece
// with no subject is about its note: "Lives in Porto" on a person's page is about them.
func (p passage) says(fact string, pieces func(string) []string) bool {
	want := facts.Gist(fact)
	subjects := [][]string{nil, facts.Gist(p.title), facts.Gist(strings.TrimSuffix(path.Base(p.path), ".md"))}
	return slices.ContainsFunc(pieces(p.text), func(piece string) bool {
		words := facts.Gist(piece)
		return len(words) > 0 && slices.ContainsFunc(subjects, func(subject []string) bool { return slices.Equal(slices.Concat(subject, words), want) })
	})
}

// clauses cuts sentences at "and". What they then say needs a model's word as well.
func clauses(text string) (all []string) {
	for _, sentence := range facts.Sentences(text) {
		all = append(all, joint().Split(sentence, -1)...)
	}
	return all
}

// sameButPerson tells whether "The user lives in Porto" is "I live in Porto".
func sameButPerson(fact, said string) bool {
	return slices.EqualFunc(facts.Gist(fact), facts.Gist(said), func(a, b string) bool {
		return a == b || a == "user" && b == "i" || a == b+"s" || a == "has" && b == "have" || a == "does" && b == "do"
	})
}
