package builder

import (
	"context"
	"fmt"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// A claim keeps other builders out of a folder, those above it and those in it,
// for the length of a turn.
type claim struct {
	folder string
	holder string // the builder's session, also in its helper's claim
	since  time.Time
	free   chan struct{}
}

// lock waits until the turn's project is free. A helper shares its builder's claim.
func (b *Shop) lock(ctx context.Context, s *agents.Scene, helper bool) error {
	if s.Dry {
		return nil
	}
	own := &claim{folder: s.Turn.Project, holder: s.Turn.Agent + "/" + s.Turn.Session, free: make(chan struct{})}
	for job := s.Job; helper && offer.Sub(job); {
		parent, _ := b.opts.Inbox.Record(job.Parent)
		job, own.holder = parent.Order, parent.Agent+"/"+parent.Session
	}
	for {
		other := b.take(s.Job.ID, own, helper)
		if other == nil {
			b.announce(s.Turn.Agent, s.Turn.Session, phaseOf(s))
			return nil
		}
		if b.asked(other.holder, s.Job) {
			return fmt.Errorf("%w: %s is locked by %s, which has asked for this work; do it there, or use another folder", tool.ErrRefused, own.folder, other.holder)
		}
		why := fmt.Sprintf("Waiting for %s, which is at work in %s", other.holder, other.folder)
		b.opts.Team.Events.Publish(event.Event{Type: event.Status, Agent: s.Turn.Agent, Session: s.Turn.Session, Turn: s.Job.ID, Text: why})
		b.locked.Store(s.Job.ID, why)
		b.opts.Changed()
		resume := inbox.Yield(ctx)
		select {
		case <-other.free:
		case <-ctx.Done():
		}
		b.locked.Delete(s.Job.ID)
		b.opts.Changed()
		if resume(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// LockedOut says for whom a job waits, or "" if no lock is in its way.
func (b *Shop) LockedOut(job string) string {
	why, _ := b.locked.Load(job)
	text, _ := why.(string)
	return text
}

// asked reports whether a session is above a job, and so may be waiting for it.
func (b *Shop) asked(holder string, job inbox.Job) bool {
	for job.Parent != "" {
		parent, _ := b.opts.Inbox.Record(job.Parent)
		if job = parent.Order; job.Agent+"/"+job.Session == holder {
			return true
		}
	}
	return false
}

// take makes a claim, or returns one that is in its way.
func (b *Shop) take(job string, own *claim, helper bool) *claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, other := range b.claims {
		if !helper && other.holder != own.holder && (vault.Holds(other.folder, own.folder) || vault.Holds(own.folder, other.folder)) {
			return other
		}
	}
	own.since, b.claims[job] = time.Now(), own
	return nil
}

func (b *Shop) release(s *agents.Scene, _ *agents.Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if own := b.claims[s.Job.ID]; own != nil {
		delete(b.claims, s.Job.ID)
		close(own.free)
	}
}
