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

func measureScale(ctx context.Context, embedder embed.Embedder) (scale, error) {
	vectors, err := embedder.Passages(ctx, slices.Concat(unrelated, smallTalk))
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
