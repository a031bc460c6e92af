package tools

import (
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool/approval"
)

// subjects are what findings are called.
const subjects = "finding findings dream dreams memories fund funde vorschlag vorschläge erinnerungen"

func aboutFindings(word string) bool { return slices.Contains(strings.Fields(subjects), word) }

// A message is what the user typed into a turn.
type message struct {
	words string
	shown bool // an earlier turn of this conversation has listed the findings
	wary  bool // the turn holds text from outside, so the user must name the id
}

// allows tells whether the words say to apply, or to dismiss, a finding or a
// note. If they name ids, they speak of those alone. In doubt it says no.
func (m message) allows(id string, dismiss bool, isID func(string) bool) bool {
	note, _, single := strings.Cut(id, "-")
	var (
		named            = map[string]bool{} // whether each id is to be treated so
		general, partial bool
	)
	verdict := map[bool]approval.Verdict{false: approval.Approve, true: approval.Dismiss}[dismiss]
	decisions := approval.Read(m.words)
	// "Ok, drop it" says no more than "drop it".
	mixed := slices.ContainsFunc(decisions, func(d approval.Decision) bool { return d.Force == approval.Hint && d.Verdict != verdict })
	for _, d := range decisions {
		wanted := d.Verdict == verdict && (m.shown || d.Force == approval.Order) && (!mixed || d.Force != approval.Reply)
		partial = partial || d.Only() || d.Verdict != verdict && d.Verdict != approval.None && len(d.Words) > 1
		general = general || wanted && (m.shown || slices.ContainsFunc(d.Words, aboutFindings))
		for _, word := range d.Words {
			if isID(word) {
				named[word] = wanted
			}
		}
	}
	if wanted, ok := named[id]; ok && single {
		return wanted
	}
	if len(named) > 0 {
		return named[note] && (single || !partial)
	}
	return general && !m.wary && (single || !partial)
}

// DismissesRest tells whether a user's message says to dismiss the findings that
// they were shown and that are still open. A bare "no" answers only the last question.
func DismissesRest(words string) bool {
	return slices.ContainsFunc(approval.Read(words), func(d approval.Decision) bool {
		return d.Verdict == approval.Dismiss && d.Force == approval.Order && (slices.Contains(d.Words, "rest") || slices.ContainsFunc(d.Words, aboutFindings))
	})
}
