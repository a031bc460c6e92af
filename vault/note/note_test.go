package note_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// saved returns a text in the forms that editors save it in.
func saved(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return []string{text, crlf, "\ufeff" + text, "\ufeff" + crlf, strings.ReplaceAll(text, "\n", "\r")}
}

func shown(n *note.Note) string {
	var lines []string
	for _, l := range n.Lines {
		lines = append(lines, fmt.Sprintf("%d%s %s", l.No, []string{"", "h", "c", "t"}[l.Kind], l.Text))
	}
	return strings.Join(lines, "; ")
}

func TestLines(t *testing.T) {
	blob := strings.Repeat("iVBORw0KGgoAAAANSUhEUg+/", 5)
	for src, want := range map[string]string{
		"# Title ##\n\nOne\ntwo\n\nSetext\n===":                    "1h Title; 3 One; 4 two; 6h Setext",
		"**b**old *i* _u_ ==hi== ~~no~~ ***x*** **a*b*c**":         "1 bold i u hi no x abc",
		"snake_case_name 2*3*4 a * b == c ~5":                      "1 snake_case_name 2*3*4 a * b == c ~5",
		"[[A/Boiler]] [[B|label]] [[C#Head]] [[D#^id]] ![[E]]":     "1 Boiler label C > Head D E",
		"![[a.png|100x50]] ![[b.png|A red valve|20]]":              "1 A red valve",
		"[label](https://x.org/a_(b) \"t\") ![a cat](c.png) x":     "1 label a cat x",
		"![IMG_1.png](a.png) [![Stars](https://b)](https://c)":     "1 Stars",
		"See https://x.org/a?b=c, or <https://y.org> (ftp://z).":   "1 See , or ().",
		"见https://x.org/a的说明":                                      "1 见的说明",
		"[ref][a] m[i][j]\n\n[a]: https://x.org\n[b]: plain words": "1 ref m[i][j]; 4 [b]: plain words",
		"Fact[^1] too^[inline]\n\n[^1]: Source":                    "1 Fact too [inline]; 3 Source",
		"a %%x%% b <!-- y --> c\n%%\nd\n\n# e\n%% f":               "1 a b c; 6 f",
		"a %% x\n\ny\n%%\nb":                                       "1 a; 5 b",
		"100%% sure\n\n`%%` and `<!--`":                            "1 100%% sure; 3 %% and <!--",
		"%%\n```\n%%\n\n# After":                                   "5h After",
		"seen\n\n%% never closed\n\nhidden":                        "1 seen",
		"<div a=\"b>c\">\n<b>in</b>side<br>x &amp; y\n</div>":      "2 inside x & y",
		"<img\nsrc=\"x\" alt=\"A map\"> z":                         "1 A map; 2 z",
		"<style>\n\np {}\n</style>a<script>b</script>":             "4 a",
		"List<String> if a<b and c or d>e <your name>":             "1 List<String> if a<b and c or d>e <your name>",
		"> [!Tip]- The title\n> Body\n\n> [!note]":                 "1 The title; 2 Body",
		"- [ ] open ^id-1\n\t- [x] done\n1. one":                   "1 open; 2 done; 3 one",
		"intro\n| a | [[N\\|b]] |\n|---|:-:|\n| 1 | `x` |":         "1 intro; 2t a | b; 4t 1 | x",
		"$a_1 * b_2 * c$ costs $5 or $6":                           "1 a_1 * b_2 * c costs $5 or $6",
		"$$\nx\n=\ny\n$$":                                          "2 x; 3 =; 4 y",
		"```go\n\tf(`*a*`) // https://x\n\n```\n\n    indented":    "2c \tf(`*a*`) // https://x; 6c indented",
		"\\*a\\* \\[[b]] line\\\nnext":                             "1 *a* [[b]] line; 2 next",
		"a data:image/png;base64," + blob + " b\n```\n" + blob:     "1 a b",
		"![x](data:image/png;base64," + blob + ") end":             "1 end",
		"bad \xff byte": "1 bad \ufffd byte",
		"src/main/java/org/example/service/impl/UserAccountServiceImpl2 da39a3ee5e6b4b0d3255bfef95601890afd80709": "1 src/main/java/org/example/service/impl/UserAccountServiceImpl2 da39a3ee5e6b4b0d3255bfef95601890afd80709",
		"---\nexcalidraw-plugin: parsed\n---\n==⚠  Switch to EXCALIDRAW VIEW ⚠==\n%%\n# Excalidraw Data\n## Text Elements\nPump ^aB3dE5fG\n\n## Embedded Files\n" +
			strings.Repeat("ab12", 10) + ": [[Plan]]\n\n## Drawing\n```compressed-json\nN4KAk\n```\n%%": "8 Pump; 11 Plan",
	} {
		for _, form := range saved(src) {
			if got := shown(note.Parse([]byte(form))); got != want {
				t.Errorf("%q:\n got %q\nwant %q", form, got, want)
			}
		}
	}
}

