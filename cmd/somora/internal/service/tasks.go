package service

import (
	"fmt"
	"slices"

	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/mail"
	"github.com/somora/somora/agents/mate"
	roles "github.com/somora/somora/agents/role"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
)

// openTasks adds what builds on the crew: roles, builders, teammates, messages and tasks.
func (s *Service) openTasks() error {
	cfg := s.config()
	s.Roles = roles.New(s.Team, s.Review)
	s.Builders = builder.New(builder.Options{
		Vault: s.Vault, Team: s.Team, Crew: s.Crew, Inbox: s.Inbox, Ceiling: cfg.Tools, LoadFile: s.teamOptions.LoadFile, Tools: s.teamOptions.Tools,
		Changed: s.statusChanged,
	})
	s.Mates = mate.New(mate.Options{Home: s.Vault.Home(), Team: s.Team, Crew: s.Crew, Inbox: s.Inbox, Idle: cfg.Tasks.Idle(), Stopped: s.statusChanged})
	s.Mail = mail.New(s.Vault.Home(), s.Team, s.Crew, s.Mates)
	s.Tasks = task.New(task.Options{
		Vault: s.Vault, Team: s.Team, Crew: s.Crew, Inbox: s.Inbox, Mates: s.Mates, Config: cfg.Tasks,
		Log: s.Log, Serving: s.serving,
	})
	s.run(s.Tasks.Run)
	if s.serving {
		s.run(s.Mates.Run)
		s.onListing(s.Tasks.Sync)
	}
	s.onStatus(s.taskStatus)
	s.onStatus(s.builderStatus)
	return nil
}

func (s *Service) taskStatus(status *server.Status) {
	if s.Vault.Check() != nil {
		return
	}
	tasks, tasksErr := s.Tasks.Tally()
	mates, matesErr := s.Mates.List()
	messages, mailErr := s.Mail.Waiting("", "")
	var problems, alive, unread []string
	for _, err := range []error{tasksErr, matesErr, mailErr} {
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	count := tasks.Count
	if count[task.Todo]+count[task.Doing]+count[task.Failed] > 0 {
		status.AddRow("Tasks", fmt.Sprintf(status.Say("%d to do, %d under way, %d failed"), count[task.Todo], count[task.Doing], count[task.Failed]))
	}
	for _, m := range mates {
		if m.State != mate.Shutdown {
			alive = append(alive, fmt.Sprintf("%s, with %s: %s", m.Name, m.Agent, m.State))
		}
	}
	for _, m := range messages {
		unread = append(unread, fmt.Sprintf("for %s/%s, from %s", m.Agent, m.Session, m.From))
	}
	status.AddSection("Teammates", alive...)
	status.AddSection("Unread messages", unread...)
	status.AddProblems("Tasks that cannot start", append(problems, tasks.Problems...)...)
}

// builderStatus counts a turn that waits for its project as waiting, though it has begun.
func (s *Service) builderStatus(status *server.Status) {
	work := &status.Inbox
	work.Running = slices.DeleteFunc(work.Running, func(w inbox.Work) bool {
		waits := s.Builders.LockedOut(w.ID) != ""
		if waits {
			w.State = inbox.StateQueued
			work.Waiting, work.Queued = append(work.Waiting, w), work.Queued+1
		}
		return waits
	})
}
