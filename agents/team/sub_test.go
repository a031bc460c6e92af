package team

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

func sub(text string) move { return call("spawn_subagent", args{"task": text, "wait": true}) }

func subAs(agent, text string) move {
	return call("spawn_subagent", args{"task": text, "persona": agent, "wait": true})
}

func background(text string) move { return call("spawn_subagent", args{"task": text}) }

func batch(n int, text string, wait bool) move {
	var tasks []args
	for i := range n {
		tasks = append(tasks, args{"task": fmt.Sprint(text, " ", i)})
	}
	return call("spawn_subagents", args{"tasks": tasks, "wait": wait})
}

func TestASubagentWorksInAFreshSession(t *testing.T) {
	f := newFixture(t)
	f.on("start", together(sub("clone job"), subAs("bo", "persona job")), echo)
	f.on("clone job", use("write"), say("WRITTEN"))
	f.has(f.run("start"), `"result":"WRITTEN"`, `"outcome":"completed"`, `"tool_calls":1`, `"rounds":2`, `"files_written":["plan.md"]`,
		`"target_session":"sub-self-`, `"target_session":"sub-ann-`, `"task_id"`)
	f.has(f.heard("persona job").Body, "You are bo.", "You are a sub-agent of ann")
	if seen := f.heard("clone job").Messages; len(seen) != 2 {
		t.Errorf("the sub-agent saw %v", seen)
	}
	f.count(work.Wake, 0)
}

func TestTheVerdictIsTheRuntimes(t *testing.T) {
	f := newFixture(t)
	f.on("capped", call("spawn_subagent", args{"task": "one round", "wait": true, "maxRounds": 1}), echo)
	f.on("one round", use("look"), say("All done, perfectly."))
	f.on("stuck", sub("loop"), echo)
	f.on("loop", append(slices.Repeat([]move{use("look")}, 5), say("All done."))...)
	f.on("helpless", sub("errors"), echo)
	f.on("errors", use("no_such_tool"), say("All done."))
	f.has(f.run("capped"), `"outcome":"partial"`, "limit of 1 rounds")
	f.has(f.run("stuck"), `"outcome":"degraded"`, "same call")
	f.has(f.run("helpless"), `"outcome":"degraded"`, "every tool call failed")
}

func TestStatusListAndCancel(t *testing.T) {
	f := newFixture(t)
	id := args{"task_id": "$"}
	f.on("start", background("outer"), f.when(f.begun("inner"), together(call("subagent_status", id), use("subagent_list"))),
		call("subagent_cancel", args{"task_id": "$", "reason": "no need"}), call("subagent_result", args{"task_id": "$", "wait_until_done": true}), echo)
	f.on("outer", sub("inner"), echo)
	f.on("inner", stall)
	f.has(f.run("start"), `"state":"cancelled"`, "taken back: no need")
	requests := f.server.Requests()
	f.has(requests[len(requests)-1].Body, `\"state\":\"running\"`, `{\"tasks\":[{`, `{\"cancelled\":true}`)
	if f.count(work.Wake, 0); !f.job("inner").Stopped {
		t.Error("the sub-agent's own sub-agent went on")
	}
	f.on("peek", call("subagent_result", args{"task_id": f.job("outer").ID}), echo)
	f.has(f.answer(inbox.Job{Agent: "bo", Text: "peek"}), "no such job")
}

func TestAttention(t *testing.T) {
	f := newFixture(t)
	f.on("[subagent attention]", say("Noted."))
	f.on("loud", background("job"), say("Started."))
	f.on("quiet", call("spawn_subagent", args{"task": "job", "attention": false}), say("Started."))
	f.on("job", use("write"), say("RESULT"))
	f.lacks(f.run("quiet"), "Noted.")
	f.count(work.Wake, 0)
	f.has(f.run("loud"), "Started.\n\nNoted.")
	f.has(f.count(work.Wake, 1)[0].Text, "state 'done'", "Outcome: completed, 1 tool calls, 2 rounds", `"RESULT"`, "Files written (1): plan.md")
}

func TestAWaitThatRunsOutLeavesTheSubagentWorking(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.turns.Loop.MaxWaitMs = 1 })
	f.on("[subagent attention]", relay)
	f.on("start", sub("job"), f.opening("go", echo))
	f.on("job", f.after("go", say("RESULT")))
	f.has(f.run("start"), `"state":"pending"`, "RESULT")
}

func TestASubagentThatReportsEarlyFollowsUp(t *testing.T) {
	f := newFixture(t)
	f.on("has a follow-up", call("subagent_result", args{"task_id": "$"}), echo)
	f.on("[subagent attention]", say("THE REST"))
	f.on("start", sub("outer"), f.opening("go", say("Early.")))
	f.on("outer", background("inner"), say("Half."))
	f.on("inner", f.after("go", say("x")))
	f.has(f.run("start"), "Early.", `"result":"Half.","follow_ups":["THE REST"]`)
	f.count(work.FollowUp, 1)
}

func TestDepthIsCapped(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Config.Limits.PerAgent = 9 })
	f.on("deeper", sub("deeper"), echo)
	f.has(f.run("deeper"), "nest at most 3 deep")
	f.count(work.Sub, 3)
}

