package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// The wiki has been there before somora, and the config names no language.
func TestGermanWiki(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	r := rig.New(t)
	has := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("want %q in\n%s", part, text)
			}
		}
	}
	const (
		family = "somora/personen/familie-klein.md"
		page   = "---\nslug: personen/familie-klein\ntype: family\ncreated: 2020-05-08\nupdated: 2020-05-09\nsources:\n  - alpha/familie-klein   # woher\n" +
			"related:\n  - wissen/autos\n---\n\n# Familie Klein\n\n## Aktueller Stand\n\nDie Familie wohnt in Bonn.\n\n## Eigenschaften\n\n" +
			"- **Schwester:** Eva Klein (* 08.12.1973)\n- **Hochzeitstag:** 4. März\n\n## Zeitleiste\n\n- 1973-12-08 — Eva Klein geboren\n"
	)
	r.Write(family, page)
	r.Write("somora/orte/bonn.md", "# Bonn\n\nEine Stadt am Rhein.\n")
	r.Write("somora/index.md", "# somora-Wiki Index\n\nLetztes Update: 2020-05-09 07:45 UTC von Deep\n\n## Personen\n- [[personen/familie-klein]] — Die Familie\n")
	r.Write("somora/_struktur.md", "---\nlanguage: de\ntemplate_version: 1\nfolders:\n  - path: personen\n    purpose: eine Seite pro Mensch\n    origin: user\n    since: '2020-05-01'\n"+
		"duplicates: []\n---\n\n# Struktur\n\n| Ordner | Zweck | Herkunft | seit |\n|---|---|---|---|\n| `personen/` | eine Seite pro Mensch | user | 2020-05-01 |\n")
	model := r.Model(func(req enginetest.Request) enginetest.Reply {
		switch last := req.Last(); {
		case strings.HasPrefix(req.System(), "You file"):
			return enginetest.JSON(object{"about": "Familie Klein", "action": "merge", "page": "personen/familie-klein"})
		case strings.HasPrefix(req.System(), "You put"):
			return enginetest.JSON(object{"edits": []object{{"op": "replace", "old": "4. März", "text": "14. März"}}})
		case strings.HasPrefix(req.System(), "You compare"):
			return enginetest.JSON(object{"contradiction": false, "quoteA": "", "quoteB": ""})
		case last.Role == "tool":
			return enginetest.Reply{Text: last.Content}
		case strings.HasSuffix(last.Content, "Ja, bitte"):
			return enginetest.Call("wiki_create", object{"wikiPath": "orte/koeln", "title": "Köln", "body": "Hat einen Dom."})
		}
		return enginetest.Call("dream_review", object{"action": "start"})
	})
	r.Configure("permissions: {mode: auto}")
	r.Run("init", "--vault", r.Vault, "--yes")
	r.Write("agents/writer/memory/hochzeit.md", "Der Hochzeitstag der Familie Klein ist am 14. März, nicht am 4. März.\r\n")
	r.Start()

	out := r.Run("dream", "deep")
	has(r.Read(family), "  - alpha/familie-klein   # woher\n", "- **Hochzeitstag:** 14. März [^src-", "geboren\n- 2", ": **Hochzeitstag:** 4. März")
	has(r.Read("somora/index.md"), "Letztes Update", "## Orte")
	has(model.Requests()[0].Last().Content, "personen (1): eine Seite pro Mensch")
	r.Run("undo", regexp.MustCompile(`somora undo ([\w-]+)`).FindStringSubmatch(out + " somora undo none")[1])
	if r.Read(family) != page || r.Read("agents/writer/memory/hochzeit.md") == "" {
		t.Errorf("after the undo:\n%s", r.Read(family))
	}

	out = r.Run("dream", "lucid")
	has(out, "verweist auf „wissen/autos“")
	has(r.Read(family), "[[orte/bonn|Bonn]]")
	has(r.Run("run", "--agent", "writer", "Prüfen wir das Wiki"), "wissen/autos")
	has(r.Run("run", "--agent", "writer", "Ja, bitte"), "Created orte/koeln")
	has(r.Read("somora/orte/koeln.md"), "## Aktueller Stand", "Hat einen Dom.")
	r.Run("review", "apply", regexp.MustCompile(`\w{5}-1`).FindString(out))
	if strings.Contains(r.Read(family), "wissen/autos") {
		t.Errorf("the dead link is still there:\n%s", r.Read(family))
	}
}
