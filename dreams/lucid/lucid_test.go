package lucid

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/tooltest"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/internal/wikitest"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

type object = map[string]any

type rig struct {
	*wikitest.Rig
	options Options
}

const (
	annaPath = "somora/people/anna.md"
	anna     = "# Anna\n\n## Properties\n\n- Birthday: 4 March\n- Likes tea\n"
	party    = "# Spring party\n\nThe birthday of [[people/anna|Anna]] is on 14 March.\n"
)

func setup(tb testing.TB, files ...string) *rig {
	r := &rig{Rig: wikitest.New(tb, append([]string{"somora/_structure.md", "---\nlanguage: en\ntemplate_version: 1\n---\n"}, files...)...)}
	board, err := review.Open(review.Options{Vault: r.Vault})
	r.Must(err)
	r.options = Options{Vault: r.Vault, Wiki: r.Wiki, Index: r.Index, Board: board, Config: dreams.DefaultLucid()}
	return r
}

func (r *rig) lucid() dreams.Report { r.Helper(); return r.Dream(Phase(r.options), dreams.Request{}) }

// open returns the ids of the open findings, by their kind.
func (r *rig) open() map[string]string {
	ids := map[string]string{}
	for _, n := range r.options.Board.List(false) {
		for _, item := range n.Items {
			if !item.State.Closed() {
				ids[payloadOf(item.Finding).Kind] = item.ID
			}
		}
	}
	return ids
}

func (r *rig) tick(c review.Choice) {
	r.Helper()
	n, err := r.options.Board.Tick(r.Context(), c)
	if r.Must(err); !n.Items[0].State.Closed() {
		r.Fatal(n.Items[0].Outcome)
	}
}

// judging sees a contradiction in every pair, and quotes the dates.
func judging(quote string) func(enginetest.Request) enginetest.Reply {
	return func(req enginetest.Request) enginetest.Reply {
		a, _, _ := strings.Cut(req.Last().Content, "\nB (")
		quotes, outdated := [2]string{quote, "on 14 March"}, "A"
		if strings.Contains(a, "14 March") {
			quotes, outdated = [2]string{quotes[1], quotes[0]}, "B"
		}
		if strings.HasPrefix(req.System(), "Two lines") {
			return enginetest.JSON(object{"outdated": outdated, "rewritten": "Birthday: 14 March"})
		}
		return enginetest.JSON(object{"contradiction": true, "quoteA": quotes[0], "quoteB": quotes[1]})
	}
}

func TestExactFindingsNeedNoModel(t *testing.T) {
	t.Parallel()
	r := setup(t, annaPath, anna, "somora/projects/anna.md", "# Anna\n\nPlays the cello.\n", "Home.md", "[[projects/anna]]\n",
		"somora/places/bonn.md", "# Bonn\n\nSee [[Nowhere]].\n", "somora/odd/kiel.md", "# Kiel\n\nFar from Bonn.\n")
	before := r.Files()
	r.Has(r.Dream(Phase(r.options), dreams.Request{DryRun: true}).Summary, "3 findings, 1 link made")
	if !maps.Equal(before, r.Files()) {
		t.Fatal("a dry run wrote")
	}
	report := r.lucid()
	r.Has(r.Read("somora/odd/kiel.md"), "[[places/bonn|Bonn]]")
	_, err := r.Vault.Undo(report.Run)
	r.Must(err)
	ids := r.open()
	r.tick(review.Choice{ID: ids["duplicate_page"]})
	r.tick(review.Choice{ID: ids["misfiled_page"], Dismiss: true})
	r.Has(r.Read(annaPath)+r.Read("Home.md"), "cello", "[[people/anna]]")
	r.Write("somora/places/bonn.md", "# Bonn\n\nA town.\n")
	if report := r.lucid(); report.Summary != "1 finding withdrawn" || len(r.open()) != 0 {
		t.Errorf("%+v, open: %v", report, r.open())
	}
	r.Has(r.Read("somora/odd/kiel.md"), "NOT [[")
}

func TestContradiction(t *testing.T) {
	t.Parallel()
	r := setup(t, annaPath, anna, "somora/events/party.md", party, "somora/secret/health.md", "# Health\n\nAnna has asthma since her birthday.\n")
	r.Script(false, judging("birthday: 4 March."))
	r.Has(r.lucid().Summary, "1 contradiction")
	if report := r.lucid(); report.Calls != 0 || len(r.Model.Requests()) != 2 {
		t.Errorf("%d calls, then %+v", len(r.Model.Requests()), report)
	}
	r.Has(r.Sent(), "NOT asthma")
	r.tick(review.Choice{ID: r.open()[contradiction]})
	r.Has(r.Read(annaPath), "- Birthday: 14 March [^src-", "superseded: Birthday: 4 March", "Lucid · [[somora/events/party]]")
}

