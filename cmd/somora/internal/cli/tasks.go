package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/cmd/somora/internal/chat"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) tasks() *cobra.Command {
	var all, asJSON bool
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
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				if len(args) == 1 {
					t, err := owner.Task(ctx, args[0])
					if err != nil {
						return err
					}
					return a.showTask(t, asJSON, true)
				}
				list, err := owner.Tasks(ctx)
				if err != nil {
					return err
				}
				if asJSON {
					return a.out.json(list)
				}
				rows, none := chat.TaskRows(list.Tasks, all)
				if len(rows) == 0 {
					a.out.printf("%s\n", none)
					return nil
				}
				return a.out.styled(a.out.page().Columns(rows) + "\n")
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that are done or cancelled")
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(a.changeTask("add", "Write a new task", &asJSON), a.changeTask("set", "Change a task, or add text to it", &asJSON))
	return cmd
}

func (a *app) changeTask(verb, short string, asJSON *bool) *cobra.Command {
	var change task.Change
	cmd := &cobra.Command{
		Use: verb + " NAME [TEXT]", Short: short, Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			change.Name, change.Text = args[0], append(args, "")[1]
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				t, err := owner.ChangeTask(ctx, change, verb == "add")
				if err != nil {
					return err
				}
				return a.showTask(t, *asJSON, t.Status == task.Failed)
			})
		},
	}
	cmd.Flags().StringVar(&change.Owner, "owner", "", "the agent or teammate, by `name`, who does it")
	cmd.Flags().StringVar(&change.Status, "status", "", "its `status`: todo (also to run it again), draft, done, failed or cancelled")
	cmd.Flags().StringArrayVar(&change.DependsOn, "after", nil, "a `task` that must be done first; repeat for several")
	return cmd
}

func (a *app) showTask(t task.Task, asJSON, whole bool) error {
	if asJSON {
		return a.out.json(t)
	}
	rows, _ := chat.TaskRows([]task.Task{t}, true)
	if err := a.out.styled(a.out.page().Columns(rows) + "\n"); err != nil {
		return err
	}
	if whole {
		a.out.printf("%s\n\n%s\n", oneLine(t.Path), clean(t.Text))
	}
	return nil
}
