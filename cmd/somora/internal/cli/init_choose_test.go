package cli

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/config"
)

func TestInterview(t *testing.T) {
	var keysSent atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			keysSent.Add(1)
		}
		switch r.URL.Path {
		case "/v1/models":
			fmt.Fprint(w, `{"data":[{"id":"small"},{"id":"text-embedding"},{"id":"odd: ${HOME} #1"}]}`)
		case "/props":
			fmt.Fprint(w, `{"default_generation_settings":{"n_ctx":8192},"modalities":{"vision":true}}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	t.Setenv("OPENAI_API_KEY", "sk-offered")
	around := gate.Surroundings{
		Servers: []string{server.URL + "/v1", server.URL + "/absent"},
		Getenv: func(name string) string {
			return map[string]string{"OPENAI_API_KEY": "sk-offered", "OPENAI_BASE_URL": server.URL + "/v1"}[name]
		},
		LookPath: func(name string) (string, error) {
			if name != "codex" {
				return "", errors.New("not found")
			}
			return filepath.Join("bin", name), nil
		},
	}
	vaultDir := t.TempDir()
	for _, dir := range []string{".obsidian", "Journal", "Work/Cafe\u0301 HR"} {
		if err := os.MkdirAll(filepath.Join(vaultDir, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}

	for _, c := range []struct {
		name, file, typed, model string
		private                  []string
	}{
		{"enter chooses nothing", "", "\n\n", "", nil},
		{"local", "", "1\n\n1 2\n", "local/small", []string{"Journal", "Work"}},
		{"slips are asked again", "# mine\r\nserver: {port: 0}", "9\nLOCAL\n7\n2\nJornal\njournal/, work\\café hr\n", "local/odd: ${HOME} #1", []string{"Journal", "Work/Cafe\u0301 HR"}},
		{"empty sections", "defaultModel:\nproviders:\nprivacy:\n  localOnly:\n    folders: []\n", "codex\n1\n", "codex/default", []string{"Journal"}},
		{"flow style", "{privacy: {localOnly: {tags: [diary]}}}\n", "1\n1\n2\n", "local/small", []string{"Work"}},
		{"a key", "", "2\nsmall\nnone\n", "openai/small", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			home, screen := config.Home(t.TempDir()), new(strings.Builder)
			if err := os.WriteFile(home.File(), []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
			cfg, err := config.Load(home)
			if err == nil {
				cfg, err = cfg.Fill(home, vaultDir, "en")
			}
			if err != nil {
				t.Fatal(err)
			}
			if _, err := (interview{bufio.NewReader(strings.NewReader("1\n")), &console{out: screen}, around}).run(t.Context(), home, cfg); err == nil {
				t.Error("input that ended early was taken for an answer")
			}
			cfg, err = interview{bufio.NewReader(strings.NewReader(c.typed)), &console{out: screen}, around}.run(t.Context(), home, cfg)
			if err != nil || cfg.Team.DefaultModel != c.model || !slices.Equal(cfg.Privacy.LocalOnly.Folders, c.private) {
				t.Fatalf("got %+v, %v, after\n%s", cfg, err, screen)
			}
			keyed, source := strings.HasPrefix(c.model, "openai/"), cfg.Source()
			if strings.Contains(source+screen.String(), "sk-offered") || strings.Contains(source, "${OPENAI_API_KEY}") != keyed || (keysSent.Swap(0) > 0) != keyed {
				t.Errorf("the key was shown, stored or sent unasked:\n%s", source)
			}
			model, _ := cfg.Team.Resolve("")
			if local := strings.HasPrefix(c.model, "local/"); model.Local != local || local && (model.ContextWindow != 8192 || !model.Vision()) {
				t.Errorf("got %+v", model)
			}
			if strings.HasPrefix(c.file, "# mine") && !strings.HasPrefix(source, c.file) {
				t.Errorf("the user's text changed:\n%s", source)
			}
		})
	}
}
