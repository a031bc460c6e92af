package markdown

import (
	"flag"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/vault/note"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/somora/somora/vault/links"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

type folder map[string]string

func (f folder) Resolve(target, from string) (string, bool) {
	return links.NewResolver(slices.Collect(maps.Keys(f))).Resolve(target, from)
}

func (f folder) Rivals(target, file string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(other string) bool { return other == file || !strings.HasSuffix(other, "/"+target+".md") })
}
func (folder) Href(file string) string            { return "file?path=" + url.QueryEscape(file) }
func (f folder) Read(file string) ([]byte, error) { return []byte(f[file]), nil }

var sample = folder{"a.md": "# A\n\nfirst ^one\n\n## B\n\nsecond\n\n## C\n\nthird\n", "loop.md": "again ![[loop]] ![[loop#x]]", "p.png": "", "x/twin.md": "one", "y/twin.md": "two"}

func TestObsidianMarkdown(t *testing.T) {
	for src, want := range map[string]string{
		"[[a#B|see]]":                         `<a href="file?path=a.md#h-b">see</a>`,
		"[see](a.md#B)":                       `<a href="file?path=a.md#h-b">see</a>`,
		"[[twin]]":                            `twin</span> <small>(<a href="file?path=x%2Ftwin.md">x/twin</a> or <a href="file?path=y%2Ftwin.md">y/twin</a>)`,
		"![[twin]]":                           `<p data-line="1"><span class="unsure"`,
		"[[y/twin]]":                          `<p data-line="1"><a href="file?path=y%2Ftwin.md">`,
		"[[gone]]":                            `class="broken"`,
		"`[[a]]`":                             `<code>[[a]]</code>`,
		"![[a#B]]":                            "<h2>B</h2>\n<p>second</p>\n</div>",
		"![[a#^one]]":                         "</div><p>first </p>\n</div>",
		"![[p.png|40]]":                       `alt="p.png" width="40"`,
		"![[loop]]":                           `again <a href="file?path=loop.md">`,
		"> [!tip]- Fold\n> in":                `<details class="callout" data-callout="tip"><summary class="callout-title">Fold</summary>`,
		"a %%not\n\nthis%%\n\nb":              `<p data-line="5">b</p>`,
		"\ufeff---\r\na: b\r\n---\r\n# T\r\n": `<h1 data-line="4" id="h-t">T</h1>`,
		"<div>\n<b>x</b>":                     "&lt;div&gt;<br>\n&lt;b&gt;x&lt;/b&gt;",
		"```diff\n-a\n+b\n```":                "<del>-a\n</del><ins>+b\n</ins>",
	} {
		if got := string(Note(sample, "n.md", []byte(src))); !strings.Contains(got, want) {
			t.Errorf("%q gave\n%s\nwithout\n%s", src, got, want)
		}
	}
}

func TestNothingRunsOrLoads(t *testing.T) {
	pieces := []string{
		"<script>", "<img src=x onerror=y>", `" onclick="y`, "javascript:y", "JavaScript&colon;y", "data:text/html,y", "//far.example/a.png", "https://far.example/a.png",
		"[", "]", "![", "](", ")", "[[", "![[", "]]", "<", ">", "|", "#", "^", "==", "> [!", "\n", "\n\n", " ", "```", "[^1]", ": ", "a", "p.png", "loop", "%%", "|-|",
	}
	rapid.Check(t, func(t *rapid.T) {
		checkInert(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 40).Draw(t, "text"), ""))
	})
}

func FuzzNothingRunsOrLoads(f *testing.F) {
	for _, seed := range []string{
		"<script>a</script> [a](javascript:b) ![c](https://far.example/d.png) <https://far.example> www.far.example me@far.example",
		"---\nup: \"[[a]]\"\nurl: https://far.example/\\\"\n---\n> [!tip\"]+ ==a== #tag ^id\n\n![[a#^one]] ![[a#B]] ![[p.png|4x3]] [[twin]]",
		"|a|b|\n|-|:-|\n|[[a\\|b]]|[^1]|\n\n[^1]: - [x] c\n\n```diff\n+<b>\n```\n[r]: <data:text/html,x> 't'\n[r] %%c%%",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) { checkInert(t, src) })
}

// checkInert admits only the elements, attributes and addresses that we write.
func checkInert(t rapid.TB, src string) {
	elements := strings.Fields("html head body a blockquote br code del details div em h1 h2 h3 h4 h5 h6 hr img input ins li mark ol p pre small span strong summary sup table tbody td th thead tr ul")
	attributes := strings.Fields("align alt checked class data-callout data-line disabled href id loading open rel role src start tabindex target title type width")
	parts := []template.HTML{Note(sample, "n.md", []byte(src)), Text(sample, "", src)}
	for _, property := range Properties(sample, "n.md", note.Parse([]byte(src))) {
		parts = append(parts, property.Values...)
	}
	out := fmt.Sprint(parts)
	for tokens := html.NewTokenizer(strings.NewReader(out)); tokens.Next() != html.ErrorToken; {
		tag := tokens.Token()
		if tag.Type != html.TextToken && !slices.Contains(elements, tag.Data) {
			t.Fatalf("%s in %s", tag, out)
		}
		for _, a := range tag.Attr {
			starts := func(prefixes ...string) bool {
				return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(strings.ToLower(a.Val), p) })
			}
			if !slices.Contains(attributes, a.Key) || a.Key == "src" && !starts("file?") || a.Key == "href" && !starts("file?", "search?", "#", "https://", "http://", "mailto:") {
				t.Fatalf("%s=%q in %s", a.Key, a.Val, out)
			}
		}
	}
}
