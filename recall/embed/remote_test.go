package embed

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRemoteSendsWhatEndpointsAccept(t *testing.T) {
	var batches [][]string
	e := Remote("ollama/nomic-embed-text", false, func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		batches = append(batches, slices.Clone(texts))
		for range texts {
			vectors = append(vectors, []float32{3, 4})
		}
		return vectors, nil
	})
	texts := append(slices.Repeat([]string{"roof"}, remoteBatch), strings.Repeat("ä", maxRemoteText))
	vectors, err := e.Passages(t.Context(), texts)
	must(t, err)
	mustQuery(t, e, "boiler")
	if len(vectors) != len(texts) || !slices.Equal(vectors[0], []float32{0.6, 0.8}) || texts[0] != "roof" {
		t.Errorf("%d vectors, the first %v for %q", len(vectors), vectors[0], texts[0])
	}
	if len(batches) != 3 || batches[0][0] != "search_document: roof" || batches[2][0] != "search_query: boiler" {
		t.Fatalf("sent %.30q", batches)
	}
	if long := batches[1][0]; len(long) > maxRemoteText || !utf8.ValidString(long) {
		t.Errorf("a long text went as %d bytes that end in %q", len(long), long[len(long)-2:])
	}
	if info := e.Info(); info.Dims != 2 || !info.Remote || info.ID == Remote("ollama/other", false, nil).Info().ID {
		t.Errorf("info is %+v", info)
	}
}

func TestRemoteRefusesUnsoundReplies(t *testing.T) {
	var reply [][]float32
	var failure error
	e := Remote("p/m", true, func(context.Context, []string) ([][]float32, error) { return reply, failure })
	reply = [][]float32{{1, 0}}
	mustQuery(t, e, "")
	for want, bad := range map[string][][]float32{
		"1 vectors for 2 texts": {{1, 0}},
		"both 2 and 1":          {{1, 0}, {1}},
		"zero":                  {{1, 0}, {0, 0}},
		"not finite":            {{1, 0}, {1, float32(math.NaN())}},
		"changed from 2 to 3":   {{1, 0, 0}, {0, 1, 0}},
	} {
		reply = bad
		_, err := e.Passages(t.Context(), []string{"a", "b"})
		wantError(t, err, "p/m", want)
	}
	failure = errors.New("the cap is reached")
	if _, err := e.Query(t.Context(), "a"); !errors.Is(err, failure) {
		t.Errorf("the provider's error became %v", err)
	}
}
