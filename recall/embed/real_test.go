package embed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somora/somora/recall/embed/fetch"
	"github.com/somora/somora/recall/embed/ort"
)

// These tests download the default models and the runtime into the user's cache.
func needReal(t testing.TB) {
	if os.Getenv("SOMORA_TEST_REAL") != "1" {
		t.Skip("set SOMORA_TEST_REAL=1 to run the real models")
	}
}

// A reference row has the ids that Hugging Face's `tokenizers` gives, with
// encode_special_tokens, and may have the vector that the unquantised
// checkpoint gives in NumPy.
type reference struct {
	Model, Text string
	IDs         []int64
	Vector      []float32
}

func references(t *testing.T, model string) (rows []reference) {
	data, err := os.ReadFile("testdata/reference.jsonl")
	must(t, err)
	for line := range strings.Lines(string(data)) {
		var row reference
		if must(t, json.Unmarshal([]byte(line), &row)); row.Model == model {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 || rows[0].Vector == nil {
		t.Fatalf("there is no reference for %s", model)
	}
	return rows
}

func TestRealModelsMatchTheReference(t *testing.T) {
	needReal(t)
	for _, model := range []string{English, Multilingual} {
		t.Run(filepath.Base(model), func(t *testing.T) {
			l, rows := mustOpen(t, Config{Model: model}).(*local), references(t, model)
			if l.info.Runtime != "onnxruntime" {
				t.Fatal(l.info.Note)
			}
			var wg sync.WaitGroup
			for _, row := range rows {
				if ids := l.tokenizer.Encode(row.Text, l.maxTokens); !slices.Equal(ids, row.IDs) {
					t.Errorf("%q gives\n%v, want\n%v", row.Text, ids, row.IDs)
				}
				alone := mustQuery(t, l, row.Text)
				if row.Vector != nil && cosine(alone, row.Vector) < 0.98 {
					t.Errorf("%q has cosine %g with the reference", row.Text, cosine(alone, row.Vector))
				}
				wg.Go(func() {
					if v, err := l.Passages(t.Context(), []string{"another text", row.Text}); err != nil || !slices.Equal(v[1], alone) {
						t.Errorf("%q gives another vector beside other runs (error %v)", row.Text, err)
					}
				})
			}
			wg.Wait()
			if model != English {
				return // the tiny model tests converted graphs on the slow backend
			}
			fallback := mustOpen(t, Config{Model: model, Runtime: noRuntime})
			if c := cosine(mustQuery(t, fallback, rows[0].Text), rows[0].Vector); c < 0.98 || fallback.Info().ID != l.info.ID {
				t.Errorf("the fallback has cosine %g with the reference, and ID %s beside %s", c, fallback.Info().ID, l.info.ID)
			}
		})
	}
}

func TestRealRuntimeIsFoundInOrder(t *testing.T) {
	needReal(t)
	cached, err := fetch.Runtime(t.Context(), func(string, int64, int64) {})
	must(t, err)
	want, err := ort.Load(cached)
	must(t, err)
	t.Setenv("HF_HUB_OFFLINE", "1")
	if got, err := findRuntime(t.Context(), "", nil); got != want {
		t.Errorf("the cache's library was passed over (error %v)", err)
	}
	_, err = findRuntime(t.Context(), noRuntime, nil)
	wantError(t, err, "nowhere")

	isolate(t)
	w := newTiny(1)
	dir := writeFiles(t, t.TempDir(), w.files())
	e := mustOpen(t, Config{Model: dir, Runtime: cached})
	if c := cosine(mustQuery(t, e, "the old roof"), sum(w.states(1, 3, 7, 5, 2))); c < 0.999 || e.Info().Runtime != "onnxruntime" {
		t.Errorf("with a configured library, %s gives cosine %g with the reference", e.Info().Runtime, c)
	}
	_, err = Open(t.Context(), Config{Model: writeFiles(t, dir, map[string]string{"model_quantized.onnx": "not a graph"}), Runtime: cached}, nil)
	wantError(t, err, "model_quantized.onnx", "restore the file")
}

// BenchmarkQuery times a question alone, and while passages take every core.
func BenchmarkQuery(b *testing.B) {
	needReal(b)
	passage := []string{strings.Repeat("The boiler is old, and we mean to replace it before winter. ", 10)}
	for _, model := range []string{English, Multilingual} {
		e := mustOpen(b, Config{Model: model})
		for _, workers := range []int{0, e.Info().Workers} {
			b.Run(fmt.Sprintf("%s/indexing=%d", filepath.Base(model), workers), func(b *testing.B) {
				var wg sync.WaitGroup
				b.Cleanup(wg.Wait) // the context ends first
				for range workers {
					wg.Go(func() {
						for b.Context().Err() == nil {
							_, _ = e.Passages(b.Context(), passage) // it fails when the context ends
						}
					})
				}
				var times []time.Duration
				for b.Loop() {
					begun := time.Now()
					mustQuery(b, e, "what did we decide about the boiler?")
					times = append(times, time.Since(begun))
				}
				b.ReportMetric(slices.Max(times).Seconds()*1000, "worst-ms")
			})
		}
	}
}
