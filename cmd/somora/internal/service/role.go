package service

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/cmd/somora/internal/hosting"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/statusnote"
	"github.com/somora/somora/vault"
)

// twinLook is how often a second home on the host's machine asks for its place.
const twinLook = 2 * time.Second

// A role says whether a service may act. It holds for the service's life: when
// Host.md or the pause changes it, all parts close and open again.
type role struct {
	seat *hosting.Seat
	note *statusnote.Keeper
	// standby says why another somora acts, and idle why this one does not,
	// which may also be a pause. Both are nil if it acts.
	standby, idle error
}

// takeRole comes before any write to the vault.
func (s *Service) takeRole() {
	s.role = role{seat: hosting.Open(s.Vault, s.host.serving), note: statusnote.Open(s.Vault, s.config().Privacy.LocalOnly.Covers)}
	s.onClose(s.role.seat.Close)
	s.role.standby, s.role.idle = s.lookAtRole()
	s.Vault.SetReadOnly(s.role.standby)
	if s.serving = s.host.serving && s.role.idle == nil; s.host.serving && !s.serving {
		s.Log.Warn(s.role.idle.Error())
	}
	if errors.Is(s.role.standby, hosting.ErrTwin) {
		s.run(func(ctx context.Context) error {
			for pause(ctx, twinLook) == nil {
				s.checkRole()
			}
			return nil
		})
	}
	s.onStatus(func(status *server.Status) {
		if host := s.role.seat.Host(); host.ID != "" {
			status.AddRow("Host", host.Name)
		}
		if s.role.idle != nil {
			status.Idle = s.role.idle.Error()
		}
	})
}

func (s *Service) lookAtRole() (standby, idle error) {
	if standby = s.role.seat.Look(); standby != nil {
		return standby, standby
	}
	if s.host.serving && s.Vault.Writable() == nil {
		if err := s.role.seat.Mend(); err != nil {
			s.Log.Warn("cannot write Host.md", "cause", err)
		}
	}
	if s.role.note.Paused() {
		return nil, fmt.Errorf("%w; untick the property `paused` in %s", server.ErrPaused, s.role.note.File())
	}
	return nil, nil
}

// followRole sees a listing before any part that could act on it.
func (s *Service) followRole(l *vault.Listing) {
	files := []string{s.role.seat.File(), s.role.note.File()}
	if slices.ContainsFunc(files, func(file string) bool {
		return l.Gone(file) || slices.ContainsFunc(l.Files, func(f vault.File) bool { return vault.IsVersionOf(f.Path, file) })
	}) {
		s.checkRole()
	}
}

// checkRole has the parts opened afresh if the role has changed.
func (s *Service) checkRole() {
	standby, idle := s.lookAtRole()
	if fmt.Sprint(idle) == fmt.Sprint(s.role.idle) {
		s.inherit()
		return
	}
	if standby != nil {
		s.Vault.SetReadOnly(standby)
	}
	if idle == nil {
		s.Log.Info("somora acts again")
	}
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	go func() {
		h := s.host
		h.changing.Lock()
		defer h.changing.Unlock()
		if h.current.Load() == s && h.life.Err() == nil {
			_ = h.reopen(s, s.config()) // which stops the host if it fails
		}
	}()
}

// foreignLedger returns the ledger of Status.md if another home wrote it.
func (s *Service) foreignLedger() (statusnote.Ledger, bool) {
	all := s.role.note.Ledgers()
	if len(all) == 0 {
		return statusnote.Ledger{}, false
	}
	return all[len(all)-1], all[len(all)-1].Home != s.role.seat.HomeID()
}

// inherit tells the inbox what other homes have run.
func (s *Service) inherit() {
	for _, ledger := range s.role.note.Ledgers() {
		if ledger.Home != s.role.seat.HomeID() {
			s.Inbox.Inherit(ledger.Traces)
		}
	}
}

// handOver fits the inbox to the role.
func (s *Service) handOver() error {
	s.Inbox.Suspend(s.role.idle)
	if !s.host.serving {
		return nil
	}
	s.inherit()
	if _, foreign := s.foreignLedger(); foreign || s.role.standby != nil {
		return s.Inbox.Abandon()
	}
	return nil
}

// TakeOver implements [server.Owner].
func (s *Service) TakeOver(confirmed bool) (server.TakenOver, error) {
	standby := s.role.seat.Look()
	result := server.TakenOver{From: s.role.seat.Host().Name, Warnings: []string{}}
	switch {
	case errors.Is(standby, hosting.ErrTwin):
		return result, standby
	case standby == nil && result.From != "":
		result.Already = true
		return result, nil
	}
	if err := s.Vault.Check(); err != nil {
		return result, err
	}
	if result.From != "" {
		result.Warnings = append(result.Warnings, s.unsynced()...)
		if listing, err := s.Vault.Scan(path.Join(s.Vault.AgentsDir(), "_review")); err == nil && slices.ContainsFunc(listing.Files, func(f vault.File) bool {
			return path.Base(path.Dir(f.Path)) == "_review"
		}) {
			result.Warnings = append(result.Warnings, "Open review notes can only be applied by "+result.From+"; tick or dismiss them first.")
		}
	}
	if len(result.Warnings) > 0 && !confirmed {
		return result, nil
	}
	s.Vault.SetReadOnly(nil)
	if err := s.role.seat.TakeOver(); err != nil {
		s.Vault.SetReadOnly(standby)
		return result, err
	}
	result.Done = true
	s.checkRole()
	return result, nil
}

// syncRemedy is for records that a sync service has not carried.
const syncRemedy = `Obsidian Sync skips .jsonl, .yaml and other unknown types unless "Sync all other types" is on, on each device`

// unsynced says what the host has that this machine lacks.
func (s *Service) unsynced() (warnings []string) {
	ledger, foreign := s.foreignLedger()
	if ledger.Home == "" {
		return []string{s.role.note.File() + " has not arrived, so it is not known what the host has run; wait for the sync to finish."}
	}
	listing, err := s.Vault.Scan(s.Vault.AgentsDir())
	if !foreign || err != nil {
		return nil
	}
	here := 0
	for _, f := range listing.Files {
		if s.isRecord(f.Path) {
			here++
		}
	}
	if here < ledger.Records {
		warnings = append(warnings, fmt.Sprintf("%d of the host's %d sessions, queues and settings files have not synced, so agents here would lack them; %s.",
			ledger.Records-here, ledger.Records, syncRemedy))
	}
	if ledger.Open > 0 {
		warnings = append(warnings, fmt.Sprintf("The host last reported running or waiting jobs (%d), whose answers would not arrive; let it finish.", ledger.Open))
	}
	return warnings
}

// isRecord tells the files of somora's that a sync of notes and media leaves out.
func (s *Service) isRecord(file string) bool {
	if ext := strings.ToLower(path.Ext(file)); ext != ".jsonl" && ext != ".yaml" {
		return false
	}
	place := s.Vault.Classify(file)
	return !place.Conflict && vault.Within(file, s.Vault.AgentsDir()) && place.Zone != vault.UserNote && !strings.Contains(file, "/inbox/")
}
