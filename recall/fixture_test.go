package recall

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault"
)

// A bagModel embeds a text as the sum of its words, and remembers what it was given.
type bagModel struct {
	name    string
	remote  bool
	refuses string // a word that fails every call that holds it

	mu   sync.Mutex
	seen []string
}

const bagDims = 384

// sameMeaning are the words that only the model can connect.
var sameMeaning = map[string]string{"furnace": "boiler", "heizkessel": "boiler"}

func (m *bagModel) Info() embed.Info {
	return embed.Info{ID: m.name, Name: m.name, Dims: bagDims, Runtime: "onnxruntime", Workers: 2, Remote: m.remote}
}

func (m *bagModel) Query(_ context.Context, text string) ([]float32, error) {
	m.mu.Lock()
	m.seen = append(m.seen, text)
	m.mu.Unlock()
	v := make([]float32, bagDims)
	v[0] = 0.01
	for _, w := range lang.Words(nil, text) {
		if same, ok := sameMeaning[w.Text]; ok {
			w.Text = same
		}
		if lang.StopIn(w.Text).Has(lang.English) {
			continue
		}
		for _, salt := range []string{"a", "bc", "def"} {
			sum := crc32.ChecksumIEEE([]byte(m.name + salt + w.Text))
			v[sum%bagDims] += float32(sum>>31)*2 - 1
		}
	}
	return vector.Normalize(v), nil
}

func (m *bagModel) Passages(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		if m.refuses != "" && strings.Contains(text, m.refuses) {
			return nil, errors.New("refused")
		}
		v, _ := m.Query(ctx, text)
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func (m *bagModel) Tokens() int64 { return 0 }
func (m *bagModel) Close() error  { return nil }

// take returns the texts that were embedded since the last call, less the model's yardsticks.
func (m *bagModel) take() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := slices.DeleteFunc(m.seen, func(text string) bool { return slices.Contains(unrelated, text) || slices.Contains(smallTalk, text) })
	m.seen = nil
	return seen
}

type fixture struct {
	*Index
	t     testing.TB
	root  string
	opts  Options
	model *bagModel
}

type files = map[string]string

// newFixture indexes a vault that holds notes, with the bag model unless an option says otherwise.
func newFixture(t testing.TB, notes files, options ...func(*fixture)) *fixture {
	t.Helper()
	f := &fixture{t: t, root: t.TempDir(), model: &bagModel{name: "bag"}}
	f.write(files{"agents/helper/AGENTS.md": "Help.\n", "agents/other/AGENTS.md": "Help.\n"})
	f.write(notes)
	home := t.TempDir()
	v, err := vault.Open(vault.Config{Root: f.root, Home: home})
	f.must(err)
	f.opts = Options{Dir: filepath.Join(home, "index"), Vault: v, Config: DefaultConfig(), Language: "en"}
	f.opts.OpenEmbedder = func(context.Context, embed.Config, func(embed.Progress)) (embed.Embedder, error) { return f.model, nil }
	for _, option := range options {
		option(f)
	}
	f.open()
	t.Cleanup(func() {
		f.must(f.Close())
		v.Close()
	})
	return f
}

func keywordsOnly(f *fixture) { f.opts.Config.Embedding.Model = noModel }

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() {
	f.t.Helper()
	var err error
	f.Index, err = Open(f.opts)
	f.must(err)
	f.sync()
}

// restart closes the index, calls meanwhile, and opens it again.
func (f *fixture) restart(meanwhile func()) {
	f.t.Helper()
	f.must(f.Close())
	meanwhile()
	f.open()
}

func (f *fixture) abs(path string) string { return filepath.Join(f.root, filepath.FromSlash(path)) }

func (f *fixture) write(notes files) {
	f.t.Helper()
	for path, text := range notes {
		f.must(os.MkdirAll(filepath.Dir(f.abs(path)), 0o755))
		f.must(os.WriteFile(f.abs(path), []byte(text), 0o644))
	}
}

func (f *fixture) sync() {
	f.t.Helper()
	listing, err := f.Vault.Scan()
	f.must(err)
	f.must(f.Sync(f.t.Context(), listing))
	f.must(f.WaitVectors(f.t.Context()))
}

func (f *fixture) search(q Query) []Hit {
	f.t.Helper()
	hits, err := f.Search(f.t.Context(), q)
	f.must(err)
	return hits
}

func (f *fixture) recall(turn Turn) []Hit {
	f.t.Helper()
	hits, err := f.Recall(f.t.Context(), turn)
	f.must(err)
	return hits
}

// finds checks that the keywords of text find exactly these notes, in any order.
func (f *fixture) finds(text string, want ...string) {
	f.t.Helper()
	got := paths(f.search(Query{Text: text, Mode: ModeKeywords, Agent: "helper"}))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		f.t.Errorf("%s finds %q, want %q", text, got, want)
	}
}

func wantFirst(t testing.TB, hits []Hit, path string) {
	t.Helper()
	if len(hits) == 0 || hits[0].Path != path {
		t.Fatalf("found %q, want %s first", paths(hits), path)
	}
}

func paths(hits []Hit) (all []string) {
	for _, h := range hits {
		all = append(all, h.Path)
	}
	return all
}

// talk returns the rows of a session in which the user and the agent take turns.
func talk(messages ...string) string {
	var rows strings.Builder
	for i, text := range messages {
		row, _ := json.Marshal(vault.SessionRow{Kind: []string{vault.RowUser, vault.RowAssistant}[i%2], TS: 1_700_000_000_000, Text: text})
		rows.WriteString(string(row) + "\n")
	}
	return rows.String()
}

const mainSession = "agents/helper/sessions/main.jsonl"

var house = files{
	"House/Boiler.md":  "# Boiler\n\nIt leaks at the valve.\n\n## Decision\n\nReplace the boiler before winter; the quote was 4,200 euros.\n",
	"House/Roof.md":    "# Roof\n\nThree tiles slipped in the storm. The quote for mending them was 300 euros.\n",
	"Kitchen/Bread.md": "# Bread\n\nFeed the starter, fold the dough twice and bake for forty minutes.\n",
}
