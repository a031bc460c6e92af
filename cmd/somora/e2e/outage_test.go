package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// A yard is a rig with work of each kind, of which it knows the outcomes.
type yard struct {
	desk
	asked   rig.Tally
	slow    sync.RWMutex // while it is held, the model answers nothing
	awaited [][2]string  // files, and what each must hold once
}

func newYard(t *testing.T) *yard {
	t.Parallel()
	y, questions := &yard{desk: desk{rig.New(t), t}}, regexp.MustCompile(`\bq\d+x\b`)
	y.Configure("inbox: {dropQuietMs: 20}")
	y.Model(func(req enginetest.Request) enginetest.Reply {
		found := questions.FindAllString(req.Last().Content, -1)
		switch {
		case strings.HasPrefix(req.System(), "You pick lasting facts"):
			return enginetest.Reply{Text: `{"findings": []}`}
		case req.Last().Role == "tool":
			return enginetest.Reply{Text: "Done."}
		}
		q := found[len(found)-1]
		y.asked.Add(q)
		y.slow.RLock()
		defer y.slow.RUnlock()
		if strings.HasSuffix(req.Last().Content, "propose") {
			return propose(args{"action": "append", "text": "Added a" + q[1:]})
		}
		return enginetest.Reply{Text: "a" + q[1:]}
	})
	y.Write("Boiler.md", "We decided to replace the boiler before winter.\n")
	return y
}

// work asks in a note, with a drop and with a queue's row.
func (y *yard) work() {
	n := len(y.awaited)
	y.Write(fmt.Sprintf("N%d.md", n), "@writer "+question(n)+" >>\n")
	y.Write(fmt.Sprintf("agents/writer/inbox/D%d.txt", n), question(n+1))
	y.Write(fmt.Sprintf("agents/a%d/AGENTS.md", n), "You answer.")
	y.Write(fmt.Sprintf("agents/a%d/queue.jsonl", n), `{"text": "`+question(n+2)+`"}`+"\n")
	y.awaited = append(y.awaited,
		[2]string{fmt.Sprintf("N%d.md", n), "> " + answer(n)},
		[2]string{fmt.Sprintf("agents/writer/outbox/D%d (answer).md", n), answer(n + 1)},
		[2]string{fmt.Sprintf("agents/a%d/sessions/main.jsonl", n), `"text":"` + answer(n+2)})
}

// proposal has a change proposed, and returns the tick that applies it.
func (y *yard) proposal() (tick func()) {
	n := len(y.awaited)
	file := fmt.Sprintf("N%d.md", n)
	y.awaited = append(y.awaited, [2]string{file, "\nAdded " + answer(n)})
	y.Write(file, "Text.\n\n@writer "+question(n)+" propose >>\n")
	y.sees(file, "> Done.", "[ ] Apply")
	return func() { y.tick(file, "Apply") }
}

func (y *yard) allDoneOnce() {
	y.t.Helper()
	for n, want := range y.awaited {
		if text := y.sees(want[0], want[1]); strings.Count(text, want[1]) != 1 || y.asked.Of(question(n)) != 1 {
			y.t.Fatalf("%s ran %d times, and gave:\n%s", question(n), y.asked.Of(question(n)), text)
		}
	}
	y.Await("nothing is left to do", func() bool { return strings.Contains(y.Run("status"), "0 running, 0 waiting, 0 failed") })
	if found := y.Run("search", "boiler", "winter"); !strings.Contains(found, "Boiler.md") {
		y.t.Errorf("a search gave %q", found)
	}
}

func (y *yard) logged(text string) int {
	log, err := os.ReadFile(filepath.Join(y.Home, "serve.out"))
	y.Must(err)
	return strings.Count(string(log), text)
}

func TestWorkOutlastsAVaultThatIsAway(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a watched folder cannot be renamed")
	}
	y, aside := newYard(t), t.TempDir()
	away, older := filepath.Join(aside, "away"), filepath.Join(aside, "older")
	y.Start()
	y.slow.Lock()
	y.work()
	y.Await("all turns run", func() bool { return y.asked.Of(question(0))*y.asked.Of(question(1))*y.asked.Of(question(2)) > 0 })
	y.work() // which is taken only in part, if at all
	y.Must(os.Rename(y.Vault, away))
	y.slow.Unlock()
	y.Await("the log says so", func() bool { return y.logged("the vault is away") > 0 })

	y.Must(os.Mkdir(y.Vault, 0o750)) // as a bare mount point
	if status := y.Run("status"); !strings.Contains(status, "away") {
		t.Error(status)
	}
	y.Must(os.Remove(y.Vault)) // which fails if anything was put there
	y.Must(os.Rename(away, y.Vault))
	y.allDoneOnce()
	if n := y.logged("WARN"); n != 1 {
		t.Errorf("there are %d warnings", n)
	}

	// It comes back as it was before a request had its answer.
	y.Stop()
	y.Write("Late.md", "@writer "+question(len(y.awaited))+" >>\n")
	y.awaited = append(y.awaited, [2]string{"Late.md", "> " + answer(len(y.awaited))})
	y.Must(os.CopyFS(older, os.DirFS(y.Vault)))
	y.Start()
	y.allDoneOnce()
	y.Must(os.Rename(y.Vault, away))
	y.Must(os.Rename(older, y.Vault))
	y.allDoneOnce()
}

// each calls do for the files under a folder whose names end in a way.
func (y *yard) each(dir, ending string, do func(file string, data []byte)) {
	y.Must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(name, ending) {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		do(filepath.Join(dir, name), data)
		return err
	}))
}

func TestEveryRecordMayEndInATornRow(t *testing.T) {
	y := newYard(t)
	y.Start()
	y.work()
	y.proposal()()
	y.allDoneOnce()
	y.Run("dream", "rem")
	tick := y.proposal()
	y.Stop()
	for _, dir := range []string{y.Vault, y.Home} {
		y.each(dir, ".jsonl", func(file string, data []byte) {
			rows := strings.Split(strings.TrimSpace(string(data)), "\n")
			last := rows[len(rows)-1]
			y.Must(os.WriteFile(file, append(data, last[:len(last)/2]...), 0o600))
		})
	}
	for range 2 { // the second start reads what the first has added
		y.Start()
		y.work()
		tick()
		tick = func() {}
		y.allDoneOnce()
		y.Run("dream", "rem")
		y.Stop()
	}
	if n := y.logged("WARN") + y.logged("ERROR"); n > 0 {
		t.Errorf("there are %d warnings", n)
	}
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	y := newYard(t)
	for _, damage := range []func(data []byte) []byte{
		func(data []byte) []byte { return data[:len(data)/2] },
		func(data []byte) []byte { return make([]byte, len(data)) },
		func(data []byte) []byte { data[len(data)/2] ^= 0xff; return data },
	} {
		y.Run("index")
		y.each(filepath.Join(y.Home, "index"), "", func(file string, data []byte) {
			if len(data) > 0 {
				y.Must(os.WriteFile(file, damage(data), 0o600))
			}
		})
		y.allDoneOnce()
	}
}
