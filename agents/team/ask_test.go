package team

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

func ask(agent, text string) move { return call("agent_ask", args{"agent": agent, "message": text}) }

func handOver(agent, text string) move {
	return call("agent_ask", args{"agent": agent, "message": text, "wait": false})
}

func TestAColleagueAnswersInItsOwnSession(t *testing.T) {
	f := newFixture(t)
	f.on("start", ask("@Bo", "how much?"), echo)
	f.on("how much?", say("4,200 €"))
	f.has(f.run("start"), `"state":"done"`, `"response":"4,200 €"`, `"routing_reason":"default_main"`, `"model":"far/big"`, `"call_id"`, "|trace]]")
	req := f.heard("how much?")
	f.has(req.System(), "You are bo.")
	f.has(req.Last().Content, "[Message from agent ann, session main.")
	if len(req.Messages) != 2 {
		t.Errorf("the colleague saw %v", req.Messages)
	}
	_, s, err := f.team.OpenSession("bo", "")
	f.must(err)
	turns, err := s.Tail(1)
	f.must(err)
	if row := turns[0][0]; row.Text != "how much?" || row.FromAgent != "ann" || row.Origin.Kind != "agent" {
		t.Errorf("stored %+v", row)
	}
	f.count(work.Wake, 0)
}

func TestARequestWithoutDelegationLeavesNoTrace(t *testing.T) {
	f := newFixture(t)
	f.on("start", use("look"), say("Alone."))
	if answer := f.run("start"); answer != "Alone." || len(f.Traces(9)) > 0 {
		t.Errorf("answered %q, with the traces %v", answer, f.Traces(9))
	}
}

func TestDelegationsOfOneStepRunAtOnce(t *testing.T) {
	f := newFixture(t)
	f.on("start", together(ask("bo", "left"), ask("cy", "right")), echo)
	f.on("left", f.when(f.begun("right"), say("L")))
	f.on("right", f.when(f.begun("left"), say("R")))
	f.has(f.run("start"), `"response":"L"`, `"response":"R"`)
}

func TestSessionRouting(t *testing.T) {
	f := newFixture(t)
	in := func(name string, more args) move {
		more["agent"], more["message"], more["session"] = "bo", "in "+name, name
		return call("agent_ask", more)
	}
	f.on("unknown", in("roof", args{}), echo)
	f.on("create", in("roof", args{"create_session": true, "model": "small"}), echo)
	f.on("again", in("roof", args{"model": "big"}), echo)
	f.on("reserved", in("sub-x", args{"create_session": true}), echo)
	f.on("myself", ask("ann", "hello"), echo)
	f.on("nobody", ask("zed", "hello"), echo)
	f.has(f.run("unknown"), `bo has no session "roof"`, "one of: main")
	f.has(f.run("create"), `"session_created":true`, `"session_model":"small"`, `"routing_reason":"explicit"`, `"model":"far/small"`)
	f.has(f.heard("in roof").Last().Content, "Your session 'roof' was just created by ann")
	f.has(f.run("again"), `"session_note"`, `"model":"far/small"`)
	f.has(f.run("reserved"), "needs a plain name")
	f.has(f.run("myself"), "cannot ask yourself")
	f.has(f.run("nobody"), "ann, bo, cy")

	f.on("project", ask("bo", "write back"), echo)
	f.on("write back", handOver("ann", "a reply"), say("sent"))
	job := typed("project")
	job.Session = "garden"
	f.has(f.answer(job), `"routing_note"`)
	if reply := f.job("a reply"); reply.Session != "garden" {
		t.Errorf("the reply went to %q", reply.Session)
	}
}

func TestWaitsCannotCloseACircle(t *testing.T) {
	f := newFixture(t)
	f.on("start", ask("bo", "one"), echo)
	f.on("one", ask("cy", "two"), echo)
	f.on("two", call("spawn_subagent", args{"task": "three", "wait": true}), echo)
	f.on("three", ask("ann", "four"), echo)
	f.has(f.run("start"), "would close a circle", "ann/main → bo/main → cy/main → cy/sub-self-")
	if f.job("four").ID != "" && f.job("four").HandedOver() {
		t.Error("the refused message was queued")
	}
}

func TestALateAnswerWakesTheAsker(t *testing.T) {
	f := newFixture(t)
	f.on("[agent answer]", say("Now I know."))
	f.on("start", call("agent_ask", args{"agent": "bo", "message": "slowly", "timeout_ms": 1}), call("agent_ask_result", args{"call_id": "$"}), echo)
	f.on("slowly", f.after("go", say("LATE")))
	root := f.chat()
	first, err := f.inbox.Wait(t.Context(), root)
	f.must(err)
	f.has(first, `"state":"pending"`, `"phase":"`, "You will be woken")
	f.open("go")
	f.closed(root)
	wake := f.count(work.Wake, 1)[0]
	f.has(wake.Text, "[agent answer]", `It begins: "LATE"`)
	f.has(wake.Answer, "Now I know.", "|trace]]")
	f.has(f.heard("[agent answer]").Last().Content, "agent_ask_result({call_id:")
	if wake.Agent != "ann" || wake.Session != session.Main || wake.Origin != inbox.OriginWake {
		t.Errorf("woke %+v", wake.Order)
	}
}

