package wiki

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/wiki/facts"
)

// Code cannot tell whether other words mean the same. So a model's line stands
// only if it has the gist of its source, and otherwise gives way to the source's
// own sentences. Where those will not do, in a translation or a correction, the
// line must keep their order and denials, and they go to the timeline.

// A proposal is a line that a model's edit puts on the page.
type proposal struct {
	text, was string // was is the line that it replaces
	code      bool
	tells     []*sentence // those of the source that it has in other words
}

// A sentence is one of a source.
type sentence struct {
	statement
	under   string // the heading, item or sentence without which it could be misread
	needs   bool   // and that must be said with it
	carried bool
}

var datePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\**\d{4}-\d\d-\d\d\**(?: [—–-]|:\**) `) })

// A retelling holds the lines of one change against its source.
type retelling struct {
	subject   []string // the words of the page's title
	sentences []*sentence
	byGist    map[string][]*sentence
	source    *facts.Text
}

// key returns the gist of a sentence less the page's subject at its start,
// which a line on that page need not repeat.
func (r *retelling) key(text string) (key string, ofSubject bool) {
	words := facts.Gist(text)
	for len(words) > 1 && slices.Contains(r.subject, words[0]) {
		words, ofSubject = words[1:], true
	}
	return strings.Join(words, " "), ofSubject
}

func isPronoun(word string) bool {
	return slices.Contains([]string{"he", "she", "it", "they", "his", "her", "its", "their", "er", "sie", "es", "sein", "seine", "ihr", "ihre"}, word)
}

func newRetelling(page *document, title, source string) *retelling {
	r := &retelling{subject: facts.Gist(title), byGist: map[string][]*sentence{}, source: facts.ReadAll(source)}
	d, headings := parseDocument([]byte(source)), 0
	for _, l := range d.lines {
		headings += min(l.level, 1)
	}
	ofSubject := true
	for i, place := range places(d.lines) {
		l := d.lines[i]
		if l.level > 0 || isFence(l.text) {
			continue
		}
		texts := []string{content(l.text)}
		if !l.code {
			texts = facts.Sentences(texts[0])
		}
		for k, text := range texts {
			s := &sentence{statement: statement{text: text}, under: cmp.Or(place.item, place.heading)}
			if about, _ := r.key(s.under + " x"); about == "x" {
				s.under = ""
			}
			s.needs = s.under != "" && place.item == "" && headings > 1 && page.find(place.heading) < 0 && !l.code
			key, named := r.key(text)
			keys := []string{key}
			switch first, rest, _ := strings.Cut(key, " "); {
			case key == "":
				continue
			case !isPronoun(first):
				ofSubject = named
			case ofSubject:
				keys = append(keys, rest)
			case k > 0:
				s.under = texts[k-1]
			}
			if whole, _ := r.key(s.under + " " + text); s.needs {
				keys = []string{whole}
			} else if s.under != "" {
				keys = append(keys, whole)
			}
			for _, key := range keys {
				r.byGist[key] = append(r.byGist[key], s)
			}
			r.sentences = append(r.sentences, s)
		}
	}
	return r
}

func isFence(text string) bool {
	text = strings.TrimLeft(text, " \t>")
	return strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
}

// carries returns the source's sentences that a line has, and whether it says
// nothing else than those and what the line was.
func (r *retelling) carries(text, was string) (found []*sentence, only bool) {
	if key, _ := r.key(text); r.byGist[key] != nil || key == "" {
		return r.byGist[key], true
	}
	date, kept := datePrefix().FindString(text), facts.Sentences(was)
	only = true
	for _, part := range facts.Sentences(text[len(date):]) {
		key, _ := r.key(part)
		found, only = append(found, r.byGist[key]...), only && (r.byGist[key] != nil || slices.Contains(kept, part))
	}
	return found, only && r.dates(date, found)
}

// dates reports whether a date may head some sentences: it is not that of another.
func (r *retelling) dates(prefix string, told []*sentence) bool {
	return !slices.ContainsFunc(facts.Read(prefix).Facts, func(date facts.Fact) bool {
		return r.source.States(date) && !slices.ContainsFunc(told, func(s *sentence) bool { return s.facts().States(date) })
	})
}

// ownWords returns what is to stand in the place of the model's lines, by their
// text, and the source's sentences that go to the timeline. Unless it insists,
// it gives reasons where only the model can put a line right.
func (e *editor) ownWords(old *document, title, source string, insist bool) (instead map[string]string, quotes, reasons []string) {
	r := newRetelling(e.document, title, source)
	timeline := old.inTimeline()
	for i, l := range old.lines {
		if s := (statement{key: normal(l.text), inTimeline: timeline[i]}); l.level == 0 && !s.retired() && !isSourceNote(l.text) {
			found, _ := r.carries(content(l.text), "")
			carry(found)
		}
	}
	var doubtful []*proposal
	var written facts.Text
	for _, p := range e.proposals {
		if found, only := r.carries(p.text, p.was); only {
			carry(found)
		} else {
			doubtful = append(doubtful, p)
			written.Include(facts.Read(p.text))
		}
	}
	for _, s := range r.assign(doubtful, written.Translates(r.source)) {
		quotes = append(quotes, tell([]*sentence{s}, ""))
	}
	instead, page := map[string]string{}, sync.OnceValue(func() *facts.Text { return facts.ReadAll(string(old.bytes())) })
	for _, p := range doubtful {
		date := datePrefix().FindString(p.text)
		own := tell(p.tells, p.text)
		if own != "" && r.dates(date, p.tells) && !strings.HasPrefix(own, date) {
			own = date + own
		}
		translated := written.Translates(r.source)
		switch {
		case p.code || !translated && !Corrects(own) && !p.keepsMore(r):
			instead[p.text] = own
		case p.faithful(r, page(), title, translated):
			if !p.isCorrected(r) {
				quotes = append(quotes, tell(p.tells, p.text))
			}
		case insist && !Corrects(own):
			instead[p.text] = own
		default:
			reasons = append(reasons, fmt.Sprintf("%q does not say what the note does: keep its words and their order, and change nothing else of a line.", p.text))
		}
	}
	return instead, quotes, reasons
}

func carry(found []*sentence) {
	for _, s := range found {
		s.carried = true
	}
}

// assign gives each sentence that no line carries to the line that is most like
// it, and returns those that none is like.
func (r *retelling) assign(lines []*proposal, translated bool) (left []*sentence) {
	read := make([]*facts.Text, len(lines))
	for i, p := range lines {
		read[i] = facts.Read(p.text)
	}
	for _, s := range r.sentences {
		if s.carried {
			continue
		}
		best, most := -1, 0
		for i, p := range lines {
			// Of lines that are as like it, one that has no sentence yet.
			if n := 2*read[i].Likeness(s.facts()) + 1 - min(len(p.tells), 1); n > most && (n > 1 || translated) {
				best, most = i, n
			}
		}
		if best < 0 {
			left = append(left, s)
		} else {
			lines[best].tells = append(lines[best].tells, s)
		}
	}
	return left
}

// tell joins sentences, each after what it stands under if it needs that or the
// model's line has it.
func tell(list []*sentence, line string) string {
	var parts []string
	under, read := "", facts.Read(line)
	for _, s := range list {
		if s.under != under && !slices.Contains(parts, s.under) && (s.needs || read.Likeness(facts.Read(s.under)) > 0) {
			parts, under = append(parts, strings.TrimRight(s.under, ":.")+":"), s.under
		}
		parts = append(parts, s.text)
	}
	return strings.Join(parts, " ")
}

// keepsMore reports whether a replacement keeps words of the old line that the
// source lacks, or is one value for another that the source calls wrong.
func (p *proposal) keepsMore(r *retelling) bool {
	was := facts.Gist(p.was)
	return p.isCorrected(r) || slices.ContainsFunc(facts.Gist(p.text), func(word string) bool {
		return slices.Contains(was, word) && !slices.Contains(r.subject, word) && !r.source.Covers(facts.Read(word))
	})
}

// isCorrected reports whether a replacement does all that "14 March, not
// 4 March" asks, and no more.
func (p *proposal) isCorrected(r *retelling) bool {
	if len(p.tells) != 1 || p.was == "" {
		return false
	}
	said, was, now := facts.Gist(p.tells[0].text), facts.Gist(p.was), facts.Gist(p.text)
	at := slices.IndexFunc(said, func(word string) bool { return word == "not" || word == "nicht" || word == "statt" })
	lacks := func(in ...[]string) func(string) bool {
		return func(word string) bool { return !isPronoun(word) && !slices.Contains(slices.Concat(in...), word) }
	}
	return at > 0 && at < len(said)-1 && slices.ContainsFunc(said[at+1:], lacks(now)) && !slices.ContainsFunc(said[at+1:], lacks(was)) &&
		!slices.ContainsFunc(said[:at], lacks(now, r.subject)) && !slices.ContainsFunc(now, lacks(was, said[:at]))
}

// faithful reports whether a line that cannot be in the source's words has its
// names and figures in their places, its denial and, in one language, no new word.
func (p *proposal) faithful(r *retelling, page *facts.Text, title string, translated bool) bool {
	said, now := tell(p.tells, ""), facts.Read(p.text)
	var known facts.Text
	known.Include(page)
	known.Include(r.source)
	if said == "" || !translated && known.Shared(now) < len(now.Words) {
		return false
	}
	whole := p.text
	if now.Shared(facts.Read(title)) == 0 {
		whole = title + " " + p.text
	}
	denies := facts.Read(said).Negated && !Corrects(said) && !p.isCorrected(r)
	return !facts.Twisted(said, whole) && !facts.Twisted(p.was, p.text) && (now.Negated == denies || now.Negated && facts.Read(p.was).Negated)
}
