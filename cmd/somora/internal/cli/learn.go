package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/rem"
)

func (a *app) learn() *cobra.Command {
	var (
		req dreams.Request
		yes bool
	)
	cmd := &cobra.Command{
		Use:   "learn FOLDER",
		Short: "Propose facts from notes that you already have",
		Long: `Have a model read the notes in a folder of the vault, and propose their lasting
facts in a review note. It says first what that will cost, and asks. Stop it at
any time: the next run goes on from there, and reads only what has changed.`,
		Example: `  somora wiki learn People
  somora wiki learn . --yes`,
		Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Folders),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Folder = args[0]
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				stop := a.showWaiting(ctx, owner.Client)
				plan, err := owner.PlanLearning(ctx, req)
				if stop(); err != nil {
					return err
				}
				if a.printLearning(plan); plan.Notes == 0 {
					return nil
				}
				if !yes && !a.confirm(ctx, "Read them?") {
					return usagef("nothing was read; agree to the cost with --yes")
				}
				return a.runDream(ctx, owner, rem.LearnPhase, req, false)
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "agree to the cost without being asked")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "ask the model and say what it would propose, but write nothing")
	cmd.Flags().BoolVar(&req.Force, "force", false, "also read the notes that were read before")
	cmd.Flags().StringVar(&req.Agent, "agent", "", "the agent whose memory takes the facts (default: the coordinator)")
	return cmd
}

func (a *app) printLearning(plan rem.Plan) {
	if plan.Notes == 0 {
		a.out.printf("There is nothing to read in %s.\n", plan.Folder)
	} else {
		a.out.printf("%s to read in %s: %s.\n", count(plan.Notes, "note"), plan.Folder, plan.Estimate)
	}
	var left []string
	for i, n := range []int{plan.Done, plan.Private, plan.Clippings, plan.Large} {
		if n > 0 {
			left = append(left, fmt.Sprint(n, " ", []string{"read before", "private (the model is not local)", "clipped from the web", "over 1 MB"}[i]))
		}
	}
	if len(left) > 0 {
		a.out.printf("Left out: %s.\n", strings.Join(left, ", "))
	}
}
