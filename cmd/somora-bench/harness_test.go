package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/viterin/vek/vek32"

	"github.com/somora/somora/recall/chunk"
	"github.com/somora/somora/vault/note"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestVerifyNoticesChangedAndMissingFiles(t *testing.T) {
	original := t.TempDir()
	for _, path := range []string{"a.md", "sub/b.md", "c.md", ".obsidian/d.md", ".git/HEAD"} {
		must(t, writeFile(filepath.Join(original, path), []byte("text")))
	}
	v, err := copyVault(original, t.TempDir(), 0)
	must(t, err)
	if want := []string{"a.md", "c.md", "sub/b.md"}; !slices.Equal(v.notes, want) || len(v.sums) != 4 {
		t.Errorf("copied %d files with notes %q, want 4 with %q", len(v.sums), v.notes, want)
	}
	must(t, v.verify())
	must(t, writeFile(v.abs("a.md"), []byte("Text")))
	must(t, os.Remove(v.abs("sub/b.md")))
	wantError(t, v.verify(), "2 of", "a.md", "sub/b.md")
}

func TestReadQueries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "queries.jsonl")
	read := func(text string) ([]judgedQuery, error) {
		must(t, writeFile(path, []byte(text)))
		return readQueries(path)
	}
	const row = `{"query": "q", "relevant": [{"path": "a.md"}]}`
	got, err := read("\uFEFF" + row + "\r\n\r\n" + `{"agent": "ann", "query": "r", "relevant": [{"path": "s", "line": 3}]}`)
	must(t, err)
	if want := []judgedQuery{{"q", defaultAgent, []hit{{Path: "a.md"}}}, {"r", "ann", []hit{{"s", 3}}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for text, want := range map[string]string{"\n": "is empty", row + "\n\n{": "queries.jsonl:3", `{"query": "q"}`: `"relevant"`} {
		_, err := read(text)
		wantError(t, err, want)
	}
}

func TestQualityRows(t *testing.T) {
	// This server finds a.md for any search that may use titles, and speaks only about boilers, and after them.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && !strings.Contains(string(body), "boiler") || r.URL.Query().Get("without") == "title" {
			fmt.Fprint(w, `{"hits": []}`)
			return
		}
		fmt.Fprint(w, `{"hits": [{"path": "a.md", "line": 2}]}`)
	}))
	defer server.Close()
	a, b := []hit{{Path: "a.md"}}, []hit{{Path: "b.md"}}
	queries := []judgedQuery{{"boiler", "x", a}, {"old boiler", "x", b}, {"roof", "x", a}, {"door", "x", a}}
	var misses strings.Builder
	q := quality{offTopic: []string{"hi", "thanks", "bye", "ok", "who invented the boiler?"}, misses: &misses}

	q.weigh([]string{"date", "title"})
	must(t, q.rank(t.Context(), client{url: server.URL}, "set", queries))
	if want := (table{{"date", "+0.0 / +0.0"}, {"title", "+75.0 / +75.0"}}); !reflect.DeepEqual(q.worth[1:], want) {
		t.Errorf("the signals are worth %q, want %q", q.worth[1:], want)
	}
	if want := []string{"set", "both", "0.750", "0.750"}; !slices.Equal(q.ranking[0][:4], want) {
		t.Errorf("ranking row is %q, want %q", q.ranking[0], want)
	}
	shares, err := q.automatic(t.Context(), client{url: server.URL}, "set", queries)
	must(t, err)
	if want := []string{"50.0%", "25.0%", "80.0%", "0.0%", "100.0%"}; !slices.Equal(shares, want) {
		t.Errorf("shares are %q, want %q", shares, want)
	}
	for _, want := range []string{"recall 0.00: old boiler\n  wanted b.md\n       1 a.md\n", "stayed silent: roof", "spoke off topic: who", "answered small talk: boiler → "} {
		if !strings.Contains(misses.String(), want) {
			t.Errorf("misses lack %q:\n%s", want, &misses)
		}
	}
}

func TestEmptyRepliesAreNotTimed(t *testing.T) {
	_, _, err := timeQueries([]string{"boiler"}, func(string) ([]hit, error) { return nil, nil })
	wantError(t, err, "found nothing", "boiler")
}

func TestReportJudgesTargets(t *testing.T) {
	r := newReport()
	r.times("search", 12*time.Millisecond, 30*time.Millisecond, target{ratio: 2, within: 10 * time.Millisecond})
	r.times("index", 20*time.Second, 39*time.Second, target{ratio: 2})
	r.times("save", 90*time.Millisecond, 0, target{within: 150 * time.Millisecond})
	r.amounts("memory", "%.0f MB", 500, 250, 400)
	want := table{
		{"search", "12.0 ms", "30.0 ms", "2.50×", "2×; 10 ms", "yes; **no**"},
		{"index", "20.0 s", "39.0 s", "1.95×", "2×", "**no**"},
		{"save", "90 ms", "–", "–", "150 ms", "yes"},
		{"memory", "500 MB", "250 MB", "0.50×", "under 400 MB", "**no**"},
	}
	if got := r.rows[1:]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSyntheticVaultAndQueries(t *testing.T) {
	const sections, n = 300, 100
	words := make([]string, 2000)
	for i := range words {
		words[i] = fmt.Sprint("word", i)
	}
	var runs [2][]string
	for i := range runs {
		dir := t.TempDir()
		paths, err := newAuthor(words).writeVault(dir, sections)
		must(t, err)
		chunks := 0
		for _, path := range paths {
			data, err := os.ReadFile(filepath.Join(dir, path))
			must(t, err)
			chunks += len(chunk.Lines(note.Parse(data).Lines))
		}
		if chunks != sections {
			t.Errorf("%d sections make %d chunks; fit minSection and maxSection to the chunker", sections, chunks)
		}
		runs[i], err = drawQueries(dir, paths, n)
		must(t, err)
	}
	if !slices.Equal(runs[0], runs[1]) {
		t.Error("two runs drew different queries")
	}
	if different := len(slices.Compact(slices.Sorted(slices.Values(runs[0])))); different != n {
		t.Errorf("%d of %d queries are distinct", different, n)
	}
}

func TestSyntheticVectorsCluster(t *testing.T) {
	centre := make([]float32, 384)
	centre[0] = 1
	s := syntheticVectors{[][]float32{centre}}
	v := s.at(7)
	if norm := vek32.Norm(v); norm < 0.999 || norm > 1.001 || !slices.Equal(v, s.at(7)) {
		t.Errorf("the vector has length %g, or differs between calls", norm)
	}
	if cosine := vek32.Dot(v, s.at(8)); cosine < 0.35 || cosine > 0.65 {
		t.Errorf("two vectors of a cluster have cosine %g, want about 0.5", cosine)
	}
}

func TestQmdIsAskedAndUnderstood(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const want = `{"limit":10,"rerank":false,"searches":[{"query":"the old boiler?","type":"lex"},{"query":"boiler","type":"lex"},{"query":"old","type":"lex"}]}`
		if body, _ := io.ReadAll(r.Body); string(body) != want {
			t.Errorf("qmd is asked %s", body)
		}
		fmt.Fprint(w, `{"results": [{"file": "qmd://vault/My%20house/Boiler.md"}]}`)
	}))
	defer server.Close()
	hits, err := (&qmd{client: client{url: server.URL}}).ask(t.Context(), widened(`the "old boiler?`)...)
	if err != nil || !slices.Equal(hits, []hit{{Path: "My house/Boiler.md"}}) {
		t.Errorf("got %v, %v", hits, err)
	}
}
