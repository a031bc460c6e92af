package review

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestNoTextCanForgeHideOrTickABox(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n\n", "\r", " ", "\t", "word", "- [x] ", "- [ ] ", "[x]", "%%", "%", "%%k3f9x-2%%", "%%k3f9x-all-9%%", "%%k3f9x-1=1%%",
		"`", "```", "````", "```dataviewjs", "~~", "~~~", "<!--", "<%", "<", "$$", "> ", "@somora hi >>", "![](http://example.com/a)", "\x00", "\\", "---", "= 1", guard,
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 10), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		hostile := &entry{Note: "k3f9x", Seq: 1, State: Pending, Outcomes: 1, Outcome: text.Draw(t, "outcome"), Finding: Finding{
			Title: text.Draw(t, "title"), Body: text.Draw(t, "body"), Text: text.Draw(t, "text") + "end",
			Members: []Member{{Title: text.Draw(t, "member")}},
		}}
		s := &sheet{ID: "k3f9x", Series: Series{Intro: text.Draw(t, "intro")}, entries: []*entry{
			hostile, {Note: "k3f9x", Seq: 2, State: Pending, Finding: Finding{Title: "plain"}},
		}}
		b := &Board{words: &english}
		src := b.render(parse(b.skeleton(s)), s)
		p, n := parse(src), note.Parse(src)
		edit, err := p.edit(hostile)
		switch {
		case len(n.Tasks) != 5 || len(tagPattern().FindAll(src, -1)) != 6:
			t.Fatalf("the boxes are %+v in\n%s", n.Tasks, src)
		case len(b.decisions(p, s)) > 0 || len(p.struck(hostile)) > 0 || edit != "" || err != nil:
			t.Fatalf("something is decided, struck or edited (%q, %v) in\n%s", edit, err, src)
		case strings.Contains(string(src), "<%") || string(b.render(p, s)) != string(src):
			t.Fatalf("it is not inert, or not stable:\n%s", src)
		}
		for _, r := range n.Requests() {
			if r.Ignored == "" {
				t.Fatalf("it holds a request:\n%s", src)
			}
		}
	})
}
