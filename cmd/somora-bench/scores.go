package main

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// scores are the means over a set's queries, and their median time.
type scores struct {
	recall, ndcg float64
	latency      time.Duration
}

// score asks every query in one mode, without the signals that are named.
func (q *quality) score(ctx context.Context, c client, set, mode string, queries []judgedQuery, without ...string) (s scores, err error) {
	var times []time.Duration
	for _, query := range queries {
		begun := time.Now()
		hits, err := c.search(ctx, query.Agent, query.Query, mode, without...)
		if err != nil {
			return s, err
		}
		times = append(times, time.Since(begun))
		j := judge(hits, query.Relevant)
		s.recall += j.recall
		s.ndcg += j.ndcg
		if mode == "" && len(without) == 0 && len(j.missed) > 0 {
			q.miss(set, fmt.Sprintf("recall %.2f", j.recall), query.Query, j.missed, j.ranking)
		}
	}
	n := float64(len(queries))
	return scores{s.recall / n, s.ndcg / n, median(times)}, nil
}

// weigh has rank measure the worth of these signals.
func (q *quality) weigh(signals []string) {
	q.signals, q.worth = signals, table{{"Points of recall@10 / nDCG@10 that a signal adds"}}
	for _, signal := range signals {
		q.worth.add(signal)
	}
}

// rank adds a set's row for each search mode, and its column of the signals' worth.
func (q *quality) rank(ctx context.Context, c client, set string, queries []judgedQuery) error {
	var full scores
	// Both comes first, so that no cache of an earlier pass can shorten its latency.
	for _, mode := range []string{"", "keywords", "vectors"} {
		s, err := q.score(ctx, c, set, mode, queries)
		if err != nil {
			return err
		}
		if mode == "" {
			full = s
		}
		q.ranking.add(set, cmp.Or(mode, "both"), fmt.Sprintf("%.3f", s.recall), fmt.Sprintf("%.3f", s.ndcg), formatTime(s.latency))
	}
	column := []string{set}
	for _, signal := range q.signals {
		s, err := q.score(ctx, c, set, "", queries, signal)
		if err != nil {
			return err
		}
		column = append(column, fmt.Sprintf("%+.1f / %+.1f", 100*(full.recall-s.recall), 100*(full.ndcg-s.ndcg)))
	}
	for i := range q.worth {
		q.worth[i] = append(q.worth[i], column[i])
	}
	return nil
}

// automatic gives the shares for which automatic recall speaks, speaks to the point
// and stays silent, and then those of converse.
func (q *quality) automatic(ctx context.Context, c client, set string, queries []judgedQuery) ([]string, error) {
	var spoke, silent int
	var answered []judgedQuery
	for _, query := range queries {
		hits, err := c.preview(ctx, query.Agent, query.Query)
		if err != nil {
			return nil, err
		}
		if len(hits) == 0 {
			q.miss(set, "stayed silent", query.Query, query.Relevant, nil)
			continue
		}
		spoke++
		if judge(hits, query.Relevant).recall > 0 {
			answered = append(answered, query)
		}
	}
	for i, text := range q.offTopic {
		// The set's agents take turns, since each has a history of its own.
		hits, err := c.preview(ctx, queries[i*len(queries)/len(q.offTopic)].Agent, text)
		if err != nil {
			return nil, err
		}
		if len(hits) > 0 {
			q.miss(set, "spoke off topic", text, nil, hits)
		} else {
			silent++
		}
	}
	then, err := q.converse(ctx, c, set, answered)
	return append([]string{formatShare(spoke, len(queries)), formatShare(len(answered), len(queries)), formatShare(silent, len(q.offTopic))}, then...), err
}

func (q *quality) miss(set, kind, query string, wanted, got []hit) {
	fmt.Fprintf(q.misses, "%s, %s: %s\n", set, kind, query)
	for _, h := range wanted {
		fmt.Fprintf(q.misses, "  wanted %s\n", h)
	}
	for i, h := range got {
		fmt.Fprintf(q.misses, "  %6d %s\n", i+1, h)
	}
	fmt.Fprintln(q.misses)
}
