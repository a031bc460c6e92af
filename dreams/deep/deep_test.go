package deep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/internal/wikitest"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

const (
	memoryDir = "agents/scout/memory/"
	annaPath  = "somora/people/anna.md"
	anna      = "---\nslug: people/anna # kept\ntype: person\nupdated: 2020-05-09\n---\n\n# Anna\n\n## Properties\n\n- Birthday: 4 March\n- Lives in Bonn\n- Likes coffee\n"
)

type (
	object  = map[string]any
	request = enginetest.Request
	reply   = enginetest.Reply
)

type rig struct {
	*wikitest.Rig
	config dreams.DeepConfig
}

// setup scripts a remote model that routes every note alike, and edits with edit.
func setup(t *testing.T, route object, edit func(request) reply, files ...string) *rig {
	t.Parallel()
	r := &rig{wikitest.New(t, files...), dreams.DefaultDeep()}
	r.Script(false, func(req request) reply {
		switch {
		case strings.HasPrefix(req.System(), "You file"):
			return enginetest.JSON(route)
		case strings.HasPrefix(req.System(), "A note is about to"):
			return enginetest.JSON(object{"is": route["is"]})
		}
		return edit(req)
	})
	return r
}

func (r *rig) phase() dreams.Phase {
	return Phase(Options{Vault: r.Vault, Wiki: r.Wiki, Index: r.Index, Config: r.config, Private: r.Private.Covers})
}

func (r *rig) deep() dreams.Report { r.Helper(); return r.Dream(r.phase(), dreams.Request{}) }

func (r *rig) calls(want int) {
	if r.Helper(); len(r.Model.Requests()) != want {
		r.Errorf("%d calls, want %d", len(r.Model.Requests()), want)
	}
}

func toAnna() object { return object{"about": "Anna", "action": "merge", "page": "people/anna"} }

func promoteAs(title string) object {
	return object{"about": title, "action": "promote", "folder": "people"}
}

func edits(list ...wiki.Edit) reply {
	return enginetest.JSON(object{"edits": append([]wiki.Edit{}, list...)})
}

func always(list ...wiki.Edit) func(request) reply {
	return func(request) reply { return edits(list...) }
}

func add(text string) wiki.Edit { return wiki.Edit{Op: wiki.OpAdd, Section: "Properties", Text: text} }

func replace(old, text string) wiki.Edit { return wiki.Edit{Op: wiki.OpReplace, Old: old, Text: text} }

