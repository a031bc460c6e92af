package tools

import (
	"slices"
	"strings"
	"unicode"
)

// The words by which a user decides, in English and German.
const (
	applyWords   = "apply approve accept tick übernimm übernehmen übernehme anwenden annehmen akzeptieren akzeptiere bestätige bestätigen"
	dismissWords = "dismiss reject discard verwirf verwerfen verwerfe ablehnen"
	// These decide only about findings that the user has been shown.
	yesWords = "yes yep yeah ok okay sure keep save store ja jawohl passt behalten behalte speichern speichere"
	noWords  = "no nope drop skip forget nein weg vergiss"

	negations = "not don't dont never without nicht nie kein keine keinen"
	// A question that opens with one of these asks for no action.
	questions = "what which how why when should would did was welche wie warum wann soll sollte"
	subjects  = "finding findings dream dreams memories fund funde vorschlag vorschläge erinnerungen"
	exception = "except but only außer ausser aber nur"
)

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// An approval is what the user typed into a turn.
type approval struct {
	words string
	shown bool // an earlier turn of this conversation has listed the findings
	wary  bool // the turn holds text from outside, so the user must name the id
}

// allows tells whether the words say to apply, or to dismiss, a finding or a
// note. If they name ids, they speak of those alone. In doubt it says no.
func (a approval) allows(id string, dismiss bool, isID func(string) bool) bool {
	note, _, single := strings.Cut(id, "-")
	var (
		named            = map[string]bool{} // whether each id is to be treated so
		general, partial bool
	)
	for _, clause := range a.clauses() {
		if among(questions, clause[0]) {
			continue
		}
		negated := slices.ContainsFunc(clause, func(word string) bool { return among(negations, word) })
		wanted, waiting, decided := false, []string{}, false
		for _, word := range clause {
			yes, no := among(applyWords, word) || a.shown && among(yesWords, word), among(dismissWords, word) || a.shown && among(noWords, word)
			switch {
			case yes || no:
				wanted, decided = no == dismiss && !negated, true
				partial = partial || !wanted
				general = general || wanted && (a.shown || slices.ContainsFunc(clause, func(word string) bool { return among(subjects, word) }))
				for _, id := range waiting { // German puts the verb last
					named[id] = wanted
				}
				waiting = nil
			case among(exception, word):
				partial, wanted = true, wanted && (word == "only" || word == "nur")
			case isID(word):
				if named[word] = wanted; !decided {
					waiting = append(waiting, word)
				}
			}
		}
	}
	if wanted, ok := named[id]; ok && single {
		return wanted
	}
	if len(named) > 0 {
		return named[note] && (single || !partial)
	}
	return general && !a.wary && (single || !partial)
}

func (a approval) clauses() (all [][]string) {
	text := strings.ReplaceAll(strings.ToLower(a.words), "’", "'")
	for clause := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(".;!?\n", c) }) {
		if words := strings.FieldsFunc(clause, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.N) && c != '-' && c != '\'' }); len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}
