package rem

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

const mainSession = "agents/scout/sessions/main.jsonl"

// A fixture is a vault with the agent "scout", a clock, and a remote model that
// makes its claims whatever it is shown.
type fixture struct {
	testing.TB
	*REM
	model *enginetest.Server

	mu      sync.Mutex
	clock   time.Time
	claims  []claim
	verdict string
	fault   *enginetest.Reply
}

func setup(t testing.TB, change ...func(*Options, *gate.Config)) *fixture {
	f := &fixture{TB: t, clock: time.Now(), verdict: "new"}
	f.model = enginetest.Func(f.answer)
	t.Cleanup(f.model.Close)
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	f.must(err)
	t.Cleanup(v.Close)
	opts := Options{Config: dreams.DefaultREM(), Vault: v, Index: f, LocalOnly: recall.LocalOnly{Folders: []string{"Private"}}}
	config := gate.Config{DefaultModel: "m", Providers: map[string]gate.Provider{
		"lab": {Engine: gate.OpenAICompatible, BaseURL: f.model.URL, Models: []gate.ModelConfig{{ID: "m"}}},
	}}
	for _, c := range change {
		c(&opts, &config)
	}
	g, err := gate.New(config, v.Home())
	f.must(err)
	g.SetClock(f.now)
	f.start(opts, g)
	f.write("agents/scout/SOUL.md", "You scout.")
	return f
}

func local(_ *Options, c *gate.Config) {
	p := c.Providers["lab"]
	p.Local = true
	c.Providers["lab"] = p
}

func (f *fixture) start(opts Options, g *gate.Gate) {
	var err error
	opts.Review, err = review.Open(review.Options{Vault: opts.Vault, Now: f.now})
	f.must(err)
	opts.Dreams = dreams.Open(dreams.Options{Home: opts.Vault.Home(), Gate: g, Now: f.now})
	f.REM = Open(opts)
	f.sync()
}

func (f *fixture) restart() { f.start(f.Options, f.Dreams.Gate) }

func (f *fixture) now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.clock
}

func (f *fixture) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fixture) answer(req enginetest.Request) enginetest.Reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.fault != nil:
		return *f.fault
	case strings.Contains(req.System(), "Compare a statement"):
		return enginetest.JSON(map[string]string{"answer": f.verdict})
	}
	return enginetest.JSON(map[string]any{"findings": append([]claim{}, f.claims...)})
}

// claim sets what the model finds, in pairs of quote and fact.
func (f *fixture) claim(pairs ...string) {
	f.set(func() {
		f.claims = nil
		for i := 0; i < len(pairs); i += 2 {
			f.claims = append(f.claims, claim{Evidence: pairs[i], Fact: pairs[i+1], Importance: float64(1 + i/2), Topic: "a topic"})
		}
	})
}

// Search finds every note of a source.
func (f *fixture) Search(_ context.Context, q recall.Query) (hits []recall.Hit, _ error) {
	for file, text := range f.files(map[string]string{recall.SourceWiki: "somora", recall.SourceMemory: "agents/scout/memory"}[q.Source]) {
		if _, body, ok := strings.Cut(text, "\n---\n"); ok {
			text = body
		}
		hits = append(hits, recall.Hit{Path: file, Text: text})
	}
	return hits, nil
}

func (f *fixture) files(dir string) map[string]string {
	files, root := map[string]string{}, os.DirFS(f.Vault.Root())
	_ = fs.WalkDir(root, dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := fs.ReadFile(root, file)
			files[file] = string(data)
		}
		return nil
	})
	return files
}

func (f *fixture) memory() (all string) {
	for _, text := range f.files("agents/scout/memory") {
		all += text
	}
	return all
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) sync() {
	listing, err := f.Vault.Scan()
	f.must(err)
	f.Sync(listing)
}

func (f *fixture) write(file, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.Vault.Abs(file)), 0o750))
	f.must(os.WriteFile(f.Vault.Abs(file), []byte(text), 0o600))
	f.sync()
}

func user(text string) vault.SessionRow {
	return vault.SessionRow{Kind: vault.RowUser, Text: text, Origin: &vault.Origin{Kind: "human", Door: "cli"}}
}

func agent(text string) vault.SessionRow {
	return vault.SessionRow{Kind: vault.RowAssistant, Text: text}
}

func (f *fixture) say(rows ...vault.SessionRow) { f.sayIn(mainSession, rows...) }

func (f *fixture) sayIn(file string, rows ...vault.SessionRow) {
	lines := make([]any, len(rows))
	for i, row := range rows {
		f.set(func() { f.clock = f.clock.Add(time.Millisecond) })
		row.TS = f.now().UnixMilli()
		lines[i] = row
	}
	f.must(f.Vault.Append(file, lines...))
	f.must(os.Chtimes(f.Vault.Abs(file), f.now(), f.now()))
	f.sync()
}

func (f *fixture) dream() dreams.Report {
	f.Helper()
	report, err := f.Dreams.Run(f.Context(), Phase, dreams.Request{})
	f.must(err)
	return report
}

// pass moves the clock as a service would, running each phase when it is due.
func (f *fixture) pass(span time.Duration) {
	f.Helper()
	for end, runs := f.now().Add(span), 0; ; runs++ {
		phase, at := "", end
		for _, s := range f.Dreams.States() {
			if !s.Next.IsZero() && s.Next.Before(at) {
				phase, at = s.Phase, s.Next
			}
		}
		if at.After(f.now()) {
			f.set(func() { f.clock = at })
		}
		if phase == "" {
			return
		} else if runs > 100 {
			f.Fatal("a phase runs without end")
		}
		_, _ = f.Dreams.Run(f.Context(), phase, dreams.Request{Scheduled: true}) // States tells of a failure
		f.sync()
	}
}

func (f *fixture) open() (items []review.Item) {
	for _, n := range f.Review.List(false) {
		for _, it := range n.Items {
			if !it.State.Closed() {
				items = append(items, it)
			}
		}
	}
	return items
}

func (f *fixture) wantOpen(facts ...string) {
	f.Helper()
	var got []string
	for _, it := range f.open() {
		got = append(got, it.Text)
	}
	if strings.Join(got, "|") != strings.Join(facts, "|") {
		f.Fatalf("open findings are %q, want %q", got, facts)
	}
}

func (f *fixture) wantCalls(n int) {
	f.Helper()
	if got := len(f.model.Requests()); got != n {
		f.Fatalf("%d calls, want %d", got, n)
	}
}

func (f *fixture) sent() (all string) {
	for _, req := range f.model.Requests() {
		all += req.Body
	}
	return all
}

// has checks a text for parts; one that starts with "NOT " must be missing.
func (f *fixture) has(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if want, not := strings.CutPrefix(part, "NOT "); strings.Contains(text, want) == not {
			f.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (f *fixture) tick(c review.Choice) review.Item {
	f.Helper()
	c.ID = f.open()[0].ID
	n, err := f.Review.Tick(f.Context(), c)
	f.must(err)
	return n.Items[0]
}
