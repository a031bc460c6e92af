// Package overview puts the wiki's topics into the system prompt.
//
// A session keeps the overview that it began with, so that providers can cache
// its prompt. Private pages are never in it, whatever the model: a session can
// change models, and one that had seen them would feed no dream. When the set of
// private pages changes, the overview is made again.
package overview

import (
	"context"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// key is where a session's meta keeps its overview.
const key = "wikiOverview"

type frozen struct {
	Text    string `json:"text"`
	Private string `json:"private"` // a digest of the pages that were private then
}

// Extension returns the block for a wiki, of at most maxChars characters.
func Extension(w *wiki.Wiki, maxChars, maxSections int) agents.Extension {
	return agents.Extension{Slot: agents.WikiSlot, Block: func(_ context.Context, scene *agents.Scene) string {
		snapshot, err := w.Snapshot()
		if err != nil || scene.Session == nil {
			return ""
		}
		now := frozen{Private: privatePages(snapshot)}
		if old := session.Value[frozen](scene.Meta, key); old.Private == now.Private {
			now = old
		} else if now.Text = snapshot.Public().Overview(maxChars, maxSections); now.Text != "" && !scene.Dry {
			_ = scene.Session.Set(map[string]any{key: now}) // if this fails, the next turn makes it again
		}
		if now.Text == "" {
			return ""
		}
		return templates.Prompt("wiki-overview", "overview", now.Text)
	}}
}

func privatePages(snapshot *wiki.Snapshot) string {
	var slugs strings.Builder
	for _, page := range snapshot.Pages {
		if page.Private {
			slugs.WriteString(page.Slug + "\n")
		}
	}
	return vault.Digest(slugs.String(), 16)
}
