package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"runtime/debug"
	"time"
)

// startUpTokens bounds what somora embeds at every start to learn a model's scale.
const startUpTokens = 3000

// loadBaseline has the baseline index its vault with n synthetic vectors, and
// serves that from a process that did not build it.
func (s *speed) loadBaseline(ctx context.Context, base baseline, vectors syntheticVectors, n int) (_ *server, chunks int, err error) {
	log.Print("loading the baseline")
	if err := vectors.write(base.vectors, n); err != nil {
		return nil, 0, err
	}
	builder, built, err := base.serve(ctx)
	if err != nil {
		return nil, 0, err
	}
	builder.stop()
	s.versions = built.Versions
	srv, _, err := base.serve(ctx)
	return srv, built.Chunks, err
}

// onSynthetic times search and idling on a large generated vault.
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
	theirs, theirChunks, err := s.loadBaseline(ctx, baseline{s.python, work, dir, s.model.Info(), filepath.Join(work, "vectors")}, vectors, s.chunks)
	if err != nil {
		return err
	}
	defer theirs.stop()

	log.Print("loading somora")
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
	if status.Tokens > startUpTokens {
		return fmt.Errorf("somora embedded %d tokens, so it did not keep the synthetic vectors", status.Tokens)
	}
	s.fact("Synthetic vault: %d notes; %d chunks in somora, %d in the baseline.", len(notes), status.Chunks, theirChunks)

	// The idle rows need the searches too: memory counts once the index has been used.
	log.Print("timing search")
	where := fmt.Sprintf("%d chunks", s.chunks)
	if err := s.search(ctx, where, ours, theirs, queries, 10*time.Millisecond); err != nil || !s.wants("idle") {
		return err
	}
	log.Printf("idling for %s", s.idle)
	return s.rest(ctx, where, ours, theirs)
}