func TestAResultThatWasFetchedWakesNobody(t *testing.T) {
	f := newFixture(t)
	f.on("start", handOver("bo", "work"), call("agent_ask_result", args{"call_id": "$", "wait_until_done": true}), echo)
	f.has(f.run("start"), `"response":"OK"`)
	f.count(work.Wake, 0)
}

func TestAFetchInTheGraceCancelsTheWake(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.turns.Loop.WakeGraceMs = new(3_600_000) })
	f.on("start", handOver("bo", "work"), say("sent"))
	f.on("work", f.after("go", say("done")))
	f.on("fetch", call("agent_ask_result", args{"call_id": "$"}), echo)
	root := f.chat()
	f.until("the turn has ended", func() bool { return f.job("start").Finished() })
	f.open("go")
	f.until("a wake is due", func() bool { return len(f.PendingWakes("ann", "main")) == 1 })
	f.has(f.run("fetch"), `"response":"done"`)
	f.closed(root)
	f.count(work.Wake, 0)
}

func TestAQueuedWakeIsWithdrawnWhenTheResultIsRead(t *testing.T) {
	f := newFixture(t)
	f.on("start", handOver("bo", "work"), say("sent"))
	f.on("work", f.when(f.begun("fetch"), say("done")))
	f.on("fetch", f.when(func() bool { return len(f.kind(work.Wake)) > 0 }, call("agent_ask_result", args{"call_id": "$"})), echo)
	root := f.chat()
	f.has(f.run("fetch"), `"response":"done"`)
	if f.closed(root); f.begun("[agent answer]")() {
		t.Error("a stale wake ran")
	}
}

func TestAFailureReachesTheAsker(t *testing.T) {
	f := newFixture(t)
	f.on("start", ask("bo", "work"), echo)
	f.on("work", broken)
	f.has(f.run("start"), `"state":"failed"`, "out of order", `"outcome":"failed"`)
}

func TestTakingAMessageBack(t *testing.T) {
	f := newFixture(t)
	cancel := call("agent_ask_cancel", args{"call_id": "$"})
	f.on("busy", stall)
	busy, err := f.inbox.Submit(inbox.Job{Agent: "bo", Text: "busy"})
	f.must(err)
	f.on("queued", handOver("bo", "never seen"), cancel, echo)
	f.has(f.run("queued"), `"state":"removed"`)
	f.inbox.Cancel(busy)
	f.on("foreign", call("agent_ask_cancel", args{"call_id": busy}), echo)
	f.has(f.run("foreign"), `"state":"unknown"`)

	f.on("running", handOver("cy", "long job"), f.when(f.begun("long job"), cancel), f.opening("cancelled", echo))
	f.on("long job", f.after("cancelled", use("look")), func(req request) (reply reply) { reply.Text = req.Last().Content; return reply })
	job := typed("running")
	job.Session = "other"
	f.has(f.answer(job), `"state":"withdrawn","steered":true`)
	f.has(f.job("long job").Answer, "I take my message back")
	if f.count(work.Wake, 0); f.begun("never seen")() {
		t.Error("the removed message was seen")
	}
}

func TestTheUserStopsAColleague(t *testing.T) {
	f := newFixture(t)
	f.on("[agent answer]", say("I see."))
	f.on("start", handOver("bo", "first job"), handOver("bo", "second job"), say("sent"))
	f.on("first job", stall)
	root := f.chat()
	f.until("both are there", func() bool { return f.begun("first job")() && f.job("start").Finished() })
	f.inbox.Dequeue(f.job("second job").ID)
	f.inbox.Stop("bo", "")
	f.closed(root)
	wakes := f.count(work.Wake, 2)
	f.has(wakes[0].Text+wakes[1].Text, "removed from the queue by the user before it started", "stopped by the user", "'failed'")
}

func TestOneFollowUpCarriesAllWakes(t *testing.T) {
	f := newFixture(t)
	f.on(`It begins: "APPLES"`, f.opening("apples told", say("We have apples.")))
	f.on(`It begins: "PEARS"`, call("spawn_subagent", args{"task": "plums", "attention": false}), say("And pears."))
	f.on(`It begins: "PLUMS"`, say("And plums."))
	f.on("We have apples.", say("Three kinds of fruit."))
	f.on("start", ask("bo", "survey"), f.opening("answered", say("Bo is on it.")))
	f.on("survey", call("spawn_subagents", args{"tasks": []args{{"task": "apples"}, {"task": "pears"}}}), say("I will report back."))
	f.on("apples", f.after("answered", say("APPLES")))
	f.on("pears", f.after("apples told", say("PEARS")))
	f.on("plums", say("PLUMS"))
	f.has(f.run("start"), "Bo is on it.\n\nThree kinds of fruit.")
	f.count(work.Wake, 3)
	more := f.count(work.FollowUp, 1)[0]
	if more.Text != "We have apples.\n\nAnd pears.\n\nAnd plums." || more.Origin != inbox.OriginAgent || more.Brief.From != "bo" {
		t.Errorf("the follow-up is %+v", more.Order)
	}
	f.has(f.heard("APPLES").Last().Content, "is forwarded to ann as the follow-up")
	f.has(f.heard("We have apples.").Last().Content, "Follow-up on the question you sent earlier", f.job("survey").ID)
}

