package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Any text is settings, or an error that names the file. Settings read the same
// as Windows saves them, and an edit changes one key or is refused.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{
		sample, header,
		"providers:\n  a: &a {engine: openai-compatible, baseUrl: 'http://127.0.0.1:1', models: [{id: m}]}\n  b: {<<: *a, local: yes}\n",
		"{obsidian: {vault: \"/a\\tb\"}, watch: {pollInterval: 5m}}", "obsidian:\n  vault: >-\n    /notes\n", "%YAML 1.2\n---\n? server\n: {port: !!int 1}\n",
		"obsidian: &o\n  vault: /old\nprivacy:\n  localOnly:\n    tags:\n    - $${a}\n",
	} {
		f.Add(seed)
	}
	home := Home(f.TempDir())
	elsewhere := filepath.Join(filepath.Dir(string(home)), "else where")
	f.Fuzz(func(t *testing.T, source string) {
		c, err := fromSource(home, []byte(source))
		if err != nil {
			if _, ours := errors.AsType[Error](err); !ours || !strings.Contains(err.Error(), home.File()) {
				t.Fatalf("%v", err)
			}
			return
		}
		if !strings.ContainsAny(source, "\r"+bom) {
			saved, err := fromSource(home, []byte(bom+strings.ReplaceAll(source, "\n", "\r\n")))
			if err != nil || Changed(c, saved) != nil {
				t.Fatalf("with CRLF it differs: %v", err)
			}
		}
		if edited, err := set(home.File(), []byte(source), "obsidian", "vault", elsewhere); err == nil {
			if next, err := fromSource(home, edited); err == nil && !slices.Equal(Changed(c, next), []string{"obsidian.vault"}) {
				t.Fatalf("%q changes %v", edited, Changed(c, next))
			}
		}
	})
}
