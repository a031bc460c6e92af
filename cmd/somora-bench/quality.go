package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

// builtinOffTopic holds small talk and general questions, model-labelled as off topic.
//
//go:embed offtopic.txt
var builtinOffTopic string

// quality is one run over judged sets.
type quality struct {
	binary           string
	offTopic         []string
	limit            int
	misses           io.Writer
	ranking, silence table
}

func qualityCommand(binary *string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quality SET...",
		Short: "Score search and automatic recall on judged sets (folders or tar archives)",
		Args:  cobra.MinimumNArgs(1),
	}
	misses := cmd.Flags().Bool("misses", false, "print the missed queries, and what came instead")
	list := cmd.Flags().String("off-topic", "", "a file of off-topic messages, one a line, in place of the built-in list")
	limit := cmd.Flags().Int("queries", 0, "ask only this many of a set's queries, evenly spread")
	cmd.RunE = func(cmd *cobra.Command, sets []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		q := quality{
			binary: *binary, limit: *limit, misses: io.Discard,
			ranking: table{{"Set", "Search", "Recall@10", "nDCG@10", "Median latency"}},
			silence: table{{"Set", "Queries", "Model", "Speaks when judged", "Shows a relevant hit", "Silent when off topic"}},
		}
		if *misses {
			q.misses = out
		}
		text := builtinOffTopic
		if *list != "" {
			if text, err = readText(*list); err != nil {
				return err
			}
		}
		for _, line := range filledLines(text) {
			q.offTopic = append(q.offTopic, line)
		}
		for _, set := range sets {
			if err = inTemp(func(work string) error { return q.measure(ctx, set, work) }); err != nil {
				err = fmt.Errorf("%s: %w", set, err)
				break // the sets before it still get their rows
			}
		}
		if len(q.silence) > 1 {
			q.ranking.print(out)
			q.silence.print(out)
			fmt.Fprintf(out, "%d off-topic messages. Hardware: %s.\n", len(q.offTopic), hardware(ctx))
		}
		return err
	}
	return cmd
}

func (q *quality) measure(ctx context.Context, source, work string) error {
	name := setName(source)
	set, err := unpack(ctx, source, work)
	if err != nil {
		return err
	}
	queries, err := readQueries(filepath.Join(set, "queries.jsonl"))
	if err != nil {
		return err
	}
	queries = spread(queries, q.limit)
	vault, err := copyVault(filepath.Join(set, "vault"), filepath.Join(work, "vault"), 0)
	if err != nil {
		return err
	}
	log.Printf("%s: indexing", name)
	s, err := newSomora(q.binary, work, vault.dir)
	if err != nil {
		return err
	}
	srv, err := s.serve(ctx)
	if err != nil {
		return err
	}
	defer srv.stop()
	status, err := srv.awaitVectors(ctx)
	if err != nil {
		return err
	}
	log.Printf("%s: asking %d queries", name, len(queries))
	// Both comes first, so that no cache of an earlier pass can shorten its latency.
	for _, mode := range []string{"", "keywords", "vectors"} {
		if err := q.rank(ctx, srv.client, name, mode, queries); err != nil {
			return err
		}
	}
	shares, err := q.recall(ctx, srv.client, name, queries)
	if err != nil {
		return err
	}
	q.silence.add(append([]string{name, strconv.Itoa(len(queries)), status.Model + " on " + status.Runtime}, shares...)...)
	return vault.verify()
}

// rank adds the row of one search mode.
func (q *quality) rank(ctx context.Context, c client, set, mode string, queries []judgedQuery) error {
	var recall, ndcg float64
	var times []time.Duration
	for _, query := range queries {
		begun := time.Now()
		hits, err := c.search(ctx, query.Agent, query.Query, mode)
		if err != nil {
			return err
		}
		times = append(times, time.Since(begun))
		j := judge(hits, query.Relevant)
		recall += j.recall
		ndcg += j.ndcg
		if mode == "" && len(j.missed) > 0 {
			q.miss(set, fmt.Sprintf("recall %.2f", j.recall), query.Query, j.missed, j.ranking)
		}
	}
	n := float64(len(queries))
	q.ranking.add(set, cmp.Or(mode, "both"), fmt.Sprintf("%.3f", recall/n), fmt.Sprintf("%.3f", ndcg/n), formatTime(median(times)))
	return nil
}

// recall gives the shares for which automatic recall speaks, speaks to the point and stays silent.
func (q *quality) recall(ctx context.Context, c client, set string, queries []judgedQuery) ([]string, error) {
	var spoke, right, silent int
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
			right++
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
	return []string{formatShare(spoke, len(queries)), formatShare(right, len(queries)), formatShare(silent, len(q.offTopic))}, nil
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
