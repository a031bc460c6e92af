package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// tree holds files by their paths in the vault. A path that ends in "/" is a folder.
type tree map[string]string

// failer is what *testing.T, *testing.B and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

type rig struct {
	*Migrator
	t     failer
	dir   string
	judge *scripted
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check0(err error) { must(0, err) }

func (files tree) write(root string) {
	for name, text := range files {
		file := filepath.Join(root, name)
		if strings.HasSuffix(name, "/") {
			check0(os.MkdirAll(file, 0o777))
			continue
		}
		check0(os.MkdirAll(filepath.Dir(file), 0o777))
		check0(os.WriteFile(file, []byte(text), 0o666))
	}
}

// readTree leaves out the agents' folder, which holds the review note.
func readTree(root string) tree {
	files := tree{}
	check0(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == "agents":
			return fs.SkipDir
		case entry.IsDir():
			files[name+"/"] = ""
		default:
			files[name] = string(must(os.ReadFile(filepath.Join(root, name))))
		}
		return err
	}))
	return files
}

// openRig opens the vault and the home in dir, as a process that starts would.
func openRig(t failer, dir string) *rig {
	v := must(vault.Open(vault.Config{Root: filepath.Join(dir, "vault"), Home: filepath.Join(dir, "home")}))
	private := func(path string, n *note.Note) bool {
		return vault.Within(path, "somora/diary") || n != nil && slices.Contains(n.Strings("somora"), "local")
	}
	r := &rig{t: t, dir: dir, judge: &scripted{decide: scatter}}
	r.Migrator = New(Options{
		Vault: v, Wiki: wiki.Open(v, wiki.Options{Language: "en", Private: private}),
		Review: must(review.Open(review.Options{Vault: v, Log: slog.New(slog.DiscardHandler)})),
		Judge:  func() (Judge, error) { return r.judge, nil },
	})
	return r
}

func newRig(t testing.TB, files tree) *rig {
	dir := t.TempDir()
	files.write(filepath.Join(dir, "vault"))
	r := openRig(t, dir)
	t.Cleanup(r.Vault.Close)
	return r
}

func (r *rig) files() tree { return readTree(r.Vault.Root()) }

var everything = Choice{Actions: []string{Move, Fold, Unite, Relink}}

// approved takes a new migration as far as the user's choice.
func (r *rig) approved(c Choice) *Status {
	must(r.Refine(context.Background(), must(r.Plan()).ID, JudgeOptions{}))
	return must(r.Approve(context.Background(), "", c))
}

func (r *rig) runIt() *Report {
	r.t.Helper()
	report := must(r.Run(context.Background(), "", Phrase))
	if len(report.Problems) > 0 {
		r.t.Fatalf("problems: %q", report.Problems)
	}
	return report
}

func (r *rig) same(want tree) {
	r.t.Helper()
	got := r.files()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
		was, before := want[name]
		if now, after := got[name]; was != now || before != after {
			r.t.Fatalf("%s: there before %v, after %v\nwas %q\nis  %q", name, before, after, was, now)
		}
	}
}

func (r *rig) holds(file string, texts ...string) {
	r.t.Helper()
	got, err := r.Vault.Read(file)
	for _, text := range append(texts, "") {
		if err != nil || !strings.Contains(string(got), text) {
			r.t.Fatalf("%s lacks %q (%v):\n%s", file, text, err, got)
		}
	}
}

// scripted is a judge that decides page by page, and keeps what it was sent.
type scripted struct {
	decide  func(shown) answer
	entries func(prompt string) []wiki.Edit
	before  func(call int) error
	local   bool

	mu   sync.Mutex
	sent []string
}

func (s *scripted) Local() bool                  { return s.local }
func (s *scripted) Window() int                  { return 32_000 }
func (s *scripted) Price(calls, _, _ int) string { return fmt.Sprint(calls, " calls") }

func (s *scripted) Decide(_ context.Context, q Question, out any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent = append(s.sent, q.System+q.Prompt); s.before != nil {
		if err := s.before(len(s.sent)); err != nil {
			return err
		}
	}
	reply := map[string]any{}
	if strings.Contains(string(q.Schema.(json.RawMessage)), "verdicts") {
		var answers []answer
		for _, page := range vault.Rows[shown](strings.NewReader(q.Prompt)) {
			a := s.decide(page)
			a.N = page.N
			answers = append(answers, a)
		}
		reply["verdicts"] = answers
	} else if s.entries != nil {
		reply["entries"] = s.entries(q.Prompt)
	}
	return json.Unmarshal(must(json.Marshal(reply)), out)
}

// scatter moves nine pages in ten, and folds those with a date and a likely target.
func scatter(page shown) answer {
	sum := fnv.New32()
	must(sum.Write([]byte(page.Page)))
	n, folders := int(sum.Sum32()>>4), wiki.WordingFor("en").Folders
	switch {
	case len(page.Targets) > 0 && isoDate().MatchString(page.Page):
		return answer{Action: Fold, Target: page.Targets[0]}
	case n%10 == 0:
		return answer{Action: Unclear}
	}
	return answer{Action: Move, Target: folders[n/10%len(folders)].Path, Name: fmt.Sprint("thing ", n%1000)}
}

// byPage gives the listed answers, and keeps all other pages.
func byPage(answers map[string]answer) func(shown) answer {
	return func(page shown) answer {
		if a, ok := answers[page.Page]; ok {
			return a
		}
		return answer{Action: Keep}
	}
}
