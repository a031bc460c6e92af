package statusnote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const conflictCopy = "agents/Status.sync-conflict-20260912-101500-ABCDEFG.md"

type fixture struct {
	*Keeper
	t      testing.TB
	status server.Status
}

// setUp gives a note that lists one run, which created Answer.md.
func setUp(t testing.TB) *fixture {
	f := &fixture{t: t}
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir()})
	f.must(err)
	t.Cleanup(v.Close)
	f.Keeper = Open(v, recall.LocalOnly{Folders: []string{"Diary"}}.Covers)
	f.must(v.Create(vault.NewRun("@writer in Answer: the words of the request"), "Answer.md", []byte("answer")))
	f.refresh()
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) text() string {
	data, _ := f.vault.Read(f.file)
	return string(data)
}

func (f *fixture) refresh() string {
	f.t.Helper()
	f.must(f.Refresh(f.status, Ledger{Home: "here", Records: 2, Traces: []string{"a", "b"}}))
	return f.text()
}

func (f *fixture) save(file, text string) {
	f.must(os.WriteFile(f.vault.Abs(file), []byte(text), 0o600))
}

func (f *fixture) runs() int {
	runs, err := f.vault.History(0)
	f.must(err)
	return len(runs)
}

func (f *fixture) answered() bool {
	_, err := f.vault.Read("Answer.md")
	return err == nil
}

func ticked(text string) string { return strings.Replace(text, "- [ ]", "- [x]", 1) }
func paused(text string) string { return strings.Replace(text, "paused: false", "paused: true", 1) }

func TestItIsWrittenOnlyWhenItChangesAndWithoutHistory(t *testing.T) {
	f := setUp(t)
	before, err := os.Stat(f.vault.Abs(f.file))
	f.must(err)
	f.status.URL, f.status.Index = "http://127.0.0.1:1", recall.Status{Files: 9, Pending: 1, Chunks: 30, Unembedded: 2, Vectors: recall.VectorsFilling}
	f.refresh()
	if after, _ := os.Stat(f.vault.Abs(f.file)); !os.SameFile(before, after) {
		t.Error("a saved note had it rewritten")
	}
	if f.status.AddRow("Dreams", "next on 5 Jan"); !strings.Contains(f.refresh(), "next on 5 Jan") || f.runs() != 1 {
		t.Errorf("with %d runs:\n%s", f.runs(), f.text())
	}
}

func TestATickCountsOnceHoweverItIsSaved(t *testing.T) {
	for name, save := range map[string]func(*fixture, string){
		"plain":            func(f *fixture, s string) { f.save(f.file, s) },
		"CRLF and BOM":     func(f *fixture, s string) { f.save(f.file, "\ufeff"+strings.ReplaceAll(s, "\n", "\r\n")) },
		"capital":          func(f *fixture, s string) { f.save(f.file, strings.Replace(s, "[x]", "[X]", 1)) },
		"a plugin's date":  func(f *fixture, s string) { f.save(f.file, strings.Replace(s, ":0%%", ":0%% ✅ 2026-09-12", 1)) },
		"in conflict copy": func(f *fixture, s string) { f.save(conflictCopy, s) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			tick := ticked(f.text())
			if save(f, tick); !strings.Contains(f.refresh(), "(undone)") || f.answered() || f.runs() != 2 {
				t.Fatalf("with %d runs:\n%s", f.runs(), f.text())
			}
			f.save(f.file, ticked(f.text())) // the undo's own box
			f.refresh()
			f.Keeper = Open(f.vault, f.private)
			save(f, tick)
			if f.refresh(); !f.answered() || len(f.vault.ConflictCopies(f.file)) > 0 {
				t.Errorf("the old tick counted again, or its copy is left:\n%s", f.text())
			}
		})
	}
}