func TestBlocksAndLevels(t *testing.T) {
	var starts, levels []int
	lines := note.Parse([]byte("## H\na\nb\n\nc\n- d\n  e\n- f\n")).Lines
	for i, l := range lines {
		if levels = append(levels, l.Level); i == 0 || l.Block != lines[i-1].Block {
			starts = append(starts, l.No)
		}
	}
	equal(t, "first lines", starts, []int{1, 2, 5, 6, 8})
	equal(t, "levels", levels, []int{2, 0, 0, 0, 0, 0, 0})
}

func TestFrontmatter(t *testing.T) {
	for _, c := range []struct{ src, tags, lines, err, span string }{
		{"---\ntags: [A, '#b/c']\n---\nBody #D", "a b/c d", "4 Body #D", "", "---\ntags: [A, '#b/c']\n---\n"},
		{"---\nTags:\n-\n- a\nx: |\n  ---\n---\nBody", "a", "8 Body", "", "---\nTags:\n-\n- a\nx: |\n  ---\n---\n"},
		{"---\ntag: a, b 2024\n...\nBody\n\n---", "a b 2024", "4 Body", "", "---\ntag: a, b 2024\n...\n"},
		{"---\n{\"tags\": [\"a\"]}\n---", "a", "", "", "---\n{\"tags\": [\"a\"]}\n---"},
		{"---\nt: a: b\ntags:\n\t- private\n---\nBody", "private", "2 t: a: b; 3 tags:; 4 - private; 6 Body", "line 2", "---\nt: a: b\ntags:\n\t- private\n---\n"},
		{"---\ntags: a\n\nBody: x", "a", "2 tags: a; 4 Body: x", "never closed", ""},
		{"\n---\ntags: a\n---\nBody", "a", "3 tags: a; 5 Body", "first line", ""},
		{"---\n# Title\n---\nBody", "", "2h Title; 4 Body", "", "---\n# Title\n---\n"},
		{"---\nJust prose", "", "2 Just prose", "", ""},
	} {
		for _, form := range saved(c.src) {
			n := note.Parse([]byte(form))
			equal(t, form, strings.Join(n.Tags, " "), c.tags)
			equal(t, form, shown(n), c.lines)
			equal(t, form, lineFeeds(form[n.Frontmatter.Start:n.Frontmatter.End]), c.span)
			if (n.PropsErr != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(n.PropsErr), c.err) {
				t.Errorf("%q: error %v, want %q", form, n.PropsErr, c.err)
			}
		}
	}
}

func lineFeeds(s string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s) }

func TestStringsAreAsWritten(t *testing.T) {
	n := note.Parse([]byte("---\nZip: 01234\nv: 1.10\nok: yes\nday: 2024-03-04\nat: 2024-03-04T10:30:00\n" +
		"l: [No, 1e3, null, x]\nm: {b: 2.0, 1: z}\naliases: One, two\nnone:\n---\n"))
	for key, want := range map[string]string{
		"zip": "01234", "V": "1.10", "ok": "yes", "day": "2024-03-04", "at": "2024-03-04T10:30:00",
		"l": "No|1e3|x", "m": "z|2.0", "none": "", "missing": "",
	} {
		equal(t, key, strings.Join(n.Strings(key), "|"), want)
	}
	equal(t, "aliases", n.Aliases, []string{"One, two"})
	if _, err := json.Marshal(n.Props); err != nil {
		t.Error(err)
	}
}

