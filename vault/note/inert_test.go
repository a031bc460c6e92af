package note_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestInertKeepsOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"Replace it; 4,200 € (50% off) & a < b! See [[House/Boiler#Decision]]: yes, [[A|b]].\n",
		"# Head\n\n- **a** `Vec<T>` and `![x](y)`\n  1. [web](https://x.org/a%20b) [note](My%20Note.md#A) me@x.org\n\n> quote",
		"```go\nif a == b {\n\tfmt.Println(\"<b>%%\")\n}\n\n@decorator\n- [x] y\n```\nafter",
		"1. Step\n   ```sh\n   ls\n   ```\n\n> ```\n> a\n>\n> ```",
		"````md\n```dataviewjs\nx\n```\n````",
		"| a | b |\n|---|---|\n| x<br>y | ![[a.png]] |",
		"$$\nx = y\n$$\n$a < b$ costs $5, see <https://x.org>",
	} {
		equal(t, "changed", note.Inert(text), text)
	}
}

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"![cat](https://x/c.png) ![[Note]]":    "[cat](https://x/c.png) [[Note]]",
		"![a][r]\n\n[r]: https://x":            "[a][r]\n\n[r]\\: https://x",
		"<img src=x> <!-- a %% b":              "&lt;img src=x> &lt;!-- a %\\% b",
		"```DataviewJS\nx":                     "```text\nx\n```",
		"- ~~~tasks\n  done\n  ~~~":            "-\n  ~~~text\n  done\n  ~~~",
		"```python {pre}\n= x\n```":            "```python\n\u200b= x\n```",
		"`= a` `` $= b``":                      "`\u200b= a` `` \u200b$= b``",
		"<% a %> `<%* b %>` &lt;%+ c":          "< % a %> `< %* b %>` &lt; %+ c",
		"[a](javascript:b) obsidian://new":     "[a]\\(javascript:b) obsidian\\://new",
		"[a](java&#115;cript:b) [c](<D e.md>)": "[a]\\(java&#115;cript:b) [c](D%20e.md)",
		"@a do it >>\r\n- [x] yes\r- [ ] no":   "\\@a do it >>\n- ☑ yes\n- ☐ no",
		"---\nsomora: x\n---\n$$\nopen":        "***\nsomora: x\n---\n\\$\\$\nopen",
		"$`$<img src=x>`":                      "$&#96;\\$&lt;img src\\=x>&#96;",
		"$a<b$":                                "$a< b$",
	} {
		equal(t, text, note.Inert(text), want)
	}
}

var (
	renderer = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(html.WithUnsafe()))
	tag      = regexp.MustCompile(`<[^>]*>`)
	harmless = regexp.MustCompile(`^</?(p|h\d|ul|ol|li|blockquote|pre|code|em|strong|del|a|hr|br|table|thead|tbody|tr|th|td)` +
		`( (start|style|title|class|href)="[^"]*")*>$`)
	active = regexp.MustCompile(`(?i)language-(dataview|tasks|query)|<code[^>]*>\s*\$?=|&lt;%|href="(javascript|obsidian|data|file):`)
)

// checkInert judges by goldmark's renderer, which shares no code with Inert.
func checkInert(t rapid.TB, text string) {
	inert := note.Inert(text)
	if again := note.Inert(inert); again != inert {
		t.Fatalf("%q became %q, then %q", text, inert, again)
	}
	const asked = "- @me q >>"
	answered := note.Answer([]byte(asked), note.Parse([]byte(asked)).Requests()[0], "me", inert)
	for _, page := range []string{inert, string(answered)} {
		page += "\n\n# End"
		var out bytes.Buffer
		if err := renderer.Convert([]byte(page), &out); err != nil {
			t.Fatalf("%v", err)
		}
		bad := active.MatchString(out.String()) || strings.Contains(page, "<%") || !strings.HasSuffix(out.String(), "<h1>End</h1>\n")
		for _, found := range tag.FindAllString(out.String(), -1) {
			bad = bad || !harmless.MatchString(found)
		}
		n := note.Parse([]byte(page))
		for _, req := range n.Requests() {
			bad = bad || req.Ignored == "" && (!req.Mark.Empty() || req.Answer.Empty())
		}
		if bad || len(n.Tasks)+len(n.Comments)+len(n.Props) > 0 {
			t.Fatalf("%q became %q, which is not inert:\n%s", text, page, &out)
		}
	}
}

func TestInertTextDoesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkInert(t, markdown.Draw(t, "text")) })
}

func FuzzInert(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	f.Add("- a `b` [c](d) ![e](https://f)\n\n  ```dataviewjs\n  <g>\n")
	f.Fuzz(func(t *testing.T, text string) { checkInert(t, text) })
}