func TestConcurrencyIsCapped(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Config.Limits.Total = 6 })
	f.on("[subagent", say("OK"))
	f.on("idle", stall)
	f.on("many", batch(5, "idle", false), echo)
	f.on("nested", sub("outer"), echo)
	f.on("outer", batch(3, "idle", false), echo)
	first := func(agent, text string) string {
		id, err := f.inbox.Submit(inbox.Job{Agent: agent, Text: text, Attended: true})
		f.must(err)
		answer, err := f.inbox.Wait(t.Context(), id)
		f.must(err)
		return answer
	}
	f.has(first("bo", "nested"), "bo has 3 sub-agents at work, and the limit here is 3")
	f.has(first("ann", "many"), "6 of 6 sub-agents")
	f.Reload(Config{})
	f.has(first("cy", "many"), "cy has 4 sub-agents at work, and the limit here is 4")
}

func TestAWaitedBatchTakesTurnsAndKeepsItsOrder(t *testing.T) {
	f := newFixture(t)
	f.on("start", batch(8, "part", true), echo)
	f.on("nine", batch(9, "part", true), echo)
	f.on("part", func(req request) reply { text, _, _ := message(req); return reply{Text: strings.ToUpper(text)} })
	rest := f.run("start")
	for i := range 8 {
		var found bool
		if _, rest, found = strings.Cut(rest, fmt.Sprint("PART ", i)); !found {
			t.Fatalf("result %d is missing or out of order", i)
		}
	}
	f.has(f.run("nine"), "1 to 8 tasks")
}

func TestModels(t *testing.T) {
	type assignments = map[string]Assignment
	listed := Assignment{Models: []string{"small", "own"}}
	for _, c := range []struct {
		name, persona, wish string
		assigned            assignments
		want                []string
	}{
		{name: "with nothing assigned, a clone runs on its caller's", want: []string{`"model":"near/own"`}},
		{name: "and another agent on its own", persona: "bo", want: []string{`"model":"far/big"`}},
		{name: "and any may be asked for", wish: "small", want: []string{`"model":"far/small"`}},
		{name: "but no unknown one", wish: "huge", want: []string{`no model "huge"`}},
		{name: "the first of the list", assigned: assignments{subagents: listed}, want: []string{`"model":"far/small"`}},
		{name: "one from the list", wish: "own", assigned: assignments{subagents: listed}, want: []string{`"model":"near/own"`}},
		{name: "none from outside it", wish: "big", assigned: assignments{subagents: listed}, want: []string{"not in model_assignments.subagents", "far/small, near/own"}},
		{
			name: "the next if one is down", assigned: assignments{subagents: {Models: []string{"down", "small"}}},
			want: []string{`"model":"far/small"`, "far/small answered in place of far/down", "no such model"},
		},
		{name: "not the caller's", assigned: assignments{subagents: {Models: []string{"down"}}}, want: []string{`"state":"failed"`}},
		{name: "unless that is allowed", assigned: assignments{subagents: {Models: []string{"down"}, AllowSelf: true}}, want: []string{"near/own answered in place of far/down"}},
		{name: "a bound assignment", persona: "cy", assigned: assignments{"eco": {Models: []string{"small"}}, subagents: {Models: []string{"big"}}}, want: []string{`"model":"far/small"`}},
		{name: "has no way out", persona: "cy", assigned: assignments{"eco": {Models: []string{"down"}}, subagents: {AllowSelf: true}}, want: []string{`"state":"failed"`}},
		{name: "also by request", persona: "cy", wish: "big", assigned: assignments{"eco": listed}, want: []string{"not in model_assignments.eco"}},
		{name: "and is reported if it is missing", persona: "cy", want: []string{`"model":"far/big"`, "no model_assignments.eco"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, func(f *fixture) { f.options.Config.Assignments = c.assigned })
			f.write("agents/cy/AGENTS.md", "---\nsubagent_assignment: eco\n---\nYou are cy.")
			f.on("start", call("spawn_subagent", args{"task": "job", "wait": true, "persona": c.persona, "model": c.wish}), echo)
			job := typed("start")
			job.Model = "own"
			f.has(f.answer(job), c.want...)
		})
	}
}

func TestImagesGoWithATask(t *testing.T) {
	f := newFixture(t, func(f *fixture) {
		f.options.LoadFile = func(*tool.Turn, string) ([]byte, tool.Result, error) { return []byte("a sketch"), tool.Result{}, nil }
	})
	f.on("start", call("spawn_subagent", args{"task": "job", "wait": true, "images": []string{"roof.txt"}}), echo)
	f.run("start")
	f.has(f.heard("job").Body, "roof.txt", "a sketch")
}

func TestThePromptPrefixStaysTheSame(t *testing.T) {
	f := newFixture(t)
	f.on("[subagent attention]", say("Noted."))
	f.on("start", background("job"), listTools)
	f.on("waits", sub("job"), listTools)
	f.lacks(f.answer(inbox.Job{Agent: "ann", Session: "other", Text: "waits"}), "subagent_result")
	answer := f.run("start")
	first, woken := f.heard("start"), f.heard("[subagent attention]")
	f.lacks(strings.Join(first.Tools, " "), "subagent_result", "agent_ask_result")
	if f.has(answer, "subagent_result", listTools(woken).Text); first.System() != woken.System() {
		t.Error("a wake has another system prompt than the turn before it")
	}
	size := 0
	for _, each := range append(f.askTools(), f.subTools()...) {
		if size += len(fmt.Sprint(each.Name, each.Description, each.Parameters)); each.Description == "" {
			t.Errorf("%s has no description", each.Name)
		}
	}
	if size > 3200 {
		t.Errorf("the team's tools take %d bytes of every request", size)
	}
}