func TestGarbageIsNoVerdict(t *testing.T) {
	t.Parallel()
	r := setup(t, annaPath, anna, "somora/events/party.md", party)
	r.Script(false, func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "lorem {ipsum"} })
	r.lucid()
	r.Script(false, judging("birthday: 4 March."))
	if r.Dream(Phase(r.options), dreams.Request{Scheduled: true}); len(r.Model.Requests()) != 0 {
		t.Error("the schedule asked again")
	}
	r.Has(r.lucid().Summary, "1 contradiction")
}

func TestContradictionsThatAreNotShown(t *testing.T) {
	t.Parallel()
	r := setup(t, annaPath, anna, "somora/events/party.md", party)
	r.Script(false, judging("Born on 5 March"))
	r.Has(r.lucid().Summary, "NOT contradiction")
	r.Script(false, judging("4 March"))
	r.Dream(Phase(r.options), dreams.Request{Force: true})
	r.tick(review.Choice{ID: r.open()[contradiction], Dismiss: true})
	r.Write(annaPath, anna+"- Owns a canoe\n")
	r.Has(r.lucid().Summary, "1 pair", "NOT contradiction")
}

// grown writes a wiki whose pages each name two others, and returns its size.
func (r *rig) grown(pages int) (size int) {
	name := func(i int) string {
		i %= pages
		return fmt.Sprintf("%s%c%c%cor", []string{"Al", "Be", "Ci", "Do"}[i%4], 'a'+i/4%20, 'a'+i/80%20, 'a'+i/1600)
	}
	topics := strings.Fields("garden boiler cello archive harbour ledger orchard printer railway seminar tandem uniform violin workshop yacht bakery canal")
	for i := range pages {
		var text strings.Builder
		fmt.Fprintf(&text, "---\ntype: person\n---\n# %s\n\n## Current state\n\n", name(i))
		for k := range 5 {
			fmt.Fprintf(&text, "Looks after the %s and the %s, and has planned %d visits for it.\n", topics[(i+k)%17], topics[(i/17+3*k)%17], i%40+k)
		}
		fmt.Fprintf(&text, "\n## Properties\n\n- Works with [[%s|%s]]\n- Neighbour of [[%s|%s]]\n- Born in %d\n\n## Timeline\n\n",
			strings.ToLower(name(i+1)), name(i+1), strings.ToLower(name(i*7+3)), name(i*7+3), 1950+i%50)
		text.WriteString(strings.Repeat("- 2020-03-04 — Went over the plans for the coming season\n", 6))
		r.Write("somora/people/"+strings.ToLower(name(i))+".md", text.String())
		size += len(text.String())
	}
	return size
}

func agreeing(enginetest.Request) enginetest.Reply {
	return enginetest.JSON(object{"contradiction": false, "quoteA": "", "quoteB": ""})
}

// changeTen adds a line to ten pages, and returns the bytes that the next run sends.
func (r *rig) changeTen(line string) (sent int, report dreams.Report) {
	s, err := r.Wiki.Snapshot()
	r.Must(err)
	for i := range 10 {
		p := s.Pages[i*len(s.Pages)/10]
		r.Write(p.Path, strings.Replace(string(p.Source), "- Born", line+"\n- Born", 1))
	}
	r.Script(true, agreeing)
	report = r.lucid()
	return len(r.Sent()), report
}

func TestRunsAreBoundedAndResume(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.grown(30)
	r.Script(true, agreeing)
	r.options.Config.MaxPairs = 20
	r.Has(r.lucid().Summary, "passages wait for the next run")
	for calls := 1; calls > 0; {
		if calls = r.lucid().Calls; calls > 20+partners {
			t.Fatalf("%d calls in a run", calls)
		}
	}
	seen := map[string]bool{}
	for _, req := range r.Model.Requests() {
		if seen[req.Last().Content] {
			t.Fatal("asked twice:", req.Last().Content)
		}
		seen[req.Last().Content] = true
	}
	r.options.Config.MaxPairs = 200
	if _, report := r.changeTen("- Owns a canoe"); report.Calls == 0 || report.Calls > 10*(partners+1) {
		t.Errorf("%+v", report)
	}
}

