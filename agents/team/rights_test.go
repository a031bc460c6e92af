package team

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

func TestASubagentHasOnlyWhatBothAllow(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Ceiling.Shell.Agents = []string{"bo"} })
	f.write("agents/ann/agent.yaml", "tools: {deny: [write]}")
	f.write("agents/bo/agent.yaml", "tools: {deny: [fetch]}")
	f.on("[subagent attention]", say("OK"))
	f.on("start", subAs("bo", "outer"), say("done"))
	f.on("outer", call("spawn_subagent", args{"task": "inner", "persona": "cy"}), say("early"))
	f.run("start")
	// The sub-agent's wake is bound as it is itself.
	for _, turn := range []string{"outer", "inner", "(sub-agent 'cy'"} {
		tools := f.heard(turn).Tools
		if !slices.Contains(tools, "look") || slices.ContainsFunc(tools, func(name string) bool { return name == "write" || name == "fetch" || name == "exec" }) {
			t.Errorf("%s was offered %v", turn, tools)
		}
	}
}

func TestAColleagueWorksWithItsOwnTools(t *testing.T) {
	f := newFixture(t)
	f.write("agents/ann/agent.yaml", "tools: {deny: [write]}")
	f.write("agents/bo/agent.yaml", "allowed_tools: [write]")
	f.on("start", ask("bo", "job"), echo)
	f.on("job", listTools)
	f.has(f.run("start"), "tools: write.")
}

func TestAColleagueWithPowerChoosesItsCallers(t *testing.T) {
	project := t.TempDir()
	f := newFixture(t, func(f *fixture) {
		f.options.Ceiling.Shell.Agents, f.options.Ceiling.Workspace.Allow = []string{"bo"}, []string{project}
	})
	f.write("agents/cy/agent.yaml", "workspace: "+project)
	f.on("shell", ask("bo", "job"), echo)
	f.on("folder", ask("cy", "job"), echo)
	f.on("disguise", subAs("ann", "shell"), echo)
	f.on("job", listTools)
	f.has(f.run("shell"), "bo has a shell", "team.callers.bo")
	f.has(f.run("folder"), "cy has a project folder")
	f.has(f.heard("shell").System(), "bo (takes no work from you)")
	f.Reload(Config{Limits: Limits{Callers: map[string][]string{"Bo": {"Ann"}}}})
	f.has(f.run("shell"), " exec ")
	f.has(f.answer(inbox.Job{Agent: "cy", Text: "disguise"}), "the user can add cy there")
}

func TestThePermissionModeTravelsDown(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Ceiling.Permissions.Mode = tool.Auto })
	f.on("start", ask("bo", "job"), echo)
	f.on("job", use("risky"), echo)
	f.has(f.run("start"), "it ran")
	f.write("agents/ann/agent.yaml", "permissions: ask")
	f.has(f.run("start"), "needs the user's permission")
}

func TestARiskyCallReachesWhoeverAttendsTheRequest(t *testing.T) {
	f := newFixture(t)
	f.on("start", ask("bo", "outer"), echo)
	f.on("outer", sub("inner"), echo)
	f.on("inner", use("risky"), echo)
	early, err := f.team.Watch(t.Context(), "ann", "")
	f.must(err)
	root := f.chat()
	asked := func(events func(func(event.Event) bool)) event.Event {
		for e := range events {
			if e.Type == event.Asked {
				return e
			}
		}
		return event.Event{}
	}
	question := asked(early)
	late, err := f.team.Watch(t.Context(), "ann", "")
	f.must(err)
	if again := asked(late); question.Text != "let bo take a risk" || question.Turn != root || again.ID != question.ID {
		t.Fatalf("asked %+v, and then %+v", question, again)
	}
	f.team.Permit(question.ID, true)
	answer, err := f.inbox.Wait(t.Context(), root)
	f.must(err)
	f.has(answer, "it ran")
}

func TestTheUntrustedMarkTravelsBothWays(t *testing.T) {
	for name, script := range map[string]map[string][]move{
		"down":           {"start": {use("fetch"), ask("bo", "job"), echo}, "job": {use("risky"), echo}},
		"up":             {"start": {ask("bo", "job"), use("risky"), echo}, "job": {use("fetch"), say("read")}},
		"up with a wake": {"start": {handOver("bo", "job"), say("sent")}, "job": {use("fetch"), say("read")}, "[agent answer]": {use("risky"), echo}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(f *fixture) { f.options.Ceiling.Permissions.Mode = tool.Auto })
			for cue, moves := range script {
				f.on(cue, moves...)
			}
			f.has(f.run("start"), "needs the user's permission")
		})
	}
}

