// Package wikitest sets up a vault, its index and a scripted model for the tests
// of Deep and Lucid.
package wikitest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// A Rig is one home with its vault. Its folder Secret and the wiki's secret are private.
type Rig struct {
	testing.TB
	Root, Home string
	Vault      *vault.Vault
	Wiki       *wiki.Wiki
	Index      *recall.Index
	Private    recall.LocalOnly
	Gate       gate.Config
	Model      *enginetest.Server
	Later      time.Duration // how far the clock of dreams is ahead
}

// New makes a vault from pairs of path and content.
func New(tb testing.TB, files ...string) *Rig {
	tb.Helper()
	r := &Rig{TB: tb, Root: tb.TempDir(), Home: tb.TempDir()}
	r.Write(append([]string{"agents/scout/AGENTS.md", "A scout.\n"}, files...)...)
	r.Open()
	return r
}

// Open opens the rig's folders.
func (r *Rig) Open() {
	var err error
	r.Private.Folders = []string{"Secret", "somora/secret"}
	r.Vault, err = vault.Open(vault.Config{Root: r.Root, Home: r.Home})
	r.Must(err)
	r.Cleanup(r.Vault.Close)
	r.Wiki = wiki.Open(r.Vault, wiki.Options{Private: r.Private.Covers})
	config := recall.DefaultConfig()
	config.Embedding.Model = "none"
	r.Index, err = recall.Open(recall.Options{Dir: filepath.Join(r.Home, "index"), Vault: r.Vault, Config: config, LocalOnly: r.Private})
	r.Must(err)
	r.Cleanup(func() { r.Must(r.Index.Close()) })
}

// Script starts the model, and makes it the default one.
func (r *Rig) Script(local bool, answer func(enginetest.Request) enginetest.Reply) {
	r.Model = enginetest.Func(answer)
	r.Cleanup(r.Model.Close)
	r.Use(r.Model.URL, local)
}

// Use makes the model at an address the default one.
func (r *Rig) Use(url string, local bool) {
	r.Gate = gate.Config{DefaultModel: "test/small", Providers: map[string]gate.Provider{"test": {
		Engine: "openai-compatible", BaseURL: url, Local: local, Models: []gate.ModelConfig{{ID: "small", ContextWindow: 8192}},
	}}}
}

// Try runs a phase on an index that is up to date.
func (r *Rig) Try(phase dreams.Phase, req dreams.Request) (dreams.Report, error) {
	g, err := gate.New(r.Gate, r.Home)
	r.Must(err)
	d := dreams.Open(dreams.Options{Home: r.Home, Gate: g, Now: r.Now, Ready: func(ctx context.Context) error {
		listing, err := r.Vault.Scan()
		if err != nil {
			return err
		}
		return r.Index.Sync(ctx, listing)
	}})
	d.Add(phase)
	return d.Run(r.Context(), phase.Name, req)
}

// Dream is [Rig.Try] for a run that must reach its end.
func (r *Rig) Dream(phase dreams.Phase, req dreams.Request) dreams.Report {
	r.Helper()
	report, err := r.Try(phase, req)
	r.Must(err)
	return report
}

// Now reads the clock of dreams.
func (r *Rig) Now() time.Time { return time.Now().Add(r.Later) }

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// Write saves pairs of path and content, as an editor would.
func (r *Rig) Write(files ...string) {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(r.Root, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(files[i+1]), 0o600)); err != nil {
			r.Error(err)
		}
	}
}

// Read returns a file, or nothing if it is not there.
func (r *Rig) Read(file string) string {
	data, _ := os.ReadFile(filepath.Join(r.Root, file))
	return string(data)
}

// Files returns every file of the vault.
func (r *Rig) Files() map[string]string {
	files := map[string]string{}
	r.Must(fs.WalkDir(os.DirFS(r.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = r.Read(path)
		}
		return err
	}))
	return files
}

// Has checks that a text holds each part, and none of those that start with "NOT ".
func (r *Rig) Has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "NOT "); strings.Contains(text, bare) == absent {
			r.Errorf("want %q in\n%s", part, text)
		}
	}
}

// Sent returns all that the model was sent.
func (r *Rig) Sent() string {
	var all strings.Builder
	for _, req := range r.Model.Requests() {
		for _, m := range req.Messages {
			all.WriteString(m.Content + "\n")
		}
	}
	return all.String()
}