func noteOf(req request) string {
	_, text, _ := strings.Cut(req.Last().Content, "\nNote:\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return strings.TrimSpace(text)
}

func copying(req request) reply { return edits(add(noteOf(req))) }

func TestPromoteTraceLogAndUndo(t *testing.T) {
	r := setup(t, promoteAs("Anna"), copying, "Journal/Saturday.md", "Tea.\n", "People/Anna.md", "My own.\n", "Home.md", "[[Anna]]\n",
		memoryDir+"anna.md", "---\nstated_at: 2020-05-09T12:00:00Z\nsource: Journal/Saturday.md\nline: 3\nphone: 0228 555\n---\n- Plays the cello\n")
	before := r.Files()
	r.Has(strings.Join(r.Dream(r.phase(), dreams.Request{DryRun: true}).Lines, ""), "promoted to people/anna-wiki", "+- Plays the cello")
	if !maps.Equal(before, r.Files()) {
		t.Fatal("a dry run wrote")
	}
	report := r.deep()
	r.Has(r.Read("somora/people/anna-wiki.md"), "- Plays the cello [^src-", "phone: 0228 555", "· scout · [[Journal/Saturday]], line 3", "scout/anna", "[[People/Anna]]")
	r.Has(r.Read("somora/index.md")+r.Read("somora/_structure.md"), "anna-wiki]] — Plays the cello", "| people |")
	r.Has(r.Read("somora/logs/"+time.Now().UTC().Format("2006-01")+".md"), "### Promoted")
	if r.Read(memoryDir+"anna.md") != "" || report.Summary != "1 promoted" {
		t.Errorf("the note is still there, or %+v", report)
	}
	if report := r.deep(); report.Run != "" || report.Calls != 0 {
		t.Errorf("with nothing new: %+v", report)
	}
	_, err := r.Vault.Undo(report.Run)
	r.Must(err)
	if report := r.deep(); !maps.Equal(before, r.Files()) || report.Calls != 0 {
		t.Errorf("after an undo: %+v\n%v", report, r.Files())
	}
	r.Has(r.Dream(r.phase(), dreams.Request{Force: true}).Summary, "1 promoted")
}

func TestNotesThatStay(t *testing.T) {
	r := setup(t, toAnna(), copying, "Secret/Diary.md", "x",
		memoryDir+"empty.md", "---\ntags: [a]\n---\n\n# Title\n", memoryDir+"none.md", "",
		memoryDir+"exempt.md", "\ufeff---\r\nWiki_Promote: No\r\n---\r\nA fact.\r\n", memoryDir+"local.md", "---\nsomora: local\n---\nA fact.\n",
		memoryDir+"gone.md", "---\nsource: Secret/Deleted.md\n---\nA fact.\n",
		memoryDir+"diary.md", "---\nsource: Secret/Diary.md\n---\nA fact.\n", memoryDir+"broken.md", "---\na: [\n---\nA fact.\n",
		memoryDir+"clip.md", "---\nsource: https://example.org/a\ntags: [clippings]\n---\nI live in Lisbon.\n",
		"agents/box/AGENTS.md", "A sandbox.", "agents/box/agent.yaml", "rem: {participate_in_wiki: false}\n", "agents/box/memory/a.md", "A fact.\n")
	before := r.Files()
	r.Has(fmt.Sprint(r.deep().Problems), "broken.md: its properties cannot be read")
	if r.calls(0); !maps.Equal(before, r.Files()) {
		t.Error("something was written")
	}
}

func TestSkipCache(t *testing.T) {
	r := setup(t, object{"about": "Milk", "action": "skip"}, nil, memoryDir+"todo.md", "Buy milk.\n")
	r.deep()
	r.Write(memoryDir+"todo.md", "---\ntags: [a]\n---\nBuy milk.\r\n")
	r.Later = 60 * 24 * time.Hour
	r.deep()
	r.calls(1)
	r.Write(memoryDir+"other.md", "Buy bread.\n")
	r.deep()
	r.calls(3) // the expired one is asked about beside the new one
}

func TestLeftOutLinesAreRefused(t *testing.T) {
	r := setup(t, toAnna(), always(add("- Likes jazz")), annaPath, anna, memoryDir+"a.md", "Anna likes jazz. Anna likes tea.\n")
	r.Has(r.deep().Summary, "1 refused")
	r.calls(1 + attempts)
	r.Has(r.Sent(), `"Anna likes tea." is left out`)
	if r.Read(annaPath) != anna || r.Read(memoryDir+"a.md") == "" {
		t.Fatal("the page changed, or the note is gone")
	}
	r.Has(r.deep().Summary, "1 merged")
	r.Has(r.Read(annaPath), "Likes jazz", "Anna likes tea.", "slug: people/anna # kept")
}

func TestInventionsAndUnitsAreRefused(t *testing.T) {
	for _, text := range []string{"- Runs 5 miles a week", "- Runs 5 km a week since 2019", "- Runs 5 km a week, see https://example.org"} {
		t.Run(text, func(t *testing.T) {
			r := setup(t, toAnna(), always(add(text)), annaPath, anna, memoryDir+"a.md", "Runs 5 km a week\n")
			for range 3 {
				r.deep()
			}
			if r.calls(2 * (1 + attempts)); r.Read(annaPath) != anna {
				t.Error(r.Read(annaPath))
			}
		})
	}
}

func TestGarbageIsNoVerdictOnANote(t *testing.T) {
	var mended atomic.Bool
	r := setup(t, toAnna(), func(req request) reply {
		if mended.Load() {
			return always(add("- Likes jazz"))(req)
		}
		return reply{Text: "lorem {ipsum"}
	}, annaPath, anna, memoryDir+"a.md", "Anna likes jazz.\n")
	r.deep()
	r.deep()
	if r.Read(annaPath) != anna || r.Read("somora/index.md") != "" {
		t.Error("the wiki changed")
	}
	sent := len(r.Model.Requests())
	r.Dream(r.phase(), dreams.Request{Scheduled: true})
	r.calls(sent)
	mended.Store(true)
	r.Has(r.deep().Summary, "1 merged")
}

func TestProviderFailsHalfWay(t *testing.T) {
	r := setup(t, toAnna(), func(req request) reply {
		if strings.Contains(noteOf(req), "tea") {
			return reply{Status: 401, Body: "{}"}
		}
		return copying(req)
	}, annaPath, anna, memoryDir+"a.md", "---\ncreated: 2021-01-01\n---\nLikes jazz\n", memoryDir+"b.md", "Likes tea\n")
	if _, err := r.Try(r.phase(), dreams.Request{}); err == nil || r.Read(memoryDir+"b.md") == "" || r.Read(memoryDir+"a.md") != "" {
		t.Errorf("error %v, files %v", err, r.Files())
	}
	r.Has(r.Read("somora/index.md"), "scout/a")
}

func TestCorrection(t *testing.T) {
	r := setup(t, toAnna(), func(req request) reply {
		if strings.Contains(req.Last().Content, "refused") {
			return edits(replace("Birthday: 4 March", "Birthday: 14 March"))
		}
		return edits(add("- Birthday: 14 March"))
	}, annaPath, anna, memoryDir+"a.md", "It is 14 March, not 4 March.\n")
	r.deep()
	now, timeline, _ := strings.Cut(r.Read(annaPath), "## Timeline")
	r.Has(now, "Birthday: 14 March", "NOT : 4 March")
	r.Has(timeline, "superseded: Birthday: 4 March")
}

func TestOnlyWhatIsNewerReplaces(t *testing.T) {
	old := "Lives in Bonn"
	r := setup(t, toAnna(), func(req request) reply { return edits(replace(old, noteOf(req))) }, annaPath, anna)
	say := func(when, text string) string {
		r.Write(memoryDir+"a.md", "---\nstated_at: "+when+"\n---\n"+text+"\n")
		r.deep()
		now, _, _ := strings.Cut(r.Read(annaPath), "## Timeline")
		return now
	}
	r.Has(say("2019-01-02", "Lives in Kiel"), "Bonn", "NOT Kiel")
	r.Has(r.Read(annaPath), "- 2019-01-02 — Lives in Kiel")
	r.Has(say("2021-01-02 15:00", "Lives in Graz"), "Graz", "NOT Bonn") // although `updated` is today by now
	old = "Lives in Graz"
	r.Has(say("2021-01-02 09:00", "Lives in Linz"), "Graz", "NOT Linz")
	r.Write(annaPath, strings.Replace(r.Read(annaPath), "Graz", "Bern", 1))
	old = "Lives in Bern"
	r.Has(say("2022-01-02", "Lives in Genf"), "Bern", "NOT Genf") // the user's edit is newer
}

func TestUserEditsInBetweenWin(t *testing.T) {
	var r *rig
	r = setup(t, toAnna(), func(req request) reply {
		if req.N == 1 {
			r.Write(annaPath, strings.Replace(anna, "Bonn", "Bonn, by the river", 1), memoryDir+"a.md", "- Likes tea\n- Owns a canoe\n")
			return edits(replace("Lives in Bonn", "Likes tea"))
		}
		return copying(req)
	}, annaPath, anna, memoryDir+"a.md", "- Likes tea\n")
	r.deep()
	r.Has(r.Read(annaPath), "- Lives in Bonn, by the river\n", "Likes tea", "NOT superseded")
	r.Has(r.Read(memoryDir+"a.md"), "canoe")
	r.deep()
	if last := r.Model.Requests()[4]; noteOf(last) != "- Owns a canoe" || r.Read(memoryDir+"a.md") != "" {
		t.Errorf("asked about %q", noteOf(last))
	}
}

// The record is cut back to each row that a crash could have left as its last.
func TestCrashAfterTheWrite(t *testing.T) {
	for rows := 1; rows <= 2; rows++ {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			r := setup(t, toAnna(), copying, annaPath, anna, memoryDir+"a.md", "- Likes tea\n")
			r.deep()
			record := filepath.Join(r.Home, "deep.jsonl")
			data, err := os.ReadFile(record)
			r.Must(err)
			r.Must(os.WriteFile(record, []byte(strings.Join(strings.SplitAfter(string(data), "\n")[:rows], "")), 0o600))
			r.Write(memoryDir+"a.md", "- Likes tea\n")
			r.deep()
			if r.calls(2); r.Read(memoryDir+"a.md") != "" {
				t.Error("the note is still there")
			}
		})
	}
}

