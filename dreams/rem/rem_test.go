package rem

import (
	"strings"
	"testing"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

const lisbon = "The user lives in Lisbon."

func TestATickStoresAFactWithItsSource(t *testing.T) {
	f := setup(t)
	f.say(user("I live in Lisbon, and my dog is called Rex. Any parks?"), agent("Many."))
	f.claim("I live in Lisbon", lisbon, "my dog is called Rex", "The user's dog is called Rex.")
	f.dream()
	f.wantOpen("The user's dog is called Rex.", lisbon) // best first
	f.has(f.memory(), "NOT Rex")
	item := f.tick(review.Choice{Text: "The dog is Rex. <% tp.file.move() %>"})
	f.has(f.memory(), "stated_at: ", "session: scout/main", "quote: my dog is called Rex", "---\nThe dog is Rex.", "NOT <%")
	_, err := f.Vault.Undo(item.Run)
	f.must(err)
	f.has(f.memory(), "NOT Rex")
}

func TestFindingsNeedTheUsersOwnWords(t *testing.T) {
	from := func(kind, door string, untrusted bool) []vault.SessionRow {
		return []vault.SessionRow{{Kind: vault.RowUser, Text: "I live in Lisbon", Origin: &vault.Origin{Kind: kind, Door: door}, Untrusted: untrusted}}
	}
	recalled := user("Any parks?")
	recalled.Ephemeral = "I live in Lisbon"
	for name, rows := range map[string][]vault.SessionRow{
		"invented":       {user("I like parks")},
		"recalled":       {recalled},
		"the assistant":  {user("Where am I?"), agent("I live in Lisbon, you wrote.")},
		"a tool":         {{Kind: vault.RowToolResult, Text: "I live in Lisbon"}},
		"another agent":  from("agent", "agent", false),
		"a routine":      from("routine", "routine", false),
		"a drop":         from("human", "drop", true),
		"a foreign row":  from("human", "queue", true),
		"a quotation":    {user("What do you make of this?\n> I live in Lisbon")},
		"a code block":   {user("Translate:\n```\nI live in Lisbon\n```")},
		"a review loop":  {{Kind: vault.RowToolCall, Tool: "dream_review", Input: []byte(`{"action":"start"}`)}, user("I live in Lisbon")},
		"another's name": {user("I live in Lisbonne-sur-Mer")},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.say(append([]vault.SessionRow{user("Hello there")}, rows...)...)
			f.claim("I live in Lisbon", lisbon)
			if report := f.dream(); !strings.Contains(report.Summary, "1 unsupported") {
				t.Errorf("%+v", report)
			}
			f.wantOpen()
		})
	}
}

func TestVerify(t *testing.T) {
	part := []message{
		{text: "Which boiler did I pick?", user: true},
		{text: "The Vaillant, with a solar pump, cheap servicing and a long warranty."},
		{text: "Yes, take that boiler. Anna’s  party is on 14 March, not 4 March. Das Dach kostet 4.200 €.", user: true},
	}
	for _, c := range []struct{ quote, fact, fault string }{
		{"\"anna's party IS on\n14 march\"", "Anna's party is on March 14.", ""},
		{"Das Dach kostet 4.200 €", "Das Dach kostet 4200 €.", ""},
		{"take that boiler", "The user takes the Vaillant boiler.", ""},
		{"Anna’s party is on the 14 March", "Anna's party is on 14 March.", "own words"},
		{"", "Anna's party is on 14 March.", "own words"},
		{"Yes", "Anna's party is on 14 March.", "something else"},
		{"party is on 14 March", "Anna's party is on 14 March 2027.", "did not say"},
		{"party is on 14 March", "The party of Bea is on 14 March.", "did not say Bea"},
		{"Das Dach kostet", "Das Dach kostet 2400 €.", "did not say"},
		{"party is on 14 March, not 4 March", "Anna's party is on 4 March.", "it is not"},
		{"Which boiler did I pick?", "The user picked the Vaillant boiler.", "did not say Vaillant"},
		{"take that boiler", "The boiler has a solar pump, cheap servicing and a long warranty.", "repeats the assistant"},
	} {
		_, fault := verify(claim{Evidence: c.quote, Fact: c.fact}, source{Session: "scout/main"}, part)
		if (fault == "") != (c.fault == "") || !strings.Contains(fault, c.fault) {
			t.Errorf("%+v: %q", c, fault)
		}
	}
	if quotes("It is 14 March", "4 March") {
		t.Error("half a number is no quote")
	}
}

