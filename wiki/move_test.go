package wiki

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

func TestMoveKeepsEveryForm(t *testing.T) {
	forms := "---\nup: '[[Old One]]'\nrelated:\n  - a/Old One # why\n---\n[[Old One.md#A|x]] ![[a/Old One#^b]] [x](Old%20One.md#A) [y](<./Old One.md>)\r\n\n" +
		"| [[old one\\|l]] |\n|---|\n\n`[[Old One]]`\n\n```\n[[Old One]]\n```\n[r]: ./Old%20One.md\n"
	f := setup(t, "somora/a/forms.md", forms, "somora/a/pic.png", "", "Deep/er/still/It's new.md", "",
		"somora/a/Old One.md", "---\nslug: a/Old One\n---\n![](./pic.png) [f](forms.md) [[#A]]", "Mine.md", "[[Old One]] [[It's new]]",
		"Board.canvas", `{"nodes":[ {"file":"somora\/a\/Old One.md"}, {"text":"\ud83d\ude00\n[[Old One]]"}]}`)
	p, err := f.Move(f.run, "a/old one", "b/c/It's new", false)
	f.ok(err)
	f.has(f.text("Mine.md"), "[[Old One]]")
	f.has(f.text("somora/a/forms.md"), "---\nup: '[[b/c/It''s new]]'\nrelated:\n  - b/c/It's new # why\n---\n[[b/c/It's new.md#A|x]] ![[b/c/It's new#^b]] "+
		"[x](../b/c/It%27s%20new.md#A) [y](<../b/c/It%27s new.md>)\r\n\n| [[b/c/It's new\\|l]] |\n|---|\n\n`[[Old One]]`\n\n```\n[[Old One]]\n```\n[r]: ../b/c/It%27s%20new.md\n")
	f.has(f.text("somora/b/c/It's new.md"), "slug: b/c/It's new", "![](../../a/pic.png)", "[[#A]]")
	f.ok(f.Apply(f.run, f.now().PlanRelink(p.Moves), true))
	f.has(f.text("Mine.md"), "[[b/c/It's new]] [[Deep/er/still/It's new]]")
	f.has(f.text("Board.canvas"), `{"nodes":[ {"file":"somora/b/c/It's new.md"}, {"text":"\ud83d\ude00\n[[b/c/It's new]]"}]}`)
	if again := f.now().PlanRelink(p.Moves); len(again.Inside)+len(again.Outside) > 0 {
		t.Errorf("a second relink plans %+v", again)
	}
	_, err = f.vault.Undo(f.run.ID)
	f.ok(err)
	f.has(f.text("somora/a/forms.md"), forms)
}

func TestPlanSkipsWhatCannotMove(t *testing.T) {
	f := setup(t, "somora/a.md", "", "somora/b.md", "", "somora/c.md", "[[a]]", "somora/secret/d.md", "")
	for _, moves := range [][]Move{
		{{From: "a", To: "B"}},
		{{From: "a", To: "../a"}},
		{{From: "a", To: "x/y#z"}},
		{{From: "a", To: "index"}},
		{{From: "secret/d", To: "d"}},
		{{From: "a", To: "b"}, {From: "b", To: "a"}},
		{{"a", "logs/a", "b"}, {"b", "logs/b", "a"}},
		{{"a", "logs/a", "none"}},
	} {
		if p := f.now().Plan(moves...); len(p.Skipped) != len(moves) || len(p.Moves)+len(p.Inside) > 0 {
			t.Errorf("%v: %+v", moves, p)
		}
	}
	p := f.now().Plan(Move{"a", "logs/x", "b"}, Move{From: "b", To: "n/e"})
	f.ok(os.WriteFile(f.vault.Abs("somora/c.md"), []byte("typed since [[a#H]]"), 0o644))
	f.ok(f.Apply(f.run, p, false))
	f.has(f.text("somora/c.md"), "typed since [[e#H]]")
}

// large returns a wiki of 5,000 linked pages, or the folder in SOMORA_BENCH_WIKI,
// which is only read.
func large(b *testing.B) *vault.Vault {
	if dir := os.Getenv("SOMORA_BENCH_WIKI"); dir != "" {
		v, err := vault.Open(vault.Config{Root: dir + "/..", WikiDir: dir[strings.LastIndex(dir, "/")+1:], Home: b.TempDir()})
		if err != nil {
			b.Fatal(err)
		}
		return v
	}
	var files []string
	for i := range 5000 {
		var page strings.Builder
		fmt.Fprintf(&page, "---\nslug: f%d/p%d\ntype: concept\nrelated:\n  - f0/p0\n---\n# Topic%d Name\n\n## Properties\n\n", i%40, i, i)
		for j := range 12 {
			to := (i*31 + j*97) % 5010
			fmt.Fprintf(&page, "- A fact of usual length about Topic%d Name, with **some** detail and [[f%d/p%d]].\n", (to+1)%5000, to%40, to)
		}
		files = append(files, fmt.Sprintf("somora/f%d/p%d.md", i%40, i), page.String())
	}
	return setup(b, files...).vault
}

func BenchmarkCheckCold(b *testing.B) {
	v := large(b)
	for b.Loop() {
		s, err := Open(v, Options{}).Snapshot()
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(len(s.Check(0))), "findings")
	}
}

func BenchmarkPlan(b *testing.B) {
	s, err := Open(large(b), Options{}).Snapshot()
	if err != nil {
		b.Fatal(err)
	}
	var moves []Move
	for i, p := range s.Pages {
		if i%10 > 0 {
			moves = append(moves, Move{From: p.Slug, To: fmt.Sprintf("new%d/%s", i%12, Slug(p.Name()))})
		}
	}
	for b.Loop() {
		p := s.Plan(moves...)
		b.ReportMetric(float64(len(p.Moves)), "moves")
		b.ReportMetric(float64(len(p.Inside)), "edited")
	}
}