func TestTwinsEntitiesAndFolders(t *testing.T) {
	for name, c := range map[string]struct {
		route object
		page  string
	}{
		"twin":       {object{"about": "ANNA", "action": "promote", "folder": "projects"}, annaPath},
		"other page": {object{"about": "Anna", "action": "merge", "page": "people/京都"}, annaPath},
		"detail":     {object{"about": "Anna cello", "action": "promote", "folder": "projects", "is": "detail"}, annaPath},
		"own":        {object{"about": "Anna Karenina", "action": "promote", "folder": "people", "is": "own"}, "somora/people/anna-karenina.md"},
		"new folder": {object{"about": "Soup", "action": "promote", "folder": "recipes", "purpose": "Dishes."}, "somora/recipes/soup.md"},
		"script":     {promoteAs("東京"), "somora/people/東京.md"},
		"no purpose": {object{"about": "Soup", "action": "promote", "folder": "recipes"}, ""},
		"outside":    {object{"about": "Soup", "action": "promote", "folder": "../x", "purpose": "Out."}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, c.route, copying, annaPath, anna, "somora/people/京都.md", "# 京都\n\nA city.\n", memoryDir+"a.md", "- Likes tea\n")
			r.deep()
			r.Has(r.Read(map[bool]string{true: memoryDir + "a.md", false: c.page}[c.page == ""]), "Likes tea")
		})
	}
}

