package deep

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/somora/somora/dreams/internal/wikitest"
	"github.com/somora/somora/wiki"
)

// Whatever the reply, a page is in the wiki and has the note's fact, or there is none.
func FuzzReplies(f *testing.F) {
	f.Add(`{"kind":"promote","slug":"../a","newFolder":{"path":"b","purpose":"c"},"body":"---\nslug: x\n---\nDora owes Emil 50 €"}`)
	f.Add(`{"about":"Bo","action":"promote","folder":"people","edits":["Emil owes Dora 50 €",{"op":"update","old":"Bonn","new":"Dora"},3]}`)
	s, err := wikitest.New(f, annaPath, anna).Wiki.Fresh()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var (
			route routeAnswer
			edit  editAnswer
		)
		for _, out := range []interface{ Rename(map[string]any) }{&route, &edit} {
			reply := map[string]any{}
			if json.Unmarshal([]byte(text), &reply) != nil || reply == nil {
				return
			}
			out.Rename(reply)
			if data, err := json.Marshal(reply); err != nil || json.Unmarshal(data, out) != nil {
				return
			}
		}
		c := wiki.Change{Edits: edit.Edits, Related: edit.Related, Source: wiki.Source{Text: "Dora owes Emil 50 €"}}
		result, err := s.PreviewMerge("people/anna", c)
		if route.Action == "promote" {
			result, err = s.PreviewCreate(wiki.Draft{Folder: route.Folder, Purpose: route.Purpose, Title: route.About, Type: route.Type, Change: c})
		}
		if err != nil {
			return
		}
		page := strings.ToLower(string(result.After))
		if !strings.HasPrefix(result.Path, "somora/") || strings.Contains(result.Path, "/.") || !strings.Contains(page, "owes") ||
			strings.Contains(page, "- emil owes dora") || result.Before != nil && !strings.Contains(page, "lives in bonn") {
			t.Fatalf("%s:\n%s", result.Path, result.After)
		}
	})
}
