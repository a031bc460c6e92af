package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/recall/embed"
)

// The rows that --only can pick, beside "index": those on the whole of the given vault, and those on the synthetic one.
var (
	vaultRows     = []string{"search", "command", "save", "request", "restart"}
	syntheticRows = []string{"scale", "idle"}
)

// speed is one run of the speed benchmark.
type speed struct {
	*report
	binary, python         string
	only                   []string
	files, chunks, queries int
	indexFiles             int
	idle                   time.Duration
	model                  embed.Embedder
	versions               string // of the baseline
}

func speedCommand(binary *string) *cobra.Command {
	s := speed{report: newReport()}
	all := slices.Concat([]string{"index"}, vaultRows, syntheticRows)
	cmd := &cobra.Command{
		Use:   "speed VAULT",
		Short: "Time somora beside the baseline on an English vault (a folder or tar archive)",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range s.only {
				if !slices.Contains(all, name) {
					return fmt.Errorf("--only: there are no rows called %q; choose from %s", name, strings.Join(all, ", "))
				}
			}
			if s.queries < 1 || s.chunks < 1 || s.idle <= 0 {
				return fmt.Errorf("--queries, --chunks and --idle must be above zero, not %d, %d and %s", s.queries, s.chunks, s.idle)
			}
			s.binary = *binary
			err := s.run(cmd.Context(), args[0])
			if len(s.rows) > 1 { // what was measured before a failure still stands
				s.print(cmd.OutOrStdout())
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.python, "python", ".cache/bench/bin/python", "a Python with the baseline's requirements")
	flags.StringSliceVar(&s.only, "only", all, "the rows to measure")
	flags.IntVar(&s.files, "files", 0, "use only this many of the vault's files, evenly spread")
	flags.IntVar(&s.indexFiles, "index-files", 600, "time the cold index on this many files, evenly spread; 0 for all")
	flags.IntVar(&s.chunks, "chunks", 100_000, "the size of the synthetic vault")
	flags.IntVar(&s.queries, "queries", 500, "timed queries for each vault")
	flags.DurationVar(&s.idle, "idle", time.Minute, "how long to watch the idle service")
	return cmd
}

func (s *speed) wants(rows ...string) bool {
	return slices.ContainsFunc(rows, func(row string) bool { return slices.Contains(s.only, row) })
}

func (s *speed) run(ctx context.Context, source string) (err error) {
	// Opening the model here also gets its download done before any clock starts.
	log.Print("loading the model")
	if s.model, err = embed.Open(ctx, embed.Config{Model: embed.English}, func(embed.Progress) {}); err != nil {
		return err
	}
	defer func() { _ = s.model.Close() }()
	info := s.model.Info()
	if info.Runtime != "onnxruntime" {
		return fmt.Errorf("the comparison needs ONNX Runtime on both sides: %s", info.Note)
	}
	err = inTemp(func(work string) error {
		set, err := unpack(ctx, source, work)
		if err != nil {
			return err
		}
		s.fact("Vault: %s.", setName(source))
		for i, part := range []struct {
			rows []string
			run  func(work string) error
		}{
			{[]string{"index"}, func(work string) error { return s.coldIndex(ctx, vaultOf(set), work) }},
			{vaultRows, func(work string) error { return s.onVault(ctx, vaultOf(set), work) }},
			{syntheticRows, func(work string) error { return s.onSynthetic(ctx, work) }},
		} {
			if s.wants(part.rows...) {
				if err := part.run(filepath.Join(work, strconv.Itoa(i))); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.fact("Model on both sides: %s (%s), texts cut at %d tokens.", info.Name, filepath.Base(info.ModelFile), info.MaxTokens)
	if s.versions != "" {
		s.fact("Baseline: %s.", s.versions)
	}
	s.fact("Hardware: %s.", hardware(ctx))
	return nil
}

// awaitVectors also checks that somora chose the model that the baseline runs.
func (s *speed) awaitVectors(ctx context.Context, ours *server) (indexStatus, error) {
	status, err := ours.awaitVectors(ctx)
	if info := s.model.Info(); err == nil && (status.Model != info.Name || status.Runtime != info.Runtime) {
		err = fmt.Errorf("somora chose %s on %s, but the baseline runs %s on %s; give an English vault", status.Model, status.Runtime, info.Name, info.Runtime)
	}
	return status, err
}