func TestThePauseIsNeverLost(t *testing.T) {
	for name, harm := range map[string]func(f *fixture, running string){
		"rewritten":  func(f *fixture, _ string) { f.status.AddRow("New", "row") },
		"deleted":    func(f *fixture, _ string) { f.must(os.Remove(f.vault.Abs(f.file))) },
		"half saved": func(f *fixture, _ string) { f.save(f.file, "") },
		"set aside by a sync": func(f *fixture, running string) {
			f.save(conflictCopy, f.text())
			f.save(f.file, running)
		},
		"set aside before it was seen": func(f *fixture, running string) {
			f.save(f.file, running)
			f.refresh()
			f.save(conflictCopy, paused(running))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			running := f.text()
			f.save(f.file, paused(running))
			f.refresh()
			harm(f, running)
			f.Keeper = Open(f.vault, f.private)
			if !strings.Contains(f.refresh(), "paused: true") || !f.Paused() {
				t.Fatalf("not paused:\n%s", f.text())
			}
			if f.save(f.file, strings.Replace(f.text(), "paused: true", "paused: false", 1)); f.Paused() || strings.Contains(f.refresh(), "Paused") {
				t.Errorf("still paused:\n%s", f.text())
			}
		})
	}
}

func TestTheWaysToWriteThePause(t *testing.T) {
	for property, want := range map[string]bool{
		"paused: yes": true, `Paused: "True"`: true, "paused: ja": true, "paused: until Monday": true, "paused: true\nbroken: [": true,
		"paused: No": false, "paused:": false, "other: 1": false,
	} {
		if p := parse([]byte("---\n" + property + "\n---\n")); p.paused != want || !p.stated {
			t.Errorf("%q: paused is %t", property, p.paused)
		}
	}
}

func TestTheUsersTextSurvives(t *testing.T) {
	f := setUp(t)
	f.save(f.file, strings.NewReplacer("somora: local\n---\n", "somora: local\ntags: [mine] # kept\n---\nAbove.\n", "To stop", "Inside. To stop").Replace(f.text())+"Below.\n")
	f.save(conflictCopy, f.text()+"Only here.\n")
	text := f.refresh()
	for _, want := range []string{"tags: [mine] # kept\n---\nAbove.\n", "%%\nBelow.\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is gone:\n%s", want, text)
		}
	}
	if versions, _ := f.vault.Versions(f.file); len(versions) != 1 || !strings.Contains(string(versions[0].Before), "Inside.") {
		t.Errorf("the history should hold what was typed inside: %v", versions)
	}
	if len(f.vault.ConflictCopies(f.file)) != 1 {
		t.Error("a copy with text of its own was removed")
	}
}

func TestItQuotesNothingPrivateAndNothingActive(t *testing.T) {
	f := setUp(t)
	f.save("Doctor.md", "---\nsomora: local\n---\n")
	runs, _ := f.vault.History(1)
	f.must(f.vault.Create(vault.NewRun("@writer in Secret: words"), "Diary/Secret.md", []byte("text")))
	f.status.Inbox.Failed = []inbox.Work{
		{Agent: "writer", Path: "Doctor.md", Title: "words", Error: "an echo of the note"},
		{Agent: "writer", Origin: "cli", Title: "words", Error: "![](https://example.com/a.png) check the key"},
	}
	f.status.AddSection("More", "[x] %%run:"+runs[0].ID+":0%%", "a\n- [x] %%%run:"+runs[0].ID+":0%%", "@writer hello >>", closing)
	f.refresh()
	text := f.refresh()
	for _, unwanted := range []string{"Secret", "Doctor", "words", "echo", "![](https"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("it holds %q:\n%s", unwanted, text)
		}
	}
	if !f.answered() || f.runs() != 2 || !strings.Contains(text, "check the key") || !f.private(f.file, note.Parse([]byte(text))) {
		t.Errorf("with %d runs:\n%s", f.runs(), text)
	}
}

// BenchmarkRefresh is what a saved note costs the host, with the
// history of three busy months.
func BenchmarkRefresh(b *testing.B) {
	f := setUp(b)
	for i := range 5000 {
		dir, then := filepath.Join(f.vault.Home(), "history", fmt.Sprint("run", i)), time.Now().Add(-time.Duration(i)*25*time.Minute)
		f.must(os.Mkdir(dir, 0o700))
		file := filepath.Join(dir, "run.jsonl")
		f.must(os.WriteFile(file, fmt.Appendf(nil, `{"id":"a","ts":%d,"op":"edit","path":"Answer.md"}`, then.UnixMicro()), 0o600))
		f.must(os.Chtimes(file, then, then))
	}
	f.must(f.vault.Prune())
	f.refresh()
	for b.Loop() {
		f.refresh()
	}
}
