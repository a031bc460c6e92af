package chart

import (
	"fmt"
	"strings"
	"testing"
)

// A chart that is accepted shows each active member exactly once.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "agents: {a: {reports_to: B}, b: {reports_to: principal, active: false}, c: {reports_to: a}}", "agents: {a: {reports_to: a}}",
		"rules: One.\nprincipal: {name: Me}\nagents:\n  a: &x {reports_to: me}\n  b: *x\n", "agents: {a: }",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data)
		if err != nil {
			return
		}
		tree, _, _ := strings.Cut(c.Render("self", []Member{{Name: "a"}, {Name: "b"}, {Name: "c"}}), "\nRules:")
		for _, name := range []string{"a", "b", "c"} {
			shown := 0
			for line := range strings.Lines(tree) {
				if strings.HasPrefix(strings.TrimSpace(line), "- "+name) {
					shown++
				}
			}
			if shown > 1 || c.Active(name) != (shown == 1) {
				t.Fatalf("%s is shown %d times:\n%s", name, shown, tree)
			}
		}
	})
}

func TestNestingAndAliasesAreBounded(t *testing.T) {
	aliases := []string{"rules: [&a0 [x, x, x, x, x, x, x, x, x]"}
	for i := range 12 {
		aliases = append(aliases, fmt.Sprintf("&a%d [%sx]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9)))
	}
	for _, text := range []string{"rules: " + strings.Repeat("[", 250_000), strings.Join(aliases, ", ") + "]"} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%.30s… is accepted", text)
		}
	}
}
