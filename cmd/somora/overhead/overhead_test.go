// Package overhead measures what somora itself adds to a turn.
package overhead

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/vault"
)

var questions = strings.Split("how do I sync my vault between devices?|which theme is good for dark mode?|what is a zettelkasten?|"+
	"is there a plugin for spaced repetition?|how can I publish my notes?|what did we decide about the boiler?|how do dataview queries work?|"+
	"how do I write a template for daily notes?|who made the calendar plugin?|how do I cite papers from Zotero?|how do css snippets work?", "|")

// BenchmarkTurn times a running service from the HTTP request that queues a
// message until a loopback model has the whole request, recall included.
//
// SOMORA_TEST_BINARY names the binary. SOMORA_BENCH_VAULT names a vault to copy
// in place of the sample, and SOMORA_BENCH_VECTORS=1 turns the embedding model on.
func BenchmarkTurn(b *testing.B) {
	binary := os.Getenv("SOMORA_TEST_BINARY")
	if binary == "" {
		b.Skip("set SOMORA_TEST_BINARY to a built somora")
	}
	arrived := make(chan time.Time, 1)
	model := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		if len(req.Tools) > 0 { // not a summary
			arrived <- time.Now()
		}
		return enginetest.Reply{Text: strings.Repeat("An answer of the usual length. ", 10)}
	})
	defer model.Close()

	root, home := b.TempDir(), b.TempDir()
	check(b, os.CopyFS(root, os.DirFS(cmp.Or(os.Getenv("SOMORA_BENCH_VAULT"), "../../../templates/sample"))))
	sizes := []int{10, 100_000}
	for _, rows := range sizes {
		write(b, filepath.Join(root, "agents", fmt.Sprint("rows", rows), "AGENTS.md"), []byte("You help."))
		write(b, filepath.Join(root, "agents", fmt.Sprint("rows", rows), "sessions", "main.jsonl"), transcript(rows))
	}
	config := fmt.Sprintf("obsidian: {vault: %q}\nserver: {port: 0}\ndefaultModel: m\n"+
		"providers: {lab: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: m, contextWindow: 32768}]}}\n", root, model.URL)
	if os.Getenv("SOMORA_BENCH_VECTORS") == "" {
		config += "memory: {embedding: {model: none}}\n"
	}
	write(b, filepath.Join(home, "config.yaml"), []byte(config))
	post := serve(b, binary, home)
	post("/index", nil)

	for _, rows := range sizes {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				post("/chat/send-sync", map[string]string{"agent": fmt.Sprint("rows", rows), "text": questions[len(times)%len(questions)]})
				times = append(times, (<-arrived).Sub(began))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*9/10].Seconds()*1000, "p90-ms")
		})
	}
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func write(b *testing.B, path string, data []byte) {
	check(b, os.MkdirAll(filepath.Dir(path), 0o755))
	check(b, os.WriteFile(path, data, 0o600))
}

func transcript(rows int) []byte {
	var out bytes.Buffer
	for n := range rows {
		row := vault.SessionRow{Kind: vault.RowUser, TS: int64(n + 1), Text: fmt.Sprintf("Where is parcel %d?", n)}
		if n%2 == 1 {
			row.Kind, row.Text = vault.RowAssistant, fmt.Sprintf("It left the depot on day %d.", n%365)
		}
		_ = json.NewEncoder(&out).Encode(row) // plain data, into memory
	}
	return out.Bytes()
}

// serve starts the service, and returns a function that posts to it.
func serve(b *testing.B, binary, home string) func(path string, body any) {
	cmd := exec.CommandContext(b.Context(), binary, "serve")
	cmd.Env = append(os.Environ(), "SOMORA_HOME="+home)
	check(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // it is killed as the benchmark ends
	var url []byte
	for deadline := time.Now().Add(time.Minute); len(url) == 0; time.Sleep(10 * time.Millisecond) {
		if url, _ = os.ReadFile(filepath.Join(home, "server.url")); time.Now().After(deadline) {
			b.Fatal("the service did not start")
		}
	}
	key, err := os.ReadFile(filepath.Join(home, "server.key"))
	check(b, err)
	return func(path string, body any) {
		data, err := json.Marshal(body)
		check(b, err)
		req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, string(bytes.TrimSpace(url))+path, bytes.NewReader(data))
		check(b, err)
		req.Header.Set("Authorization", "Bearer "+string(bytes.TrimSpace(key)))
		resp, err := http.DefaultClient.Do(req)
		check(b, err)
		defer func() { _ = resp.Body.Close() }()
		if reply, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s", path, reply)
		}
	}
}
