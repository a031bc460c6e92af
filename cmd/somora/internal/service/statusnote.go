package service

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/statusnote"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

const (
	// noteDelay gathers changes, so that a quick job is one rewrite of Status.md.
	noteDelay = time.Second
)

// statusChanged has Status.md brought up to date soon. Changes to files and
// jobs do that by themselves.
func (s *Service) statusChanged() {
	s.Changes.Notify()
	s.noteDue.Ring()
}

// openStatusNote has the host keep Status.md, also while it is paused.
func (s *Service) openStatusNote() error {
	s.onStatus(s.spendStatus)
	if s.host.serving && s.role.standby == nil {
		s.keepStatusNote()
	}
	return nil
}

func (s *Service) keepStatusNote() {
	var (
		records vault.Mirror
		count   atomic.Int64
		trouble atomic.Pointer[string]
	)
	s.onListing(func(l *vault.Listing) {
		records.Sync(l, s.isRecord)
		count.Store(int64(records.Len()))
		s.statusChanged()
	})
	s.onStatus(func(status *server.Status) {
		if cause := trouble.Load(); cause != nil {
			status.AddProblems("Status.md cannot be written", *cause)
		}
	})
	refresh := func() {
		if !s.synced.fired() || s.Vault.Writable() != nil {
			return
		}
		before := trouble.Swap(nil)
		if err := s.writeStatusNote(int(count.Load())); err != nil {
			if trouble.Store(new(err.Error())); before == nil {
				s.Log.Warn("cannot write Status.md", "cause", err)
			}
		}
	}
	s.Inbox.Subscribe(func(inbox.Work) { s.statusChanged() })
	s.run(func(ctx context.Context) error {
		var filling sync.WaitGroup
		defer filling.Wait()
		var waiting atomic.Bool
		for await(ctx, s.synced) == nil {
			select {
			case <-s.noteDue:
			case <-ctx.Done():
			}
			if pause(ctx, noteDelay) != nil {
				break
			}
			// The index tells nobody when it is done.
			if index := s.Index.Status(); index.Vectors == recall.VectorsFilling && index.Reason == "" && !waiting.Swap(true) {
				filling.Go(func() {
					err := s.Index.WaitVectors(ctx)
					if waiting.Store(false); ctx.Err() == nil || err == nil {
						s.statusChanged()
					}
				})
			}
			refresh()
		}
		return nil
	})
	s.onClose(func() error {
		if s.host.life.Err() != nil { // so that it shows nothing as running
			refresh()
		}
		return nil
	})
}

func (s *Service) writeStatusNote(records int) error {
	s.inherit() // before the note forgets it
	status, err := s.statusIn(s.life, statusnote.Phrases(s.config().Wiki.Language))
	if err != nil {
		return err
	}
	ledger, foreign := s.foreignLedger()
	if s.serving || !foreign { // a paused host has yet to act on its predecessor's
		ledger = statusnote.Ledger{
			Home: s.role.seat.HomeID(), Records: records, Open: len(status.Inbox.Running) + status.Inbox.Queued, Traces: s.Inbox.Traces(),
		}
	}
	return s.role.note.Refresh(status, ledger)
}

// spendStatus names the day, so that the line stays true after midnight.
func (s *Service) spendStatus(status *server.Status) {
	g := s.Team.Gate()
	if len(g.Config().Providers) == 0 {
		return
	}
	day, err := g.Today()
	if err != nil {
		status.AddProblems("Spend", err.Error())
		return
	}
	limit := fmt.Sprintf(status.Say("%d tokens"), day.Cap)
	if day.MoneyCap > 0 {
		limit = fmt.Sprintf("%.2f", day.MoneyCap)
	}
	if day.Calls > 0 {
		s.spent.Store(&spending{time.Now(), day})
	}
	spent := status.Say("nothing today")
	if last := s.spent.Load(); last != nil {
		calls := status.Say("1 call")
		if last.Calls > 1 {
			calls = fmt.Sprintf(status.Say("%d calls"), last.Calls)
		}
		spent = fmt.Sprintf(status.Say("%s: %s, %d paid tokens"), last.on.Format(status.Say("2 Jan")), calls, last.Tokens)
		if last.Money > 0 {
			spent += fmt.Sprintf(status.Say(" costing %.2f"), last.Money)
		}
	}
	status.AddRow("Spend", spent+status.Say("; the daily cap is ")+limit)
}

// spending is that of the latest day with a call.
type spending struct {
	on time.Time
	gate.Day
}
