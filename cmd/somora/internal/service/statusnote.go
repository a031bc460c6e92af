package service

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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
	select {
	case s.noteDue <- struct{}{}:
	default:
	}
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
		records = map[string]bool{}
		count   atomic.Int64
		trouble atomic.Pointer[string]
	)
	s.onListing(func(l *vault.Listing) {
		maps.DeleteFunc(records, func(file string, _ bool) bool { return l.Gone(file) })
		for _, f := range l.Files {
			if s.isRecord(f.Path) {
				records[f.Path] = true
			}
		}
		count.Store(int64(len(records)))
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
	status, err := s.Status(s.life)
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
	limit := fmt.Sprintf("%d tokens", day.Cap)
	if day.MoneyCap > 0 {
		limit = fmt.Sprintf("%.2f", day.MoneyCap)
	}
	if day.Calls > 0 {
		text := fmt.Sprintf("%s: %d calls, %d paid tokens", time.Now().Format("2 Jan"), day.Calls, day.Tokens)
		if day.Money > 0 {
			text += fmt.Sprintf(" costing %.2f", day.Money)
		}
		s.spent.Store(new(strings.Replace(text, ": 1 calls", ": 1 call", 1)))
	}
	spent := "nothing today"
	if last := s.spent.Load(); last != nil {
		spent = *last
	}
	status.AddRow("Spend", spent+"; the daily cap is "+limit)
}
