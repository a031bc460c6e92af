package links_test

import (
	"cmp"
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
