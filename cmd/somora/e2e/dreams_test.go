package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// Nothing here runs a command: the service's schedules and one tick do it all.
func TestAFactGoesFromANoteToAnotherAgent(t *testing.T) {
	const fact = "The greenhouse key hangs on hook 17."
	r := rig.New(t)
	r.Configure("rem: {idleMinutes: 0.005}\nwiki: {language: en, deep: {intervalHours: 0.0003}}")
	r.Model(func(req enginetest.Request) enginetest.Reply {
		switch system, last := req.System(), req.Last().Content; {
		case strings.HasPrefix(system, "You pick lasting facts"):
			// Whatever it is shown, it claims the fact.
			return enginetest.JSON(map[string]any{"findings": []any{
				map[string]any{"evidence": "the greenhouse key hangs on hook 17", "fact": fact, "importance": 2, "topic": "key"},
			}})
		case strings.HasPrefix(system, "You file one memory note"):
			return enginetest.JSON(map[string]string{"about": "Greenhouse", "action": "promote", "folder": "places", "page": "places/greenhouse"})
		case strings.HasPrefix(system, "You put a note"):
			return enginetest.JSON(map[string]any{"edits": []any{map[string]string{"op": "add", "section": "Properties", "text": "- " + fact}}})
		case strings.Contains(last, "places/greenhouse") && strings.Contains(last, fact):
			return enginetest.Reply{Text: "The wiki says hook 17."}
		}
		return enginetest.Reply{Text: "Noted."}
	})
	find := func(pattern string) string {
		matches, err := filepath.Glob(r.Path(pattern))
		if r.Must(err); len(matches) == 0 {
			return ""
		}
		file, err := filepath.Rel(r.Vault, matches[0])
		r.Must(err)
		return file
	}
	r.Start()

	r.Write("Daily.md", "@researcher by the way, the greenhouse key hangs on hook 17 >>\n")
	r.Await("REM proposes the fact", func() bool { return strings.Contains(r.Read(find("agents/_review/*.md")), fact) })
	if stored := find("agents/*/memory/*.md"); stored != "" {
		t.Fatalf("%s was stored with no tick", stored)
	}
	review := find("agents/_review/*.md")
	r.Write(review, strings.Replace(r.Read(review), "- [ ] "+fact, "- [x] "+fact, 1))

	r.Await("Deep files it, and takes the memory note away", func() bool {
		return strings.Contains(r.Read("somora/places/greenhouse.md"), fact) && find("agents/researcher/memory/*.md") == ""
	})
	if page := r.Read("somora/places/greenhouse.md"); !strings.Contains(page, "researcher") {
		t.Errorf("the page does not say where its fact is from:\n%s", page)
	}
	r.Await("it is searchable", func() bool { return strings.Contains(r.Run("search", "--source", "wiki", "greenhouse key"), "hook") })
	r.Write("Other.md", "@writer where does the greenhouse key hang? >>\n")
	r.Await("another agent recalls it", func() bool { return strings.Contains(r.Read("Other.md"), "The wiki says hook 17.") })
	r.Stop()
}
