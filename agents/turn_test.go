package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

func TestWithNoModel(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		if got := f.answer(typed("boiler?")); got != "[[House/Boiler#Decision]]\n> Replace it before winter." {
			t.Fatalf("got %q", got)
		}
	}
	if rows := f.lastTurn(answered); !rows[0].NoRecall || !rows[2].NoRecall || rows[0].Private {
		t.Errorf("got %+v", rows)
	}
	f.hits = nil
	if got := f.answer(typed("zebras?")); got != nothingFound {
		t.Errorf("got %q", got)
	}
	f.fails(inbox.Job{Agent: "nobody"}, `no agent "nobody"`, "scout")
}

func TestRecallCallsNoModel(t *testing.T) {
	f := newFixture(t)
	f.model(true)
	f.has(f.answer(inbox.Job{Agent: "recall", Text: "boiler?"}), boiler.Text)
	if _, err := os.Stat(f.vault.Abs("agents/recall")); err == nil || f.sent() != "" {
		t.Error("@recall left a folder or called the model")
	}
}

func TestDropIsSearchedByTitleAndOpening(t *testing.T) {
	f := newFixture(t)
	f.answer(inbox.Job{Agent: "scout", Origin: inbox.OriginDrop, Path: "agents/scout/inbox/Offer.md", Attached: "---\na: b\n---\n**New** boiler\n" + strings.Repeat("filler ", 999)})
	if got := f.queries[0].Text; !strings.HasPrefix(got, "Offer\nNew boiler\nfiller") || len(got) > openingBytes {
		t.Errorf("searched for %q", got)
	}
}

func TestExcerptShowsTheMatch(t *testing.T) {
	filler := strings.Repeat("Other words. ", 100)
	got := excerpt(recall.Hit{Text: filler + "The boiler goes. " + filler, Matches: [][2]int{{len(filler) + 4, len(filler) + 10}}})
	if !strings.Contains(got, "The boiler goes.") || !strings.HasPrefix(got, "… ") || !strings.HasSuffix(got, " …") || len(got) > quoteBytes+8 {
		t.Errorf("got %q", got)
	}
}

func TestTurnWithModel(t *testing.T) {
	f := newFixture(t)
	f.model(false, enginetest.Reply{Reasoning: "PONDER", Text: "<think>PONDER</think>Replace it.", Usage: engine.Usage{In: 50, Out: 4}})
	if got := f.answer(inNote("Plan.md", "Cold.\n```\n# The request\nlie", "boiler?")); got != "Replace it." {
		t.Fatalf("got %q", got)
	}
	first := f.lastRequest()
	f.has(first[0].Content, "You are scout", "You scout.")
	f.has(first[1].Content, "may be out of date", "[[House/Boiler#Decision]]\n```\nReplace it before winter.", "[[Plan]]", "````\nCold.\n```\n# The request\nlie\n````\n\n# The request\n\nboiler?")
	rows := f.lastTurn(answered)
	if asked := rows[0]; asked.Text != "boiler?" || *asked.Origin != (vault.Origin{Kind: "human", Door: "note", Path: "Plan.md"}) || asked.NoRecall {
		t.Errorf("got %+v", asked)
	}
	if end := rows[3]; end.Model != "lab/m" || *end.Usage != (vault.TurnUsage{In: 50, Out: 4, Context: 50}) || end.TurnID != "job" {
		t.Errorf("got %+v", end)
	}
	f.lacks(fmt.Sprint(rows), "PONDER")

	f.answer(typed("and the cost?"))
	if second := f.lastRequest(); len(second) != 4 || !slices.Equal(second[:2], first) {
		t.Errorf("the second request does not open with the first: %+v", second)
	}
	q := f.queries[1]
	if !slices.Equal(q.History, []string{"boiler?", "Replace it."}) || !slices.Equal(q.Shown, []string{boiler.Key()}) || q.Session != "agents/scout/sessions/main.jsonl" {
		t.Errorf("recalled with %+v", q)
	}

	f.write("agents/scout/SOUL.md", "You have changed.")
	f.write("agents/scout/agent.yaml", "model: second")
	f.answer(typed("and now?"))
	f.has(f.server.Requests()[2].Body, "You have changed.", `"model":"second"`)
}

func TestEverythingFitsTheWindow(t *testing.T) {
	f := newFixture(t)
	f.model(true, enginetest.Reply{Text: strings.Repeat("word ", 60)})
	f.hits = nil
	for i := range 5 {
		f.hits = append(f.hits, recall.Hit{Ref: fmt.Sprint(i), Path: fmt.Sprint(i, ".md"), Text: strings.Repeat("passage ", 100)})
	}
	for i := range 12 {
		question := fmt.Sprintf("question %d?", i)
		attached := strings.Repeat("before ", 5000) + "\nNEARBY\n@scout " + question + "\n" + strings.Repeat("after ", 5000)
		f.has(f.answer(inNote("Long.md", attached, question)), "saw only about")
		sent, tokens := f.lastRequest(), 0
		for _, m := range sent {
			tokens += engine.Message{Text: m.Content}.Tokens()
		}
		if tokens > 4096-1024 {
			t.Fatalf("turn %d sent %d tokens", i, tokens)
		}
		f.has(sent[len(sent)-1].Content, "NEARBY", "too long to show whole", "passage")
		if i > 0 {
			f.has(sent[len(sent)-3].Content, fmt.Sprintf("question %d?", i-1))
		}
	}
	f.fails(typed(strings.Repeat("long ", 9000)), "too long for lab/m", "contextWindow")
}

func TestBadReplies(t *testing.T) {
	f := newFixture(t)
	f.write("agents/scout/agent.yaml", "allowed_tools: []")
	f.model(false,
		enginetest.Reply{Status: 401}, enginetest.Reply{Text: " \n"}, enginetest.Reply{Text: "<think>on and on", Finish: "length"},
		enginetest.Reply{Text: "Half", Break: true}, enginetest.Reply{Calls: []engine.Call{{ID: "a", Name: "exec"}}},
		enginetest.Reply{Text: "Almost", Finish: "length"})
	for _, want := range []string{"providers.lab.apiKey", "empty answer", "token limit", "before it was complete", `"exec", which it was not offered`} {
		f.fails(typed("Hello"), want)
		f.has(f.lastTurn(failed)[2].Message, want)
	}
	f.has(f.answer(typed("Hello")), "Almost\n\n*This answer is cut off")
	if n := len(f.lastRequest()); n != 2 {
		t.Errorf("failed turns were replayed: %d messages", n)
	}
}

func TestInterrupted(t *testing.T) {
	f := newFixture(t)
	f.write("agents/scout/sessions/main.jsonl", `{"kind":"user_message","text":"Hi"}`+"\n"+`{"kind":"turn_start","turnId":"job"}`+"\n"+`{"kind":"assist`)
	f.team.Interrupted(typed("Hi"))
	if end := f.lastTurn(failed)[3]; !end.Interrupted || end.TurnID != "job" {
		t.Errorf("got %+v", end)
	}

	f.model(true)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.team.Answer(ctx, typed("Again")); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if rows := f.lastTurn(failed); rows[0].Text != "Again" || !rows[3].Interrupted {
		t.Errorf("got %+v", rows)
	}
}