func BenchmarkLargeWiki(b *testing.B) {
	r := setup(b)
	size := r.grown(5000)
	r.lucid()
	b.Run("exact", func(b *testing.B) {
		for b.Loop() {
			r.Wiki.Reload(wiki.Options{}) // every page is read again
			r.lucid()
		}
	})
	b.Run("ten pages changed", func(b *testing.B) {
		r.Script(true, agreeing)
		r.options.Config.MaxPairs = 1 << 30
		first, unchanged := r.lucid().Calls, r.lucid().Calls
		b.ResetTimer()
		b.ReportMetric(float64(first), "first-calls")
		b.ReportMetric(float64(unchanged), "unchanged-calls")
		sent, report := r.changeTen("- Owns a canoe")
		b.ReportMetric(float64(report.Calls), "calls")
		b.ReportMetric(100*float64(sent)/float64(size), "%-of-wiki-sent")
	})
}

func TestReviewLoop(t *testing.T) {
	t.Parallel()
	r := setup(t, annaPath, anna+"\nSee [[Nowhere]].\n", "somora/events/party.md", party, "somora/secret/health.md", "# Health\n\n[[Gone]]\n", "Home.md", "[[events/party]]\n")
	r.lucid()
	extension := NewLoop(r.options, r.Now).Extension()
	kit, jobs := tooltest.Kit{T: t, Source: extension.Tools}, 0
	turn := func(agent, words string) *tool.Turn {
		jobs++
		u := &tool.Turn{Job: fmt.Sprint(jobs), Agent: agent, Session: "main", Words: words, Run: vault.NewRun("turn")}
		r.Must(extension.Prepare(t.Context(), &agents.Scene{Turn: u}))
		return u
	}
	start := tooltest.Args{"action": "start"}
	edit := tooltest.Args{"wikiPath": "people/anna", "edits": []object{{"op": "replace", "old": "4 March", "text": "14 March"}}, "relatedAdd": []string{"party"}}
	kit.Fails(turn("scout", ""), "dream_review", start, "needs the user's word")
	first := turn("scout", "Yes, review the wiki")
	r.Has(fmt.Sprint(kit.Offered(first)), "NOT wiki_")
	r.Has(kit.Gives(first, "dream_review", start, "Nowhere"), "NOT health")
	kit.Fails(first, "wiki_edit", edit, "user")
	kit.Fails(turn("writer", "Review it"), "dream_review", start, "scout is reviewing")
	kit.Fails(turn("scout", ""), "wiki_edit", edit, "user")
	kit.Fails(turn("scout", "No, don't do that"), "wiki_edit", edit, "user")

	u := turn("scout", "Yes, please")
	if u.Tools.Allows("exec", "exec") || u.Tools.Allows("file_write", "file") || u.Tools.Allows("agent_ask", "agents") || !u.Tools.Allows("file_read", "file") {
		t.Error("the holder keeps the wrong tools")
	}
	kit.Gives(u, "wiki_edit", edit, "Changed")
	r.Has(r.Read(annaPath), "Birthday: 14 March", "superseded", "events/party")
	kit.Fails(u, "wiki_create", tooltest.Args{"wikiPath": "../out", "title": "Out", "body": "x"}, "not a path inside")
	kit.Fails(u, "wiki_delete", tooltest.Args{"wikiPath": "secret/health"}, "no such wiki page")
	kit.Fails(u, "wiki_edit", edit, "3 wiki calls")

	u = turn("scout", "ok")
	kit.Gives(u, "wiki_create", tooltest.Args{"wikiPath": "places/bonn", "title": "Bonn", "body": "A town."}, "Created places/bonn")
	kit.Gives(u, "wiki_move", tooltest.Args{"wikiPath": "places/bonn", "newPath": "places/Bad Godesberg"}, "places/bad-godesberg")
	kit.Gives(u, "wiki_move", tooltest.Args{"wikiPath": "events/party", "newPath": "events/feast"}, "Not done yet")
	r.tick(review.Choice{ID: r.open()[requested]})
	r.Has(r.Read("Home.md"), "[[events/feast]]")
	kit.Gives(turn("scout", "ok"), "wiki_delete", tooltest.Args{"wikiPath": "bad-godesberg"}, "Deleted")

	u = turn("scout", "ok")
	u.Local = true
	u.Mark(true, false)
	kit.Fails(u, "wiki_edit", edit, "private")
	kit.Fails(u, "dream_review", tooltest.Args{"action": "end"}, "summary")
	r.Has(fmt.Sprint(tooltest.Kit{T: t, Source: NewLoop(r.options, r.Now).Extension().Tools}.Offered(u)), "wiki_edit") // after a restart
	kit.Gives(turn("scout", "Dismiss the rest"), "dream_review", tooltest.Args{"action": "end", "summary": "Done.", "dismiss_rest": true}, "dismissed: 1")
	kit.Gives(turn("writer", "Review it"), "dream_review", start, "(none)")
	r.Later = 25 * time.Hour
	kit.Gives(turn("scout", "Review it"), "dream_review", start, "(none)")
}
