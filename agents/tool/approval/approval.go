// Package approval reads a user's message, in English or German, for what it
// approves or dismisses. Every tool that acts on the user's word asks here.
//
// It knows how people say yes and no, and its callers know to what. A question,
// a quotation, a condition or a denial decides nothing, and nor does an "ok" among
// words that could be of another language. In doubt it says no,
// which costs the user one more sentence.
package approval

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Verdict is what a part of a message says to do.
type Verdict int

// The verdicts.
const (
	None Verdict = iota
	Approve
	Dismiss
	Withhold // a verdict that is denied, hedged or at odds with itself
	Except   // what is left out of another verdict
)

// Force is how plainly a verdict is put.
type Force int

// The forces.
const (
	Reply Force = iota + 1 // "yes": of what was just put to the user
	Hint                   // "keep": of findings that the user has been shown
	Order                  // "approve"
)

// A Decision is a part of a sentence with one verdict.
type Decision struct {
	Verdict Verdict
	Force   Force
	Words   []string // in lower case; a hyphen does not end one
}

// All tells whether the decision says "all".
func (d Decision) All() bool { return whole.in(d.Words) }

// Only tells whether the decision is limited to some.
func (d Decision) Only() bool { return limits.in(d.Words) }

// Read returns the decisions of a message in order.
func Read(message string) (all []Decision) {
	foreign := false
	for _, s := range sentences(message) {
		foreign = foreign || s.foreign()
		if !s.question || len(s.words) > 1 && requests.has(s.words[0]) && you.has(s.words[1]) {
			all = append(all, s.decisions()...)
		}
	}
	// The "ok" of "ok, dismiss it" approves nothing.
	opposed := map[Verdict]bool{}
	for _, d := range all {
		opposed[Approve] = opposed[Approve] || d.Verdict == Dismiss && d.Force != Hint || d.Verdict == Withhold
		opposed[Dismiss] = opposed[Dismiss] || d.Verdict == Approve || d.Verdict == Withhold
	}
	for i, d := range all {
		if d.Force == Reply && (foreign || len(d.Words) == 1 && opposed[d.Verdict]) {
			all[i].Verdict = Withhold
		}
	}
	return all
}

// Agrees tells whether a message says yes, and nowhere no, to a change that was
// just put to the user. "Keep" and "drop" may speak of its lines, and count for neither.
func Agrees(message string) (yes bool) {
	for _, d := range Read(message) {
		if d.Verdict == Withhold || d.Verdict == Dismiss && d.Force != Hint {
			return false
		}
		yes = yes || d.Verdict == Approve && d.Force != Hint
	}
	return yes
}

// Says tells whether a message has a phrase in a sentence with no reservation.
func Says(message, phrase string) bool {
	return slices.ContainsFunc(sentences(message), func(s sentence) bool {
		return !s.question && !s.hedged() && !exceptions.in(s.words) && !contrasts.in(s.words) && !deciding[Reply].dismiss.in(s.words) &&
			strings.Contains(spaced(s.words), " "+phrase+" ")
	})
}

func spaced(words []string) string { return " " + strings.Join(words, " ") + " " }

// A sentence counts a comma as a word.
type sentence struct {
	words    []string
	question bool
}

func (s sentence) hedged() bool { return denials.in(s.words) || conditions.in(s.words) }

// foreign reports whether a sentence has unknown words, and none that shows it to be
// English or German. They could take a reply back: "ok, mais pas maintenant".
func (s sentence) foreign() bool {
	understood := func(word string) bool {
		return word == "," || courtesies.has(word) || strings.ContainsAny(word, "0123456789") && len(word) == utf8.RuneCountInString(word) ||
			deciding[Reply].approve.has(word) || deciding[Reply].dismiss.has(word)
	}
	native := slices.ContainsFunc([]list{natives, whole, deciding[Order].approve, deciding[Order].dismiss, deciding[Hint].approve},
		func(l list) bool { return l.in(s.words) })
	return !native && slices.ContainsFunc(s.words, func(word string) bool { return !understood(word) })
}

func sentences(message string) (all []sentence) {
	ends := strings.NewReplacer("'", "", "’", "", ",", " , ", ". ", "\n", "!", "\n", "?", "?\n", ";", "\n")
	fenced := false
	for line := range strings.Lines(strings.ToLower(message)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if fenced || strings.HasPrefix(line, ">") {
			continue
		}
		for text := range strings.Lines(ends.Replace(line)) {
			plain := spaced(strings.FieldsFunc(text, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.N) && c != '-' && c != ',' }))
			for idiom := range slices.Chunk(idioms, 2) {
				plain = strings.ReplaceAll(plain, " "+idiom[0]+" ", " "+idiom[1]+" ")
			}
			if words := strings.Fields(plain); len(words) > 0 {
				all = append(all, sentence{words, strings.Contains(text, "?") || questions.has(words[0])})
			}
		}
	}
	return all
}

// decisions gives a phrase with no verdict of its own to the one before ("apply
// a, b"), or else to the one after ("a, b übernehmen").
func (s sentence) decisions() (all []Decision) {
	var waiting []string
	open := false // the last decision takes further words
	for _, words := range s.phrases() {
		d, last := decide(words)
		switch {
		case exceptions.has(words[0]) || contrasts.has(words[0]) && d.Verdict == None:
			d.Verdict, last = Except, false
		case d.Verdict == None && open:
			all[len(all)-1].Words = append(all[len(all)-1].Words, words...)
			continue
		case d.Verdict == None:
			waiting = append(waiting, words...)
			continue
		case s.hedged():
			d.Verdict = Withhold
		}
		d.Words = slices.Concat(waiting, words)
		all, open, waiting = append(all, d), !last || len(d.Words) == 1, nil
	}
	if waiting != nil {
		all = append(all, Decision{Words: waiting})
	}
	return all
}

func (s sentence) phrases() [][]string {
	all := [][]string{nil}
	for _, word := range s.words {
		if joints.has(word) || exceptions.has(word) || contrasts.has(word) {
			all = append(all, nil)
		}
		if !joints.has(word) {
			all[len(all)-1] = append(all[len(all)-1], word)
		}
	}
	return slices.DeleteFunc(all, func(words []string) bool { return words == nil })
}

// decide goes by the most forceful word of a phrase, and tells whether that ends it.
func decide(words []string) (d Decision, last bool) {
	end := len(words) - 1
	for force := Order; force >= Reply; force-- {
		looked := words
		if force == Reply { // "the ok button" is no reply
			looked = []string{words[0], words[end]}
		}
		yes, no := deciding[force].approve.in(looked), deciding[force].dismiss.in(looked)
		switch {
		case yes && (no || slices.Contains(words, "no")), no && slices.Contains(words[1:], "no") && force != Reply:
			d.Verdict = Withhold
		case yes:
			d.Verdict = Approve
		case no:
			d.Verdict = Dismiss
		default:
			continue
		}
		d.Force = force
		return d, deciding[force].approve.has(words[end]) || deciding[force].dismiss.has(words[end])
	}
	return d, false
}