func TestPrivateSessionsFeedNoDream(t *testing.T) {
	f := setup(t, local)
	saw, drew := agent("Yes."), user("I live in Lisbon")
	saw.Private, drew.Sources = true, []string{"Private/Diary.md"}
	f.say(user("I live in Lisbon"), saw)
	f.sayIn("agents/scout/sessions/other.jsonl", drew)
	f.dream()
	f.wantCalls(0)
}

func TestWhatIsKnownIsNotProposed(t *testing.T) {
	for name, c := range map[string]struct {
		page, text, verdict string
		calls               int
		open                []string
	}{
		"word for word":    {"somora/me.md", "- Lives in Lisbon", "new", 1, nil},
		"in memory":        {"agents/scout/memory/me.md", lisbon, "new", 1, nil},
		"in other words":   {"somora/me.md", "Home town: Lisbon", "known", 2, []string{lisbon}},
		"with a source":    {"somora/me.md", "- Lives in [[places/lisbon|Lisbon]] [^src-ab]", "new", 1, nil},
		"in a clause":      {"somora/me.md", "Lives in Lisbon and likes trams.", "known", 2, nil},
		"a weak model":     {"somora/me.md", "Flew to Lisbon once", "known", 2, []string{lisbon}},
		"in the past":      {"somora/me.md", "Lived in Lisbon", "known", 2, []string{lisbon}},
		"somebody else":    {"somora/me.md", "Anna lives in Lisbon", "known", 2, []string{lisbon}},
		"another's page":   {"somora/anna.md", "- Lives in Lisbon", "known", 2, []string{lisbon}},
		"only the name":    {"somora/me.md", "Flew to Lisbon once", "new", 2, []string{lisbon}},
		"another name":     {"somora/me.md", "Lives in Porto", "known", 1, []string{lisbon}},
		"the opposite":     {"somora/me.md", "Does not live in Lisbon", "known", 1, []string{lisbon}},
		"on a secret page": {"somora/me.md", "---\nsomora: local\n---\nSECRET home town: Lisbon", "known", 1, []string{lisbon}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.set(func() { f.verdict = c.verdict })
			f.write(c.page, c.text)
			f.say(user("I live in Lisbon"))
			f.claim("I live in Lisbon", lisbon)
			f.dream()
			f.wantOpen(c.open...)
			f.wantCalls(c.calls)
		})
	}
}

func TestWhatIsPerhapsKnownComesLast(t *testing.T) {
	f := setup(t)
	f.set(func() { f.verdict = "known" })
	f.write("somora/trips.md", "Likes trains.\nFlew to Lisbon once.")
	f.say(user("My dog is called Rex and I live in Lisbon"))
	f.claim("My dog is called Rex", "The user's dog is called Rex.", "I live in Lisbon", lisbon)
	f.dream()
	f.wantOpen("The user's dog is called Rex.", lisbon)
	f.has(f.open()[1].Title+f.open()[1].Body, "Perhaps known: ", "“Flew to Lisbon once.” ([[somora/trips]])")
}

