package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/server"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
)

// pathsShown is how many of a run's files `history` names.
const pathsShown = 3

func (a *app) history() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List what somora has written, the newest first",
		Long:  "List the runs of the last 90 days that changed the vault. `somora undo` takes one back.",
		Example: `  somora history
  somora history --limit 100 --json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "at most `N` runs")
	return shows(a, cmd, func(ctx context.Context, c call) (server.History, error) { return c.History(ctx, limit) }, a.printHistory)
}

func (a *app) printHistory(history server.History) {
	if len(history.Runs) == 0 {
		a.err.printf("somora has written nothing yet.\n")
	}
	for _, run := range history.Runs {
		if run.Undone {
			run.Title += " (undone)"
		}
		paths := strings.Join(run.Paths[:min(len(run.Paths), pathsShown)], ", ")
		if more := len(run.Paths) - pathsShown; more > 0 {
			paths += fmt.Sprintf(" and %d more", more)
		}
		a.out.printf("%s  %s  %s\n    %s\n", run.ID, run.Time.Local().Format("2006-01-02 15:04"), oneLine(run.Title), oneLine(paths))
	}
}

func (a *app) undo() *cobra.Command {
	return a.calls(&cobra.Command{
		Use:   "undo RUN",
		Short: "Take back what one run wrote",
		Long: `Take back a run from ` + "`somora history`" + `, named by its id or the start of it. Later
edits stay; a file whose later edits overlap the run's is left alone and named.
An undo is a run too, so it can be undone.`,
		Example: `  somora history
  somora undo k3f9x`,
		Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Runs),
	}, func(ctx context.Context, c call) error {
		result, err := c.Undo(ctx, c.args[0])
		if err != nil {
			return err
		}
		for _, path := range result.Restored {
			a.out.printf("Restored %s\n", oneLine(path))
		}
		for _, file := range result.Skipped {
			a.out.printf("Left %s: %s\n", oneLine(file.Path), file.Reason)
		}
		if result.UndoID != "" {
			a.out.printf("To bring it back: somora undo %s\n", result.UndoID)
		} else if len(result.Skipped) == 0 {
			a.out.printf("Nothing of %s was left to undo.\n", result.ID)
		}
		if len(result.Skipped) > 0 {
			return fmt.Errorf("%s of %s could not be restored", count(len(result.Skipped), "file"), result.ID)
		}
		return nil
	})
}
