package gate

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/vault"
)

func twoProviders(url string) Config {
	return Config{DefaultModel: "small", Providers: map[string]Provider{
		"home":  {Engine: OpenAICompatible, BaseURL: url, Local: true, Models: []ModelConfig{{ID: "qwen3", Alias: "small"}, {ID: "both"}}},
		"cloud": {Engine: OpenAICompatible, BaseURL: url, APIKey: "${GATE_TEST_KEY}", Models: []ModelConfig{{ID: "lab/giant", Alias: "big"}, {ID: "both"}}},
	}}
}

func open(t *testing.T, home string, limit int, script ...enginetest.Reply) (*Gate, *enginetest.Server) {
	t.Helper()
	server := enginetest.New(script...)
	t.Cleanup(server.Close)
	config := twoProviders(server.URL)
	config.Spend.DailyTokens = &limit
	g, err := New(config, home)
	if err != nil {
		t.Fatal(err)
	}
	return g, server
}

func chat(t *testing.T, g *Gate, ref string, private bool) error {
	t.Helper()
	model, err := g.Resolve(ref)
	if err != nil {
		t.Fatal(err)
	}
	_, err = g.Chat(t.Context(), Call{Model: model, Agent: "writer", Private: private}, engine.Request{System: "123456"}, nil)
	return err
}

func TestResolve(t *testing.T) {
	config := twoProviders("http://127.0.0.1/v1")
	for ref, want := range map[string]string{
		"": "home/qwen3", "BIG": "cloud/lab/giant", "cloud/lab/giant": "cloud/lab/giant", "qwen3": "home/qwen3",
		"both": "write cloud/both or home/both", "cloud/dearer": "one of: big, cloud/both, small, home/both",
	} {
		model, err := config.Resolve(ref)
		if err == nil && model.String() != want || err != nil && !strings.HasSuffix(err.Error(), " "+want) {
			t.Errorf("%q: got %s, %v; want %s", ref, model, err, want)
		}
	}
	config.DefaultModel = "home/unlisted"
	if model, err := config.Resolve(""); err != nil || model.ContextWindow != localWindow {
		t.Errorf("the config's own unlisted model: %+v, %v", model, err)
	}
	config.DefaultModel = ""
	if _, err := config.Resolve(""); !errors.Is(err, ErrNoModel) {
		t.Errorf("a provider was chosen unasked: %v", err)
	}
}

