package embed

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The sizes of the tiny BERT that the offline tests run.
const width, inner, heads, layers, positions = 16, 32, 2, 2, 24

var words = strings.Fields("[UNK] [CLS] [SEP] the boiler roof is old new query passage :")

// tiny holds that network's random weights, each a list of rows.
type tiny map[string][][]float64

func newTiny(seed uint64) tiny {
	r, w := rand.New(rand.NewPCG(seed, 0)), tiny{}
	add := func(name string, rows, columns int, mean float64) {
		for range rows {
			row := make([]float64, columns)
			for i := range row {
				row[i] = mean + 0.3*r.NormFloat64()
			}
			w[name] = append(w[name], row)
		}
	}
	norm := func(name string) { add(name+".weight", 1, width, 1); add(name+".bias", 1, width, 0) }
	linear := func(name string, in, out int) { add(name+".weight", out, in, 0); add(name+".bias", 1, out, 0) }
	add("embeddings.word_embeddings.weight", len(words), width, 0)
	add("embeddings.position_embeddings.weight", positions, width, 0)
	add("embeddings.token_type_embeddings.weight", 2, width, 0)
	norm("embeddings.LayerNorm")
	for i := range layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, part := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(layer+"attention."+part, width, width)
		}
		norm(layer + "attention.output.LayerNorm")
		linear(layer+"intermediate.dense", width, inner)
		linear(layer+"output.dense", inner, width)
		norm(layer + "output.LayerNorm")
	}
	return w
}

// files gives the model as sentence-transformers would save it.
func (w tiny) files() map[string]string {
	header, values := map[string]any{}, []byte{}
	for name, rows := range w {
		start, shape := len(values), []int{len(rows), len(rows[0])}
		for _, row := range rows {
			for _, v := range row {
				values = binary.LittleEndian.AppendUint32(values, math.Float32bits(float32(v)))
			}
		}
		if len(rows) == 1 {
			shape = shape[1:]
		}
		header[name] = map[string]any{"dtype": "F32", "shape": shape, "data_offsets": []int{start, len(values)}}
	}
	ids := map[string]int{}
	for id, word := range words {
		ids[word] = id
	}
	head, _ := json.Marshal(header)
	vocabulary, _ := json.Marshal(ids)
	return map[string]string{
		checkpointFile: string(binary.LittleEndian.AppendUint64(nil, uint64(len(head)))) + string(head) + string(values),
		configFile: fmt.Sprintf(`{"model_type": "bert", "vocab_size": %d, "max_position_embeddings": %d, "hidden_size": %d,
			"intermediate_size": %d, "num_hidden_layers": %d, "num_attention_heads": %d}`, len(words), positions, width, inner, layers, heads),
		tokenizerFile: fmt.Sprintf(`{"normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": true},
			"pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": {"cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
			"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": %s}}`, vocabulary),
	}
}

// states computes BERT by the book, in full precision.
func (w tiny) states(ids ...int) (x [][]float64) {
	for i, id := range ids {
		x = append(x, w.norm("embeddings.LayerNorm", w["embeddings.word_embeddings.weight"][id],
			w["embeddings.position_embeddings.weight"][i], w["embeddings.token_type_embeddings.weight"][0]))
	}
	for i := range layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		var next [][]float64
		for _, token := range x {
			token = w.norm(layer+"attention.output.LayerNorm", token, w.linear(layer+"attention.output.dense", w.attend(layer+"attention.self.", token, x)))
			wide := w.linear(layer+"intermediate.dense", token)
			for j, v := range wide {
				wide[j] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
			}
			next = append(next, w.norm(layer+"output.LayerNorm", token, w.linear(layer+"output.dense", wide)))
		}
		x = next
	}
	return x
}

func (w tiny) attend(name string, token []float64, all [][]float64) []float64 {
	const size = width / heads
	query, out, total := w.linear(name+"query", token), make([]float64, width), make([]float64, width)
	for _, other := range all {
		key := w.linear(name+"key", other)
		for i, value := range w.linear(name+"value", other) {
			head := i / size * size
			weight := math.Exp(dot(query[head:][:size], key[head:]) / math.Sqrt(size))
			out[i], total[i] = out[i]+weight*value, total[i]+weight
		}
	}
	for i := range out {
		out[i] /= total[i]
	}
	return out
}

func (w tiny) linear(name string, x []float64) (out []float64) {
	for i, row := range w[name+".weight"] {
		out = append(out, dot(row, x)+w[name+".bias"][0][i])
	}
	return out
}

func (w tiny) norm(name string, terms ...[]float64) []float64 {
	x, mean := sum(terms), 0.0
	for _, v := range x {
		mean += v / width
	}
	deviation := math.Sqrt(dot(x, x)/width - mean*mean)
	for i, v := range x {
		x[i] = (v-mean)/deviation*w[name+".weight"][0][i] + w[name+".bias"][0][i]
	}
	return x
}

func sum(rows [][]float64) []float64 {
	total := make([]float64, width)
	for _, row := range rows {
		for i, v := range row {
			total[i] += v
		}
	}
	return total
}

func dot[A, B float32 | float64](a []A, b []B) (total float64) {
	for i, v := range a {
		total += float64(v) * float64(b[i])
	}
	return total
}

func cosine[A, B float32 | float64](a []A, b []B) float64 {
	return dot(a, b) / math.Sqrt(dot(a, a)*dot(b, b))
}

func must(t testing.TB, err error) {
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

// isolate gives the test empty caches, and forbids downloads.
func isolate(t *testing.T) (home string) {
	home = t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "HUGGING") || name == "TRANSFORMERS_OFFLINE" {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	return home
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

// noRuntime names a library that is not there, which leaves the pure-Go backend.
const noRuntime = "/nowhere/libonnxruntime.so"

func mustOpen(t testing.TB, cfg Config) Embedder {
	t.Helper()
	e, err := Open(t.Context(), cfg, nil)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

func mustQuery(t testing.TB, e Embedder, text string) []float32 {
	t.Helper()
	v, err := e.Query(t.Context(), text)
	must(t, err)
	return v
}