func TestAliasBombIsRefused(t *testing.T) {
	var src strings.Builder
	src.WriteString("---\na0: &a0 [x, x]\n")
	for i := range 40 {
		fmt.Fprintf(&src, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	n := note.Parse([]byte(src.String() + "---\nBody"))
	if n.PropsErr == nil || !strings.HasSuffix(shown(n), "Body") {
		t.Errorf("error %v, lines %q", n.PropsErr, shown(n))
	}
}

func TestTags(t *testing.T) {
	n := note.Parse([]byte("#One #a/B-c_d, #1984 #y1984 a#b `#code` [[N#h]] https://x/#y #Cafe\u0301。 #🔥 **#bold** #one\n" +
		"%% #hidden %% <!-- #html --> <i style=\"color: #fff\">\n# Head #h\n```\n#fenced\n```"))
	equal(t, "tags", n.Tags, []string{"one", "a/b-c_d", "y1984", "café", "🔥", "bold", "h", "hidden"})
}

func TestLinks(t *testing.T) {
	const src = "---\nup: \"[[P|p]]\"\nl: ['[[Bob''s]]', \"[m](M%20n.md)\"]\n---\n" +
		"[[ A/B #H#I|x]] ![[c.png|1]] [[#^id]] `[[no]]` [web](https://x) [m](mailto:a@b)\n" +
		"> - [t](<My Note.md#A%20B> \"title\") ![](../d%20(1).png) %% [[Hidden]] %%\n\n" +
		"| [[T\\|l]] |\n|-|\n\n[[[X]]] [[1, 2], [3]] [[Y|see [1]]]"
	want := []string{
		"2 [[P|p]] P: P  p", "3 [[Bob''s]] Bob''s: Bob's  ", "3 [m](M%20n.md) M%20n.md: M n.md  m markdown",
		"5 [[ A/B #H#I|x]] A/B: A/B H#I x", "5 ![[c.png|1]] c.png: c.png  1 embed", "5 [[#^id]] :  ^id ",
		"6 [t](<My Note.md#A%20B> \"title\") My Note.md: My Note.md A B t markdown",
		"6 ![](../d%20(1).png) ../d%20(1).png: ../d (1).png   embed markdown", "6 [[Hidden]] Hidden: Hidden  ",
		"8 [[T\\|l]] T: T  l", "11 [[X]] X: X  ", "11 [[Y|see [1]]] Y: Y  see [1]",
	}
	for _, form := range saved(src) {
		var got []string
		for _, l := range note.Parse([]byte(form)).Links {
			got = append(got, fmt.Sprintf("%d %s %s: %s %s %s", l.Line, cut(form, l.Span), cut(form, l.TargetSpan), l.Target, l.Anchor, l.Label)+
				map[bool]string{true: " embed"}[l.Embed]+map[bool]string{true: " markdown"}[l.Markdown])
		}
		equal(t, form, got, want)
	}
}

func cut(src string, s note.Span) string { return src[s.Start:s.End] }

func TestTasksCalloutsAndSpans(t *testing.T) {
	const src = "- [ ] a\n- [✓] b *c*\n- [link](x)\n\n> [!Warning|wide]+ T\n> > [!b]\n> 1. [-] d\n\n" +
		"> [!somora] x\n> y\nmine\n> [!somora] z\n\n```\n- [x] no\n```\n%%\n- [x] no\n%% `e`"
	for _, form := range saved(src) {
		n := note.Parse([]byte(form))
		var got []string
		for _, task := range n.Tasks {
			got = append(got, fmt.Sprintf("%d %c%s %s", task.Line, task.State, cut(form, task.Box), task.Text))
		}
		for _, c := range n.Callouts {
			got = append(got, fmt.Sprintf("%d-%d %s %s %s", c.Line, c.EndLine, c.Type, c.Title, lineFeeds(cut(form, c.Span))))
		}
		for _, s := range slices.Concat(n.Code, n.Comments) {
			got = append(got, lineFeeds(cut(form, s)))
		}
		equal(t, form, got, []string{
			"1    a", "2 ✓✓ b *c*", "7 -- d",
			"5-7 warning T > [!Warning|wide]+ T\n> > [!b]\n> 1. [-] d", "6-6 b  > [!b]",
			"9-10 somora x > [!somora] x\n> y", "12-12 somora z > [!somora] z",
			"```\n- [x] no\n```", "`e`", "%%\n- [x] no\n%%",
		})
	}
}

func TestDeepNestingKeepsItsText(t *testing.T) {
	for _, mark := range []string{">", "- ", "[[", "*"} {
		if got := shown(note.Parse([]byte(strings.Repeat(mark, 20_000) + "word"))); !strings.HasSuffix(got, "word") {
			t.Errorf("%q: lost the word", mark)
		}
	}
}

var pieces = []string{
	"\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "a", "word", "é", "> ", ">", "- ", "1. ", "# ", "---", "=", "|", "-|-",
	"`", "``", "```", "~~~", "```go", "```dataviewjs", "`= x`", "`$= x`", "$", "$$", "%", "%%", "<!--", "-->", "<", "<%", "%>", "\\",
	"[", "]", "[[", "]]", "[[N]]", "![[a.png]]", "!", "![", "](", "(", ")", "]:", ":", "[ ] ", "[x] ", "[^1]", "[!somora]", "*", "_", "\"",
	"https://x.org/a", "obsidian://new", "javascript:", "<img src=x>", "<div>", "<br>", "<pre>", "</pre>", "<a b>", "&lt;", "&#37;", "&", ";",
	"@", "@a ", " >>", "»", "#t", "^i", "k: v", "\ufeff", "\x00", "\xff",
}

var markdown = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), rapid.IntRange(0, 16).Draw(t, "min"), 30).Draw(t, "pieces"), "")
})

