package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/skill"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/basics"
	"github.com/somora/somora/agents/tool/files"
	"github.com/somora/somora/agents/tool/mcp"
	"github.com/somora/somora/agents/tool/memory"
	"github.com/somora/somora/agents/tool/shell"
	"github.com/somora/somora/agents/tool/web"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
)

// openTools gives the team its tools and skills.
func (s *Service) openTools() error {
	cfg, home := s.config(), s.Vault.Home()
	key, err := s.Home.Key()
	if err != nil {
		return err
	}
	secrets := func() []string { return append(s.config().Keys(), key) }
	// Until the first listing is indexed, any note may be private.
	hasPrivate := func() bool { return !s.synced.fired() || s.Index.HasPrivate() }
	disk := files.New(files.Options{
		Vault: s.Vault, Config: cfg.Tools, LocalOnly: cfg.Privacy.LocalOnly, Secrets: secrets, HasPrivate: hasPrivate, Review: s.Review,
	})
	commands := shell.Options{
		Config: cfg.Tools, Home: home, Secrets: secrets, HasPrivate: hasPrivate,
		Confide: disk.Confide, Distrust: disk.Distrust, Distrusted: disk.Distrusted,
	}
	if s.serving {
		commands.Wake = s.wake
	}
	s.Files, s.Shell = disk, shell.New(commands)
	s.MCPClient = mcp.New(mcp.Options{Config: cfg.Tools.MCP, Home: home, Version: s.Version, Secrets: secrets, HasPrivate: hasPrivate, Confide: disk.Confide})
	s.Skills = skill.New(skill.Options{Vault: s.Vault, Config: cfg.Tools.Skills, LocalOnly: cfg.Privacy.LocalOnly, IsSet: cfg.Has})
	builtIn := tool.Lazy(func() tool.List {
		return slices.Concat(memory.Tools(s.Vault, s.Index, disk, secrets), disk.Tools(), basics.Tools(), web.Tools(cfg.Tools.Web), s.Shell.Tools())
	})
	o := &s.teamOptions
	o.Ceiling, o.LoadFile = cfg.Tools, disk.Load
	o.Tools = append(o.Tools, builtIn, s.MCPClient)
	o.Extensions = append(o.Extensions, agents.Extension{
		Tools: s.Skills, Slot: agents.SkillsSlot,
		Block: func(_ context.Context, scene *agents.Scene) string { return s.Skills.Prompt(scene.Turn) },
	})
	s.run(func(ctx context.Context) error {
		if await(ctx, s.synced) == nil {
			s.Shell.TellLost()
		}
		<-ctx.Done()
		s.Shell.Close()
		s.MCPClient.Close()
		return nil
	})
	s.onStatus(func(status *server.Status) { s.toolStatus(status, disk) })
	return nil
}

// wake tells an agent that its background command has ended.
func (s *Service) wake(j shell.Job, text string) {
	_, err := s.Inbox.Submit(inbox.Job{
		Agent: j.Agent, Session: j.Session, Parent: j.Parent, Origin: inbox.OriginWake, Background: true,
		Text: text, Frame: shell.WakeFrame, Private: j.Private, Untrusted: j.Untrusted,
	})
	if err != nil {
		s.Log.Warn("cannot tell an agent that its command has ended", "agent", j.Agent, "job", j.ID, "cause", err)
	}
}

func (s *Service) toolStatus(status *server.Status, disk *files.Files) {
	problems, servers, jobs := disk.Problems(), []string{}, []string{}
	if named := s.config().Tools.Shell.Agents; len(named) > 0 {
		row := strings.Join(named, ", ")
		if s.Shell.LocalOnly() {
			row += " (on local models only, because a command could read your private notes; see shell.remoteModels)"
		}
		status.AddRow("Shell", row)
		for _, name := range named {
			if !status.Away && !slices.ContainsFunc(s.Vault.Agents(), func(agent string) bool { return strings.EqualFold(agent, name) }) {
				problems = append(problems, fmt.Sprintf("shell.agents names %s, but no agent's folder is called that; correct config.yaml", name))
			}
		}
	}
	for _, server := range s.MCPClient.Status() {
		if server.Problem != "" {
			problems = append(problems, fmt.Sprintf("MCP server %s (%s): %s", server.Name, server.State, server.Problem))
		} else {
			servers = append(servers, server.Name+": "+server.State)
		}
	}
	for _, job := range s.Shell.Jobs() {
		if job.State == shell.Running {
			jobs = append(jobs, fmt.Sprintf("%s: job %s, since %s", job.Agent, job.ID, job.Started.Format("Jan 2 15:04")))
		}
	}
	status.AddSection("MCP servers", servers...)
	status.AddSection("Background commands", jobs...)
	status.AddProblems("Tools", problems...)
	status.AddProblems("Skills", s.Skills.Problems()...)
}
