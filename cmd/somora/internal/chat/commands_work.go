package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

func workCommands() []Command {
	return []Command{
		{Name: "attach", Args: "PATH|none", Help: "Add a text, PDF or image to the next message", Run: attachFile, Complete: paths},
		{Name: "steer", Args: "TEXT", Help: "Hand a message to the running turn", Run: func(ctx context.Context, c *Chat, text string) error {
			if text == "" {
				return errors.New("say what the turn should know, as in /steer look at last year too")
			}
			return c.send(ctx, text, new(true))
		}},
		{Name: "stop", Help: "Stop the running turn", Run: func(ctx context.Context, c *Chat, _ string) error {
			done, err := c.Abort(ctx, c.Lane())
			if err == nil && !done.Aborted {
				c.Say("Nothing is running.")
			}
			return err
		}},
		{Name: "queue", Args: "[rm N]", Help: "List what runs and waits, or take one out", Run: queue, Complete: Words("rm")},
		{Name: "bg", Help: "List background commands", Run: background},
		{Name: "recalled", Help: "Show the passages that were last recalled", Run: func(_ context.Context, c *Chat, _ string) error {
			var text string
			c.update(func() { text = c.recalled })
			c.Say("%s", cmp.Or(strings.TrimSpace(text), "Nothing has been recalled in this chat."))
			return nil
		}},
		{Name: "toollog", Args: "[N]", Help: "List the last tool calls, or show one in full", Run: toolLog},
		{Name: "tools", Help: "List this agent's tools", Run: tools},
		{Name: "skills", Help: "List the skills", Run: skills},
		{Name: "mcp", Help: "List the MCP servers", Run: servers},
	}
}

func attachFile(ctx context.Context, c *Chat, arg string) error {
	switch arg {
	case "":
		return errors.New("name a file, as in /attach quote.pdf; /attach none drops those attached")
	case "none":
		c.update(func() { c.files = nil })
		c.Say("Nothing is attached.")
		return nil
	}
	err := c.attach(ctx, typedPath(arg))
	if err == nil {
		c.Say("Your next message takes %s along.", fileNames(c.files))
	}
	return err
}

func paths(_ context.Context, _ *Chat, arg string) (found []string) {
	dir, start := filepath.Split(arg)
	entries, _ := os.ReadDir(typedPath(cmp.Or(dir, "."))) // no folder, no names
	for _, entry := range entries {
		if start != "" || entry.Name()[0] != '.' {
			found = append(found, dir+entry.Name()+flag(entry.IsDir(), string(filepath.Separator)))
		}
	}
	return found
}

func queue(ctx context.Context, c *Chat, arg string) error {
	work, err := c.SessionWork(ctx, c.Lane())
	if err != nil {
		return err
	}
	jobs := slices.Concat(work.Queued, work.Children)
	if work.Active != nil {
		jobs = slices.Insert(jobs, 0, *work.Active)
	}
	// A number means what it meant in the last list, however the queue has moved.
	if which, ok := strings.CutPrefix(arg, "rm"); ok {
		n, err := strconv.Atoi(strings.TrimSpace(which))
		if err != nil || n < 1 || n > len(c.listed) {
			return errors.New("/queue numbers the work; then /queue rm 2 takes the second out")
		}
		at := slices.IndexFunc(jobs, func(job inbox.Work) bool { return job.ID == c.listed[n-1] })
		if at < 0 {
			return errors.New("that has ended already")
		}
		if job := jobs[at]; job.State == inbox.StateRunning {
			_, err = c.Abort(ctx, server.Lane{Agent: job.Agent, Session: job.Session})
		} else {
			err = c.Dequeue(ctx, job.ID)
		}
		if err == nil {
			c.Say("Took out: %s", untitled(jobs[at].Title))
		}
		return err
	} else if arg != "" {
		return errors.New("enter /queue, or /queue rm N")
	}
	var rows [][]string
	c.listed = nil
	for i, job := range jobs {
		c.listed = append(c.listed, job.ID)
		rows = append(rows, []string{strconv.Itoa(i + 1), job.State, job.Agent + "/" + job.Session, dotted(untitled(job.Title), job.HeldFor)})
	}
	c.List(rows, "Nothing runs or waits in this session.")
	return nil
}

func (c *Chat) listToolbox(ctx context.Context, none string, rows func(server.Toolbox) [][]string) error {
	box, err := client.Get[server.Toolbox](ctx, c.Client, "/toolbox")
	if err == nil {
		c.List(rows(box), none)
	}
	return err
}

func background(ctx context.Context, c *Chat, _ string) error {
	return c.listToolbox(ctx, "No command runs in the background.", func(box server.Toolbox) (rows [][]string) {
		for _, job := range box.Jobs {
			rows = append(rows, []string{job.ID, job.State, job.Agent, job.Started.Local().Format("15:04"), job.Command})
		}
		return rows
	})
}

func skills(ctx context.Context, c *Chat, _ string) error {
	return c.listToolbox(ctx, "There are no skills. Each is a SKILL.md in a folder under the agents' _skills.", func(box server.Toolbox) (rows [][]string) {
		for _, skill := range box.Skills {
			rows = append(rows, []string{skill.Name, dotted(skill.Description, skill.Unavailable)})
		}
		return rows
	})
}

func servers(ctx context.Context, c *Chat, _ string) error {
	return c.listToolbox(ctx, "config.yaml names no MCP server.", func(box server.Toolbox) (rows [][]string) {
		for _, s := range box.Servers {
			rows = append(rows, []string{s.Name, s.State, dotted(s.Problem, strings.Join(s.Tools, ", "))})
		}
		return rows
	})
}

func tools(ctx context.Context, c *Chat, _ string) error {
	list, err := c.Tools(ctx, c.Lane().Agent)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, tool := range list.Tools {
		if !tool.Enabled {
			continue
		}
		if at := slices.IndexFunc(rows, func(row []string) bool { return row[0] == tool.Toolset }); at >= 0 {
			rows[at][1] += ", " + tool.Name
		} else {
			rows = append(rows, []string{tool.Toolset, tool.Name})
		}
	}
	c.List(rows, "This agent has no tools.")
	return nil
}

func toolLog(ctx context.Context, c *Chat, arg string) error {
	n, err := number(arg, 1)
	if err != nil {
		return err
	}
	page, err := c.ChatHistory(ctx, c.Lane(), historyRows)
	if err != nil {
		return err
	}
	var rows [][]string
	results := map[string]vault.SessionRow{}
	for _, row := range slices.Backward(page.Events) { // the latest is number 1
		if row.Kind == vault.RowToolResult {
			results[row.CallID] = row
		}
		if row.Kind != vault.RowToolCall {
			continue
		}
		end, ended := results[row.CallID]
		if arg != "" && len(rows)+1 == n {
			output := string(end.Output)
			_ = json.Unmarshal(end.Output, &output) // what is no string is shown as JSON
			c.Say("%s %s\n\n%s", row.Tool, row.Input, cmp.Or(end.Error, output, "It has no result."))
			return nil
		}
		state := cmp.Or(flag(!ended, "open"), flag(end.Error != "", "failed"), "done")
		rows = append(rows, []string{strconv.Itoa(len(rows) + 1), state, row.Tool, termtext.Page{Width: 80}.Line(termtext.Plain, string(row.Input))})
	}
	if arg != "" {
		return fmt.Errorf("there is no call %d; /toollog lists them", n)
	}
	rows = rows[:min(20, len(rows))]
	slices.Reverse(rows)
	c.List(rows, "No tool has been called lately in this session.")
	return nil
}
