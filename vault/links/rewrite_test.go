package links_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

func TestMovesKeepTheLinkGraph(t *testing.T) {
	file := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "w/", "w/a/", "w/b/", "w/a/b/", "a/", "C# (x)/"}).Draw(t, "folder") +
			rapid.SampledFrom([]string{"n.md", "m.md", "It's ä.md", "v1.2.md", "p.png", "p.png.md"}).Draw(t, "name")
	})
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfNDistinct(file, 4, 14, strings.ToLower).Draw(t, "files")
		before, spare := all[:len(all)/2+1], all[len(all)/2+1:]
		after, moved := append([]string(nil), before...), map[string]string{}
		for i, to := range spare {
			if path.Ext(to) == path.Ext(before[i]) {
				after[i], moved[before[i]] = to, to
			}
		}
		w := links.Rewriter{Before: links.NewResolver(before), After: links.NewResolver(after), Leads: moved, Base: "w"}
		for i, from := range before {
			var src strings.Builder
			src.WriteString("`[[n]]`\n")
			for _, to := range before[i/2 : i/2+2] {
				near, _ := filepath.Rel(path.Dir(from), to)
				for _, target := range []string{to, "/" + to, path.Base(to), "./" + filepath.ToSlash(near), strings.TrimPrefix(to, "w/")} {
					bare := strings.TrimSuffix(target, ".md")
					fmt.Fprintf(&src, "[[%s#H|l]] ![[%s]] [l](%s#H)\n", bare, strings.ToUpper(target), strings.ReplaceAll(url.PathEscape(target), "%2F", "/"))
				}
			}
			got := links.Apply([]byte(src.String()), w.Edits([]byte(src.String()), links.Refs(from, []byte(src.String())), from, after[i]))
			old, now := note.Parse([]byte(src.String())).Links, note.Parse(got).Links
			if len(old) != len(now) || !strings.HasPrefix(string(got), "`[[n]]`\n") {
				t.Fatalf("%s became\n%s", src.String(), got)
			}
			for k, link := range old {
				was, ok := w.Before.Resolve(link.Target, from)
				is, _ := w.After.Resolve(now[k].Target, after[i])
				if ok && is != cmp.Or(moved[was], was) || now[k].Anchor != link.Anchor || now[k].Embed != link.Embed {
					t.Fatalf("in %s, %q led to %s; %q leads to %s", from, link.Target, was, now[k].Target, is)
				}
			}
		}
	})
}

func TestLinksThatObsidianDoesNotUpdateFollowToo(t *testing.T) {
	w := links.Rewriter{
		Before: links.NewResolver([]string{"w/ann.md", "w/a b.png"}), After: links.NewResolver([]string{"w/p/O'Neil.md", "w/i/c d.png"}),
		Leads: map[string]string{"w/ann.md": "w/p/O'Neil.md", "w/a b.png": "w/i/c d.png"}, Base: "w", Vault: "My vault",
	}
	for _, c := range []struct{ file, src, want string }{
		{"w/n.md", `<IMG alt="src='a b.png'" SRC="a%20b.png"> <video src='./a b.png'>`, `<IMG alt="src='a b.png'" SRC="i/c%20d.png"> <video src='./i/c d.png'>`},
		{"n.md", "<a class=internal-link\r\nhref=w/ann#H>x</a>", "<a class=internal-link\r\nhref=w/p/O%27Neil#H>x</a>"},
		{"n.md", "`<a href=ann>` <a href=\"https://x.org/w/ann\" title=ann>", ""},
		{"n.canvas", `{"text":"<a href=\"ann\">"}`, `{"text":"<a href=\"O&#39;Neil\">"}`},
		{"n.base", `- file.hasLink("ann") && file.path != "w/ann.md"`, `- file.hasLink("O'Neil") && file.path != "w/p/O'Neil.md"`},
		{"n.base", `a: 'by == link("[[w/ann|A]]")'`, `a: 'by == link("[[w/p/O''Neil|A]]")'`},
		{"n.base", `a: "link(\"ann\", 'x') + link('ann')"`, `a: "link(\"O'Neil\", 'x') + link('O\\'Neil')"`},
		{"n.base", `a: link("ann" + b) && name == "ann"`, ""},
		{"n.md", "```base\n- image(\"a b.png\")\n```\n```js\nlink(\"ann\")\n```", "```base\n- image(\"c d.png\")\n```\n```js\nlink(\"ann\")\n```"},
		{"n.md", "[a](obsidian://open?vault=My%20vault&file=w%2Fann%23H).", "[a](obsidian://open?vault=My%20vault&file=w%2Fp%2FO%27Neil%23H)."},
		{"n.md", "obsidian://open?vault=Other&file=ann", ""},
		{"n.md", "> [a]: w/ann.md", "> [a]: w/p/O%27Neil.md"},
	} {
		src := []byte(c.src)
		if got := string(links.Apply(src, w.Edits(src, links.Refs(c.file, src), c.file, c.file))); got != cmp.Or(c.want, c.src) {
			t.Errorf("%s\nbecame %s", c.src, got)
		}
	}
}

// FuzzRewrite moves two files, and holds that each link leads where it did.
func FuzzRewrite(f *testing.F) {
	for kind, src := range []string{
		"---\nup: \"[[a]]\"\n---\n[[a#h|l]] [![](p.png)](./a.md) <img src=\"p.png\">\n\n[r]: w/a.md\n```base\n- link(\"a\")\n```",
		`{"nodes":[{"file":"w/a.md"},{"text":"\u00e4 [[a]]\n![](p.png)"}]}`,
		"filters:\n  - 'file.hasLink(\"a\")'\n  - file.path == \"w/a.md\"",
	} {
		f.Add(uint8(kind), []byte(src))
	}
	moved := map[string]string{"w/a.md": "w/x/b c.md", "w/p.png": "w/y/q.png"}
	w := links.Rewriter{
		Before: links.NewResolver([]string{"w/a.md", "w/p.png", "k.md"}), After: links.NewResolver([]string{"w/x/b c.md", "w/y/q.png", "k.md"}),
		Leads: moved, Base: "w",
	}
	f.Fuzz(func(t *testing.T, kind uint8, src []byte) {
		file := "w/n" + []string{".md", ".canvas", ".base"}[kind%3]
		old := links.Refs(file, src)
		got := links.Apply(src, w.Edits(src, old, file, file))
		var want, have []string
		for _, ref := range old {
			if was, ok := w.Before.Follow(ref, file, "w"); ok {
				want = append(want, cmp.Or(moved[was], was))
			}
		}
		for _, ref := range links.Refs(file, got) {
			if is, ok := w.After.Follow(ref, file, "w"); ok && len(have) < len(want) && is == want[len(have)] {
				have = append(have, is)
			}
		}
		if len(have) < len(want) || links.IsCanvas(file) && json.Valid(src) && !json.Valid(got) {
			t.Fatalf("%q became %q", src, got)
		}
	})
}
