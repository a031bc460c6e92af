package rem

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/deep"
	"github.com/somora/somora/dreams/lucid"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

const day = 24 * time.Hour

func TestAWeekHasNoCallAndNoWriteWithoutACause(t *testing.T) {
	f := setup(t)
	f.claim("I live in Lisbon", lisbon)
	f.say(user("I live in Lisbon"))
	f.pass(20 * time.Minute)
	f.say(user("Any parks?"))
	f.pass(29 * time.Minute)
	f.wantCalls(0)
	f.pass(2 * time.Minute)
	f.wantOpen(lisbon)

	const routine = "agents/scout/sessions/briefing.jsonl"
	before, recorded := f.files("."), f.Dreams.States()[0].Last.Ended
	for range 7 {
		f.sayIn(routine, vault.SessionRow{Kind: vault.RowUser, Text: "Brief me", Origin: &vault.Origin{Kind: "routine"}}, agent("All quiet."))
		f.pass(day)
		f.restart()
	}
	after := f.files(".")
	delete(after, routine)
	if f.wantCalls(1); !maps.Equal(before, after) || !f.Dreams.States()[0].Last.Ended.Equal(recorded) {
		t.Errorf("something was written:\n%q\n%q", before, after)
	}
}

func TestOnlyWhatIsNewIsRead(t *testing.T) {
	f := setup(t)
	f.say(user("FIRST words"), agent("Hm."), user("SECOND words"), agent("Ah."))
	f.restart() // the session was there before
	f.pass(time.Hour)
	f.say(user("THIRD words"))
	f.pass(time.Hour)
	f.wantCalls(2)
	f.has(f.model.Requests()[1].Body, "NOT FIRST", "[earlier] SECOND", "[user] THIRD")
}

func TestAResetIsReadAtOnce(t *testing.T) {
	f := setup(t)
	f.say(user("I live in Lisbon"))
	archive, err := session.At(f.Vault, mainSession).Reset()
	f.must(err)
	f.Ended("scout", archive.ID, true)
	f.sync()
	f.pass(time.Second)
	f.wantCalls(1)
}

func TestARunReadsASessionThatNoListingHasShownYet(t *testing.T) {
	f := setup(t)
	row := user("I live in Lisbon")
	row.TS = f.now().UnixMilli()
	f.must(f.Vault.Append(mainSession, row))
	f.Ended("scout", session.Main, false)
	f.dream()
	f.wantCalls(1)
}

func TestAnAgentsOwnSettings(t *testing.T) {
	for settings, calls := range map[string]int{
		"": 0, "rem: {idleMinutes: 5}": 1, "rem: {idleMinutes: 5, enabled: false}": 0, "dreams: false\nrem: {idleMinutes: 5}": 0,
	} {
		f := setup(t)
		f.say(user("I live in Lisbon"))
		f.pass(time.Minute)
		f.write("agents/scout/agent.yaml", settings)
		f.pass(9 * time.Minute)
		f.wantCalls(calls)
	}
}

func TestTheMarkerMovesOnlyAfterSuccess(t *testing.T) {
	f := setup(t)
	f.claim("I live in Lisbon", lisbon)
	f.set(func() { f.fault = &enginetest.Reply{Status: 401} })
	f.say(user("I live in Lisbon"))
	f.sayIn("agents/scout/sessions/other.jsonl", user("Hello there"))
	f.pass(time.Second + 30*time.Minute + (15+30+60)*time.Minute)
	if calls := len(f.model.Requests()); calls < 4 || calls > 8 || len(f.Dreams.States()[0].Last.Problems) == 0 {
		t.Fatalf("%d calls, %+v", calls, f.Dreams.States()[0].Last)
	}
	f.set(func() { f.fault = nil })
	f.pass(day)
	f.wantOpen(lisbon)
	if last := f.Dreams.States()[0].Last; len(last.Problems) > 0 {
		t.Errorf("%+v", last)
	}
}

