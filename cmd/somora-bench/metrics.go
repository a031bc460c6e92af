package main

import (
	"math"
	"slices"
	"time"
)

// percentile gives the nearest-rank percentile of at least one sample.
func percentile(samples []time.Duration, percent int) time.Duration {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[max((len(sorted)*percent+99)/100, 1)-1]
}

func median(samples []time.Duration) time.Duration { return percentile(samples, 50) }

// judgement is how one ranking fares against the relevant items.
type judgement struct {
	recall, ndcg float64
	ranking      []hit // the items that were scored
	missed       []hit
}

// judge scores the first ten distinct items, with binary gains. An item is a
// note, or a message in those files where the relevant items name lines.
func judge(hits, relevant []hit) judgement {
	relevant = distinct(relevant)
	wholeNotes := !slices.ContainsFunc(relevant, func(r hit) bool { return r.Line > 0 })
	items := slices.Clone(hits)
	for i, h := range items {
		if wholeNotes || slices.Contains(relevant, hit{Path: h.Path}) {
			items[i].Line = 0
		}
	}
	items = distinct(items)
	j := judgement{ranking: items[:min(len(items), depth)]}
	var gain, ideal float64
	for i, r := range relevant {
		if i < depth {
			ideal += discount(i)
		}
		if rank := slices.Index(j.ranking, r); rank >= 0 {
			gain += discount(rank)
		} else {
			j.missed = append(j.missed, r)
		}
	}
	j.recall = float64(len(relevant)-len(j.missed)) / float64(len(relevant))
	j.ndcg = gain / ideal
	return j
}

func discount(rank int) float64 { return 1 / math.Log2(float64(rank+2)) }

func distinct(items []hit) []hit {
	var kept []hit
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
