package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func testEditors(t *testing.T, s *site) {
	const file, editor = "agents/keeper/SOUL.md", `[data-tab="SOUL.md"] `
	s.Write(file, "\ufeffCalm.\r\nExact.\r\n")
	p := s.open(t, "agents")
	p.see(".team", "Looks after the house")
	p.look("agents")
	p.click(`a[href="agents?agent=keeper"]`)
	p.see(".budgets", "of 14,000 characters")
	p.click(`a[href="#SOUL.md"]`)
	p.await(`document.querySelector('` + editor + `textarea').value.includes("Exact")`)
	p.click(editor + "textarea")
	p.press("Kind." + kb.Enter)
	p.click(editor + ".primary")
	p.see(editor+".state", "Saved")
	if got := s.Read(file); got != "\ufeffCalm.\r\nExact.\r\nKind.\r\n" {
		t.Errorf("the file is %q", got)
	}
	p.click(`a[href="#prompt"]`)
	p.see("#full-prompt pre", "Exact.\nKind.")
	p.look("agent-prompt")

	p.click(`a[href="#SOUL.md"]`)
	p.fill(editor+"textarea", "Mine.")
	s.Write(file, "Theirs.\n")
	p.click(editor + ".primary")
	p.see(".conflict pre", "Theirs.")
	if typed := eval[string](p, `document.querySelector('`+editor+`textarea').value`); typed != "Mine." || s.Read(file) != "Theirs.\n" {
		t.Errorf("after a stale save the editor has %q, and the file %q", typed, s.Read(file))
	}
	p.look("agent-stale")
	p.click(".mine")
	s.Await("the text is saved on request", func() bool { return s.Read(file) == "Mine." })

	p.click(`a[href="#agent.yaml"]`)
	p.fill(`[data-tab="agent.yaml"] textarea`, "a: [")
	p.click(`[data-tab="agent.yaml"] .primary`)
	p.see(".editor .bad", "invalid YAML")
}

func testSwitches(t *testing.T, s *site) {
	const file, before = "agents/keeper/agent.yaml", "model:  small # cheap\ntools:\n  deny:\n    - toolset:web # offline\n"
	s.Write(file, before)
	p := s.open(t, "agents?agent=keeper#tools")
	p.see(".ability:has(#tools-web_fetch:disabled)", "toolset:web")
	p.click("#tools-file_write")
	s.Await("the tool is denied", func() bool { return s.Read(file) == before+"    - file_write\n" })
	p.count("#tools-file_write:not([checked])", 1)
	p.look("agent-tools")
	p.click("#tools-file_write")
	s.Await("the file is as it was", func() bool { return s.Read(file) == before })

	p.click(`a[href="#skills"]`)
	p.await(`document.querySelector("#full-prompt").textContent.includes("Writes up a meeting")`)
	p.click("#skills-minutes")
	p.await(`!document.querySelector("#full-prompt").textContent.includes("Writes up a meeting")`)
	if got := s.Read(file); !strings.HasPrefix(got, before) || !strings.Contains(got, "deny: [minutes]") {
		t.Errorf("the settings are %q", got)
	}

	s.Write(file, "thinking: much\n")
	p.visit("agents")
	p.click(".notice a")
	p.see("#about .bad", "must be one of")
}
