package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/inbox/review"
)

func (a *app) review() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Read and decide on what somora proposes",
		Long:  "Findings wait in the notes of the agents folder's _review/. These commands tick the same boxes.",
		Example: `  somora review list
  somora review show k3f9x
  somora review apply k3f9x-2
  somora review dismiss k3f9x`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listReviews(cmd.Context(), false, false) },
	}
	cmd.AddCommand(a.reviewList(), a.reviewShow(), a.reviewTick(false), a.reviewTick(true))
	return cmd
}

func (a *app) reviewList() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open findings, note by note",
		Example: "  somora review list --all",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listReviews(cmd.Context(), all, asJSON) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list what was decided in the last 90 days")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) listReviews(ctx context.Context, all, asJSON bool) error {
	return a.withOwner(ctx, func(ctx context.Context, owner *service.Link) error {
		reviews, err := owner.Reviews(ctx, all)
		if err != nil {
			return err
		}
		if asJSON {
			return a.out.json(reviews)
		}
		if len(reviews.Notes) == 0 {
			a.err.printf("Nothing waits for review.\n")
		}
		for _, n := range reviews.Notes {
			a.printReviewHead(n)
			for _, it := range n.Items {
				if all || !it.State.Closed() {
					a.printFinding("  ", it)
				}
			}
		}
		return nil
	})
}

func (a *app) reviewShow() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a note's findings, or one of them, in full",
		Example: "  somora review show k3f9x-2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				n, err := owner.Review(ctx, args[0])
				if err != nil {
					return err
				}
				if asJSON {
					return a.out.json(n)
				}
				a.printReviewHead(n)
				for _, it := range n.Items {
					a.out.printf("\n")
					a.printFinding("", it)
					a.printFindingDetails(it)
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) reviewTick(dismiss bool) *cobra.Command {
	choice := review.Choice{Dismiss: dismiss}
	cmd := &cobra.Command{
		Use:     "dismiss ID...",
		Short:   "Dismiss findings, or the rest of a note's",
		Example: "  somora review dismiss k3f9x-2 k3f9x-3",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				return a.tickReviews(ctx, owner, choice, ids)
			})
		},
	}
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
