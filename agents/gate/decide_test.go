package gate

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
)

var verdictSchema = json.RawMessage(`{"type":"object","properties":{"verdict":{"type":"string","enum":["keep","drop"]}},"required":["verdict"]}`)

func TestDecide(t *testing.T) {
	const keep = `{"verdict":"keep"}`
	for _, c := range []struct {
		reply  enginetest.Reply
		usable bool
	}{
		{enginetest.Reply{Text: keep}, true},
		{enginetest.Reply{Text: "```json\r\n" + keep + "\r\n```"}, true},
		{enginetest.Reply{Text: "Given {these} notes: " + keep + " I hope that helps :-{ a bit."}, true},
		{enginetest.Reply{Text: `<think>{"verdict":"drop"}</think>` + keep}, true},
		{enginetest.Reply{Text: `{"verdict":"keep","why":"a } and a \" in text"}`}, true},
		{enginetest.Reply{Text: `{"result":` + keep + `,"why":"cut`}, false},
		{enginetest.Reply{Text: `{"result":` + keep + `,}`}, false},
		{enginetest.Reply{Text: keep, Finish: "length"}, false},
		{enginetest.Reply{Text: keep + ` or {"verdict":"drop"}`}, false},
		{enginetest.Reply{Text: `{"verdict":"maybe"}`}, false},
		{enginetest.Reply{Text: "Keep it."}, false},
	} {
		var out struct{ Verdict string }
		p := newPair(t, c.reply)
		_, err := p.Decide(t.Context(), p.call, "Judge.", "This note?", verdictSchema, &out)
		asked := p.first.Requests()
		if c.usable && (err != nil || out.Verdict != "keep" || len(asked) != 1) || !c.usable && (!errors.Is(err, ErrUndecided) || out.Verdict != "" || len(asked) != 2) {
			t.Errorf("%q: got %+v after %d requests: %v", c.reply.Text, out, len(asked), err)
		}
		if !strings.Contains(asked[0].System(), `"enum"`) || asked[0].Get("response_format.json_schema.schema.required.0") != "verdict" {
			t.Fatalf("the schema is missing from %s", asked[0].Body)
		}
	}
}

func TestDecideAsksAgainWithTheReason(t *testing.T) {
	usage := engine.Usage{In: 5, Out: 1}
	p := newPair(t, enginetest.Reply{Text: `{"verdict":"ke`, Usage: usage}, enginetest.Reply{Text: `{"verdict":"drop"}`, Usage: usage})
	var out struct{ Verdict string }
	reply, err := p.Decide(t.Context(), p.call, "Judge.", "This note?", verdictSchema, &out)
	if err != nil || out.Verdict != "drop" || reply.Usage.In != 10 || !strings.Contains(p.first.Requests()[1].Last().Content, "cut off") {
		t.Errorf("got %+v, %+v, %v", out, reply, err)
	}
}

func TestNoPartOfCutJSONIsAnObject(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune(`a{}"\ é`)))
	rapid.Check(t, func(t *rapid.T) {
		whole, _ := json.Marshal(rapid.MapOf(text, rapid.MapOf(text, text)).Draw(t, "value"))
		if objects, cut := engine.JSONObjects("So: " + string(whole) + "."); cut || len(objects) != 1 || string(objects[0]) != string(whole) {
			t.Fatalf("%s gave %s", whole, objects)
		}
		part := whole[:rapid.IntRange(1, len(whole)-1).Draw(t, "cut")]
		if objects, cut := engine.JSONObjects(string(part)); !cut || len(objects) > 0 {
			t.Fatalf("%s gave %s", part, objects)
		}
	})
}
