package approval

import (
	"slices"
	"strings"
)

// A list holds words in lower case, with no apostrophes. A star ends a stem.
type list string

func (l list) has(word string) bool {
	for entry := range strings.FieldsSeq(string(l)) {
		if stem, open := strings.CutSuffix(entry, "*"); word == stem || open && strings.HasPrefix(word, stem) {
			return true
		}
	}
	return false
}

func (l list) in(words []string) bool { return slices.ContainsFunc(words, l.has) }

// deciding holds the words for each verdict, by their force.
var deciding = [...]struct{ approve, dismiss list }{
	Reply: {"yes yep yeah ok okay sure agreed ja jawohl passt einverstanden", "no nope skip leave stop nein lass"},
	Hint:  {"keep save store behalten behalte speichern speichere", "drop forget resolved weg vergiss erledigt"},
	Order: {
		"apply approve approved accept tick übernimm übernehme* anwenden annehmen akzeptiere* bestätige* genehmig* freigeb* freigegeben frei",
		"dismiss dismissed reject rejected discard verwirf verwerf* ablehn*",
	},
}

const (
	denials list = "not dont doesnt wont cant cannot shouldnt wouldnt didnt isnt never nothing none nicht nichts nie kein* " +
		// Those of other languages, for a message that mixes one with English.
		"non ne pas jamais não nao nunca niet nee nej inte ikke нет не"
	conditions list = "if when before until unless once later tomorrow wait maybe perhaps say wenn falls bevor sobald später morgen warte* vielleicht sage"
	exceptions list = "except without außer ausser ohne"
	contrasts  list = "but aber"
	limits     list = "only just nur"
	joints     list = ", and then und dann"
	// A sentence that opens with one of these is a question, also with no mark.
	questions list = "what which how why should shall did was welche* wie warum wann soll*"
	// A question that opens with one of these, and "you", asks for an action.
	requests list = "can could would will kannst könntest würdest"
	you      list = "you du"
	whole    list = "all everything alle alles"
	// A sentence with one of these is English or German, and few other languages have them.
	natives list = "the that this these those it its and but with you your my both dont not thats looks sounds change right " +
		"das und aber mit ist nicht ich bitte beide diese* mach* ändere* stimmt"
	courtesies list = "please thanks thank good great fine perfect correct exactly danke gern gerne gut genau klar richtig"
)

// idioms are spelled as the one word that they stand for, between blanks.
var idioms = []string{
	"go ahead", "yes", "do it", "yes", "do that", "yes", "fix it", "yes", "mach das", "ja", "mach es", "ja", "make sure", "ensure", "no problem", "yes",
}
