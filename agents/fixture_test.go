package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// A fixture is a vault with one agent, "scout", whose recall finds hits.
type fixture struct {
	*testing.T
	vault   *vault.Vault
	team    *Team
	server  *enginetest.Server
	hits    []recall.Hit
	queries []recall.Turn
}

var (
	boiler = recall.Hit{Source: "vault", Ref: "vault/House/Boiler", Path: "House/Boiler.md", Heading: "Decision", Line: 3, Text: "Replace it before winter."}
	diary  = recall.Hit{Source: "vault", Ref: "vault/Private/Diary", Path: "Private/Diary.md", Line: 1, Text: "The SECRET is out.", Private: true}
)

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, vault: openVault(t, t.TempDir()), hits: []recall.Hit{boiler}}
	f.write("agents/scout/SOUL.md", "You scout.")
	f.configure(Config{})
	return f
}

func openVault(t *testing.T, root string) *vault.Vault {
	v, err := vault.Open(vault.Config{Root: root, Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	return v
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) configure(config Config) {
	var err error
	f.team, err = New(Options{Vault: f.vault, Config: config, Recall: f, LocalOnly: recall.LocalOnly{Folders: []string{"Private"}, Tags: []string{"health"}}})
	f.must(err)
}

// model starts a new server, and makes its model the default.
func (f *fixture) model(local bool, script ...enginetest.Reply) {
	f.server = enginetest.New(script...)
	f.Cleanup(f.server.Close)
	f.configure(Config{DefaultModel: "m", Providers: map[string]gate.Provider{"lab": {
		Engine: "openai-compatible", BaseURL: f.server.URL, Local: local,
		Models: []gate.ModelConfig{{ID: "m", ContextWindow: 4096}, {ID: "second"}},
	}}})
}

func (f *fixture) Recall(_ context.Context, turn recall.Turn) ([]recall.Hit, error) {
	f.queries = append(f.queries, turn)
	return slices.DeleteFunc(slices.Clone(f.hits), func(h recall.Hit) bool {
		return h.Private && turn.PublicOnly || slices.Contains(turn.Shown, h.Key())
	}), nil
}

func (f *fixture) write(path, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.vault.Abs(path)), 0o755))
	f.must(os.WriteFile(f.vault.Abs(path), []byte(text), 0o644))
	_, err := f.vault.Scan()
	f.must(err)
}

func typed(text string) inbox.Job {
	return inbox.Job{ID: "job", Agent: "scout", Text: text, Origin: inbox.OriginCLI}
}

func inNote(path, attached, text string) inbox.Job {
	return inbox.Job{ID: "job", Agent: "scout", Text: text, Origin: inbox.OriginNote, Path: path, Attached: attached}
}

func (f *fixture) answer(job inbox.Job) string {
	f.Helper()
	text, err := f.team.Answer(f.Context(), job)
	f.must(err)
	return text
}

func (f *fixture) fails(job inbox.Job, want ...string) {
	f.Helper()
	text, err := f.team.Answer(f.Context(), job)
	if err == nil {
		f.Fatalf("answered %q, want an error", text)
	}
	f.has(err.Error(), want...)
}

func (f *fixture) has(text string, want ...string) {
	f.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			f.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (f *fixture) lacks(text, part string) {
	f.Helper()
	if strings.Contains(text, part) {
		f.Errorf("%q in:\n%s", part, text)
	}
}

// sent is all that the model's server has received.
func (f *fixture) sent() (all string) {
	for _, req := range f.server.Requests() {
		all += req.Body
	}
	return all
}

func (f *fixture) lastRequest() []enginetest.Message {
	requests := f.server.Requests()
	return requests[len(requests)-1].Messages
}

// lastTurn checks the kinds of the main session's last rows, and returns them.
func (f *fixture) lastTurn(kinds string) session.Turn {
	f.Helper()
	s, err := session.Open(f.vault, "scout", "")
	f.must(err)
	turns, err := s.Tail(1)
	f.must(err)
	var got []string
	for _, row := range slices.Concat(turns...) {
		got = append(got, row.Kind)
	}
	if strings.Join(got, " ") != kinds {
		f.Fatalf("rows are %v, want %s", got, kinds)
	}
	return turns[0]
}

const (
	answered = "user_message turn_start assistant_message turn_end"
	failed   = "user_message turn_start error turn_end"
)