func TestValidate(t *testing.T) {
	const url = "http://127.0.0.1/v1"
	for want, p := range map[string]Provider{
		"providers.x.engine":  {Engine: "openai", BaseURL: url},
		"providers.x.baseUrl": {Engine: OpenAICompatible, BaseURL: "localhost:11434"},
		"has no id":           {Engine: OpenAICompatible, BaseURL: url, Models: []ModelConfig{{Alias: "a"}}},
		"both have the alias": {Engine: OpenAICompatible, BaseURL: url, Models: []ModelConfig{{ID: "a", Alias: "m"}, {ID: "b", Alias: "M"}}},
		"maxTokens of 9":      {Engine: OpenAICompatible, BaseURL: url, Models: []ModelConfig{{ID: "m", ContextWindow: 9, MaxTokens: 9}}},
		"defaultModel":        {Engine: OpenAICompatible, BaseURL: url},
	} {
		_, err := New(Config{DefaultModel: "m", Providers: map[string]Provider{"x": p}}, t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.yaml") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConsentAndPrivacy(t *testing.T) {
	g, server := open(t, t.TempDir(), 1000)
	if err := chat(t, g, "big", true); !errors.Is(err, ErrPrivate) {
		t.Errorf("private text to a remote provider: %v", err)
	}
	for _, model := range []Model{{Provider: "cloud", Local: true}, {Provider: "elsewhere", Local: true}} {
		if _, err := g.Chat(t.Context(), Call{Model: model, Private: true}, engine.Request{}, nil); err == nil {
			t.Errorf("%s was believed over the config", model)
		}
	}
	if n := len(server.Requests()); n > 0 {
		t.Fatalf("%d requests left", n)
	}
	if err := chat(t, g, "small", true); err != nil {
		t.Errorf("private text to a local provider: %v", err)
	}
}

func TestEveryCallIsARow(t *testing.T) {
	t.Setenv("GATE_TEST_KEY", "from-env")
	home := t.TempDir()
	g, server := open(t, home, 1000,
		enginetest.Reply{Text: "a", Usage: engine.Usage{In: 100, Cached: 60, Out: 5}},
		enginetest.Reply{Text: "123456789"},
		enginetest.Reply{Status: 401},
		enginetest.Reply{Usage: engine.Usage{In: 7}})
	if err := errors.Join(chat(t, g, "big", false), chat(t, g, "small", false)); err != nil || chat(t, g, "big", false) == nil {
		t.Fatalf("want two answers and a refusal: %v", err)
	}
	if _, ok := g.Embedder("Xenova/all-MiniLM-L6-v2"); ok {
		t.Error("a Hugging Face name was taken for a provider's")
	}
	embedder, _ := g.Embedder("cloud/embed")
	if vectors, err := embedder.Embed(t.Context(), []string{"a b"}); err != nil || !reflect.DeepEqual(vectors[0], enginetest.Vector("a b")) || embedder.Model.Local {
		t.Fatalf("got %v, %v", vectors, err)
	}

	data, _ := os.ReadFile(filepath.Join(home, "spend.jsonl"))
	var got []Row
	for _, row := range vault.Rows[Row](strings.NewReader(string(data))) {
		row.TS = 0
		got = append(got, row)
	}
	want := []Row{
		{Purpose: "chat", Agent: "writer", Provider: "cloud", Model: "lab/giant", In: 100, Cached: 60, Out: 5},
		{Purpose: "chat", Agent: "writer", Provider: "home", Model: "qwen3", Local: true, In: 2, Out: 3, Estimated: true},
		{Purpose: "chat", Agent: "writer", Provider: "cloud", Model: "lab/giant", Error: "auth"},
		{Purpose: "embed", Provider: "cloud", Model: "embed", In: 7},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if day, err := g.Today(); err != nil || day.Calls != 4 || day.Tokens != 52 || day.Cap != 1000 {
		t.Errorf("today: %+v, %v", day, err)
	}
	if auth := server.Requests()[0].Header.Get("Authorization"); auth != "Bearer from-env" {
		t.Errorf("Authorization is %q", auth)
	}
}

func TestCap(t *testing.T) {
	home := t.TempDir()
	first, _ := open(t, home, 100, enginetest.Reply{Text: "a", Usage: engine.Usage{In: 90, Out: 10}})
	restarted, server := open(t, home, 100)
	now := time.Date(2030, 3, 4, 23, 0, 0, 0, time.Local)
	first.SetClock(func() time.Time { return now })
	restarted.SetClock(first.now)
	if err := chat(t, first, "big", false); err != nil {
		t.Fatal(err)
	}
	embedder, _ := restarted.Embedder("cloud/embed")
	_, embedErr := embedder.Embed(t.Context(), []string{"text"})
	if err := chat(t, restarted, "big", false); !errors.Is(err, ErrCap) || !errors.Is(embedErr, ErrCap) || len(server.Requests()) > 0 {
		t.Fatalf("past the cap: %v and %v", err, embedErr)
	}
	if err := chat(t, restarted, "small", false); err != nil {
		t.Errorf("a local model was capped: %v", err)
	}
	now = now.Add(2 * time.Hour)
	if err := chat(t, restarted, "big", false); err != nil {
		t.Errorf("the next day: %v", err)
	}
	if limit := (Spend{}).tokens(); limit != 1_000_000 {
		t.Errorf("the default cap is %d", limit)
	}
}

func TestNoRemoteCallWhileSpendCannotBeWritten(t *testing.T) {
	home := t.TempDir()
	g, _ := open(t, home, 1000)
	blocked := filepath.Join(home, "spend.jsonl")
	if err := errors.Join(os.Mkdir(blocked, 0o700), chat(t, g, "small", false)); err != nil {
		t.Fatal(err)
	}
	if err := chat(t, g, "big", false); err == nil || !strings.Contains(err.Error(), "spend.jsonl") {
		t.Fatalf("got %v", err)
	}
	if err := errors.Join(os.Remove(blocked), chat(t, g, "big", false)); err != nil {
		t.Fatal(err)
	}
	if day, _ := g.Today(); day.Calls != 2 {
		t.Errorf("%d calls on record, want 2", day.Calls)
	}
}
