package main

import (
	"context"
	"fmt"
	"time"
)

const (
	warmUps  = 50
	commands = 30
	restarts = 5
)

// workload holds queries for each purpose. None is in two lists, so no cache can answer a timed one.
type workload struct {
	warmUp, timed, commands []string
	probe                   string // shows that an index answers
}

func (s *speed) drawWorkload(dir string, notes []string) (workload, error) {
	q, err := drawQueries(dir, notes, warmUps+commands+s.queries)
	if err != nil {
		return workload{}, err
	}
	return workload{warmUp: q[:warmUps], commands: q[warmUps:][:commands], timed: q[warmUps+commands:], probe: q[probeShape]}, nil
}

// timeQueries asks each query once. It fails if more than one in fifty finds
// nothing: they come from the vault's text, and an empty reply is a cheap one.
func timeQueries(queries []string, ask func(string) ([]hit, error)) (times []time.Duration, meanHits float64, err error) {
	var found int
	var empty []string
	for _, query := range queries {
		begun := time.Now()
		hits, err := ask(query)
		if err != nil {
			return nil, 0, err
		}
		times = append(times, time.Since(begun))
		if found += len(hits); len(hits) == 0 {
			empty = append(empty, query)
		}
	}
	if len(empty)*50 > len(queries) {
		return nil, 0, fmt.Errorf("%d of %d queries found nothing, among them %q", len(empty), len(queries), spread(empty, 5))
	}
	return times, float64(found) / float64(len(queries)), nil
}

// search times warm hybrid search, one side after the other. aim is a further bound on somora's median.
func (s *speed) search(ctx context.Context, where string, ours, theirs *server, w workload, aim time.Duration) (err error) {
	var times [2][]time.Duration
	var hits [2]float64
	for i, side := range []*server{ours, theirs} {
		ask := func(query string) ([]hit, error) { return side.search(ctx, defaultAgent, query, "") }
		if err := side.awaitHits(ctx, w.probe, "vectors"); err != nil {
			return err
		}
		for _, queries := range [][]string{w.warmUp, w.timed} {
			if times[i], hits[i], err = timeQueries(queries, ask); err != nil {
				return fmt.Errorf("%s: %w", side.cmd.Path, err)
			}
		}
	}
	figure := "Hybrid search on " + where
	s.times(figure+", median", median(times[0]), median(times[1]), target{ratio: 2, within: aim})
	s.times(figure+", 99th percentile", percentile(times[0], 99), percentile(times[1], 99), target{ratio: 2})
	s.fact("%d queries on %s: %.1f hits a reply from somora, %.1f from the baseline.", len(w.timed), where, hits[0], hits[1])
	return nil
}

// command times `somora search` from its start to its exit.
func (s *speed) command(ctx context.Context, product somora, queries []string) error {
	times, _, err := timeQueries(queries, func(query string) ([]hit, error) { return product.command(ctx, query) })
	if err != nil {
		return err
	}
	s.times("`somora search` as a whole process, median", median(times), 0, target{within: 60 * time.Millisecond})
	return nil
}

// restart times both sides from their start on a complete index to their first hits.
func (s *speed) restart(ctx context.Context, product somora, base baseline, probe string) error {
	var keywords, vectors, theirs []time.Duration
	for range restarts {
		ours, err := product.serve(ctx)
		if err != nil {
			return err
		}
		// A failed wait stops the server.
		if err := ours.awaitHits(ctx, probe, "keywords"); err != nil {
			return err
		}
		keywords = append(keywords, time.Since(ours.started))
		if _, err := ours.awaitVectors(ctx); err != nil {
			return err
		}
		if err := ours.awaitHits(ctx, probe, "vectors"); err != nil {
			return err
		}
		vectors = append(vectors, time.Since(ours.started))
		ours.stop()

		other, _, err := base.serve(ctx)
		if err != nil {
			return err
		}
		if err := other.awaitHits(ctx, probe, ""); err != nil {
			return err
		}
		theirs = append(theirs, time.Since(other.started))
		other.stop()
	}
	s.times("Restart until searchable by keyword, median", median(keywords), median(theirs), target{within: time.Second})
	s.times("Restart until searchable by vector too, median", median(vectors), median(theirs), target{within: time.Second})
	return nil
}
