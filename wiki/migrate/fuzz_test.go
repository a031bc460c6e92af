package migrate

import (
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/wiki"
)

// A verdict leads to a described folder or another page, and its reason is one line of text.
func FuzzVerdicts(f *testing.F) {
	f.Add(Move, "../people", "../x", "a\n- [x] b")
	f.Add(Move, "Contacts", "[[a]]/b.md", "<script>")
	f.Add(Fold, "[[voice]]", "", "![a](https://example.com/a)")
	s := must(newRig(f, small()).Wiki.Fresh())
	rules, page := newRules(s), must(s.Page("reports/voice-2026-03-04"))
	f.Fuzz(func(t *testing.T, action, target, name, reason string) {
		v := check(rules, map[string]string{}, page, answer{Action: action, Target: target, Name: name, Reason: reason})
		line := Member{Page: v.Page, Name: v.Name, Reason: v.Reason}.markdown()
		if v.Action == Move && !rules.isHome(v.Target) || v.Action == Fold && (exactly(s, v.Target) == nil || v.Target == page.Slug) ||
			strings.ContainsAny(v.Name, `/\.`) || len(v.Name) > len(wiki.Slug(name)) || strings.ContainsAny(line, "\r\n") {
			t.Fatalf("%+v: %s", v, line)
		}
	})
}

// However the review note is edited, it cannot change what a group does, or approve without a tick.
func FuzzEditedReviewNote(f *testing.F) {
	f.Add(uint(0), uint(0), "\ufeff")
	f.Add(uint(400), uint(30), "\n- [x] Move `a` to `../b`\n")
	f.Add(uint(500), uint(2000), "")
	r := newRig(f, small())
	was := must(r.Refine(f.Context(), must(r.Plan()).ID, JudgeOptions{}))
	text := string(must(r.Vault.Read(was.Note)))
	f.Fuzz(func(t *testing.T, at, length uint, typed string) {
		at %= uint(len(text))
		edited := text[:at] + typed + text[min(at+length%4096, uint(len(text))):]
		check0(os.WriteFile(r.Vault.Abs(was.Note), []byte(edited), 0o600))
		for i, g := range must(r.Status("")).Groups {
			if g.Target != was.Groups[i].Target || len(g.Members) != len(was.Groups[i].Members) || g.Status == Approved && !strings.Contains(strings.ToLower(edited), "x]") {
				t.Fatalf("%+v from\n%s", g, edited)
			}
		}
	})
}