func checkParse(t rapid.TB, src string) {
	n := note.Parse([]byte(src))
	last := 0
	for _, l := range n.Lines {
		if l.No <= last || l.No > n.LineAt(len(src)) || l.Text == "" || strings.ContainsAny(l.Text, "\r\n") || !utf8.ValidString(l.Text) {
			t.Fatalf("%q: bad line %+v after %d", src, l, last)
		}
		last = l.No
	}
	for _, l := range n.Links {
		text := strings.TrimPrefix(cut(src, l.Span), "!")
		if text[0] != '[' || !strings.ContainsAny(text[len(text)-1:], "])") || l.TargetSpan.Start < l.Span.Start || l.TargetSpan.End > l.Span.End {
			t.Fatalf("%q: bad link %+v", src, l)
		}
	}
	for _, spans := range [][]note.Span{n.Code, n.Comments} {
		end := 0
		for _, s := range spans {
			if s.Start < end || s.End < s.Start || s.End > len(src) {
				t.Fatalf("%q: spans out of order: %v", src, spans)
			}
			end = s.End
		}
	}
	for _, req := range n.Requests() {
		if req.Ignored == "" && !strings.Contains(string(note.Answer([]byte(src), req, "t", "b")), "> [!somora] t") {
			t.Fatalf("%q: no answer to %+v", src, req)
		}
	}
}

func TestParseHoldsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := markdown.Draw(t, "src")
		checkParse(t, src)
		clean := strings.ReplaceAll(lineFeeds(src), "\ufeff", "")
		for _, form := range saved(clean) {
			equal(t, fmt.Sprintf("%q", form), shown(note.Parse([]byte(form))), shown(note.Parse([]byte(clean))))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: [b]\n---\n" + strings.Join(pieces, ""))
	f.Fuzz(func(t *testing.T, src string) { checkParse(t, src) })
}

func TestBlankLinesInADeepListStayCheap(t *testing.T) {
	src := []byte(strings.Repeat("- ", 1000) + "a" + strings.Repeat("\n", 100_000) + "@me still here >>")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	n := note.Parse(src)
	runtime.ReadMemStats(&after)
	equal(t, "requests", len(n.Requests()), 1)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 100 {
		t.Errorf("%d MB for 100 KB", used)
	}
}
