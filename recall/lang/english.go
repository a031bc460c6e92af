package lang

import (
	"strings"
	"sync"

	"github.com/blugelabs/bluge/analysis/lang/en"
)

// irregularForms lists common words whose forms no suffix rule joins. A question
// asks "when did we buy it" of a note that says "bought". Forms that are often
// other words (left, saw, found, lay, rose) are left out.
const irregularForms = `become became|begin began begun|break broke broken|bring brought|build built|buy bought|
catch caught|choose chose chosen|come came|deal dealt|draw drew drawn|drink drank|drive drove driven|eat ate eaten|
fall fell fallen|feed fed|feel felt|fight fought|fly flew flown|forget forgot forgotten|freeze froze frozen|
get got gotten|give gave given|go went gone|grow grew grown|hear heard|hide hid hidden|hold held|keep kept|
know knew known|lead led|lend lent|lose lost|make made|mean meant|meet met|pay paid|ride rode ridden|run ran|say said|
see seen|seek sought|sell sold|send sent|show shown|sing sang sung|sit sat|sleep slept|speak spoke spoken|spend spent|
stand stood|steal stole stolen|swim swam|take took taken|teach taught|tell told|think thought|throw threw thrown|
understand understood|wake woke|wear wore worn|win won|write wrote written|
child children|foot feet|man men|mouse mice|tooth teeth|woman women|decide decision decisions`

var baseForms = sync.OnceValue(func() map[string]string {
	base := map[string]string{}
	for group := range strings.SplitSeq(irregularForms, "|") {
		forms := strings.Fields(group)
		for _, form := range forms[1:] {
			base[form] = forms[0]
		}
	}
	return base
})

var snowballEnglish = filters(en.StemmerFilter())

func stemEnglish(word string) string {
	if base, ok := baseForms()[word]; ok {
		word = base
	}
	return snowballEnglish(word)
}
