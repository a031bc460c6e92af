package termtext

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\n\n**bold** `co*de` \\* &amp;":            "# Title\n\nbold `co*de` * &",
		"3. one two three four five six\n4. b\n   - [x] c": "3. one two three four\n   five six\n4. b\n   • [x] c",
		"[bank](http://x.test)":                            "bank (http://x.test)",
		"> [[A/B#c]]\n> d":                                 "│ [[A/B#c]]\n│ d",
		"```go\nif a {\n\tb()\n}\n```":                     "  if a {\n      b()\n  }",
		"|Firm|Note|\n|-|-|\n|Meier|takes it away|":        "Firm: Meier\nNote: takes it away",
		"<!-- a\nb -->":                                    "<!-- a\nb -->",
	} {
		if got := (Page{Width: 22}).Markdown(source); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", source, got, want)
		}
	}
}

func documents(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), func(parts []string) string { return strings.Join(parts, "") })
}

func TestOnlyStylesReachTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := documents("\x1b[2J", "\x1b]52;c;x\a", "&#27;", "&#x9b;", "&#8238;", "\u009b", "\x9b", "\r", "\n", "\n\n",
			"`", "```", "[a](", ")", "<", ">", "|a|\n|-|\n|", "# ", "- ", "*", "word ").Draw(t, "source")
		checkOnlyStyles(t, Page{Width: rapid.SampledFrom([]int{0, 10, 80}).Draw(t, "width"), Colour: rapid.Bool().Draw(t, "colour")}, source)
	})
}

func FuzzOnlyStylesReachTheTerminal(f *testing.F) {
	for _, seed := range []string{"\x1b[31m&#27;[31m &#x1b;]0;a&#7;", "[a](<&#27;>) <a\u009b> `\r`", "|a|\n|-|\n|\x9b&#155;|\n\n> - 1. \u202e\n\n\tcode"} {
		f.Add(seed, uint8(20), true)
	}
	f.Fuzz(func(t *testing.T, source string, width uint8, colour bool) {
		checkOnlyStyles(t, Page{Width: int(width), Colour: colour}, source)
		if n := Settled(source); n > 0 && source[n-1] != '\n' {
			t.Fatalf("it is settled up to %d, inside a line", n)
		}
	})
}

func checkOnlyStyles(t rapid.TB, page Page, source string) {
	out := page.Markdown(source) + page.Item(Dim, "> ", source) + page.Line(Bold, source) + page.Columns([][]string{{source, source}}) +
		Excerpt(source, [][2]int{{len(source) / 2, len(source)}}, 20, func(piece string, _ bool) string { return page.Paint(Bold, piece) })
	if page.Colour {
		out = regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(out, "")
	}
	if strings.ContainsFunc(out, IsControl) || !utf8.ValidString(out) {
		t.Fatalf("%q", out)
	}
}

func TestATangledTextIsShownAsWritten(t *testing.T) {
	source := strings.Repeat(">", 100_000) + " a\n\nb\n"
	if got := (Page{Width: 80}).Markdown(source); got != strings.TrimSpace(source) || Settled(source) != 0 {
		t.Errorf("%.40q", got)
	}
}

func TestProseFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := "x" + documents("word ", "well-known ", "-", "日本語", "averyveryverylongword", " **b** ").Draw(t, "source")
		page := Page{Width: rapid.IntRange(12, 60).Draw(t, "width"), Colour: true}
		for line := range strings.SplitSeq(page.Markdown("- "+source), "\n") {
			if ansi.StringWidth(line) > page.Width {
				t.Fatalf("%q is too long", line)
			}
		}
	})
}

func TestSettled(t *testing.T) {
	for _, c := range [][2]string{
		{"", "one\n\ntw"},
		{"one\n\n", "two\n"},
		{"a\n\n", "```\nb\n\nc\n"},
		{"", "- a\n\n  b\n\n- c\n"},
		{"```\na\n```\n\n", "b\n"},
	} {
		if got := Settled(c[0] + c[1]); got != len(c[0]) {
			t.Errorf("%q is settled up to %d, want %d", c[0]+c[1], got, len(c[0]))
		}
	}
}
