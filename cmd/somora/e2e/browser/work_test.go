package browser

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/vault"
)

// callOnce has the model use a tool when it is given the cue, and otherwise agree.
func callOnce(cue, tool string, input map[string]any) func(enginetest.Request) enginetest.Reply {
	return func(r enginetest.Request) enginetest.Reply {
		if last := r.Last(); last.Role == "user" && strings.HasSuffix(strings.TrimSpace(last.Content), cue) {
			return enginetest.Call(tool, input)
		}
		return enginetest.Reply{Text: "The quote was **4,200 €**; see [[Boiler]]."}
	}
}

func testReviews(t *testing.T, s *site) {
	s.Write("somora/concept/mulch.md", "---\ntype: concept\n---\n# Mulch\n\nStraw keeps the beds moist, and [[concept/frost]] away.\n")
	s.Write("somora/concept/frost.md", "---\ntype: concept\n---\n# Frost\n\nThe last comes in May.\n")
	s.Write("somora/concept/lime.md", "---\ntype: concept\n---\n# Lime\n\nFor the [[garden]].\n")
	s.Run("index")
	plan := strings.Fields(s.Run("wiki", "migrate", "plan"))
	id := plan[len(plan)-1]
	s.Run("wiki", "migrate", "judge", id, "--rules")

	p := s.open(t, "reviews")
	p.see("#views .count", "")
	p.click("a.card")
	p.click(`.member input[value*="mulch"]`)
	p.look("migration")
	p.click(`form:has([value*="mulch"]) [value="apply"]`)
	p.see(`form:has([value*="mulch"]:not(:checked)) .chip`, "ticked")
	s.Run("wiki", "migrate", "dry-run", id)
	s.Run("wiki", "migrate", "run", id, "--confirm", "move my wiki")
	if s.Read("somora/concept/mulch.md") == "" || s.Read("somora/concept/frost.md") != "" {
		t.Error("only the page that was unticked should have stayed")
	}

	s.script(callOnce("note the barrel", "note_propose", map[string]any{"action": "replace", "note": "House/Chores", "old_text": "# Chores", "text": "# Weekly chores"}))
	s.Run("run", "--agent", "writer", "note the barrel")
	p.visit("reviews")
	p.click("a.card")
	p.see(".diff del", "# Chores")
	p.look("review")
	p.click(`[value="apply"]`)
	p.see(".chip", "applied")
	if !strings.Contains(s.Read("House/Chores.md"), "# Weekly chores") {
		t.Error("the change was not made")
	}

	// A page's history shows what a run did to it.
	p.visit("wiki?slug=frost&tab=history")
	p.see(".version", "Moved from somora/concept/frost.md")
	p.visit("wiki?slug=mulch&tab=history")
	p.see(".version .diff del", "[[concept/frost]]")
	p.see(".version .diff ins", "frost]]")
	p.look("history")
}

func testFindings(t *testing.T, s *site) {
	for _, name := range []string{"Water", "Sweep"} {
		s.script(callOnce("plan it", "routine_propose", map[string]any{"name": name, "trigger": "at", "value": "2099-03-14 09:00", "request": name + " the yard."}))
		s.Run("run", "--agent", "operator", "plan it")
	}
	const open = "form.finding:not(.settled)"
	p := s.open(t, "reviews")
	p.click("a.card")
	p.count(open, 2)
	p.click(open + " textarea")
	p.press(kb.PageDown + kb.End + " Twice.")
	p.click(open + ` [value="apply"]`)
	p.see(".settled .chip", "applied")
	p.click(open + ` [value="dismiss"]`)
	p.see(".settled .chip", "dismissed")
	p.see(".settled .plain", "---\nenabled: true") // as it was written
	p.look("findings")
	if kept := s.Read("agents/operator/routines/Water.md"); !strings.Contains(kept, "Water the yard. Twice.") || s.Read("agents/operator/routines/Sweep.md") != "" {
		t.Errorf("only the edited routine should be there, and it is %q", kept)
	}
}

func testTraces(t *testing.T, s *site) {
	s.script(callOnce("find the quote", "agent_ask", map[string]any{"agent": "researcher", "message": "What was quoted for the boiler?", "wait": true}))
	p := s.open(t, "traces")
	s.Run("run", "find the quote")
	p.see("a.card:first-of-type", "find the quote") // without a reload
	p.see("a.card:first-of-type .chip", "done")
	p.click("a.card")
	p.see(".span:has(.call)", "agent_ask")
	p.click(".span:has(.who i) summary")
	p.see(".span[open] dd strong", "4,200 €")
	p.look("trace")
}

// writeSpend gives the home a past.
func writeSpend(home string) error {
	var rows []any
	for day := 20; day > 0; day-- {
		for i, agent := range []string{"researcher", "writer"} {
			rows = append(rows, gate.Row{TS: time.Now().AddDate(0, 0, -day).UnixMilli(), Agent: agent, Purpose: "turn", In: 1000 * (day%5 + 2 - i), Cost: 0.01})
		}
	}
	return vault.AppendRecord(filepath.Join(home, "spend.jsonl"), rows...)
}

func testStatus(t *testing.T, s *site) {
	p := s.open(t, "status")
	p.see("#spend tr", "researcher")
	p.see("#spend tr", "80,000")
	p.see("#spend tr", "60,000")
	p.await(`document.querySelectorAll(".chart rect").length === 40`)
	p.look("status")
	s.Write("Plans (conflicted copy 2026-09-12).md", "a\n")
	s.Write("Plans.md", "```\n@writer help >>\n```\n")
	p.see("section", "Plans")
}
