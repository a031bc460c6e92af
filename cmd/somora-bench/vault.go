package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"time"
)

// coldStart is somora after its first start on a vault, and how long that took.
type coldStart struct {
	*server
	product           somora
	index             indexStatus
	keywords, vectors time.Duration
}

func (s *speed) startCold(ctx context.Context, work string, vault *vaultCopy, probe string) (c coldStart, err error) {
	log.Printf("indexing %d notes with somora", len(vault.notes))
	if c.product, err = newSomora(s.binary, work, vault.dir); err != nil {
		return c, err
	}
	if c.server, err = c.product.serve(ctx); err != nil {
		return c, err
	}
	if err := c.awaitHits(ctx, probe, "keywords"); err != nil {
		return c, err
	}
	c.keywords = time.Since(c.started)
	if c.index, err = s.awaitVectors(ctx, c.server); err != nil {
		c.stop()
	}
	c.vectors = time.Since(c.started)
	return c, err
}

// coldIndex times both sides on a part of the vault, since the baseline would
// take most of the run's time over a large one.
func (s *speed) coldIndex(ctx context.Context, source, work string) error {
	vault, err := copyVault(source, filepath.Join(work, "vault"), s.indexFiles)
	if err != nil {
		return err
	}
	probes, err := drawQueries(vault.dir, vault.notes, probeShape+1)
	if err != nil {
		return err
	}
	// The baseline goes first, while the vault holds none of somora's own files.
	log.Printf("indexing %d notes with the baseline", len(vault.notes))
	theirs, built, err := baseline{python: s.python, work: work, vault: vault.dir, model: s.model.Info()}.serve(ctx)
	if err != nil {
		return err
	}
	theirTime := time.Since(theirs.started)
	theirs.stop()
	ours, err := s.startCold(ctx, work, vault, probes[probeShape])
	if err != nil {
		return err
	}
	ours.stop()
	s.versions = built.Versions
	part := fmt.Sprintf("%d notes", len(vault.notes))
	s.times("Cold index of "+part+", vectors complete", ours.vectors, theirTime, target{ratio: 2})
	s.times("Cold index of "+part+", CPU time", ours.cpuTime(), theirs.cpuTime(), target{})
	s.counts("Cold index of "+part+", tokens embedded", ours.index.Tokens, built.Tokens)
	s.times("Cold start until those are searchable by keyword (baseline: its full index)", ours.keywords, theirTime, target{ratio: 20})
	s.fact("Those %s hold %.1f MB: %d chunks in somora, %d in the baseline.", part, float64(vault.bytes)/1e6, ours.index.Chunks, built.Chunks)
	return vault.verify()
}

// onVault times the running service on the whole vault.
func (s *speed) onVault(ctx context.Context, source, work string) error {
	vault, err := copyVault(source, filepath.Join(work, "vault"), s.files)
	if err != nil {
		return err
	}
	queries, err := s.drawWorkload(vault.dir, vault.notes)
	if err != nil {
		return err
	}
	var base baseline
	var theirs *server
	var theirChunks int
	if s.wants("search", "restart") {
		// Its search reads every vector, so their values do not change its time.
		vectors, err := s.model.Passages(ctx, queries.warmUp)
		if err != nil {
			return err
		}
		base = baseline{s.python, work, vault.dir, s.model.Info(), filepath.Join(work, "vectors")}
		if theirs, theirChunks, err = s.loadBaseline(ctx, base, syntheticVectors{vectors}, vault.bytes/minSection+len(vault.notes)); err != nil {
			return err
		}
		defer theirs.stop()
	}
	ours, err := s.startCold(ctx, work, vault, queries.probe)
	if err != nil {
		return err
	}
	defer ours.stop()
	s.fact("On %d notes (%.1f MB) somora was searchable by keyword after %s, and had embedded %d tokens in %d chunks after %s.",
		len(vault.notes), float64(vault.bytes)/1e6, formatTime(ours.keywords), ours.index.Tokens, ours.index.Chunks, formatTime(ours.vectors))
	if theirs != nil {
		s.fact("The baseline searches %d chunks of those notes.", theirChunks)
	}

	for _, step := range []struct {
		row string
		run func() error
	}{
		{"search", func() error {
			return s.search(ctx, fmt.Sprintf("%d notes", len(vault.notes)), ours.server, theirs, queries, 0)
		}},
		{"command", func() error { return s.command(ctx, ours.product, queries.commands) }},
		{"save", func() error { return s.save(ctx, ours.server, vault) }},
		{"request", func() error { return s.request(ctx, ours.server, vault) }},
		{"restart", func() error { ours.stop(); theirs.stop(); return s.restart(ctx, ours.product, base, queries.probe) }},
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
