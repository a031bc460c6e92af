package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault"
)

// openDreams comes after the team, and before the parts that add a phase.
func (s *Service) openDreams() error {
	var missed atomic.Bool // a run, while the vault was away
	s.Dreams = dreams.Open(dreams.Options{
		Home: s.Vault.Home(), Gate: s.Team.Gate(), Log: s.Log, Changed: s.statusChanged, Until: until,
		Ready: func(ctx context.Context) error {
			if err := s.Searchable(ctx, true); err != nil {
				return err
			}
			err := s.Vault.Check()
			missed.CompareAndSwap(false, err != nil)
			return err
		},
	})
	s.onListing(func(*vault.Listing) {
		if missed.Swap(false) {
			s.resumeDreams()
		}
	})
	if s.serving {
		s.run(s.Dreams.Serve)
	}
	s.onClose(func() error { // it waits for the runs that nobody else waits for
		_, err := s.Dreams.HoldOff(context.Background(), "somora is stopping")
		return err
	})
	s.onStatus(s.dreamStatus)
	return nil
}

// StartDream implements [server.Owner].
func (s *Service) StartDream(phase string, req dreams.Request) error {
	done, err := s.Busy()
	if err != nil {
		return err
	}
	if err = s.Dreams.Start(s.life, phase, req, done); err != nil {
		done()
	}
	return err
}

func (s *Service) dreamStatus(status *server.Status) {
	var lines, problems []string
	when, say := status.When, status.Say
	for _, state := range s.Dreams.States() {
		var parts []string
		switch {
		case state.Running != nil && state.Running.Total > 0:
			parts = append(parts, fmt.Sprintf(say("running, %d of %d"), state.Running.Done, state.Running.Total))
		case state.Running != nil:
			parts = append(parts, say("running"))
		case state.HeldOff != "":
			parts = append(parts, "waits while "+state.HeldOff)
		case state.Idle: // a time would have Status.md rewritten after each look
			parts = append(parts, say("nothing to do"))
		case !state.Next.IsZero() && s.serving:
			parts = append(parts, say("next: ")+when(state.Next))
		}
		if last := state.Last; last != nil {
			if last.Summary != "" {
				parts = append(parts, fmt.Sprintf(say("last: %s (%s)"), when(last.Ended), last.Summary))
			}
			for _, problem := range append(slices.Clone(last.Problems), last.Error) {
				if problem != "" {
					problems = append(problems, fmt.Sprintf("%s, %s: %s", state.Title, when(last.Ended), problem))
				}
			}
		}
		if len(parts) > 0 {
			lines = append(lines, state.Title+": "+strings.Join(parts, "; "))
		}
	}
	status.AddSection("Dreams", lines...)
	status.AddProblems("Dreams that did not finish", slices.Compact(problems)...)
}
