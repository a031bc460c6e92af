package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestMovedPagesAreNotEmbeddedAgain(t *testing.T) {
	r, model := rig.New(t), enginetest.New()
	defer model.Close()
	config := fmt.Sprintf("obsidian: {vault: %q}\nserver: {port: 0}\nwiki: {language: en}\nmemory: {embedding: {model: p/e}}\n"+
		"providers: {p: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: e}]}}", r.Vault, model.URL)
	r.Must(os.WriteFile(filepath.Join(r.Home, "config.yaml"), []byte(config), 0o600))
	for i := range 40 {
		r.Write(fmt.Sprintf("somora/contacts/p%d.md", i), fmt.Sprintf("---\nslug: contacts/p%d\nrelated:\n  - contacts/p%d\n---\n# Person %[1]d\n\n"+
			"A neighbour of [[contacts/p%[2]d]] and of [this one](../contacts/p0.md).\n", i, (i+1)%40))
	}
	embedded := func() (texts []string) {
		r.Run("index")
		for _, request := range model.Requests() {
			texts = append(texts, request.Input...)
		}
		return texts
	}
	r.Start()
	before := embedded()
	for _, args := range [][]string{{"plan"}, {"judge", "--rules"}, {"approve", "--all"}, {"run", "--confirm", "move my wiki"}} {
		r.Run(append([]string{"wiki", "migrate"}, args...)...)
	}
	again := slices.DeleteFunc(embedded()[len(before):], func(text string) bool { return strings.Contains(text, "moved from") }) // the log is new
	if len(before) < 40 || len(again) > 0 || !strings.Contains(r.Run("search", "Person 7", "--json"), "somora/people/p7.md") {
		t.Errorf("%d passages were embedded, and then these: %q", len(before), again)
	}
}