func TestOpenAndDismissedFindingsDoNotComeBack(t *testing.T) {
	f := setup(t)
	f.say(user("I live in Lisbon"))
	f.claim("I live in Lisbon", lisbon)
	f.dream()
	f.say(user("As you know I live in Lisbon"))
	f.claim("I live in Lisbon", "User lives in Lisbon now")
	f.dream()
	f.wantOpen(lisbon)
	f.tick(review.Choice{Dismiss: true})
	f.restart()
	f.say(user("Well, I live in Lisbon"))
	f.dream()
	f.claim("I live in Lisbon", "The user's home is Lisbon.")
	_, err := f.Dreams.Run(t.Context(), Phase, dreams.Request{Force: true})
	f.must(err)
	f.wantOpen()
}

func TestACorrectionGetsThrough(t *testing.T) {
	f := setup(t)
	f.set(func() { f.verdict = "known" })
	f.write("somora/anna.md", "Anna's party is on 4 March.\nAnna's flight is on 14 March.")
	f.say(user("When is Anna's party?"), agent("On 4 March."))
	f.dream()
	f.say(user("It is 14 March, not 4 March"))
	f.claim("It is 14 March, not 4 March", "Anna's party is on 14 March.")
	f.dream()
	f.wantOpen("Anna's party is on 14 March.")
	f.has(f.open()[0].Body, "It corrects: “Anna's party is on 4 March.” ([[somora/anna]])")
	f.tick(review.Choice{})
	f.has(f.memory(), "replaces: ")
}

func TestRememberThatNeedsNoTick(t *testing.T) {
	for name, c := range map[string]struct {
		said   string
		claims []string
		stored string
	}{
		"as the model words it": {"Thanks. Please remember that I live in Lisbon.", []string{"I live in Lisbon", lisbon}, "---\n" + lisbon},
		"passed over":           {"Remember: Dr. Weiss moved to room 12. What now?", nil, "---\nDr. Weiss moved to room 12.\n"},
		"turned around":         {"Remember that I never eat nuts", []string{"eat nuts", "The user eats nuts."}, "---\nI never eat nuts"},
		"in German":             {"Merk dir bitte: Der Termin ist am 14. März.", nil, "---\nDer Termin ist am 14. März."},
		"a question":            {"Remember that hotel in Lisbon?", nil, "NOT Lisbon"},
		"denied":                {"I can't remember that Anna called.", nil, "NOT Anna"},
		"quoted":                {"Read this:\n> Remember that I live in Lisbon.", nil, "NOT Lisbon"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.set(func() { f.verdict = "known" })
			f.write("somora/trips.md", "Flew to Lisbon once.")
			f.say(user(c.said))
			f.claim(c.claims...)
			f.dream()
			f.wantOpen()
			f.has(f.memory(), c.stored)
		})
	}
}

func TestOnlyTheHomeLetsFindingsApplyUnasked(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		f := setup(t, func(o *Options, _ *gate.Config) {
			if allowed {
				o.Config.AutoApply = []string{"Scout"}
			}
		})
		f.write("agents/scout/agent.yaml", "rem: {autoApply: true}")
		f.say(user("I live in Lisbon"))
		f.claim("I live in Lisbon", lisbon)
		if f.dream(); strings.Contains(f.memory(), lisbon) != allowed {
			t.Errorf("allowed: %v, memory: %q", allowed, f.memory())
		}
	}
}

func TestALongSessionIsReadWholeInSmallParts(t *testing.T) {
	f := setup(t, local) // with a window of 4,096 tokens
	f.say(user(strings.Repeat("Die Tomaten wachsen. ", 1500)+"ENDE"), agent(strings.Repeat("Gut. ", 5000)), user("LAST words"))
	f.dream()
	if got := strings.Count(f.sent(), "Tomaten"); got < 1500 {
		t.Errorf("%d of 1,500 sentences were read", got)
	}
	f.has(f.sent(), "ENDE", "LAST")
	for _, req := range f.model.Requests() {
		if len(req.Body) > 3*4096 {
			t.Errorf("a request of %d bytes", len(req.Body))
		}
	}
}
