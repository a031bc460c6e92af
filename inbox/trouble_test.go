package inbox_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// block puts a file where a folder is needed, which fails each write below it as
// a full disk would. The function that it returns ends that, with no event.
func (r *rig) block(abs string) (recovers func()) {
	r.Must(os.RemoveAll(abs))
	r.Must(os.WriteFile(abs, nil, 0o600))
	return func() { r.Must(os.Remove(abs)) }
}

func TestAnswersArriveWhenTheDiskRecovers(t *testing.T) {
	run(t, func(r *rig) {
		history, out := r.block(filepath.Join(r.Home, "history")), r.block(r.Abs(outbox))
		r.save("N.md", asked)
		r.drop("a.txt", "text")
		r.pass(time.Hour)
		r.Is("N.md", asked)
		r.restart()
		r.pass(time.Hour)

		history()
		out()
		time.Sleep(time.Minute)
		r.Is("N.md", answered)
		r.Has(outbox+"/a (answer).md", "answer 2")
		r.Lists(tray+"/done", "a.txt")
		r.ran(2)
	})
}

func TestAnswerWaitsForItsRecord(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		record := filepath.Join(r.Home, "work.jsonl")
		r.Must(os.Rename(record, record+".away"))
		r.Must(os.Mkdir(record, 0o700))
		r.save("M.md", asked)
		r.pass(time.Hour)
		r.ran(1)
		r.Must(errors.Join(os.Remove(record), os.Rename(record+".away", record)))
		time.Sleep(2 * time.Minute)
		r.Is("N.md", answered)
		r.Has("M.md", "answer 2")
	})
}

type refusal struct{}

func (refusal) Error() string                   { return `provider "far" refused the key (HTTP 401)` }
func (refusal) Failure() (kind, subject string) { return "auth", "far" }

func TestCausesInGerman(t *testing.T) {
	run(t, func(r *rig) {
		r.language = "de"
		r.restart()
		r.reply("", fmt.Errorf("turn: %w", refusal{}))
		r.save("N.md", asked)
		const said = "Nicht beantwortet: Der Anbieter far lehnt die Anmeldung ab"
		r.Has("N.md", said, "(HTTP 401)")
		r.Equal("the status", strings.HasPrefix(r.inbox.Status().Failed[0].Why("de"), "Der Anbieter far"), true)
		r.Equal("the English status", r.inbox.Status().Failed[0].Why("en"), "turn: "+refusal{}.Error())
		r.drop("a.pdf", "%PDF-1.4\n")
		r.Has(tray+"/failed/a (why it failed).md", "Die Datei lässt sich nicht lesen", "PDF is damaged")
		r.drop("b.txt", strings.Repeat("x", 5<<20))
		r.Has(tray+"/failed/b (why it failed).md", "Das ist zu groß", "4 MiB")

		r.slow(time.Hour)
		r.edit("N.md", "when?", "when? >>")
		r.restart()
		r.Has("N.md", "somora wurde beendet")
		r.Lacks("N.md", said)
	})
}

func TestLongQueueIsNotReadAgainAtAStart(t *testing.T) {
	run(t, func(r *rig) {
		var rows strings.Builder
		for i := range 5000 {
			fmt.Fprintf(&rows, `{"somora":"%08d","text":"%s"}`+"\n", i, strings.Repeat("x", 80))
		}
		r.save(queue, rows.String())
		r.Stop()
		// Only a reader that starts from the top would find this.
		r.Put(queue, strings.Replace(rows.String(), `"somora"`, `"hidden"`, 1)+`{"text":"new"}`+"\n")
		r.start()
		r.Equal("the text", r.ran(1)[0].Text, "new")

		r.Stop()
		r.Put(queue, `{"text":"in another file"}`+"\n")
		r.start()
		r.ran(2)
	})
}

func TestDropThatRestsWhileTheVaultIsAway(t *testing.T) {
	run(t, func(r *rig) {
		r.save(tray+"/a.txt", "text")
		away := filepath.Join(r.TempDir(), "away")
		r.Must(os.Rename(r.Root, away))
		time.Sleep(time.Hour)
		r.Must(os.Rename(away, r.Root))
		r.pass(time.Minute)
		r.Has(outbox+"/a (answer).md", "answer 1")
	})
}
