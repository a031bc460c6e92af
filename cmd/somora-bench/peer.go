package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// peerCommands is how many whole processes are timed on each side.
const peerCommands = 11

// peer is one comparison with qmd. Both sides search by keyword alone.
type peer struct {
	binary, program string
	queries         int
	speed, quality  table
}

func peerCommand(binary *string) *cobra.Command {
	p := peer{
		speed:   table{{"Set", "Figure", "somora", "qmd", "qmd ÷ somora"}},
		quality: table{{"Recall@10 / nDCG@10 by keyword", "somora", "qmd, the query as it is", "qmd, also word by word"}},
	}
	cmd := &cobra.Command{
		Use:   "peer --qmd PROGRAM SET...",
		Short: "Compare keyword indexing and search with qmd's, on vaults and judged sets of notes",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, sets []string) (err error) {
			if p.program, err = exec.LookPath(p.program); err == nil {
				p.program, err = filepath.Abs(p.program)
			}
			if err != nil {
				return fmt.Errorf("%w; install it with `npm install -g @tobilu/qmd`, or give --qmd", err)
			}
			p.binary = *binary
			for i := 0; i < len(sets) && err == nil; i++ {
				err = inTemp(func(work string) error { return p.measure(cmd.Context(), sets[i], work) })
			}
			for _, t := range []table{p.speed, p.quality} {
				if len(t) > 1 {
					t.print(cmd.OutOrStdout())
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Hardware: %s.\n", hardware(cmd.Context()))
			return err
		},
	}
	cmd.Flags().StringVar(&p.program, "qmd", "qmd", "the program to compare with")
	cmd.Flags().IntVar(&p.queries, "queries", 200, "timed queries through each server")
	return cmd
}

func (p *peer) measure(ctx context.Context, source, work string) error {
	name := setName(source)
	log.Printf("%s: indexing and searching", name)
	set, err := unpack(ctx, source, work)
	if err != nil {
		return err
	}
	vault, err := copyVault(vaultOf(set), filepath.Join(work, "vault"), 0)
	if err != nil {
		return err
	}
	drawn, err := drawPlainQueries(vault, peerCommands+warmUps+max(p.queries, 1))
	if err != nil {
		return err
	}
	ours, err := newSomora(p.binary, work, vault.dir, "memory: {embedding: {model: none}}")
	if err != nil {
		return err
	}
	theirs := &qmd{program: p.program, work: work}
	row := func(figure string, mine, other time.Duration) {
		p.speed.add(name, figure, formatTime(mine), formatTime(other), formatRatio(float64(other), float64(mine)))
	}
	// qmd goes first, while the vault holds none of somora's own files.
	begun := time.Now()
	if _, err := theirs.run(ctx, "collection", "add", vault.dir, "--name", qmdCollection); err != nil {
		return err
	}
	theirIndex := time.Since(begun)
	if _, err := ours.run(ctx, "index"); err != nil {
		return err
	}
	row(fmt.Sprintf("Cold index of %d notes, as a whole process", len(vault.notes)), time.Since(begun)-theirIndex, theirIndex)

	ourCommand := func(query string) ([]hit, error) { return ours.command(ctx, query) }
	alone, _, err := timeQueries(drawn[:peerCommands], ourCommand)
	if err != nil {
		return err
	}
	srv, err := ours.serve(ctx)
	if err != nil {
		return err
	}
	defer srv.stop()
	stop, err := theirs.serve(ctx)
	if err != nil {
		return err
	}
	defer stop()
	ourSearch := func(query string) ([]hit, error) { return srv.search(ctx, defaultAgent, query, "") }
	theirSearch := func(query string) ([]hit, error) { return theirs.ask(ctx, query) }
	var times [4][]time.Duration
	for i, side := range []struct {
		queries []string
		ask     func(string) ([]hit, error)
	}{
		{drawn[:peerCommands], ourCommand},
		{drawn[:peerCommands], func(query string) ([]hit, error) { return theirs.command(ctx, query) }},
		{drawn[peerCommands:], ourSearch},
		{drawn[peerCommands:], theirSearch},
	} {
		if times[i], _, err = timeQueries(side.queries, side.ask); err != nil {
			return err
		}
	}
	row("Search as a whole process, median; no service runs", median(alone), median(times[1]))
	row("The same while both services run", median(times[0]), median(times[1]))
	row("Search through the server, median", median(times[2][warmUps:]), median(times[3][warmUps:]))
	row("The same, 99th percentile", percentile(times[2][warmUps:], 99), percentile(times[3][warmUps:], 99))
	return p.judge(name, filepath.Join(set, "queries.jsonl"), ourSearch, theirSearch, func(query string) ([]hit, error) { return theirs.ask(ctx, widened(query)...) })
}

// drawPlainQueries leaves out those set in a question, whose words no note holds all of.
func drawPlainQueries(vault *vaultCopy, n int) (plain []string, err error) {
	all, err := drawQueries(vault.dir, vault.notes, 2*n+len(queryShapes))
	return slices.DeleteFunc(all, func(query string) bool { return strings.HasSuffix(query, "?") }), err
}

// judge adds a set's row of scores, if it has judged queries.
func (p *peer) judge(name, file string, sides ...func(string) ([]hit, error)) error {
	if !exists(file) {
		return nil
	}
	queries, err := readQueries(file)
	if err != nil {
		return err
	}
	cells := []string{name}
	for _, ask := range sides {
		var recall, ndcg float64
		for _, query := range queries {
			hits, err := ask(query.Query)
			if err != nil {
				return err
			}
			j := judge(hits, query.Relevant)
			recall, ndcg = recall+j.recall, ndcg+j.ndcg
		}
		cells = append(cells, fmt.Sprintf("%.3f / %.3f", recall/float64(len(queries)), ndcg/float64(len(queries))))
	}
	p.quality.add(cells...)
	return nil
}
