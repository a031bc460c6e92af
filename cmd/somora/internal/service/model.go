package service

import (
	"context"
	"time"

	"github.com/somora/somora/recall/embed"
)

// What a command gives the model before it goes on with what there is.
const (
	loadWait = 10 * time.Second
	fillWait = 2 * time.Second
	// fillLimit is about as many passages as a laptop embeds within fillWait.
	fillLimit = 300
)

// modelLoading holds the model back while a command owns the home: `history`
// has no use for it, and `search` must not start a download.
type modelLoading struct {
	wanted      signal // someone will use it
	mayDownload signal
	missing     signal // it is not on disk
	settled     signal // a command has waited for it once
}

func newModelLoading() modelLoading {
	return modelLoading{newSignal(), newSignal(), newSignal(), newSignal()}
}

func (m modelLoading) allowDownload() {
	m.mayDownload.fire()
	m.wanted.fire()
}

// withheld tells whether vectors are off only for want of a download.
func (m modelLoading) withheld() bool { return m.missing.fired() && !m.mayDownload.fired() }

func (s *Service) openEmbedder(ctx context.Context, cfg embed.Config, progress func(embed.Progress)) (embed.Embedder, error) {
	if err := await(ctx, s.model.wanted); err != nil {
		return nil, err
	}
	if remote, ok := s.Team.Gate().Embedder(cfg.Model); ok {
		return embed.Remote(cfg.Model, remote.Model.Local, remote.Embed), nil
	}
	if !s.model.mayDownload.fired() && !embed.OnDisk(cfg.Model) {
		s.model.missing.fire()
		if err := await(ctx, s.model.mayDownload); err != nil {
			return nil, err
		}
	}
	return embed.Open(ctx, cfg, func(p embed.Progress) {
		s.model.missing.fire() // the runtime is, at least
		progress(p)
	})
}

func await(ctx context.Context, s signal) error {
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// readyModel lets a command use vectors if that takes only a moment: the model
// is on disk, and few passages have changed.
func (s *Service) readyModel(ctx context.Context) {
	if s.model.settled.fired() {
		return
	}
	defer s.model.settled.fire()
	s.model.wanted.fire()
	ctx, cancel := context.WithTimeout(ctx, loadWait)
	defer cancel()
	go func() {
		_ = await(ctx, s.model.missing) // either way the wait is over
		cancel()
	}()
	if s.Index.WaitModel(ctx) != nil || s.Index.Status().Unembedded > fillLimit {
		return
	}
	fill, cancelFill := context.WithTimeout(ctx, fillWait)
	defer cancelFill()
	_ = s.Index.WaitVectors(fill) // what has no vector yet is found by keyword
}
