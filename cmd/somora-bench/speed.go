package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/recall/embed"
)

// The groups of rows that --only can pick: those on the given vault, and those on the synthetic one.
var (
	vaultRows     = []string{"index", "search", "command", "save", "request", "restart"}
	syntheticRows = []string{"scale", "idle"}
)

// speed is one run of the speed benchmark.
type speed struct {
	*report
	binary, python         string
	only                   []string
	files, chunks, queries int
	idle                   time.Duration
	model                  embed.Embedder
	versions               string // of the baseline
}

func speedCommand(binary *string) *cobra.Command {
	s := speed{report: newReport()}
	all := slices.Concat(vaultRows, syntheticRows)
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
	if s.wants(vaultRows...) {
		if err := inTemp(func(work string) error { return s.onVault(ctx, source, work) }); err != nil {
			return err
		}
	}
	if s.wants(syntheticRows...) {
		if err := inTemp(func(work string) error { return s.onSynthetic(ctx, work) }); err != nil {
			return err
		}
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

func (s *speed) onVault(ctx context.Context, source, work string) error {
	set, err := unpack(ctx, source, work)
	if err != nil {
		return err
	}
	vault, err := copyVault(vaultOf(set), filepath.Join(work, "vault"), s.files)
	if err != nil {
		return err
	}
	queries, err := s.drawWorkload(vault.dir, vault.notes)
	if err != nil {
		return err
	}
	product, err := newSomora(s.binary, work, vault.dir)
	if err != nil {
		return err
	}
	base := baseline{python: s.python, work: work, vault: vault.dir, model: s.model.Info()}
	s.fact("Vault: %s, %d notes, %.1f MB.", setName(source), len(vault.notes), float64(vault.bytes)/1e6)

	// The baseline goes first, while the vault holds none of somora's own files.
	var theirs *server
	var theirIndex time.Duration
	if s.wants("index", "search", "restart") {
		log.Print("indexing with the baseline")
		var built baselineStatus
		if theirs, built, err = base.serve(ctx); err != nil {
			return err
		}
		defer theirs.stop()
		theirIndex, s.versions = time.Since(theirs.started), built.Versions
		s.fact("The baseline made %d chunks of it and embedded %d tokens.", built.Chunks, built.Tokens)
	}

	log.Print("indexing with somora")
	ours, err := product.serve(ctx)
	if err != nil {
		return err
	}
	defer ours.stop()
	if err := ours.awaitHits(ctx, queries.probe, "keywords"); err != nil {
		return err
	}
	keywords := time.Since(ours.started)
	status, err := s.awaitVectors(ctx, ours)
	if err != nil {
		return err
	}
	if s.wants("index") {
		s.times("Cold index, vectors complete", time.Since(ours.started), theirIndex, target{ratio: 2})
		s.times("Cold start until searchable by keyword (baseline: its full index)", keywords, theirIndex, target{ratio: 20})
	}
	s.fact("somora made %d chunks of it and embedded %d tokens.", status.Chunks, status.Tokens)

	for _, step := range []struct {
		row string
		run func() error
	}{
		{"search", func() error { return s.search(ctx, "the vault", ours, theirs, queries, 0) }},
		{"command", func() error { return s.command(ctx, product, queries.commands) }},
		{"save", func() error { return s.save(ctx, ours, vault) }},
		{"request", func() error { return s.request(ctx, ours, vault) }},
		{"restart", func() error { ours.stop(); theirs.stop(); return s.restart(ctx, product, base, queries.probe) }},
	} {
		if s.wants(step.row) {
			log.Printf("timing %s", step.row)
			if err := step.run(); err != nil {
				return fmt.Errorf("%s: %w", step.row, err)
			}
		}
	}
	ours.stop()
	if err := vault.verify(); err != nil {
		return err
	}
	s.fact("None of the vault's %d files changed by a byte.", len(vault.sums))
	return nil
}

func (s *speed) onSynthetic(ctx context.Context, work string) error {
	log.Printf("writing a vault of %d chunks", s.chunks)
	words, err := vocabulary(s.model.Info().TokenizerFile)
	if err != nil {
		return err
	}
	author, dir := newAuthor(words), filepath.Join(work, "vault")
	notes, err := author.writeVault(dir, s.chunks)
	if err != nil {
		return err
	}
	queries, err := s.drawWorkload(dir, notes)
	if err != nil {
		return err
	}
	vectors, err := newSyntheticVectors(ctx, s.model, author)
	if err != nil {
		return err
	}

	log.Print("loading it into the baseline")
	base := baseline{s.python, work, dir, s.model.Info(), filepath.Join(work, "vectors")}
	if err := vectors.write(base.vectors, s.chunks); err != nil {
		return err
	}
	theirs, built, err := base.serve(ctx)
	if err != nil {
		return err
	}
	// Like somora, it is measured in a process that did not build the index.
	theirs.stop()
	if theirs, _, err = base.serve(ctx); err != nil {
		return err
	}
	defer theirs.stop()
	s.versions = built.Versions

	log.Print("loading it into somora")
	product, err := newSomora(s.binary, work, dir)
	if err != nil {
		return err
	}
	if err := (&seeder{Embedder: s.model, vectors: vectors}).seed(ctx, product); err != nil {
		return err
	}
	debug.FreeOSMemory() // now, rather than beside the timed queries
	ours, err := product.serve(ctx)
	if err != nil {
		return err
	}
	defer ours.stop()
	status, err := s.awaitVectors(ctx, ours)
	if err != nil {
		return err
	}
	if status.Tokens > 0 {
		return fmt.Errorf("somora embedded %d tokens, so it did not keep the synthetic vectors", status.Tokens)
	}
	s.fact("Synthetic vault: %d notes; %d chunks in somora, %d in the baseline.", len(notes), status.Chunks, built.Chunks)

	// The idle rows need the searches too: memory counts once the index has been used.
	log.Print("timing search")
	where := fmt.Sprintf("%d chunks", s.chunks)
	if err := s.search(ctx, where, ours, theirs, queries, 10*time.Millisecond); err != nil || !s.wants("idle") {
		return err
	}
	log.Printf("idling for %s", s.idle)
	return s.rest(ctx, where, ours, theirs)
}
