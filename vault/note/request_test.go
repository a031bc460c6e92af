package note_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestRequests(t *testing.T) {
	for src, want := range map[string]string{
		"@Researcher what now? >>":                         "1-1 researcher|what now?| >>",
		"text\n@a: q»  \t\n@b, r ;;":                       "2-2 a|q|» / 3-3 b|r| ;;",
		"- [ ] @a q >>\n12) @b r >>\n\t* @c s >>":          "1-1 a|q| >> / 2-2 b|r| >> / 3-3 c|s| >>",
		"@a one\n  two >>\nmine":                           "1-2 a|one\ntwo| >>",
		"@a one\ntwo >>\n---":                              "1-2 a|one\ntwo| >>",
		"@a one  \n>>\nmine":                               "1-2 a|one|\n>>",
		"@a\none\n »":                                      "1-3 a|one|\n »",
		"@a q >> >>":                                       "1-1 a|q| >> >>",
		"@somora锅炉呢？>>":                                    "1-1 somora|锅炉呢？|>>",
		"@a half\n@b whole >>":                             "1-1 a|half| / 2-2 b|whole| >>",
		"@a q\nmine\n\nlater >>":                           "1-1 a|q|",
		"- @a q\n- next >>":                                "1-1 a|q|",
		"@a q\n# Head >>":                                  "1-1 a|q|",
		"@a q >> not the end":                              "1-1 a|q >> not the end|",
		"@a « oui »\n\n@a Vec<Vec<u8>>\n\n@a »so« »":       "1-1 a|« oui »| / 3-3 a|Vec<Vec<u8>>| / 5-5 a|»so«| »",
		"ask @a q >>\n@a.org q >>\n\\@a q >>\n@ a >>":      "",
		"@a one\ntwo\n> [!somora] a\n> x\nmine":            "1-2 a|one\ntwo| answer 4",
		"@a q\n\n> [!somora] a\n>\n> x\n\n> mine":          "1-1 a|q| answer 5",
		"@a q >>\n\n> [!somora] kept":                      "1-1 a|q| >>",
		"@a q >>\n> [!SOMORA]- a\n> @b x >>\n> [!tip] own": "1-1 a|q| >> answer 3",
		"@a q\n> [!somora] a\n> x\n@a r\ns >>":             "1-1 a|q| answer 3 / 4-5 a|r\ns| >>",
		"```\n@a q >>\n@unmarked\n```\n\n    @b r >>":      "2-2 a|q| >> code / 6-6 b|r| >> code",
		"<pre>\n\n@a q >>\n</pre>":                         "3-3 a|q| >> code",
		"> @a q\n> r >>\n- > @b s >>":                      "1-2 a|q\nr| >> quote / 3-3 b|s| >> quote",
		"%%\n@a q >>\n%%\n<!--\n\n@b r >>\n-->":            "2-2 a|q| >> comment / 6-6 b|r| >> comment",
		"@a q %% note >>\n%%":                              "1-1 a|q %% note| >> comment",
		"---\n@a q >>\n---\n":                              "2-2 a|q| >> frontmatter",
	} {
		for _, form := range saved(src) {
			var got []string
			for _, r := range note.Parse([]byte(form)).Requests(";;", "") {
				s := fmt.Sprintf("%d-%d %s|%s|%s %s", r.Line, r.EndLine, r.Agent, r.Text, lineFeeds(cut(form, r.Mark)), r.Ignored)
				if !r.Answer.Empty() {
					s += fmt.Sprint("answer ", r.AnswerEndLine)
				}
				got = append(got, strings.TrimSuffix(s, " "))
			}
			if strings.Join(got, " / ") != want {
				t.Errorf("%q:\n got %q\nwant %q", form, got, want)
			}
		}
	}
}

