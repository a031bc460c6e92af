package rem

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var (
	// markup is a footnote's mark, a bullet, or all of a wikilink but its last name.
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?\[\^[^\]]*\]|^[-*+] |\[\[(?:[^\]]*[|/])?|\]\]`) })
	token  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pM]+|-?\pN+(?:[.,:]\pN+)*|[\pS%?]`) })
	joint  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`; |,? (?:and|und) `) })
)

// gist returns the words of a text, less the few that never change a fact. There
// are no stems, because "lived" is not "lives".
func gist(text string) (words []string) {
	for _, word := range token().FindAllString(cases.Fold().String(norm.NFC.String(markup().ReplaceAllString(text, ""))), -1) {
		switch word {
		case "the", "now", "also", "der", "die", "das", "jetzt", "auch":
		case "me", "ich", "nutzer", "benutzer":
			words = append(words, "user")
		default:
			words = append(words, word)
		}
	}
	return words
}

// says tells whether one piece of the passage is the fact, word for word. A piece
// with no subject is about its note: "Lives in Porto" on a person's page is about them.
func (p passage) says(fact string, pieces func(string) []string) bool {
	want := gist(fact)
	subjects := [][]string{nil, gist(p.title), gist(strings.TrimSuffix(path.Base(p.path), ".md"))}
	return slices.ContainsFunc(pieces(p.text), func(piece string) bool {
		words := gist(piece)
		return len(words) > 0 && slices.ContainsFunc(subjects, func(subject []string) bool { return slices.Equal(slices.Concat(subject, words), want) })
	})
}

// clauses cuts sentences at "and". What they then say needs a model's word as well.
func clauses(text string) (all []string) {
	for _, sentence := range sentences(text) {
		all = append(all, joint().Split(sentence, -1)...)
	}
	return all
}
