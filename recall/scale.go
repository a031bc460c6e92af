package recall

import (
	"context"
	"slices"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/recall/vector"
)

// A scale says what a model's cosines mean. One model gives unrelated texts 0.0
// and another 0.7, so each is measured when it is loaded.
type scale struct {
	floor     float32 // the cosine of unrelated texts
	smallTalk [][]float32
}

var unrelated = []string{
	"The invoice for the roof is due at the end of the month.",
	"Which mushrooms are safe to eat?",
	"The test fails when two threads write to the cache.",
	"She trained all winter for the mountain race.",
	"How did the empire lose its northern provinces?",
	"A quartet in D minor, played too slowly.",
}

// embedKept returns the vectors of texts, which it keeps in a file for the next start.
func embedKept(ctx context.Context, embedder embed.Embedder, path string, texts []string) ([][]float32, error) {
	if embedder.Info().Dims == 0 { // a remote model's size is known from its first reply
		if _, err := embedder.Passages(ctx, texts[:1]); err != nil {
			return nil, err
		}
	}
	info := embedder.Info()
	store := vector.Open(path, info.ID, info.Dims)
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return store.Row(vector.KeyOf(text)) != vector.None })
	if len(missing) > 0 {
		made, err := embedder.Passages(ctx, missing)
		if err != nil {
			return nil, err
		}
		for i, v := range made {
			store.Add(vector.KeyOf(missing[i]), v)
		}
		_ = store.Save() // or they are made again
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, info.Dims)
		store.AddTo(vectors[i], store.Row(vector.KeyOf(text)), 1)
	}
	return vectors, nil
}

func measureScale(ctx context.Context, embedder embed.Embedder, path string) (scale, error) {
	vectors, err := embedKept(ctx, embedder, path, slices.Concat(unrelated, smallTalk))
	if err != nil {
		return scale{}, err
	}
	s := scale{smallTalk: vectors[len(unrelated):]}
	pairs := float32(len(unrelated) * (len(unrelated) - 1) / 2)
	for i := range unrelated {
		for _, other := range vectors[:i] {
			s.floor += vector.Dot(vectors[i], other) / pairs
		}
	}
	return s, nil
}

// chattiness is the likeness of v to the nearest piece of small talk.
func (s scale) chattiness(v []float32) (most float32) {
	for _, talk := range s.smallTalk {
		most = max(most, s.likeness(vector.Dot(v, talk)))
	}
	return most
}

// likeness puts a cosine on a scale where unrelated is 0 and the same is 1.
func (s scale) likeness(cosine float32) float32 { return (cosine - s.floor) / max(1-s.floor, 0.01) }
