package recall

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/recall/embed"
)

func TestEditsAndRemovalsAreFollowed(t *testing.T) {
	f := newFixture(t, house)
	f.write(files{"House/Roof.md": "The gutter is blocked.\n"})
	f.must(os.Remove(f.abs("Kitchen/Bread.md")))
	f.sync()
	for range 2 {
		f.finds("gutter", "House/Roof.md")
		f.finds("tiles")
		f.finds("dough")
		f.restart(func() {})
	}
}

func TestOnlyNewTextIsEmbedded(t *testing.T) {
	f := newFixture(t, house)
	if len(f.model.take()) == 0 {
		t.Fatal("nothing was embedded at first")
	}
	f.must(os.Rename(f.abs("House"), f.abs("Home")))
	f.must(os.Chtimes(f.abs("Kitchen/Bread.md"), time.Now(), time.Now().Add(-time.Hour)))
	f.sync()
	f.restart(func() {})
	if again := f.model.take(); len(again) > 0 {
		t.Errorf("a move, a touch and a restart embedded %q", again)
	}
	f.finds("valve", "Home/Boiler.md")

	f.write(files{"Home/Boiler.md": house["House/Boiler.md"] + "\n## Fitter\n\nComes on Monday.\n"})
	f.sync()
	if again := f.model.take(); len(again) != 1 || !strings.Contains(again[0], "Monday") {
		t.Errorf("one new section embedded %q", again)
	}
}

func TestRebuildEmbedsAfresh(t *testing.T) {
	f := newFixture(t, house)
	before := len(f.model.take())
	f.must(f.Rebuild(t.Context()))
	f.must(f.WaitVectors(t.Context()))
	if after := len(f.model.take()); after != before {
		t.Errorf("embedded %d passages, want %d", after, before)
	}
	f.finds("valve", "House/Boiler.md")
}

func TestVectorsOfTwoModelsNeverMix(t *testing.T) {
	f := newFixture(t, house)
	before := len(f.model.take())
	f.restart(func() { f.model = &bagModel{name: "another"} })
	if after := len(f.model.take()); after != before {
		t.Errorf("the new model embedded %d passages, want %d", after, before)
	}
	wantFirst(t, f.search(Query{Text: "furnace", Mode: ModeVectors}), "House/Boiler.md")
}

func TestTheModelFollowsTheLanguagesWhileSearchGoesOn(t *testing.T) {
	loading, loaded := make(chan struct{}), make(chan struct{})
	f := newFixture(t, house, func(f *fixture) {
		f.opts.OpenEmbedder = func(_ context.Context, c embed.Config, _ func(embed.Progress)) (embed.Embedder, error) {
			if c.Model == embed.Multilingual {
				close(loading)
				<-loaded
			}
			return &bagModel{name: c.Model}, nil
		}
	})
	if got := f.Status().Model; got != embed.English {
		t.Errorf("an English vault uses %s", got)
	}
	f.write(files{"Garten.md": "Die Tomaten sind in diesem Jahr nicht reif geworden, weil es zu kalt war und die Sonne fehlte.\n"})
	listing, err := f.Vault.Scan()
	f.must(err)
	f.must(f.Sync(t.Context(), listing))
	<-loading
	hits := f.search(Query{Text: "furnace"})
	close(loaded)
	wantFirst(t, hits, "House/Boiler.md")
	f.must(f.WaitVectors(t.Context()))
	if got := f.Status(); got.Model != embed.Multilingual || got.Embedded != got.Chunks {
		t.Errorf("with a German note the status is %+v", got)
	}
}

func TestKeywordsServeWithoutTheModel(t *testing.T) {
	f := newFixture(t, house, func(f *fixture) {
		f.opts.OpenEmbedder = func(context.Context, embed.Config, func(embed.Progress)) (embed.Embedder, error) {
			return nil, errors.New("no network")
		}
	})
	if s := f.Status(); s.Vectors != VectorsOff || s.Reason != "no network" || s.Pending != 0 {
		t.Errorf("status is %+v", s)
	}
	wantFirst(t, f.recall(Turn{Text: "what did we decide about the boiler?"}), "House/Boiler.md")
}

func TestOddFilesAreSearchedByTheirRealText(t *testing.T) {
	blob := strings.Repeat("QmxvYnNBcmVOb3RXb3Jkcw0K", 2000)
	f := newFixture(t, files{
		"Bom.MD":       "\ufeff---\r\ntags: [odd]\r\n---\r\nA marmot.\r\n",
		"Unclosed.md":  "---\ntags: [odd\nA badger.\n",
		"Picture.md":   "An otter. ![](data:image/png;base64," + blob + ")\n",
		"Line.md":      strings.Repeat("words and more words ", 60_000) + "a weasel",
		"Huge.md":      strings.Repeat("x", maxNoteBytes+1),
		"Board.canvas": `{"nodes":[{"id":"1","type":"text","text":"A stoat.","x":0,"y":0,"width":1,"height":1}]}`,
		"Broken.pdf":   "%PDF-1.4 and nothing more",
	}, keywordsOnly)
	for word, path := range map[string]string{
		"marmot": "Bom.MD", "tag:odd marmot": "Bom.MD", "badger": "Unclosed.md", "otter": "Picture.md", "weasel": "Line.md", "huge": "Huge.md", "stoat": "Board.canvas",
	} {
		f.finds(word, path)
	}
	if text := f.search(Query{Text: "otter"})[0].Text; len(text) > 100 {
		t.Errorf("the picture is indexed: %.100s", text)
	}
	if s := f.Status().Skipped; len(s) != 2 || s[0].Path != "Broken.pdf" || !strings.Contains(s[1].Reason, "16 MB") {
		t.Errorf("skipped %v", s)
	}
}

