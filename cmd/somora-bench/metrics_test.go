package main

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func notes(n int) []hit {
	hits := make([]hit, n)
	for i := range hits {
		hits[i].Path = fmt.Sprint("note", i)
	}
	return hits
}

func TestJudge(t *testing.T) {
	a, b, x := hit{Path: "a"}, hit{Path: "b"}, hit{Path: "x"}
	tests := []struct {
		name           string
		hits, relevant []hit
		recall, ndcg   float64
	}{
		{"first", []hit{a, x}, []hit{a}, 1, 1},
		{"third", []hit{x, b, a}, []hit{a}, 1, 0.5},
		{"no hits", nil, []hit{a}, 0, 0},
		{"one of two, second", []hit{x, a}, []hit{a, b}, 0.5, 0.38685},
		{"tenth", append(notes(9), a), []hit{a}, 1, 0.28906},
		{"eleventh", append(notes(10), a), []hit{a}, 0, 0},
		{"more relevant than places", notes(10), notes(20), 0.5, 1},
		{"a note counts once", []hit{{"a", 1}, {"a", 9}}, []hit{a, b}, 0.5, 0.61315},
		{"a note takes one place", []hit{{"x", 1}, {"x", 9}, {"a", 4}}, []hit{a}, 1, 0.63093},
		{"judged twice", []hit{a}, []hit{a, a}, 1, 1},
		{"each message takes a place", []hit{{"s", 1}, {"s", 2}, {"s", 3}}, []hit{{"s", 3}}, 1, 0.5},
		{"the neighbouring message is a miss", []hit{{"s", 2}}, []hit{{"s", 3}}, 0, 0},
		{"a note and a message", []hit{{"a", 5}, {"s", 3}}, []hit{a, {"s", 3}}, 1, 1},
	}
	for _, tt := range tests {
		if j := judge(tt.hits, tt.relevant); j.recall != tt.recall || math.Abs(j.ndcg-tt.ndcg) > 1e-5 {
			t.Errorf("%s: recall %g and nDCG %g, want %g and %g", tt.name, j.recall, j.ndcg, tt.recall, tt.ndcg)
		}
	}
}

func TestNoRankingBeatsTheIdeal(t *testing.T) {
	item := rapid.Custom(func(t *rapid.T) hit {
		return hit{rapid.StringMatching("[a-h]").Draw(t, "path"), rapid.IntRange(0, 3).Draw(t, "line")}
	})
	rapid.Check(t, func(t *rapid.T) {
		j := judge(rapid.SliceOf(item).Draw(t, "hits"), rapid.SliceOfN(item, 1, 30).Draw(t, "relevant"))
		if j.recall < 0 || j.recall > 1 || j.ndcg < 0 || j.ndcg > 1+1e-9 || (j.recall == 0) != (j.ndcg == 0) {
			t.Fatalf("recall %g, nDCG %g", j.recall, j.ndcg)
		}
	})
}

func TestPercentile(t *testing.T) {
	for _, tt := range []struct{ n, percent, want int }{{1, 99, 1}, {5, 50, 3}, {4, 50, 2}, {100, 99, 99}, {500, 99, 495}, {30, 99, 30}} {
		samples := make([]time.Duration, tt.n)
		for i := range samples {
			samples[i] = time.Duration(i + 1)
		}
		slices.Reverse(samples)
		if got := percentile(samples, tt.percent); int(got) != tt.want {
			t.Errorf("percentile %d of 1..%d is %d, want %d", tt.percent, tt.n, got, tt.want)
		}
	}
}
