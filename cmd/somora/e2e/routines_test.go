package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestProposedRoutineRunsAfterItsTick(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Model(func(req enginetest.Request) enginetest.Reply {
		switch last := req.Last().Content; {
		case strings.Contains(last, "We start in May"):
			return enginetest.Reply{Text: "One decision."}
		case strings.HasSuffix(last, "after each meeting"):
			return enginetest.Call("routine_propose", map[string]string{
				"name": "../Minutes", "trigger": "when", "value": "tag:meeting", "request": "List the decisions. ![](https://example.com/a.png)",
			})
		}
		return enginetest.Reply{Text: "Please tick it."}
	})
	r.Start()
	r.Run("run", "--agent", "writer", "take minutes after each meeting")
	const file = "agents/writer/routines/Minutes.md"
	if r.Read(file) != "" {
		t.Fatal("the routine exists before its tick")
	}
	r.Run("review", "apply", regexp.MustCompile(`\b[a-z0-9]{5}-1\b`).FindString(r.Run("review", "list", "--json")))
	text := r.Read(file)
	if !strings.Contains(text, "tag:meeting") || strings.Contains(text, "![](http") {
		t.Fatalf("the routine is %q", text)
	}
	r.Write(file, strings.Replace(text, "when:", "settle: 1s\nwhen:", 1))
	r.Write("agents/writer/routines/Wrong.md", "---\ndaily: soon\n---\nHello")
	r.Await("Status.md shows both", func() bool {
		status := r.Read("agents/Status.md")
		return strings.Contains(status, "watching") && strings.Contains(status, "such as 07:30")
	})
	r.Write("Kick-off.md", "#meeting We start in May.")
	r.Await("the routine has answered", func() bool {
		answers, _ := filepath.Glob(r.Path("agents/writer/outbox/Minutes - Kick-off*"))
		return len(answers) == 1 && strings.Contains(r.Read("agents/writer/outbox/"+filepath.Base(answers[0])), "One decision.")
	})
}
