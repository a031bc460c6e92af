package lucid

import (
	"context"
	"slices"
	"strings"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/wiki"
	"github.com/somora/somora/wiki/facts"
)

const (
	// passageSize is the number of bytes after which a section's next line starts a new passage.
	passageSize = 700
	// partners is how many passages of other pages one is compared with.
	partners = 2
)

// A passage is some lines of one section. Its digest is of what they say, so a
// move or a new link leaves it the same.
type passage struct {
	page         *wiki.Page
	lines        []wiki.Statement
	text, digest string
	read         *facts.Text
}

func (p *passage) about() string {
	return strings.TrimSuffix(p.page.Title+" › "+p.lines[0].Section, " › ")
}

func (p *passage) facts() *facts.Text {
	if p.read == nil {
		p.read = facts.Read(strings.ReplaceAll(p.text, "\n", ". "))
	}
	return p.read
}

// passages cuts pages into passages, each page once.
type passages map[*wiki.Page][]*passage

func (all passages) of(page *wiki.Page) []*passage {
	list, ok := all[page]
	if ok {
		return list
	}
	for _, line := range page.Statements() {
		if line.Plain == "" {
			continue
		}
		if n := len(list); n == 0 || len(list[n-1].text) > passageSize || list[n-1].lines[0].Section != line.Section {
			list = append(list, &passage{page: page})
		}
		p := list[len(list)-1]
		p.lines, p.text = append(p.lines, line), p.text+line.Plain+"\n"
	}
	for _, p := range list {
		p.text = strings.TrimSpace(p.text)
		p.digest = dreams.Digest(page.Title, p.text)
	}
	all[page] = list
	return list
}

// partnersOf returns the passages that could contradict p: the closest that
// recall finds in any folder, and one of its own page, if code agrees that they
// speak of the same thing.
func (j *judge) partnersOf(ctx context.Context, p *passage) (list []*passage, err error) {
	hits, err := dreams.Related(ctx, j.Index, recall.Query{
		Text: p.page.Title + " " + p.text, Limit: 12, AllPassages: true, PublicOnly: !j.worker.Local(), Private: p.page.Private,
	})
	for _, hit := range hits {
		page := j.view.PageAt(hit.Path)
		if page == nil || page == p.page || len(list) == partners {
			continue
		}
		inHit := slices.DeleteFunc(slices.Clone(j.passages.of(page)), func(o *passage) bool {
			return o.lines[0].Line > hit.EndLine || o.lines[len(o.lines)-1].Line < hit.Line || slices.Contains(list, o)
		})
		if o := closest(p, inHit); o != nil {
			list = append(list, o)
		}
	}
	if o := closest(p, j.passages.of(p.page)); o != nil {
		list = append(list, o)
	}
	return list, err
}

func closest(p *passage, others []*passage) (best *passage) {
	most := 0
	for _, o := range others {
		if n := overlap(p, o); n > most {
			best, most = o, n
		}
	}
	return best
}

// overlap is positive for passages that may be about one thing: one names the
// other's page, or two of their lines have much in common. Pages of one kind
// share their labels, as "Birthday:", so it takes a name for that.
func overlap(a, b *passage) int {
	if a.text == b.text {
		return 0
	}
	shared := a.facts().Shared(b.facts())
	titleA, titleB := facts.Read(a.page.Title), facts.Read(b.page.Title)
	if a.page == b.page {
		return shared - a.facts().Shared(titleA) - 1 + sameLabel(a, b)
	}
	if names(a, titleB) || names(b, titleA) || titleA.Covers(titleB) || titleB.Covers(titleA) {
		return 10 + shared
	}
	name := slices.ContainsFunc(a.facts().Facts, func(f facts.Fact) bool { return f.Kind == facts.Name && b.facts().States(f) })
	if shared >= 3 && name || shared >= 2 && 2*shared > min(len(a.facts().Words), len(b.facts().Words)) {
		return shared
	}
	return 0
}

// names reports whether a passage has half the words of a title: "pump" for "Heat pump".
func names(p *passage, title *facts.Text) bool {
	return len(title.Words) > 0 && 2*p.facts().Shared(title) >= len(title.Words)
}

func sameLabel(a, b *passage) int {
	for _, line := range a.lines {
		if label, _, ok := strings.Cut(line.Plain, ": "); ok && strings.Contains("\n"+b.text, "\n"+label+": ") {
			return 2
		}
	}
	return 0
}
