package cli

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/server"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/inbox/review"
)

func (a *app) review() *cobra.Command {
	cmd := a.listsReviews(&cobra.Command{
		Use:   "review",
		Short: "Read and decide on what somora proposes",
		Long:  "Findings wait in the notes of the agents folder's _review/. These commands tick the same boxes.",
		Example: `  somora review list
  somora review show k3f9x
  somora review apply k3f9x-2
  somora review dismiss k3f9x`,
	})
	list := &cobra.Command{Use: "list", Short: "List the open findings, note by note", Example: "  somora review list --all", Args: cobra.NoArgs}
	return group(cmd, a.listsReviews(list), a.reviewShow(), a.reviewTick(false), a.reviewTick(true))
}

func (a *app) listsReviews(cmd *cobra.Command) *cobra.Command {
	all := cmd.Flags().Bool("all", false, "also list what was decided in the last 90 days")
	return shows(a, cmd, func(ctx context.Context, c call) (server.Reviews, error) { return c.Reviews(ctx, *all) }, func(reviews server.Reviews) {
		if len(reviews.Notes) == 0 {
			a.err.printf("Nothing waits for review.\n")
		}
		for _, n := range reviews.Notes {
			a.printReviewHead(n)
			for _, it := range n.Items {
				if *all || !it.State.Closed() {
					a.printFinding("  ", it)
				}
			}
		}
	})
}

func (a *app) reviewShow() *cobra.Command {
	return shows(a, &cobra.Command{
		Use: "show ID", Short: "Show a note's findings, or one of them, in full", Example: "  somora review show k3f9x-2",
		Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Findings),
	}, func(ctx context.Context, c call) (review.Note, error) { return c.Review(ctx, c.args[0]) }, func(n review.Note) {
		a.printReviewHead(n)
		for _, it := range n.Items {
			a.out.printf("\n")
			a.printFinding("", it)
			a.printFindingDetails(it)
		}
	})
}

func (a *app) reviewTick(dismiss bool) *cobra.Command {
	choice := review.Choice{Dismiss: dismiss}
	cmd := a.calls(&cobra.Command{
		Use: "dismiss ID...", Short: "Dismiss findings, or the rest of a note's", Example: "  somora review dismiss k3f9x-2 k3f9x-3",
		Args: named(1, math.MaxInt), ValidArgsFunction: each((*service.Peek).Findings),
	}, func(ctx context.Context, c call) error { return a.tickReviews(ctx, c.Link, choice, c.args) })
	if !dismiss {
		cmd.Use, cmd.Short = "apply ID...", "Apply findings, or all of a note's"
		cmd.Example = "  somora review apply k3f9x\n  somora review apply k3f9x-2 --text 'The boiler is from 2009.'"
		cmd.Flags().StringVar(&choice.Text, "text", "", "apply the finding with this `TEXT` in place of its own")
		cmd.Flags().StringArrayVar(&choice.Strike, "strike", nil, "leave the member with this `KEY` out of the group")
	}
	return cmd
}

func (a *app) tickReviews(ctx context.Context, owner *service.Link, choice review.Choice, ids []string) error {
	open := 0
	for _, choice.ID = range ids {
		n, err := owner.Tick(ctx, choice)
		if err != nil {
			return err
		}
		for _, it := range n.Items {
			if a.printFinding("", it); it.State == review.Pending {
				open++
			}
		}
	}
	if open > 0 {
		return fmt.Errorf("%s still open; `somora review apply ID` ticks one", count(open, "finding"))
	}
	return nil
}

func (a *app) printReviewHead(n review.Note) {
	a.out.printf("%s  %s (%d open)\n", n.ID, oneLine(n.Path), n.Open)
	if n.Problem != "" {
		a.out.printf("  %s\n", oneLine(n.Problem))
	}
}

func (a *app) printFinding(indent string, it review.Item) {
	a.out.printf("%s%s  %-9s  %s\n", indent, it.ID, it.State, oneLine(it.Title))
	if it.Outcome != "" {
		a.out.printf("%s    %s\n", indent, oneLine(it.Outcome))
	}
	if it.Run != "" {
		a.out.printf("%s    To take it back: somora undo %s\n", indent, it.Run)
	}
}

func (a *app) printFindingDetails(it review.Item) {
	for _, m := range it.Members {
		box := "[ ]"
		if m.Struck {
			box = "[-]"
		}
		a.out.printf("    %s %s (%s)\n", box, oneLine(m.Title), oneLine(m.Key))
	}
	for _, part := range []struct{ lead, text string }{{"    > ", it.Body}, {"    | ", it.Text}} {
		for line := range strings.Lines(clean(strings.TrimSpace(part.text))) {
			a.out.printf("%s%s\n", part.lead, strings.TrimSuffix(line, "\n"))
		}
	}
}
