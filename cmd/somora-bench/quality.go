package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/somora/somora/recall"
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
	keep             string   // the folder for vectors between runs, if any
	signals          []string // those whose worth is measured
	misses           io.Writer
	ranking, silence table
	worth            table // a row for each signal, a column for each set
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
	keep := cmd.Flags().String("keep", "", "a folder in which each set's vectors stay for the next run")
	signals := cmd.Flags().Bool("signals", true, "measure what each ranking signal is worth")
	cmd.RunE = func(cmd *cobra.Command, sets []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		q := quality{
			binary: *binary, limit: *limit, keep: *keep, misses: io.Discard,
			ranking: table{{"Set", "Search", "Recall@10", "nDCG@10", "Median latency"}},
			silence: table{{"Set", "Queries", "Model", "Speaks when judged", "Shows a relevant hit", "Silent when off topic", "Then silent on small talk", "Then follows a follow-up"}},
		}
		if *misses {
			q.misses = out
		}
		if *signals {
			q.weigh(recall.SignalNames())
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
			if len(q.signals) > 0 {
				q.worth.print(out)
			}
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
	index, kept := filepath.Join(s.home, "index"), filepath.Join(q.keep, name)
	if q.keep != "" {
		if err := copyVectors(kept, index); err != nil {
			return err
		}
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
	log.Printf("%s: embedded %d tokens; asking %d queries", name, status.Tokens, len(queries))
	if err := q.rank(ctx, srv.client, name, queries); err != nil {
		return err
	}
	shares, err := q.automatic(ctx, srv.client, name, queries)
	if err != nil {
		return err
	}
	q.silence.add(append([]string{name, strconv.Itoa(len(queries)), status.Model + " on " + status.Runtime}, shares...)...)
	if srv.stop(); q.keep != "" {
		if err := copyVectors(index, kept); err != nil {
			return err
		}
	}
	return vault.verify()
}

// copyVectors carries over the part of an index that is slow to make. Vectors
// are keyed by model and text, so unlike keywords they cannot be out of date.
func copyVectors(from, to string) error {
	names, err := fs.Glob(os.DirFS(from), "vectors*")
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = writeFile(filepath.Join(to, name), data)
		}
		if err != nil {
			return err
		}
	}
	return err
}
