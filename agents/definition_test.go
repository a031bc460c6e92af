package agents

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/persona"
)

func TestDefinitionHoweverItIsSaved(t *testing.T) {
	const rules = "---\nname: Scout\ndescription: Looks ahead\nicon: 🔭\ncolor: \"#123456\"\nrole: 7\ntags: [mine]\n---\n\nBe quick.\nBe kind.\n"
	want := Definition{
		Name: "scout", Description: "Looks ahead", Icon: "🔭", Color: "#123456", Role: "7",
		Settings: persona.Settings{Kind: "chat", Model: "second"},
		Persona:  "You scout.\n\nBe quick.\nBe kind.\n\n# About the user\n\nLikes tea.",
	}
	for name, save := range map[string]func(string) string{
		"plain":           func(s string) string { return s },
		"BOM and CRLF":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"blank lines":     func(s string) string { return "\n\n" + s + "\n\n" },
		"no last newline": strings.TrimSpace,
		"capitals":        strings.NewReplacer("model:", "Model:", "description:", "Description:").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.model(true)
			f.write("agents/scout/AGENTS.md", save(rules))
			f.write("agents/scout/user.md", save("---\n---\nLikes tea.\n"))
			f.write("agents/scout/agent.yaml", save("# mine\nkind: chat\nmodel: second # for now\n"))
			if all, problems := f.team.List(); len(problems) > 0 || len(all) != 1 || !reflect.DeepEqual(withoutFiles(all[0]), want) {
				t.Errorf("got %+v, %v", all, problems)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct {
		file, text, want string
		broken           bool
	}{
		{"AGENTS.md", "---\nname: odd\ndescription: a: b\n---\n", "AGENTS.md:3: invalid YAML", true},
		{"AGENTS.md", "\n---\nname: odd\nrole: [a, b]\n---\n", "AGENTS.md:4: role is not one name", true},
		{"AGENTS.md", "---\nname: odd\nText", "AGENTS.md:1: the properties are never closed", true},
		{"AGENTS.md", "---\nname: other\n---\n", `AGENTS.md:2: its name is "other"`, false},
		{"USER.md", "\x00\x01", "USER.md: this is not a text file", true},
		{"USER.md", strings.Repeat("a", persona.MaxFileBytes+1), "USER.md: it is larger than 1 MB", true},
		{"agent.yaml", "model: m\nmodel: second\n", "agent.yaml:2: invalid YAML", true},
		{"agent.yaml", "model:m\n", "agent.yaml:1: this is not a setting", true},
		{"agent.yaml", "model: [m, second]\n", `agent.yaml:1: "model" is not one name`, true},
		{"agent.yaml", "\nmodel: opus\n", `agent.yaml:2: config.yaml has no model "opus"`, false},
		{"agent.yaml", "model: m\nvoice:\n  enabled: true\n", `agent.yaml:2: "voice" has no effect`, false},
		{"agent.yaml", "kind: builder\n", `agent.yaml:1: "kind: builder" has no effect`, false},
		{"agent.yaml", "tools:\n  denny: [exec]\n", `agent.yaml:2: "tools.denny" has no effect`, true},
		{"agent.yaml", "thinking: deep\n", `agent.yaml:1: "thinking" must be one of off, low`, true},
		{"agent.yaml", "sampling:\n  temperature: 0,7\n", `agent.yaml:2: "sampling.temperature" must be a number`, true},
		{"agent.yaml", "fallback: [second, gone]\n", `agent.yaml:1: config.yaml has no model "gone"`, false},
		{"agent.yaml", "permissions: auto\n", `agent.yaml:1: "permissions: auto" has no effect`, false},
		{"agent.yaml", "workspace:\n  path: ../..\n", `agent.yaml:2: the folder`, false},
		{"agent.yml", "model: m\n", "agent.yml: settings are read from agent.yaml", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			f := newFixture(t)
			f.model(true)
			f.write("agents/odd/SOUL.md", "Odd.")
			f.write("agents/odd/"+c.file, c.text)
			all, problems := f.team.List()
			if len(problems) != 1 || problems[0].Broken != c.broken || (len(all) == 1) != c.broken {
				t.Fatalf("got %d agents and %+v", len(all), problems)
			}
			f.has(problems[0].Error(), "agents/odd/"+c.want)
			if job := typed("Hello"); c.broken {
				job.Agent = "odd"
				f.fails(job, c.want)
			}
			f.answer(typed("Hello"))
		})
	}
}

func TestResolve(t *testing.T) {
	f := newFixture(t)
	check := func(name, want string) {
		t.Helper()
		if got, ok := f.team.Resolve(name); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", name, got, ok, want)
		}
	}
	check("SCOUT", "scout")
	check("Recall", "recall")
	check("nobody", "")
	check("../scout", "")
	check("somora", "recall")
	f.write("agents/chief/AGENTS.md", "---\nrole: Coordinator\n---\n")
	check("somora", "chief")
	f.write("agents/Coordinator/SOUL.md", "")
	check("Somora", "Coordinator")
}

func TestInit(t *testing.T) {
	f := newFixture(t)
	f.write("agents/Writer/SOUL.md", "Mine.")
	created, err := Init(f.vault, "de")
	f.must(err)
	if len(created) != 14 {
		t.Errorf("created %v", created)
	}
	all, problems := f.team.List()
	if len(all) != 7 || len(problems) > 0 {
		t.Fatalf("got %d agents, %v", len(all), problems)
	}
	for _, def := range all {
		_, err := os.Stat(f.vault.Abs("agents/" + def.Name + "/inbox"))
		f.must(err)
		own := def.Name == "Writer" || def.Name == "scout"
		if own != slices.Contains([]string{def.Description, def.Icon, def.Color, def.Role}, "") {
			t.Errorf("got %+v", def)
		}
	}

	f.must(os.RemoveAll(f.vault.Abs("agents/engineer")))
	if created, err := Init(openVault(t, f.vault.Root()), "en"); err != nil || len(created) > 0 {
		t.Errorf("a second machine brought back %v, %v", created, err)
	}
	f.must(os.Remove(f.vault.Abs("agents/Start here.md")))
	if created, err := Init(f.vault, "en"); err != nil || len(created) > 0 {
		t.Errorf("a later start brought back %v, %v", created, err)
	}
	created, err = Restore(f.vault, "en")
	if want := []string{"agents/engineer/AGENTS.md", "agents/engineer/SOUL.md", "agents/Start here.md"}; err != nil || !slices.Equal(created, want) {
		t.Errorf("restored %v, %v", created, err)
	}
}

func withoutFiles(def Definition) Definition {
	def.Files = nil
	return def
}