func TestPrivatePagesStayHome(t *testing.T) {
	r := setup(t, promoteAs("Anna"), copying, "somora/secret/anna.md", "# Anna\n\nAnna has asthma.\n", memoryDir+"a.md", "- Anna likes tea\n")
	r.deep()
	r.Has(r.Sent()+r.Read("somora/index.md"), "NOT asthma", "NOT secret")
	r.Has(r.Read("somora/people/anna-2.md"), "likes tea")
}

func TestLargePagesAndNotes(t *testing.T) {
	var long strings.Builder
	for i := range 300 {
		fmt.Fprintf(&long, "- Walked route %d along the river\n", i)
	}
	full := anna + strings.ReplaceAll(long.String(), "Walked", "Cycled")
	r := setup(t, toAnna(), copying, annaPath, full, memoryDir+"a.md", long.String())
	r.config.MaxPageChars = 8000
	r.deep()
	if r.Read(annaPath) != full || r.Read(memoryDir+"a.md") != "" {
		t.Error("the oversized page grew, or the note is still there")
	}
	r.Has(r.Read("somora/people/anna-2.md"), "route 0 ", "people/anna")
	r.Has(r.Read("somora/people/anna-3.md"), "route 299 ")
	for _, req := range r.Model.Requests() {
		if size := len(req.System() + req.Last().Content); size > 2*8192 {
			t.Errorf("a question of %d bytes", size)
		}
	}
}

func TestOtherShapesOfReply(t *testing.T) {
	for name, c := range map[string]struct {
		reply object
		page  string
	}{
		"merge":  {object{"kind": "merge", "wikiPath": "people/anna.md", "logSummary": "tea", "body": "# Anna\n\n## Properties\n\n- Lives in Bonn\n- Likes tea"}, annaPath},
		"folder": {object{"kind": "Promote", "subfolder": "drinks", "slug": "tea", "body": "Likes tea", "related": nil, "newFolder": object{"path": "drinks", "purpose": "Drinks."}}, "somora/drinks/tea.md"},
		"slug":   {object{"kind": "promote", "slug": "people/bo", "title": "Bo", "edits": []any{object{"op": "append", "content": "Likes tea"}}}, "somora/people/bo.md"},
		"skip":   {object{"kind": "skip", "reason": "a passing task"}, memoryDir + "a.md"},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup(t, c.reply, func(request) reply { return enginetest.JSON(c.reply) }, annaPath, anna, memoryDir+"a.md", "- Likes tea\n")
			r.Has(r.deep().Summary, "NOT refused")
			r.Has(r.Read(c.page), "Likes tea")
			if r.Has(r.Read(annaPath), "Likes coffee"); strings.Count(r.Read(annaPath), "Bonn") != 1 {
				t.Error(r.Read(annaPath))
			}
		})
	}
}

func TestAVaultThatGoesAwayIsNoVerdictOnANote(t *testing.T) {
	var r *rig
	var away atomic.Bool
	r = setup(t, toAnna(), func(req request) reply {
		if away.Load() {
			_ = os.Rename(r.Root, r.Root+"-away")
		}
		return copying(req)
	}, annaPath, anna, memoryDir+"a.md", "- Likes tea\n", memoryDir+"b.md", "- Likes jazz\n")
	away.Store(true)
	for range 2 {
		if _, err := r.Try(r.phase(), dreams.Request{}); !errors.Is(err, vault.ErrUnavailable) {
			t.Fatal(err)
		}
		r.Must(os.Rename(r.Root+"-away", r.Root)) // fails if anything was made in its place
	}
	r.calls(4)
	away.Store(false)
	r.Has(r.Dream(r.phase(), dreams.Request{Scheduled: true}).Summary, "2 merged")
}
