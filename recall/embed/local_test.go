package embed

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestFolderOnTheFallback(t *testing.T) {
	home, w := isolate(t), newTiny(1)
	files := w.files()
	files[configFile] = "\uFEFF" + strings.ReplaceAll(files[configFile], "\n", "\r\n")
	dir := writeFiles(t, filepath.Join(home, "my model"), files)
	e := mustOpen(t, Config{Model: "~/my model", Runtime: noRuntime})
	if info := e.Info(); info.Runtime != "hugot" || info.Dims != width || info.MaxTokens != positions || !strings.Contains(info.Note, "libonnxruntime.so") {
		t.Errorf("info is %+v", info)
	}
	var wg sync.WaitGroup
	for text, ids := range map[string][]int{"The boiler is OLD": {1, 3, 4, 6, 7, 2}, "new roof?": {1, 8, 5, 0, 2}, "": {1, 2}} {
		wg.Go(func() {
			v, err := e.Passages(t.Context(), []string{text})
			if err != nil {
				t.Error(err)
			} else if c := dot(v[0], v[0]); math.Abs(c-1) > 1e-5 {
				t.Errorf("%q has squared length %g", text, c)
			} else if c := cosine(v[0], sum(w.states(ids...))); c < 0.999 {
				t.Errorf("%q has cosine %g with the reference", text, c)
			}
		})
	}
	wg.Wait()
	if e.Tokens() != 13 {
		t.Errorf("counted %d tokens, want 13", e.Tokens())
	}
	if !slices.Equal(mustQuery(t, e, strings.Repeat("old ", 1e6)), mustQuery(t, e, strings.Repeat("old ", positions-2))) {
		t.Error("a long text is not cut at the model's limit")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != len(files) {
		t.Errorf("the user's folder now holds %v", entries)
	}
	must(t, e.Close())
	if _, err := e.Query(t.Context(), "roof"); !errors.Is(err, errClosed) {
		t.Errorf("a closed model answers %v", err)
	}
}

func TestFallbackKeepsNothingOfARun(t *testing.T) {
	isolate(t)
	e := mustOpen(t, Config{Model: writeFiles(t, t.TempDir(), newTiny(1).files()), Runtime: noRuntime})
	heap := func() int64 {
		var stats runtime.MemStats
		for range 3 { // pools and finalizers let go in stages
			runtime.GC()
		}
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for i := range 2 * positions {
		mustQuery(t, e, strings.Repeat("old ", i))
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestPoolingAndPrompts(t *testing.T) {
	isolate(t)
	w := newTiny(1)
	files := w.files()
	files[poolingFile] = `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`
	files[promptsFile] = `{"prompts": {"query": "query: ", "document": "passage: "}}`
	e := mustOpen(t, Config{Model: writeFiles(t, t.TempDir(), files), Runtime: noRuntime})
	passages, err := e.Passages(t.Context(), []string{"roof"})
	must(t, err)
	if q, p := cosine(mustQuery(t, e, "roof"), w.states(1, 9, 11, 5, 2)[0]), cosine(passages[0], w.states(1, 10, 11, 5, 2)[0]); min(q, p) < 0.999 {
		t.Errorf("cosines with the reference: %g for the query, %g for the passage", q, p)
	}
}

func TestIDFollowsTheWeights(t *testing.T) {
	isolate(t)
	id := func(dir string, seed uint64) string {
		return mustOpen(t, Config{Model: writeFiles(t, dir, newTiny(seed).files()), Runtime: noRuntime}).Info().ID
	}
	dir := t.TempDir()
	if first, moved, changed := id(dir, 1), id(t.TempDir(), 1), id(dir, 2); first != moved || first == changed {
		t.Errorf("the ID is %s, then %s in another folder, and %s with other weights", first, moved, changed)
	}
}

func TestBadFolders(t *testing.T) {
	isolate(t)
	good := newTiny(1).files()
	for _, tt := range []struct{ file, content, want string }{
		{checkpointFile, "version 1\noid sha256:00", "Git LFS"},
		{checkpointFile, good[checkpointFile][:len(good[checkpointFile])-8], "cut short"},
		{configFile, strings.Replace(good[configFile], `"bert"`, `"mpnet"`, 1), "export this one to ONNX"},
		{configFile, strings.Replace(good[configFile], ": 32", ": 64", 1), "config.json implies"},
		{tokenizerFile, "{", "tokenizer.json: it is not valid JSON"},
		{poolingFile, `{"pooling_mode": "max"}`, `pooling is "max"`},
		{modulesFile, `[{"type": "sentence_transformers.models.Dense"}]`, "Dense module"},
		{"model_quantized.onnx", "not a graph", "restore the file"},
	} {
		dir := writeFiles(t, writeFiles(t, t.TempDir(), good), map[string]string{tt.file: tt.content})
		_, err := Open(t.Context(), Config{Model: dir, Runtime: noRuntime}, nil)
		wantError(t, err, dir, tt.want)
	}
	_, err := Open(t.Context(), Config{Model: "all-MiniLM-L6-v2"}, nil)
	wantError(t, err, "not a folder", "owner/name")
}

// heldEngine keeps runs of the word "old" waiting.
type heldEngine struct {
	engine
	entered, release chan struct{}
}

func (h heldEngine) run(ids []int64, use func([]float32)) error {
	if words[ids[1]] == "old" {
		h.entered <- struct{}{}
		<-h.release
	}
	return h.engine.run(ids, use)
}

func TestQueryOvertakesPassages(t *testing.T) {
	isolate(t)
	l := mustOpen(t, Config{Model: writeFiles(t, t.TempDir(), newTiny(1).files()), Runtime: noRuntime}).(*local)
	held := heldEngine{l.engine, make(chan struct{}), make(chan struct{})}
	l.engine = held
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if _, err := l.Passages(ctx, []string{"old", "old"}); !errors.Is(err, context.Canceled) {
				t.Errorf("cancelled passages gave %v", err)
			}
		})
		<-held.entered
	}
	mustQuery(t, l, "boiler")
	cancel()
	close(held.release)
	wg.Wait()
}
