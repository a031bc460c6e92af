package agents

import (
	"context"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/recall"
)

func TestToolsGiveWayInASmallWindow(t *testing.T) {
	var tools []tool.Tool
	for _, name := range []string{"memory_search", "task_create", "task_list"} {
		tools = append(tools, tool.New(name, "test", strings.Repeat("word ", 700), func(context.Context, *tool.Turn, struct{}) (tool.Result, error) {
			return tool.Result{}, nil
		}))
	}
	answer := func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "OK"} }
	l := newLab(t, enginetest.Func(answer), enginetest.Func(answer), tools...)
	l.hits = []recall.Hit{{Ref: "a", Path: "a.md", Text: strings.Repeat("PASSAGE ", 100)}}

	l.answer(typed("when?"))
	if got := strings.Join(l.near.Requests()[0].Tools, " "); !strings.Contains(got, "memory_search") || strings.Contains(got, "task_") {
		t.Errorf("offered %s", got)
	}
	l.has(strings.Join(l.team.Cramped(t.Context()), "\n"), "near/near has a contextWindow of 8192", "scout ")

	long := typed(strings.Repeat("long ", 2800))
	long.Session = "other"
	l.answer(long)
	l.has(l.near.Requests()[1].Last().Content, "PASSAGE")
}
