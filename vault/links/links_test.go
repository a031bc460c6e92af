package links_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

func TestResolve(t *testing.T) {
	r := links.NewResolver([]string{
		"Top.md", "a/Top.md", "a/Twin.md", "bb/Twin.md", "deep/a/Only.md", "Cafe\u0301.md", "Up.MD",
		"img/p.png", "p.png.md", "LICENSE", "a/LICENSE.md", "v1.2.md", "x.md", "X.md", "bb/c/Note.md",
	})
	for _, c := range []struct{ target, from, want string }{
		{"Top", "a/n.md", "Top.md"},
		{"twin", "bb/n.md", "bb/Twin.md"},
		{"Twin.md", "n.md", "a/Twin.md"},
		{"a/Only", "n.md", "deep/a/Only.md"},
		{"ep/a/Only", "n.md", ""},
		{"CAFÉ", "n.md", "Cafe\u0301.md"},
		{"Up", "n.md", "Up.MD"},
		{"p.png", "n.md", "img/p.png"},
		{"p", "n.md", ""},
		{"LICENSE", "n.md", "a/LICENSE.md"},
		{"v1.2", "n.md", "v1.2.md"},
		{"x", "n.md", "x.md"},
		{"X", "n.md", "X.md"},
		{"./Top", "a/n.md", "a/Top.md"},
		{"../Twin.md", "bb/c/Note.md", "bb/Twin.md"},
		{"../Top", "n.md", ""},
		{"/Twin", "a/n.md", ""},
		{"/a/Top", "bb/n.md", "a/Top.md"},
		{"", "a/Top.md", "a/Top.md"},
	} {
		if got, ok := r.Resolve(c.target, c.from); got != c.want || ok != (c.want != "") {
			t.Errorf("%q from %q: got %q, %v; want %q", c.target, c.from, got, ok, c.want)
		}
	}
}

// A resolver that has followed changes is as good as a new one, and leaves those before it as they were.
func TestWith(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`([ab]/){0,2}[nNm]\.md`)
		files := map[string]bool{}
		had, made := [][]string{nil}, []*links.Resolver{links.NewResolver(nil)}
		for i := range rapid.IntRange(1, 6).Draw(t, "changes") {
			change := rapid.MapOf(name, rapid.Bool()).Draw(t, "change")
			for n := range rapid.SampledFrom([]int{0, 0, 0, 800}).Draw(t, "flood") {
				change[fmt.Sprintf("c/%d-%d.md", i, n)] = true
			}
			maps.Copy(files, change)
			maps.DeleteFunc(files, func(_ string, there bool) bool { return !there })
			next := made[i].With(change)
			if next.With(change) != next {
				t.Fatal("the same change again made another resolver")
			}
			had, made = append(had, slices.Collect(maps.Keys(files))), append(made, next)
		}
		target, from := name.Draw(t, "target"), name.Draw(t, "from")
		for i, r := range made {
			fresh := links.NewResolver(had[i])
			got, _ := r.Resolve(target, from)
			if want, _ := fresh.Resolve(target, from); got != want || r.Rivals(target) != fresh.Rivals(target) {
				t.Fatalf("after %d changes: got %q of %d, want %q of %d", i, got, r.Rivals(target), want, fresh.Rivals(target))
			}
		}
	})
}

func TestWikilink(t *testing.T) {
	for _, c := range []struct{ file, heading, want string }{
		{"House/Boiler.md", "Decision", "[[House/Boiler#Decision]]"},
		{"Dr. Who.md", "Q: a|b #1 [x]", "[[Dr. Who#Q a b 1 x]]"},
		{"a.png.md", "", "[[a.png.md]]"},
		{"a.pdf", "page=3", "[[a.pdf#page=3]]"},
		{"Lang/C# [old].md", "A b", "[C# old](Lang/C%23%20%5Bold%5D.md#A%20b)"},
	} {
		if got := links.Wikilink(c.file, c.heading); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEveryWikilinkLeadsToItsFile(t *testing.T) {
	name := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			"a", "B", "é", " ", "#", "|", "^", "[", "]", "%", "%20", "(", ")", "`", "<", ">", "$", "!", "&", ":", "\\", "*", "'", "a.md", "a.png",
		}), 1, 4).Draw(t, "name"), "")
	})
	file := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(name, 1, 2).Draw(t, "path"), "/") + rapid.SampledFrom([]string{".md", ".MD", ".pdf"}).Draw(t, "type")
	})
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(file, 1, 4).Draw(t, "files")
		link := links.Wikilink(files[0], name.Draw(t, "heading"))
		found := note.Parse([]byte(note.Inert("See " + link + " here"))).Links
		if len(found) != 1 {
			t.Fatalf("%s holds %d links", link, len(found))
		}
		if got, _ := links.NewResolver(files).Resolve(found[0].Target, files[len(files)-1]); got != files[0] {
			t.Fatalf("%s leads to %q", link, got)
		}
	})
}