func TestAnswer(t *testing.T) {
	for src, want := range map[string]string{
		"@a q? >>":                           "@a q?\n> [!somora] T\n> B",
		"x\n@a q >>  \n":                     "x\n@a q  \n> [!somora] T\n> B\n",
		"@a q >>\nmine":                      "@a q\n> [!somora] T\n> B\n\nmine",
		"@a q >>\n> quote":                   "@a q\n> [!somora] T\n> B\n\n> quote",
		"@a q\n>>\n\nmine":                   "@a q\n> [!somora] T\n> B\n\nmine",
		"- x\n\t- [ ] @a q >>\n\t- y":        "- x\n\t- [ ] @a q\n\t  > [!somora] T\n\t  > B\n\t- y",
		"x\n      @a q >>":                   "x\n      @a q\n> [!somora] T\n> B",
		"@a q >>\n> [!somora] old\n> o\n\nz": "@a q\n> [!somora] T\n> B\n\nz",
		"@a q\n\n> [!somora] old\n> o\n":     "@a q\n\n> [!somora] T\n> B\n",
		"> [!somora] a\n> o\n@a r >>\n":      "> [!somora] a\n> o\n\n@a r\n> [!somora] T\n> B\n",
		"<div>\n@a r >>\n":                   "<div>\n\n@a r\n> [!somora] T\n> B\n",
	} {
		for i, form := range saved(src) {
			if !strings.Contains(src, "\n") && i > 0 {
				break
			}
			got := note.Answer([]byte(form), note.Parse([]byte(form)).Requests()[0], " T\n", "\nB\r\n")
			equal(t, form, string(got), saved(want)[i])
		}
	}
}

var (
	around = rapid.SliceOfN(rapid.SampledFrom([]string{
		"", "", "text", "# Head", "- item", "  more", "1. one", "> quote", "> [!tip] own", "***", "```\ncode\n```", "%% c %%",
		"| a |\n|---|", "<div>", "@other asks >>", "@other asked\n> [!somora] other\n> said",
	}), 0, 4)
	asking = rapid.SampledFrom([]string{"@me q", "@Me: one\ntwo", "- @me q", "- [ ] @me one\n  two", "1. @me q", "- up\n\t- @me q"})
	marks  = rapid.SampledFrom([]string{" >>", ">>", " »", "\t;;", "\n>>"})
)

func mine(t *rapid.T, src []byte) note.Request {
	requests := note.Parse(src).Requests(";;")
	i := slices.IndexFunc(requests, func(r note.Request) bool { return r.Agent == "me" && r.Ignored == "" })
	if i < 0 {
		t.Fatalf("no request in %q", src)
	}
	return requests[i]
}

func TestAnswerChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request := asking.Draw(t, "request") + marks.Draw(t, "mark") + rapid.SampledFrom([]string{"", "  "}).Draw(t, "blanks")
		text := strings.Join(slices.Concat(around.Draw(t, "before"), []string{request}, around.Draw(t, "after")), "\n")
		src := rapid.SampledFrom(saved(text)).Draw(t, "src")
		asked := mine(t, []byte(src))
		body := note.Inert(markdown.Draw(t, "body"))
		out := note.Answer([]byte(src), asked, "me", body)

		answered := mine(t, out)
		if answered.Answer.Empty() || !answered.Mark.Empty() || answered.Text != asked.Text {
			t.Fatalf("%q: asked %+v, answered %+v", out, asked, answered)
		}
		equal(t, "requests", len(note.Parse(out).Requests(";;")), len(note.Parse([]byte(src)).Requests(";;")))

		// Take out the callout, and the blank lines that may set it off, and put the mark back.
		eol := "\n"
		if i := strings.IndexByte(src, '\r'); i >= 0 {
			eol = src[i : i+1+strings.Count(src[i:min(len(src), i+2)], "\n")]
		}
		head := strings.TrimSuffix(string(out[:answered.Answer.Start]), eol)
		if answered.Line > asked.Line {
			at := strings.LastIndex(head[:answered.Span.Start], eol)
			head = head[:at] + head[at+len(eol):]
		}
		head = head[:asked.Mark.Start] + cut(src, asked.Mark) + head[asked.Mark.Start:]
		tail := strings.TrimLeft(string(out[answered.Answer.End:]), " \t")
		if head+tail != src && head+strings.TrimPrefix(tail, eol) != src {
			t.Fatalf("%q became %q", src, out)
		}

		placeholder := note.Answer([]byte(src), asked, "working", "…")
		equal(t, "replaced", string(note.Answer(placeholder, mine(t, placeholder), "me", body)), string(out))
	})
}

func TestRequestAfterNoBreakSpaces(t *testing.T) {
	for _, lead := range []string{"-\u00a0", "- \u00a0", "1.\u00a0", "- [ ]\u00a0", "-\u00a0[ ]\u00a0", "\u00a0", "\u3000"} {
		line := lead + "@ann when? >>"
		if found := note.Parse([]byte(line)).Requests(); len(found) != 1 || found[0].Text != "when?" {
			t.Errorf("%q holds %+v", line, found)
		}
		if found := note.Parse([]byte(note.Inert(line))).Requests(); len(found) != 0 {
			t.Errorf("%q is still a request when inert: %+v", line, found)
		}
	}
}