func TestNoFollowUp(t *testing.T) {
	for name, wake := range map[string][]move{
		"after a message of the colleague's own": {handOver("ann", "here it is"), say("told her")},
		"after the user has stopped the wake":    {stall},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.on("[subagent attention]", wake...)
			f.on("start", ask("bo", "survey"), say("Bo is on it."))
			f.on("survey", call("spawn_subagent", args{"task": "count"}), say("I will report back."))
			root := f.chat()
			if f.until("bo is woken", f.begun("[subagent attention]")); strings.Contains(name, "stopped") {
				f.inbox.Stop("bo", "")
			}
			f.closed(root)
			f.count(work.FollowUp, 0)
		})
	}
}

func TestAFailedWakeLosesNoResult(t *testing.T) {
	f := newFixture(t)
	f.on("[agent answer]", broken)
	f.on("start", handOver("bo", "work"), say("Asked."))
	f.on("work", say("FOUND"))
	f.has(f.run("start"), "Asked.", "was to report it failed", "out of order", "**bo** said:\n\nFOUND")
}

func TestStoppingARequestStopsItsTree(t *testing.T) {
	f := newFixture(t)
	f.on("start", handOver("bo", "one"), say("Asked."))
	f.on("one", ask("cy", "two"), echo)
	f.on("two", stall)
	root, err := f.inbox.Submit(typed("start"))
	f.must(err)
	f.until("the request lingers", func() bool { return f.begun("two")() && f.job("start").Lingering() })
	if !f.inbox.Stop("ann", "") {
		t.Fatal("nothing was stopped")
	}
	f.closed(root)
	f.count(work.Wake, 0)
	for _, job := range f.Crew.tree(root).jobs {
		if stateOf(job) != inbox.StateCancelled {
			t.Errorf("%s is %s", job.Agent, stateOf(job))
		}
	}
}

func TestAWakeOutlastsARestart(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.turns.Loop.WakeGraceMs = new(3_600_000) })
	f.on("start", handOver("bo", "work"), say("sent"))
	root := f.chat()
	f.until("a wake is due", func() bool { return len(f.PendingWakes("ann", "main")) == 1 && f.job("start").Finished() })
	f.stop()
	f.turns.Loop.WakeGraceMs = new(0)
	f.start()
	f.closed(root)
	f.count(work.Wake, 1)
}

func TestEightDelegationsRunAtOnceAndHoldUpNoRequest(t *testing.T) {
	f := newFixture(t)
	var asks []move
	for i := range 8 {
		asks = append(asks, call("agent_ask", args{"agent": "bo", "message": "part", "session": "s" + string(rune('a'+i)), "create_session": true}))
	}
	f.on("start", together(asks...), say("Done."))
	f.on("part", stall)
	f.chat()
	f.until("all eight are under way", func() bool { return len(f.server.Requests()) == 9 })
	f.has(f.answer(inbox.Job{Agent: "cy", Text: "meanwhile"}), "OK")
}

func TestARequestSaysThatItsWorkIsHeld(t *testing.T) {
	f := newFixture(t, func(f *fixture) {
		f.spend.DailyTokens = new(50_000)
		f.write("agents/ann/agent.yaml", "model: own")
	})
	f.on("spend", costly(60_000, say("Spent.")))
	f.on("start", ask("bo", "job"), say("Later."))
	f.answer(inbox.Job{Agent: "cy", Text: "spend"})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := f.inbox.Ask(ctx, typed("start"))
	if _, held := errors.AsType[*inbox.Held](err); !held || !f.job("start").Lingering() {
		t.Fatalf("got %v for %+v", err, f.job("start"))
	}
	f.has(f.job("start").LastHold().Reason, "bo cannot go on", "daily cap")
}

func TestDelegationFromAnEngineWithItsOwnLoop(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.write("agents/ann/agent.yaml", "model: cli") })
	f.on("[agent answer]", say("Woken."))
	f.on("start", func(req request) reply {
		if last := req.Last(); last.Role == "tool" && strings.Contains(last.Content, "ASKED") {
			return call("agent_ask", args{"agent": "cy", "message": "dig", "wait": false})(req)
		} else if last.Role == "tool" {
			return reply{Text: "Heard."}
		}
		return ask("bo", "job")(req)
	})
	f.on("job", say("ASKED"))
	f.on("dig", say("DUG"))
	f.has(f.run("start"), "Heard.", "Woken.")
	f.has(f.heard("[agent answer]").Body, "bridge", "DUG")
	f.count(work.Ask, 2)
}
