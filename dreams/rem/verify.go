package rem

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
	"github.com/somora/somora/wiki/facts"
)

// The sizes in bytes of a finding's texts.
const (
	maxFact  = 1000
	maxQuote = 1000
)

// A source is a session or a note.
type source struct {
	Path    string `json:"path"`
	Session string `json:"session,omitempty"` // agent/id
	private bool
}

func (s source) title() string { return vault.BareName(s.Path) }

// A finding is a claim that code has checked. Its exported fields are the payload
// that a tick gets.
type finding struct {
	source
	Note     string    `json:"note,omitempty"` // in which a session's message was typed
	Topic    string    `json:"topic"`
	Quote    string    `json:"quote"`
	StatedAt time.Time `json:"statedAt"`
	Replaces string    `json:"replaces,omitempty"` // the line that it corrects
	Private  bool      `json:"private,omitempty"`

	fact       string
	importance float64
	trusted    bool   // no text from outside was beside its quote, whose order and denial it keeps
	wished     bool   // the user asked for it to be remembered
	corrects   string // the path of the note that holds Replaces

	perhaps      bool   // the model takes it for known, and code cannot confirm that
	like, likeIn string // the closest line that may be shown, and the path of its note
}

// verify holds a claim against what was read, or says why it is dropped.
func verify(c claim, from source, part []message) (_ *finding, fault string) {
	fact, quote := note.OneLine(c.Fact), note.OneLine(c.Evidence)
	said, quoted := facts.Read(fact), facts.Read(quote)
	if len(said.Words)+len(said.Facts) == 0 || len(fact) > maxFact || strings.HasSuffix(fact, "?") {
		return nil, "it is no short statement"
	}
	at := slices.IndexFunc(part, func(m message) bool { return m.quotable() && quotes(m.text, quote) })
	if at < 0 {
		return nil, "its quote is not in the user's own words"
	}
	if quoted.Shared(said) == 0 && !slices.ContainsFunc(said.Facts, quoted.States) {
		return nil, "its quote is about something else"
	}

	users, answers := &facts.Text{}, &facts.Text{}
	if from.Session == "" {
		users = facts.Read(from.title())
	}
	for _, m := range part {
		if m.user {
			users.Include(facts.ReadAll(m.text))
		} else {
			answers.Include(facts.ReadAll(m.text))
		}
	}
	// A reply such as "yes, take the Vaillant" may borrow from the answer before it.
	borrowed := &facts.Text{}
	if at > 0 && !part[at-1].user && !strings.HasSuffix(quote, "?") {
		borrowed = facts.ReadAll(part[at-1].text)
	}
	for _, f := range said.Facts {
		if !users.States(f) && !borrowed.States(f) {
			return nil, "the user did not say " + f.Text
		}
		if !f.Denied && denies(quoted, f) {
			return nil, "the user said that it is not " + f.Text
		}
	}
	own := users.Shared(said)
	if answers.Include(users); answers.Shared(said)-own > own {
		return nil, "it repeats the assistant"
	}
	doubtful := facts.Twisted(quote, fact) || said.Negated != quoted.Negated && !wiki.Corrects(quote)
	return &finding{
		source: from, Note: part[at].note, Topic: note.OneLine(c.Topic), Quote: dreams.Clip(quote, maxQuote), StatedAt: part[at].at, Private: from.private,
		fact: fact, importance: min(max(c.Importance, 1), 3), trusted: part[at].trusted && !doubtful,
	}, ""
}

// denies tells whether a text names a fact only to say that it is wrong.
func denies(text *facts.Text, f facts.Fact) (denied bool) {
	for _, own := range text.Facts {
		if sameFact(own, f) {
			if denied = own.Denied; !denied {
				break
			}
		}
	}
	return denied
}

func sameFact(a, b facts.Fact) bool {
	return a.Kind == b.Kind && facts.Read(a.Text).States(b) && facts.Read(b.Text).States(a)
}

var wish = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:and|also|oh|ok|okay|please|und|bitte),? )*` +
		`(?:remember(?: that |(?: this)?: ?)|(?:don['’]t forget|do not forget|keep in mind) that |` +
		`(?:merke? dir|vergiss nicht)(?: bitte)?(?:,? dass |: ?))(.*[^?])$`)
})

// withWishes marks what the user asked to have remembered, and adds it if the
// model has passed it over. Nobody will check such a finding, so the model's
// wording stays only if it is the user's, told of them.
func withWishes(found []*finding, from source, part []message) []*finding {
	for _, m := range part {
		if !m.quotable() || !m.trusted {
			continue
		}
		for _, sentence := range facts.Sentences(m.text) {
			match := wish().FindStringSubmatch(sentence)
			if match == nil || len(sentence) > maxFact {
				continue
			}
			wanted := facts.Read(match[1])
			if len(wanted.Words)+len(wanted.Facts) == 0 {
				continue
			}
			own := &finding{source: from, Note: m.note, Quote: sentence, StatedAt: m.at, fact: strings.TrimSpace(match[1]), importance: 4, trusted: true, wished: true}
			found = slices.DeleteFunc(found, func(f *finding) bool {
				said := facts.Read(f.fact)
				if !f.StatedAt.Equal(m.at) || !quotes(sentence, f.Quote) && (!quotes(f.Quote, match[1]) || 2*wanted.Shared(said) <= len(said.Words)) {
					return false
				}
				if own.Topic = cmp.Or(own.Topic, f.Topic); sameButPerson(f.fact, match[1]) {
					own.fact = f.fact
				}
				return true
			})
			found = append(found, own)
		}
	}
	return found
}