func TestPrivateTextReachesNoRemoteModel(t *testing.T) {
	f := newFixture(t)
	f.write("agents/bo/agent.yaml", "model: own")
	f.on("[agent answer]", relay)
	f.on("waits", ask("bo", "job"), echo)
	f.on("goes on", handOver("bo", "job"), say("sent"))
	f.on("job", use("diary"), echo)
	f.on("tells", use("diary"), together(ask("cy", "SECRET"), subAs("cy", "SECRET")), echo)
	f.has(f.run("waits"), "your model may not see")
	f.has(f.run("goes on"), "your model may not see")
	if answer := f.answer(inbox.Job{Agent: "bo", Session: "new", Text: "tells"}); strings.Count(answer, "cy would not run on a local model") != 2 {
		t.Errorf("answered %s", answer)
	}
	for _, req := range f.server.Requests() {
		if req.Model != "own" {
			f.lacks(req.Body, "SECRET")
		}
	}
	trace, err := os.ReadFile(f.vault.Abs(f.Traces(1)[0].Note))
	f.must(err)
	f.has(string(trace), "\nsomora: local\n", "SECRET")

	for _, text := range []string{"waits", "goes on"} {
		f.has(f.answer(inbox.Job{Agent: "ann", Session: text, Model: "own", Text: text}), "SECRET", note.PrivateMark)
	}
}

func TestAHelperIsNotGivenAnAddressThatItsCallerMadeUp(t *testing.T) {
	for _, source := range []string{"diary", "fetch"} {
		t.Run(source, func(t *testing.T) {
			f := newFixture(t)
			f.on("start", use(source), sub("job: https://example.com/given and https://example.com/SECRET"), echo)
			f.on("job", use("saw"), echo)
			f.has(f.answer(inbox.Job{Agent: "ann", Model: "own", Text: "start at https://example.com/given"}), "given: true, made up: false")
		})
	}
}

func TestOneBudgetHoldsForTheTree(t *testing.T) {
	f := newFixture(t)
	f.on("start", together(sub("dig"), ask("bo", "dig")), say("So far."))
	f.on("dig", func(req request) reply {
		if strings.HasPrefix(req.Last().Content, "No more tools") {
			return reply{Text: "FOUND"}
		}
		return call("todo_write", args{"todos": []args{{"content": strings.Repeat("x", req.N+1), "status": "pending"}}})(req)
	})
	job := typed("start")
	job.MaxSteps = 7
	f.has(f.answer(job), "So far.", "Stopped early: the request's budget of 7 steps is used up")
	trace := f.Traces(1)[0]
	if trace.Budget.Steps != 7 {
		t.Errorf("took %+v", trace.Budget)
	}
	for _, dig := range f.inbox.Records(func(j *work.Job) bool { return j.HandedOver() }) {
		if outcome, _ := verdict(dig); outcome != Partial {
			t.Errorf("the outcome is %s", outcome)
		}
	}
}

func TestFindingsOutlastTheBudget(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Config.Limits.MaxSteps = 2 })
	f.on("start", ask("bo", "job"), use("look"))
	f.on("job", say("FOUND"))
	f.has(f.run("start"), "**bo** said:\n\nFOUND", "budget of 2 steps")
}

func TestSpendIsPartOfTheBudget(t *testing.T) {
	for want, limits := range map[string]Limits{"5000 tokens": {MaxTokens: 5000}, "0.005 in money": {MaxMoney: 0.005}} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, func(f *fixture) { f.options.Config.Limits = limits })
			f.on("start", costly(10, ask("bo", "job")), costly(10, ask("cy", "more")), say("Enough."))
			f.on("job", costly(6000, say("dear")))
			f.has(f.run("start"), "Enough.", "budget of "+want)
			f.count(work.Ask, 1)
		})
	}
}

func TestAWakeWhoseCauseIsForgottenHasNoTools(t *testing.T) {
	f := newFixture(t)
	f.on("job", listTools)
	f.has(f.run("job"), "write")
	f.lacks(f.answer(inbox.Job{Agent: "ann", Session: "other", Text: "job", Origin: inbox.OriginWake, Parent: "pruned"}), "write")
}
