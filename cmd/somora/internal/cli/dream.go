package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/dreams"
)

func (a *app) dream() *cobra.Command {
	var (
		req    dreams.Request
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "dream rem|deep|lucid",
		Short: "Run a dream now",
		Long: `The service runs dreams by itself; this runs one now, with or without it.

  rem    reads what is new in conversations, and proposes facts to remember
  deep   files the agents' memory notes in the wiki
  lucid  checks the wiki for dead links, twins and contradictions`,
		Example: `  somora dream rem
  somora dream deep --dry-run`,
		ValidArgs: []string{"rem", "deep", "lucid"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if args[0] = strings.ToLower(args[0]); cobra.OnlyValidArgs(cmd, args) == nil {
					return nil
				}
			}
			return errors.New("name one dream: rem, deep or lucid")
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				return a.runDream(ctx, owner, args[0], req, asJSON)
			})
		},
	}
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "ask the model and say what would happen, but write nothing")
	cmd.Flags().BoolVar(&req.Force, "force", false, "look again at what was read, skipped or checked before")
	cmd.Flags().StringVar(&req.Agent, "agent", "", "only this agent's sessions or memory")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

func (a *app) runDream(ctx context.Context, owner *service.Link, phase string, req dreams.Request, asJSON bool) error {
	stopWaiting, shownAt := a.showWaiting(ctx, owner.Client), time.Now()
	req.Watch = func(p dreams.Progress) {
		stopWaiting()
		now := step{strings.TrimSpace(phase + " " + p.What), "done", int64(p.Done), int64(p.Total)}
		if a.err.terminal {
			a.err.setBar(now.text(true))
		} else if time.Since(shownAt) >= plainTick {
			a.err.printf("%s\n", now.text(false))
			shownAt = time.Now()
		}
	}
	report, err := owner.Dream(ctx, phase, req)
	stopWaiting()
	a.err.setBar("")
	if report.Phase == "" {
		return err
	}
	if asJSON {
		err = cmp.Or(err, a.out.json(report))
	} else {
		a.printDream(report)
	}
	if err == nil && len(report.Problems) > 0 {
		err = fmt.Errorf("%s could not be done, and the next run tries again", count(len(report.Problems), "item"))
	}
	return err
}

func (a *app) printDream(report dreams.Report) {
	for _, line := range report.Lines {
		a.out.printf("%s\n", line)
	}
	for _, problem := range report.Problems {
		a.err.printf("%s\n", oneLine(problem))
	}
	if report.Summary != "" || len(report.Problems) == 0 {
		a.out.printf("%s\n", dreamSummary(report))
	}
	if report.Calls > 0 {
		a.err.printf("%s, %s.\n", count(report.Calls, "model call"), count(report.Tokens, "token"))
	}
	switch {
	case report.DryRun:
		a.err.printf("This was a dry run: nothing was written.\n")
	case report.Run != "":
		a.out.printf("To take it back: somora undo %s\n", report.Run)
	case report.Proposed > 0:
		a.err.printf("Tick what is right in the review note; `somora review` lists it.\n")
	}
}

func dreamSummary(report dreams.Report) string {
	if report.Summary == "" && report.Run != "" { // as when the wiki's index has followed the user's edits
		return "Nothing new; somora only brought its own notes up to date."
	}
	return cmp.Or(report.Summary, "Nothing to do.")
}
