package note_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/vault/note"
)

func FuzzAnswer(f *testing.F) {
	f.Add("---\na: b\n---\n- [ ] @me one\r\n  two >>\r\ntext\n> quote\n@you q »\n> [!somora] you\n> old")
	f.Add("> [!somora] a\n> said\n\t@a indented under an answer >>")
	f.Add("<div>\n\t@a q >>")
	f.Add(" > an indented quote\n\t@a q >>")
	f.Fuzz(func(t *testing.T, text string) {
		src := []byte(text)
		asked := note.Parse(src).Requests()
		for _, req := range asked {
			if req.Ignored != "" || req.Mark.Empty() {
				continue
			}
			out := note.Answer(src, req, "T", "B")
			rest := text[req.Mark.End:]
			if !req.Answer.Empty() {
				rest = text[req.Answer.End:]
			}
			// Only blanks may differ: the user's other bytes are the same, in their order.
			bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
			if bare(string(out)) != bare(text[:req.Mark.Start]+">[!somora]T>B"+rest) {
				t.Fatalf("%q became %q", text, out)
			}
			line := strings.LastIndexAny(text[:req.Span.Start], "\r\n") + 1
			if next := strings.IndexAny(rest, "\r\n"); !strings.HasPrefix(string(out), text[:line]) || next >= 0 && !strings.HasSuffix(string(out), rest[next:]) {
				t.Fatalf("%q became %q, with other lines changed", text, out)
			}
			if last := req.Text[strings.LastIndexByte(req.Text, '\n')+1:]; strings.Trim(last, "$=-*_+#.)0123456789 \t") == "" {
				continue // without its mark that line is a rule, a bullet or the like
			}
			if req.Line != req.EndLine && len(note.Parse([]byte(req.Text[strings.LastIndexByte(req.Text, '\n')+1:])).Requests()) > 0 {
				continue // without its mark that line is a bare @name, which begins a request of its own
			}
			if !slices.ContainsFunc(note.Parse(out).Requests(), func(r note.Request) bool {
				return r.Text == req.Text && r.Mark.Empty() && !r.Answer.Empty()
			}) {
				t.Fatalf("%q became %q, where the request has no answer", text, out)
			}
		}
	})
}

func FuzzSetProperty(f *testing.F) {
	f.Add("\ufeff---\r\n# c\r\nK: old # why\r\nlist:\r\n  - a\r\nb: |\r\n  x\r\n---\r\nbody", "a: 'b'")
	f.Fuzz(func(t *testing.T, text, value string) {
		out, err := note.SetProperty([]byte(text), "k", value)
		if err != nil || strings.TrimSpace(value) == "" {
			return
		}
		before, after := note.Parse([]byte(text)), note.Parse(out)
		body := text[before.Frontmatter.End:]
		if before.Frontmatter.Empty() {
			body = strings.TrimPrefix(text, "\ufeff")
		}
		if string(out[after.Frontmatter.End:]) != body || !slices.Contains(after.Strings("k"), strings.ToValidUTF8(value, "\ufffd")) {
			t.Fatalf("%q became %q", text, out)
		}
	})
}

func TestBodyIsTheSameHoweverSaved(t *testing.T) {
	for _, form := range saved("---\na: b\n---\none %%c%%\ntwo\n") {
		equal(t, form, note.Parse([]byte(form)).Body(), "one \ntwo")
	}
}

func TestPrivateAnswerIsLeftOutWhereverItStands(t *testing.T) {
	for _, around := range [][2]string{{"", ""}, {"```\n", ""}, {"%%\n", ""}, {"text\n\n", "    "}, {"", "> "}} {
		lead := "\n" + around[1]
		for _, text := range saved(around[0] + lead + "> [!somora] a" + lead + "> > secret" + lead + "> " + note.PrivateMark + "\nmine\n> [!somora] b\n> open") {
			if got := note.WithoutPrivateAnswers(text); strings.Contains(got, "secret") || !strings.Contains(got, "mine") || !strings.Contains(got, "open") {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
}