func TestSomoraNeverCitesItself(t *testing.T) {
	f := newFixture(t, files{
		"Day.md":  "@helper where is the ladder?\n> [!somora] helper\n> The ladder is in the shed.\n\n@recall ladder >>\n\nMowed the lawn.\n",
		"Shed.md": "The ladder hangs here.\n",
		"Shed.sync-conflict-20260101-101010-ABC.md": "The ladder hangs here.\n",
		"agents/helper/outbox/Answer.md":            "ladder\n",
		"agents/helper/inbox/Drop.md":               "ladder\n",
		"agents/Status.md":                          "ladder\n",
		"somora/index.md":                           "ladder\n",
		"somora/_struktur.md":                       "ladder\n",
		"somora/logs/reports/old.md":                "ladder\n",
		"agents/other/memory/its-own.md":            "ladder\n",
		"agents/other/sessions/main.jsonl":          talk("ladder"),
	}, keywordsOnly)
	f.finds("ladder", "Shed.md")
	f.finds("lawn", "Day.md")
}

func TestASessionIsFollowedRowByRow(t *testing.T) {
	f := newFixture(t, files{mainSession: talk("The key is under the pot.", "Noted.")})
	f.model.take()
	whole := talk("The key is under the pot.", "Noted.", "The spare is with the neighbour.")
	f.write(files{mainSession: whole[:len(whole)-20]}) // a row that is still being written
	f.sync()
	f.write(files{mainSession: whole})
	f.sync()
	if added := f.model.take(); len(added) != 1 {
		t.Errorf("one new row embedded %q", added)
	}
	if hit := f.search(Query{Text: "spare", Agent: "helper"})[0]; hit.Line != 3 || hit.Ref != "session/main" || hit.Source != SourceSession {
		t.Errorf("found %+v", hit)
	}

	f.write(files{mainSession: talk("The code for the gate is on the fridge, next to the list of the bin days.", "Noted, thank you.", "And the alarm?", "Also there.")})
	f.sync()
	f.finds("spare")
	wantFirst(t, f.search(Query{Text: "fridge", Agent: "helper"}), mainSession)
}

func TestSearchesRunBesideChanges(t *testing.T) {
	f := newFixture(t, house)
	ctx, stop := context.WithCancel(t.Context())
	var searchers sync.WaitGroup
	for range 2 {
		searchers.Go(func() {
			for ctx.Err() == nil {
				hits, err := f.Search(t.Context(), Query{Text: "boiler valve"})
				if err != nil || len(hits) == 0 || hits[0].Title != "Boiler" {
					t.Errorf("found %q, %v", paths(hits), err)
					return
				}
			}
		})
	}
	folder := "House"
	for i := range 15 {
		next := fmt.Sprint("House", i)
		f.must(os.Rename(f.abs(folder), f.abs(next)))
		folder = next
		f.write(files{next + ".md": "More text, " + next})
		f.sync()
	}
	stop()
	searchers.Wait()
}

func TestATextThatTheModelRefusesHoldsUpNoOther(t *testing.T) {
	notes := files{"Odd.md": "indigestible"}
	for i := range 20 {
		notes[fmt.Sprint(i, ".md")] = "plain"
	}
	f := newFixture(t, notes, keywordsOnly)
	f.must(f.Close())
	synctest.Test(t, func(t *testing.T) {
		f.opts.Config.Embedding.Model, f.model.refuses = "bag", "indigestible"
		x, err := Open(f.opts)
		f.must(err)
		listing, err := x.Vault.Scan()
		f.must(errors.Join(err, x.Sync(t.Context(), listing)))
		time.Sleep(lastRetry)
		if s := x.Status(); s.Embedded != 20 || s.Unembedded != 1 {
			t.Errorf("status is %+v", s)
		}
		f.must(x.Close())
	})
}

func TestCloseDoesNotWaitForLargeFiles(t *testing.T) {
	f := newFixture(t, house, keywordsOnly)
	f.write(files{"Long.md": strings.Repeat("A line of a long note.\n\n", slowBytes/20)})
	listing, err := f.Vault.Scan()
	f.must(errors.Join(err, f.Sync(t.Context(), listing)))
	f.restart(func() {})
	f.finds("long", "Long.md")
}

func TestANoteThatOutgrowsTheLimitAfterItWasListed(t *testing.T) {
	f := newFixture(t, house, keywordsOnly)
	f.write(files{"Log.md": "Short."})
	listing, err := f.Vault.Scan()
	f.must(errors.Join(err, os.Truncate(f.abs("Log.md"), maxNoteBytes+1), f.Sync(t.Context(), listing)))
	if s := f.Status().Skipped; len(s) != 1 || !strings.Contains(s[0].Reason, "16 MB") {
		t.Errorf("skipped %v", s)
	}
}