func TestAModelThatGivesNoJSONIsGivenUp(t *testing.T) {
	f := setup(t)
	f.set(func() { f.fault = &enginetest.Reply{Text: `{"findings": [{"evidence": "I li`} })
	f.say(user("I live in Lisbon"))
	f.pass(7 * day)
	f.wantCalls(2 * maxAttempts)
	f.wantOpen()
}

func TestTheCapHoldsREMUntilMidnight(t *testing.T) {
	f := setup(t, func(_ *Options, c *gate.Config) { c.Spend.DailyTokens = new(4000) })
	f.set(func() { f.clock = time.Date(2030, 1, 1, 8, 0, 0, 0, time.Local) })
	f.set(func() { f.fault = &enginetest.Reply{Text: `{"findings":[]}`, Usage: engine.Usage{In: 900}} })
	f.say(user("I live in Lisbon"))
	f.pass(time.Hour)
	f.say(user("I work in Porto"))
	f.pass(14 * time.Hour)
	f.wantCalls(1)
	f.pass(2 * time.Hour)
	f.wantCalls(2)
}

func TestADryRunWritesNothing(t *testing.T) {
	f := setup(t)
	f.say(user("Remember that I live in Lisbon"))
	before := f.files(".")
	report, err := f.Dreams.Run(t.Context(), Phase, dreams.Request{DryRun: true})
	f.must(err)
	if f.has(fmt.Sprint(report.Lines), "would propose: I live in Lisbon"); !maps.Equal(before, f.files(".")) || !f.HasNews("scout") {
		t.Error("it wrote")
	}
}

// BenchmarkNews reads one new exchange at the end of a session.
func BenchmarkNews(b *testing.B) {
	for _, size := range []int{10, 100_000} {
		f := setup(b)
		rows := make([]vault.SessionRow, size)
		for i := range rows {
			rows[i] = user("What did we decide about the boiler?")
		}
		f.say(rows...)
		s := session.At(f.Vault, mainSession)
		f.must(s.Set(map[string]any{Marker: f.now().UnixMilli()}))
		f.say(user("I live in Lisbon"), agent("Good."))
		b.Run(fmt.Sprint(size, " rows"), func(b *testing.B) {
			for b.Loop() {
				if n, err := f.news(s, false); err != nil || len(n.messages) != 3 {
					b.Fatal(n, err)
				}
			}
		})
	}
}

func TestAllThreeDreamsRestOnAnUnchangedVault(t *testing.T) {
	f := setup(t)
	f.write("somora/people/anna.md", "# Anna\n\nA sister, who lives in Porto.\n")
	w := wiki.Open(f.Vault, wiki.Options{Language: "en", Private: f.LocalOnly.Covers})
	f.Dreams.Add(deep.Phase(deep.Options{Vault: f.Vault, Wiki: w, Index: f, Config: dreams.DefaultDeep(), Private: f.LocalOnly.Covers}))
	f.Dreams.Add(lucid.Phase(lucid.Options{Vault: f.Vault, Wiki: w, Index: f, Board: f.Review, Config: dreams.DefaultLucid()}))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	f.must(f.Dreams.Serve(stopped)) // the schedules begin
	f.say(user("Hello there"))
	f.pass(8 * day)

	stamps := func() map[string]time.Time {
		all := map[string]time.Time{}
		for _, root := range []string{f.Vault.Root(), f.Vault.Home()} {
			f.must(filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
				if err == nil {
					all[file] = info.ModTime()
				}
				return err
			}))
		}
		return all
	}
	before, calls := stamps(), len(f.model.Requests())
	f.pass(8 * day)
	if f.wantCalls(calls); !maps.Equal(before, stamps()) {
		t.Errorf("something was written:\n%v\n%v", before, stamps())
	}
	for _, s := range f.Dreams.States()[2:] {
		if !s.Idle {
			t.Errorf("%s has not looked, or has not rested: %+v", s.Phase, s.Last)
		}
	}
}
