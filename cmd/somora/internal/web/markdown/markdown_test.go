package markdown

import (
	"flag"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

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
func (folder) Href(file string) string            { return "file?path=" + url.QueryEscape(file) }
func (f folder) Read(file string) ([]byte, error) { return []byte(f[file]), nil }

var sample = folder{"a.md": "# A\n\nfirst ^one\n\n## B\n\nsecond\n\n## C\n\nthird\n", "loop.md": "again ![[loop]] ![[loop#x]]", "p.png": ""}

func TestObsidianMarkdown(t *testing.T) {
	for src, want := range map[string]string{
		"[[a#B|see]]":                         `<a href="file?path=a.md#h-b">see</a>`,
		"[see](a.md#B)":                       `<a href="file?path=a.md#h-b">see</a>`,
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
		out := string(Note(sample, "n.md", []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 40).Draw(t, "text"), ""))))
		page, err := html.Parse(strings.NewReader(out))
		if err != nil {
			t.Fatal(err)
		}
		for n := range page.Descendants() {
			if n.Type == html.ElementNode && n.Data == "script" {
				t.Fatalf("a script in %s", out)
			}
			for _, a := range n.Attr {
				starts := func(prefixes ...string) bool {
					return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(a.Val, p) })
				}
				if strings.HasPrefix(a.Key, "on") || a.Key == "style" || a.Key == "src" && !starts("file?") || a.Key == "href" && !starts("file?", "search?", "#", "https:") {
					t.Fatalf("%s=%q in %s", a.Key, a.Val, out)
				}
			}
		}
	})
}
