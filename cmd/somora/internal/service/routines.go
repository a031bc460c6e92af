package service

import (
	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool/routines"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/inbox/routine"
)

// until is what routines and dreams wait with. It is replaced on a fake clock, which the system's timers do not follow.
var until = alarm.Until

func (s *Service) openRoutines() error {
	s.Team.Extend(agents.Extension{Tools: routines.New(s.Vault, s.Review)})
	runner := routine.New(routine.Options{Vault: s.Vault, Inbox: s.Inbox, Index: s.Index, Log: s.Log, Changed: s.statusChanged, Until: until})
	if s.serving {
		s.run(runner.Run)
		s.onListing(runner.Sync)
	}
	s.onStatus(func(status *server.Status) {
		var lines, problems []string
		for _, r := range runner.List(status.Say) {
			if r.Problem != "" {
				problems = append(problems, r.Path+": "+r.Problem)
			} else {
				lines = append(lines, r.Path+": "+r.State)
			}
		}
		status.AddSection("Routines", lines...)
		status.AddProblems("Routines that do not run", problems...)
	})
	return nil
}
