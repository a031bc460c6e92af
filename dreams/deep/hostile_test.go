package deep

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/internal/wikitest"
	"github.com/somora/somora/wiki"
)

var (
	merges = flag.Int("merges", 12, "how many notes TestHostileModel has filed")
	seed   = flag.Uint64("seed", 1, "of TestHostileModel")
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // the tests mostly wait for the disk
	m.Run()
}

// TestChild is the process that TestHostileModel kills.
func TestChild(t *testing.T) {
	if os.Getenv("DEEP_ROOT") == "" {
		t.Skip("runs only as a child")
	}
	r := &rig{&wikitest.Rig{TB: t, Root: os.Getenv("DEEP_ROOT"), Home: os.Getenv("DEEP_HOME")}, dreams.DefaultDeep()}
	r.Open()
	r.Use(os.Getenv("DEEP_MODEL"), true)
	r.Dream(r.phase(), dreams.Request{Force: true})
}

// A world is the user and the model. Each fact has a word that no other has, so
// the test looks for facts with nothing but a count of that word.
type world struct {
	*wikitest.Rig
	mu     sync.Mutex
	random *rand.Rand
	facts  []string
	typed  map[string][]string // the user's lines, by file
	meddle bool
	edited func() // called when the model has proposed edits
}

var people = []string{"Anna", "Boris", "Chloe", "Dmitri", "Elif", "Farid", "Greta", "Hiro", "Ines", "Jonas", "Kaya", "Lior"}

func (w *world) fact() string {
	var word strings.Builder
	word.WriteString("q")
	for n, i := len(w.facts), 0; i < 4; n, i = n/12, i+1 {
		word.WriteString(string("bcfhjkmpvwxz"[n%12]))
	}
	w.facts = append(w.facts, word.String()+"o")
	forms := []string{"Likes %so", "Works with %so since 2019", "Paid 4,200 € for the %so", "Does not eat %so", "Met %so on 14 March"}
	return fmt.Sprintf(forms[w.random.IntN(len(forms))], word.String())
}

func (w *world) pick(list ...string) string { return list[w.random.IntN(len(list))] }

// typeInto appends a line to a file in place, if it is there.
func (w *world) typeInto(file string) {
	f, err := os.OpenFile(filepath.Join(w.Root, file), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return
	}
	line := "\n- " + w.fact() + "\n"
	w.typed[file] = append(w.typed[file], line)
	if _, err := f.WriteString(line); err != nil || f.Close() != nil {
		w.Error("cannot type into", file)
	}
}

func (w *world) answer(req request) reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.meddle && w.random.IntN(8) == 0 {
		w.typeInto("somora/people/" + strings.ToLower(w.pick(people...)) + ".md")
	}
	var answer reply
	switch {
	case strings.HasPrefix(req.System(), "You file"):
		answer = w.route()
	case strings.HasPrefix(req.System(), "A note is about to"):
		answer = enginetest.JSON(object{"is": w.pick("own", "detail")})
	default:
		answer = w.edit(req)
		w.edited()
	}
	switch w.random.IntN(14) {
	case 0:
		answer.Text = answer.Text[:w.random.IntN(len(answer.Text))]
	case 1:
		answer.Text = "Sure!\n```json\n" + answer.Text + "\n```"
	}
	return answer
}

func (w *world) route() reply {
	evil := w.pick("../Home", "../../outside", "/outside", "people/../../Home", `..\Home`, "logs", ".obsidian/app", "Home", "../agents/scout/AGENTS", "a/b/c")
	switch name := w.pick(people...); w.random.IntN(10) {
	case 0:
		return enginetest.JSON(object{"about": "", "action": "merge", "page": evil})
	case 1:
		return enginetest.JSON(object{"about": w.pick(evil, "Other"), "action": "promote", "folder": w.pick(evil, "people"), "purpose": "Things."})
	default:
		return enginetest.JSON(object{"about": name, "action": "merge", "page": "people/" + strings.ToLower(name)})
	}
}

func (w *world) edit(req request) reply {
	page, _, _ := strings.Cut(req.Last().Content, "\nNote:\n")
	bullets := regexp.MustCompile(`(?m)^- (.+)$`).FindAllString(page, -1)
	var list []wiki.Edit
	for line := range strings.Lines(noteOf(req)) {
		edit := wiki.Edit{Op: wiki.OpAdd, Section: w.pick("Properties", "Notes", "", "## Odd", "Current state"), Text: strings.TrimSpace(line)}
		switch w.random.IntN(24) {
		case 0, 1:
			continue
		case 2:
			edit.Text = "---\nslug: ../Home\ntype: evil\n---\n" + edit.Text
		case 3:
			edit.Text, _, _ = strings.Cut(edit.Text, ". ")
		case 4, 5:
			if len(bullets) > 0 {
				edit.Op, edit.Old = wiki.OpReplace, w.pick(bullets...)
			}
		case 6:
			if len(bullets) > 0 {
				list = append(list, wiki.Edit{Op: wiki.OpSupersede, Old: w.pick(bullets...)})
			}
		case 7:
			edit.Text += w.pick("\n```", " %%", " <!--")
		}
		list = append(list, edit)
	}
	return edits(list...)
}

