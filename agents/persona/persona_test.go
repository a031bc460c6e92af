package persona

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/vault"
)

func agent(t *testing.T, files map[string]string) *vault.Vault {
	root := t.TempDir()
	dir := filepath.Join(root, "agents", "ada")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	v, err := vault.Open(vault.Config{Root: root, Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

const nested = `model: opus           # an alias
fallback: [flash, haiku]
thinking: medium
kind: chat
agentLoop:
  maxRounds: 50
  maxToolCallsPerTurn: 200
  maxTurnMs: 3600000
steering: true
sampling:
  temperature: 1.0
  top_k: 40
  stop: END
workspace:
  path: ~/work
resources:
  deny: ['db']
tools:
  deny: ['toolset:exec', 'mcp__far__*']
  allow: []
skills: [a, b]
allowed_tools: []
imageReview: never
voice:
  enabled: true
rem:
  enabled: true
  fallback: [glm]
  idleMinutes: 30
`

// dotted is the same as Obsidian's property editor saves it.
const dotted = `Model: opus
fallback:
  - flash
  - haiku
thinking: Medium
agentLoop.maxRounds: "50"
agentLoop.maxToolCallsPerTurn: 200
agentloop.maxturnms: 3600000
steering: yes
sampling.temperature: "1"
sampling.top_k: 40
sampling.stop: [END]
workspace: ~/work
resources.deny: db
tools.deny: toolset:exec, mcp__far__*
tools.allow: []
skills: a, b
allowed_tools: []
imageReview: never
voice.enabled: true
rem.fallback: glm
rem.idleMinutes: 30
`

func TestEveryKeyHoweverItIsWritten(t *testing.T) {
	want := Settings{
		Kind: Chat, Model: "opus", Fallback: []string{"flash", "haiku"}, Thinking: "medium", Steering: true, Workspace: "~/work",
		Loop:     Loop{MaxRounds: 50, MaxToolCalls: 200, MaxTurnMs: 3600000},
		Sampling: engine.Sampling{Temperature: new(1.0), TopK: new(40), Stop: []string{"END"}},
		Tools:    Choice{Allow: []string{}, Deny: []string{"toolset:exec", "mcp__far__*"}}, Skills: Choice{Allow: []string{"a", "b"}}, AllowedTools: []string{},
	}
	for name, files := range map[string]map[string]string{
		"agent.yaml":        {RulesFile: "Hi", SettingsFile: nested},
		"CRLF and BOM":      {RulesFile: "Hi", SettingsFile: bom + strings.ReplaceAll("---\n"+nested, "\n", "\r\n")},
		"CR":                {RulesFile: strings.ReplaceAll("---\n"+dotted+"---\nHi", "\n", "\r")},
		"nested properties": {RulesFile: "---\n" + nested + "---\nHi"},
		"dotted properties": {RulesFile: "---\ncssclasses: [mine]\n" + dotted + "---\nHi"},
	} {
		t.Run(name, func(t *testing.T) {
			f := Load(agent(t, files), "ada", []string{"rem"})
			var idle int
			var backups []string
			if f.Decode("rem.idleMinutes", &idle) != nil || f.Decode("rem.fallback", &backups) != nil || idle != 30 || !slices.Equal(backups, []string{"glm"}) {
				t.Errorf("rem has %d and %v", idle, backups)
			}
			if f.rest = nil; !reflect.DeepEqual(f.Settings, want) {
				t.Errorf("got %+v", f.Settings)
			}
			if len(f.Problems) != 3 || f.Err() != nil {
				t.Fatalf("got %+v", f.Problems)
			}
			for i, key := range []string{"resources", "imageReview", "voice"} {
				if got := f.Problems[i].Message; !strings.HasPrefix(got, `"`+key) || !strings.Contains(got, "no effect") {
					t.Errorf("got %q for %s", got, key)
				}
			}
		})
	}
}

func TestAKeyInTwoPlacesIsNamed(t *testing.T) {
	f := Load(agent(t, map[string]string{RulesFile: "---\nmodel: a\n---\n", SettingsFile: "model: b"}), "ada", nil)
	if f.Model != "a" || len(f.Problems) != 1 || !strings.Contains(f.Problems[0].Error(), `agent.yaml:1: "model" is also set in AGENTS.md, line 2`) {
		t.Errorf("got %q and %+v", f.Model, f.Problems)
	}
}

func TestEditTouchesOnlyItsKeys(t *testing.T) {
	v := agent(t, map[string]string{
		RulesFile:    bom + "---\r\nmine:  'so' # odd\r\nModel: a\r\ntools.deny: x\r\n---\r\nOld\r\n",
		SettingsFile: "# top\ntools:\n  allow: [y]\n\n# about thinking\nthinking:   low\n",
	})
	err := Load(v, "ada", nil).Edit(vault.NewRun("edit"), Change{Prompt: new("New\ntext"), Set: map[string]any{"model": "b", "tools": map[string]any{"deny": []string{"*"}}}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		RulesFile:    bom + "---\r\nmine:  'so' # odd\r\nModel: \"b\"\r\n---\r\n\r\nNew\r\ntext\r\n",
		SettingsFile: "# top\ntools: {\"deny\":[\"*\"]}\n\n# about thinking\nthinking:   low\n",
	} {
		if got, _ := v.Read("agents/ada/" + name); string(got) != want {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	v := agent(t, nil)
	pieces := rapid.SampledFrom([]string{"a", "é", " ", ":", "#", `"`, `\`, "'", "\n", "---", "\nmodel: x\n", "[", "*", "🙂"})
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "") + "x"
		prompt := rapid.SampledFrom([]string{"", "---\nmodel: x\n---\n"}).Draw(t, "start") + text
		page, err := setKey(setBody("", prompt), true, "description", text)
		f := load(v, "ada", nil, map[string]string{RulesFile: page})
		if err != nil || len(f.Problems) > 0 || f.Description != text || f.Persona != prompt || f.Model != "" {
			t.Fatalf("%q gave %+v, %v", page, f, err)
		}
	})
}

// FuzzSettings edits whatever loads, which must then differ in that key alone.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"", "model: a", "# top\n---\nthinking: low\n", bom + "Model: a\r\ntools:\r\n  deny: [x]\r\n", "model: a\rthinking: off\r", "fallback:\n- a\n- b\nsampling: {seed: 1}\n",
		"{model: a}", "model: &m a\nfallback: *m\n",
	} {
		f.Add(seed)
	}
	v, err := vault.Open(vault.Config{Root: f.TempDir(), Home: f.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := load(v, "ada", nil, map[string]string{SettingsFile: text})
		edited, err := setKey(text, false, "model", "b: #c")
		if err != nil || len(before.Problems) > 0 {
			return
		}
		after := load(v, "ada", nil, map[string]string{SettingsFile: edited})
		if before.Model = "b: #c"; after.Err() == nil && string(property(after.Settings)) != string(property(before.Settings)) { // a broken one is not saved
			t.Fatalf("%q became %q: %s", text, edited, property(after.Settings))
		}
	})
}

func TestNestingAndAliasesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"model: a\nfallback: " + strings.Repeat("[", 250_000): "agent.yaml:2: the file is nested too deeply",
		"fallback: [&a [x, x], &b [*a, *a], [*b, *b]]":        "holds a YAML alias",
	} {
		if err := Load(agent(t, map[string]string{SettingsFile: text}), "ada", nil).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s…: got %v", text, err)
		}
	}
}
