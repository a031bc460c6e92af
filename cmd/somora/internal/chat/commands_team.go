package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/mail"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/cmd/somora/internal/server"
)

func teamCommands() []Command {
	return []Command{
		{Name: "tasks", Args: "[all|NAME]", Help: "List the open tasks, or show one", Run: listTasks, Complete: Words("all")},
		{Name: "team", Args: "[ORDER NAME]", Help: "List teammates; approve, reject, tell or shutdown one", Run: teammates, Complete: Words("approve", "reject", "tell", "shutdown")},
		{
			Name: "inbox", Args: "[CHOICE]", Help: "Show messages from other conversations, or let them in", Run: messages,
			Complete: Words(mail.Once, mail.Allow, mail.Always, mail.Hold, mail.Discard),
		},
		{Name: "role", Args: "[AGENT|none]", Help: "Use another agent's instructions in this session", Run: role, Complete: Words("none")},
		{Name: "create-agent", Args: "JOB", Help: "Draft a new agent for review", Run: func(ctx context.Context, c *Chat, job string) error {
			if job == "" {
				return errors.New("describe its job, as in /create-agent check my drafts for unclear sentences")
			}
			return c.send(ctx, "/create-agent "+job, new(false))
		}},
		{Name: "project", Args: "[FOLDER]", Help: "Show or pin a builder's project", Run: project, Complete: paths},
		{Name: "go", Help: "Let a builder carry out its plan", Run: func(ctx context.Context, c *Chat, _ string) error {
			if _, err := c.Builder(ctx, c.Lane(), builder.Change{}); err != nil {
				return err
			}
			return c.send(ctx, "go", new(false))
		}},
		{Name: "plan", Help: "Send a builder back to planning", Run: func(ctx context.Context, c *Chat, _ string) error {
			return c.showBuilder(ctx, builder.Change{Phase: builder.Plan})
		}},
	}
}

// TaskRows lays out the open tasks, or all, and words an empty list.
func TaskRows(tasks []task.Task, all bool) (rows [][]string, none string) {
	for _, t := range tasks {
		if all || t.Status != task.Done && t.Status != task.Cancelled {
			rows = append(rows, []string{cmp.Or(t.Status, "?"), cmp.Or(t.Owner, "-"), dotted(t.Name, t.Why())})
		}
	}
	if len(tasks) > 0 {
		return rows, fmt.Sprintf("No task is open; %d ended.", len(tasks))
	}
	return rows, "There are no tasks. Write a note in the agents' _tasks folder, or run `somora tasks add`."
}

func listTasks(ctx context.Context, c *Chat, arg string) error {
	if arg != "" && arg != "all" {
		t, err := c.Task(ctx, arg)
		if err == nil {
			c.List(TaskRows([]task.Task{t}, true))
			c.Markdown(t.Text)
		}
		return err
	}
	list, err := c.Tasks(ctx)
	if err == nil {
		c.List(TaskRows(list.Tasks, arg == "all"))
	}
	return err
}

func teammates(ctx context.Context, c *Chat, arg string) error {
	order, rest, _ := strings.Cut(arg, " ")
	name, text, _ := strings.Cut(strings.TrimSpace(rest), " ")
	if order != "" && name == "" {
		return errors.New("name the teammate, as in /team approve scout")
	}
	list, err := c.Teammates(ctx, name, order, text)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, m := range list.Teammates {
		rows = append(rows, []string{m.Name, m.State, m.Agent + "/" + m.Session, dotted(m.Role, m.Reason)})
	}
	c.List(rows, "There are no teammates. Ask the coordinator to spawn one.")
	for _, m := range list.Teammates {
		if m.State == mate.Awaiting {
			c.Say("The plan of %s, for /team approve %[1]s or /team reject %[1]s REASON:", m.Name)
			c.Markdown(m.Plan)
		}
	}
	return nil
}

func messages(ctx context.Context, c *Chat, decision string) error {
	list, err := c.Messages(ctx, c.Lane(), decision)
	if err != nil {
		return err
	}
	for _, m := range list.Messages {
		c.Say("From %s, %s:\n%s", m.From, m.Sent.Local().Format("Jan 2 15:04"), m.Text)
	}
	if len(list.Messages) == 0 {
		c.Say("No message waits for this conversation.")
	} else {
		c.Say("Your next turn reads these. To start one for them: /inbox once, allow (in this conversation) or always. /inbox discard drops them.")
	}
	return nil
}

func role(ctx context.Context, c *Chat, name string) error {
	var set *server.Role
	if name != "" {
		set = &server.Role{Role: flag(!strings.EqualFold(name, "none"), name)}
	}
	now, err := c.Role(ctx, c.Lane(), set)
	if err == nil {
		c.Say("Role: %s.", cmp.Or(now.Role, "none"))
	}
	return err
}

// project takes a folder as the shell would, and else from the workspace.
func project(ctx context.Context, c *Chat, folder string) error {
	if here, err := filepath.Abs(typedPath(folder)); folder != "" && err == nil {
		if _, err := os.Stat(here); err == nil {
			folder = here
		}
	}
	return c.showBuilder(ctx, builder.Change{Project: folder})
}

func (c *Chat) showBuilder(ctx context.Context, change builder.Change) error {
	state, err := c.Builder(ctx, c.Lane(), change)
	if err == nil {
		c.Say("%s", dotted(cmp.Or(state.Project, state.Problem), "phase "+state.Phase, state.PlanPath))
	}
	return err
}

// choices words a builder's question, which the next message answers.
func choices(e event.Event) string {
	var options []string
	_ = json.Unmarshal(e.Input, &options) // without them, the question still stands
	for i, option := range options {
		e.Text += fmt.Sprintf("\n%d. %s", i+1, option)
	}
	return e.Text + "\nType a number, or your own answer."
}