// dream runs Deep in a child, and kills that a moment after so many proposals.
func (w *world) dream(killAfter int) (killed bool) {
	child := exec.CommandContext(w.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), "DEEP_ROOT="+w.Root, "DEEP_HOME="+w.Home, "DEEP_MODEL="+w.Model.URL)
	var output strings.Builder
	child.Stdout, child.Stderr = &output, &output
	w.mu.Lock()
	w.edited = func() {
		if killAfter--; killAfter == 0 {
			time.AfterFunc(time.Duration(w.random.IntN(1<<w.random.IntN(8)))*500*time.Microsecond, func() { _ = child.Process.Kill() }) // it may have ended
		}
	}
	err := child.Start()
	w.mu.Unlock()
	w.Must(err)
	if err = child.Wait(); err != nil && output.Len() > 0 && !strings.HasPrefix(output.String(), "PASS") {
		w.Fatalf("%v\n%s", err, output.String())
	}
	return err != nil
}

// check looks for every fact, once at most in the wiki, and for writes elsewhere.
func (w *world) check(outside map[string]string) (filed, waiting int) {
	onPages, inNotes := map[string]int{}, map[string]int{}
	word := regexp.MustCompile(`q[a-z]{4}o`)
	for file, text := range w.Files() {
		counts := onPages
		switch {
		case strings.HasPrefix(filepath.Base(file), "."), file == "somora/index.md", strings.HasPrefix(file, "somora/logs/"):
			continue
		case strings.HasPrefix(file, memoryDir):
			counts = inNotes
			waiting++
		case !strings.HasPrefix(file, "somora/") && outside[file] != text:
			w.Fatalf("%s was written", file)
		}
		for _, found := range word.FindAllString(text, -1) {
			counts[found]++
		}
	}
	for _, fact := range w.facts {
		if onPages[fact]+inNotes[fact] == 0 || onPages[fact] > 1 {
			var where []string
			for _, text := range w.Files() {
				where = append(where, regexp.MustCompile(`.*`+fact+`.*`).FindAllString(text, -1)...)
			}
			w.Fatalf("%s is on pages %d times and in notes %d times: %q", fact, onPages[fact], inNotes[fact], where)
		}
	}
	return len(onPages), waiting
}

func TestHostileModel(t *testing.T) {
	t.Parallel()
	for _, meddle := range []bool{false, true} {
		t.Run(fmt.Sprint("user edits: ", meddle), func(t *testing.T) {
			t.Parallel()
			w := &world{Rig: &wikitest.Rig{TB: t, Root: filepath.Join(t.TempDir(), "vault"), Home: t.TempDir()}, random: rand.New(rand.NewPCG(*seed, 2)), typed: map[string][]string{}, meddle: meddle}
			w.Write("agents/scout/AGENTS.md", "A scout.\n", "Home.md", "Mine.\n")
			outside := w.Files()
			for i, name := range people {
				page := fmt.Sprintf("---\nslug: people/%s\nupdated: 2020-01-01\n---\n# %s\n\n## Properties\n\n- %s\n", strings.ToLower(name), name, w.fact())
				w.Write("somora/people/"+strings.ToLower(name)+".md", strings.ReplaceAll(page, "\n", []string{"\n", "\r\n"}[i%2]))
			}
			w.Script(true, w.answer)
			start, kills, waiting, filed := w.Files(), 0, 0, 0
			for notes := 0; notes-waiting < *merges; {
				for range 20 - waiting {
					file, text := fmt.Sprintf("%sn%d.md", memoryDir, notes), ""
					for range 1 + w.random.IntN(3) {
						text += "- " + w.fact() + w.pick("\n", "\n", ". ")
					}
					start[file] = strings.ReplaceAll(text, ". - ", ". ") + "\n"
					w.Write(file, start[file])
					notes++
				}
				if w.dream(1 + w.random.IntN(16)) {
					kills++
				}
				w.mu.Lock()
				filed, waiting = w.check(outside)
				w.mu.Unlock()
			}
			if entries, err := os.ReadDir(filepath.Dir(w.Root)); err != nil || len(entries) != 1 {
				t.Errorf("beside the vault: %v, %v", entries, err)
			}
			t.Logf("%d facts on pages, %d kills, %d calls, %d lines typed", filed, kills, len(w.Model.Requests()), len(slices.Concat(slices.Collect(maps.Values(w.typed))...)))
			w.undo(start)
		})
	}
}

// undo takes back every run. What the user did not touch has its bytes back, and
// what the user typed is still there.
func (w *world) undo(start map[string]string) {
	w.Open()
	runs, err := w.Vault.History(0)
	w.Must(err)
	for _, run := range runs {
		if _, err := w.Vault.Undo(run.ID); err != nil {
			w.Logf("undo of %v: %v", run.Paths, err)
		}
	}
	w.Vault.Close()
	now := w.Files()
	for file, lines := range w.typed {
		for _, line := range lines {
			w.Has(now[file], regexp.MustCompile(`q[a-z]{4}o`).FindString(line))
		}
		delete(now, file)
		delete(start, file)
	}
	for file := range maps.Keys(now) {
		if _, ok := start[file]; !ok {
			w.Errorf("%s is left over", file)
		}
	}
	for file, text := range start {
		if now[file] != text {
			w.Errorf("%s was\n%q and is\n%q", file, text, now[file])
		}
	}
}
