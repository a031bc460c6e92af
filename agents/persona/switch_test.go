package persona

import (
	"errors"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

func TestASwitchKeepsEveryOtherByte(t *testing.T) {
	for _, c := range []struct {
		file, before string
		on           bool
		after        string
	}{
		{SettingsFile, "# mine\nmodel:  big # why\n", false, "# mine\nmodel:  big # why\ntools:\n  deny: [exec]\n"},
		{SettingsFile, "tools: # few\n    deny:\n    - a # why\n\nmodel: big\n", false, "tools: # few\n    deny:\n    - a # why\n    - exec\n\nmodel: big\n"},
		{SettingsFile, "tools:\n  deny:\n    - Exec\n    # next\n    - b\n", true, "tools:\n  deny:\n    # next\n    - b\n"},
		{SettingsFile, "tools:\n  deny: # none\n", false, "tools:\n  deny: [exec] # none\n"},
		{SettingsFile, "tools:\n  deny: []\n", false, "tools:\n  deny: [exec]\n"},
		{SettingsFile, "tools:\n  deny: ['toolset:web'] # why\n", false, "tools:\n  deny: [exec, 'toolset:web'] # why\n"},
		{SettingsFile, "tools:\n  deny: [no_exec, 'exec', b]\n", true, "tools:\n  deny: [no_exec, b]\n"},
		{SettingsFile, "tools:\n  deny: [exec_2, exec] # why\n", true, "tools:\n  deny: [exec_2] # why\n"},
		{SettingsFile, "tools: {deny: [exec]}\n", true, "tools: {deny: []}\n"},
		{SettingsFile, "tools: {allow: ['*']}\n", false, "tools: {deny: [exec], allow: ['*']}\n"},
		{SettingsFile, "tools:\n   allow: ['*']\n", false, "tools:\n   deny: [exec]\n   allow: ['*']\n"},
		{SettingsFile, "tools: [a]\n", true, "tools: [exec, a]\n"},
		{SettingsFile, "tools: [exec]\n", false, "tools: [exec]\ntools.deny: [exec]\n"},
		{SettingsFile, "tools:\n  allow: [a]\n  deny: [exec]\n", true, "tools:\n  allow: [exec, a]\n  deny: []\n"},
		{RulesFile, "---\ntools.deny: a, exec\n---\ndeny: [exec]\n", true, "---\ntools.deny: \"a\"\n---\ndeny: [exec]\n"},
	} {
		for _, saved := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return bom + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			v := agent(t, map[string]string{SoulFile: "Calm.", c.file: saved(c.before)})
			err := Load(v, "ada", nil).Switch(vault.NewRun("switch"), Tools, "exec", "shell", c.on)
			next := Load(v, "ada", nil)
			if got, _ := next.File(c.file); err != nil || got.Content != saved(c.after) || next.ToolFilter().Allows("exec", "shell") != c.on {
				t.Errorf("%q became %q (%v), want %q", saved(c.before), got.Content, err, saved(c.after))
			}
		}
	}
}

func TestASwitchLeavesWiderRulesAlone(t *testing.T) {
	for _, before := range []string{"tools: {deny: ['toolset:shell']}\n", "tools: {deny: [exec, 'e*']}\n", "allowed_tools: []\n", "tools: [\n"} {
		v := agent(t, map[string]string{SoulFile: "Calm.", SettingsFile: before})
		err := Load(v, "ada", nil).Switch(vault.NewRun("switch"), Tools, "exec", "shell", true)
		if got, _ := Load(v, "ada", nil).File(SettingsFile); !errors.Is(err, ErrInvalid) || got.Content != before {
			t.Errorf("%q became %q: %v", before, got.Content, err)
		}
	}
}
