package cli

import (
	"context"

	"github.com/somora/somora/cmd/somora/internal/server"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/cmd/somora/internal/chat"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) tasks() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "tasks [NAME]",
		Short: "List the team's tasks, or show one",
		Long: `List the open tasks with their owners and what they wait for, or show one with
its result. Tasks are the notes in the agents' _tasks folder; somora serve starts
each once it has an owner and all that it depends on is done.`,
		Example: `  somora tasks
  somora tasks add "Compare heat pumps" --owner researcher
  somora tasks add "Write it up" --owner writer --after "Compare heat pumps"
  somora tasks set "Write it up" --status cancelled`,
		Args: named(0, 1), ValidArgsFunction: first((*service.Peek).Tasks),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that are done or cancelled")
	add := a.changesTask(true, &cobra.Command{
		Use: "add NAME [TEXT]", Short: "Write a new task",
		Example: `  somora tasks add "Compare heat pumps" "Three makers, with prices." --owner researcher`,
	})
	set := a.changesTask(false, &cobra.Command{
		Use: "set NAME [TEXT]", Short: "Change a task, or add text to it", ValidArgsFunction: first((*service.Peek).Tasks),
		Example: `  somora tasks set "Compare heat pumps" "Leave out air-to-air." --status todo`,
	})
	cmd.AddCommand(add, set)
	return shows(a, cmd, func(ctx context.Context, c call) (any, error) {
		if len(c.args) == 1 {
			return c.Task(ctx, c.args[0])
		}
		return c.Tasks(ctx)
	}, func(reply any) {
		if t, one := reply.(task.Task); one {
			a.printTask(t, true)
		} else if rows, none := chat.TaskRows(reply.(server.Tasks).Tasks, all); len(rows) > 0 {
			a.out.columns(rows)
		} else {
			a.out.printf("%s\n", none)
		}
	})
}

func (a *app) changesTask(create bool, cmd *cobra.Command) *cobra.Command {
	var change task.Change
	cmd.Args = named(1, 2)
	cmd.Flags().StringVar(&change.Owner, "owner", "", "the agent or teammate, by `name`, who does it")
	cmd.Flags().StringVar(&change.Status, "status", "", "its `status`: todo (also to run it again), draft, done, failed or cancelled")
	cmd.Flags().StringArrayVar(&change.DependsOn, "after", nil, "a `task` that must be done first; repeat for several")
	return shows(a, cmd, func(ctx context.Context, c call) (task.Task, error) {
		change.Name, change.Text = c.args[0], append(c.args, "")[1]
		return c.ChangeTask(ctx, change, create)
	}, func(t task.Task) { a.printTask(t, t.Status == task.Failed) })
}

func (a *app) printTask(t task.Task, whole bool) {
	rows, _ := chat.TaskRows([]task.Task{t}, true)
	if a.out.columns(rows); whole {
		a.out.printf("%s\n\n%s\n", oneLine(t.Path), t.Text)
	}
}
