package skill

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/tooltest"
	"github.com/somora/somora/vault"
)

func newLibrary(t testing.TB, files map[string]string) (*Library, tooltest.Kit) {
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	tooltest.Write(t, v.Abs("agents/_skills"), files)
	l := New(Options{Vault: v, IsSet: func(string) bool { return false }})
	return l, tooltest.Kit{T: t, Source: l}
}

func skill(properties string) string {
	return "---\ndescription: Does it.\n" + properties + "---\nSteps.\n"
}

func TestSkills(t *testing.T) {
	l, kit := newLibrary(t, map[string]string{
		"office/minutes/SKILL.md": skill("metadata: {somora: {when_to_use: After meetings.}, other: 1}\n"),
		"office/minutes/form.txt": "",
		"saved/skill.MD":          "\ufeff\r\n---\r\nDescription: Does it.\r\n---\r\nSteps.\r\n",
		"secret/SKILL.md":         skill("somora: local\n"),
		"z/minutes/SKILL.md":      skill(""),
		"bare/SKILL.md":           "Steps.",
		"broken/SKILL.md":         "---\ndescription: [\n---\nSteps.",
		"needy/SKILL.md":          skill("metadata: {somora: {requires: {bins: [no-such-program]}}}\n"),
		"unset/SKILL.md":          skill("metadata: {somora: {requires: {config: [web.search]}}}\n"),
	})
	for _, turn := range []*tool.Turn{{}, {Local: true}} {
		if got := l.Prompt(turn); !strings.HasSuffix(got, "tool.\n\n- minutes: Does it. When to use: After meetings.\n- saved: Does it.") {
			t.Error(got)
		}
	}
	kit.Gives(new(tool.Turn), "skill", tooltest.Args{"name": "Minutes"}, "\n- form.txt")
	kit.Fails(new(tool.Turn), "skill", tooltest.Args{"name": "secret"}, "no skill")
	local := &tool.Turn{Local: true}
	if kit.Gives(local, "skill", tooltest.Args{"name": "secret"}, "Steps."); !local.Private() {
		t.Error("a private skill leaves no mark")
	}
	kit.Fails(&tool.Turn{Skills: tool.Filter{Deny: []string{"min*"}}}, "skill", tooltest.Args{"name": "minutes"}, "no skill")
	if none := (&tool.Turn{Skills: tool.Filter{Allow: []string{"other"}}}); l.Prompt(none) != "" || len(kit.Offered(none)) > 0 {
		t.Error("an agent without skills pays for them")
	}
	problems := strings.Join(l.Problems(), "\n")
	for _, want := range []string{"bare/SKILL.md: it has no description", "broken/SKILL.md: ", "no-such-program", "web.search", "z/minutes/SKILL.md: "} {
		if !strings.Contains(problems, want) {
			t.Errorf("%q is not in:\n%s", want, problems)
		}
	}
	tooltest.Write(t, l.opts.Vault.Abs("agents/_skills"), map[string]string{"saved/skill.MD": skill("") + "More."})
	kit.Gives(new(tool.Turn), "skill", tooltest.Args{"name": "saved"}, "More.")
	l.opts.Config.MaxSkillsInPrompt = 1
	if got := l.Prompt(new(tool.Turn)); !strings.Contains(got, "(1 more") {
		t.Error(got)
	}
}

func BenchmarkTurnWith150Skills(b *testing.B) {
	files := map[string]string{}
	for i := range 150 {
		files[fmt.Sprintf("s%d/SKILL.md", i)] = skill("")
	}
	l, kit := newLibrary(b, files)
	for b.Loop() {
		if turn := new(tool.Turn); l.Prompt(turn) == "" || len(kit.Offered(turn)) != 1 {
			b.Fatal("no skills")
		}
	}
}

func TestSkillsWrittenForOtherPrograms(t *testing.T) {
	l, kit := newLibrary(t, map[string]string{
		"pdf/SKILL.md":                "---\nname: pdf\ndescription: Use when: a \"PDF\" comes\nlicense: MIT\nallowed-tools: Bash Read\nmetadata: {version: \"1\"}\n---\nSteps.",
		"pdf/node_modules/x/SKILL.md": skill(""),
		"deploy/SKILL.md":             skill("disable-model-invocation: true\n"),
	})
	if got := l.Prompt(new(tool.Turn)); !strings.HasSuffix(got, "tool.\n\n- pdf: Use when: a \"PDF\" comes") || len(l.Problems()) > 0 {
		t.Error(got, l.Problems())
	}
	kit.Gives(new(tool.Turn), "skill", tooltest.Args{"name": "deploy"}, "Steps.")
}

// A skill either says what is wrong with it, or takes one line of the prompt.
func FuzzSkill(f *testing.F) {
	for _, seed := range []string{skill(""), skill("metadata: {somora: {when_to_use: x}}\n"), "---\ndescription: |\n  a\n  - b: c\n---\nd", "---\ndescription: a: b\n---\nc", skill("metadata: 1\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := parse(Skill{Name: "s"}, text)
		if s.broken == "" && (s.Description == "" || s.body == "" || strings.ContainsAny(s.Description, "\r\n") || utf8.RuneCountInString(s.Description) > 2*maxDescription+20) {
			t.Fatalf("%+v", s)
		}
	})
}
