package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/wiki/migrate"
)

// A migration is the commands' hold on one, by its id.
type migration struct {
	*app
	client *client.Client
	id     string
	asJSON bool
}

func (a *app) migrate() *cobra.Command {
	m := &migration{app: a}
	cmd := m.command("migrate", "Move a grown wiki onto the folder template", m.guide)
	group(cmd).ValidArgsFunction = nil
	cmd.Long = `Move a grown wiki onto the folder template, with no broken link.

On its own, the command leads you through the steps: plan, judge, approve, dry
run, run. Nothing moves until you type "` + migrate.Phrase + `", and undo takes it all back.
Each step is also a subcommand. Without an ID, it means the newest plan.`
	cmd.Example = `  somora wiki migrate
  somora wiki migrate plan
  somora wiki migrate judge --rules
  somora wiki migrate approve --action move --action relink --twins
  somora wiki migrate dry-run
  somora wiki migrate run --confirm "` + migrate.Phrase + `"`

	plan := m.command("plan", "Read the wiki and write plan.md; print the plan's id last", m.plan)
	plan.Args, plan.ValidArgsFunction = cobra.NoArgs, nil

	var options migrate.JudgeOptions
	judge := m.command("judge [ID]", "Have a model, or the rules, say where each page belongs", func(ctx context.Context) error {
		if !options.Rules {
			if err := m.estimate(ctx, options); err != nil {
				return err
			}
		}
		return m.showStatus(false)(m.judge(ctx, options))
	})
	judge.Flags().BoolVar(&options.Rules, "rules", false, "call no model: take the moves that the rules propose")
	judge.Flags().IntVar(&options.BatchSize, "batch-size", 0, "`pages` in one call to the model (default 25)")

	var pages bool
	status := m.command("status [ID]", "Show the groups and what is approved", func(ctx context.Context) error {
		return m.showStatus(pages)(m.status(ctx))
	})
	status.Flags().BoolVar(&pages, "pages", false, "list the pages of each group")

	var confirm string
	run := m.command("run [ID] --confirm \""+migrate.Phrase+"\"", "Back the wiki up and carry out what is approved", func(ctx context.Context) error {
		if !migrate.Confirms(confirm) {
			return usagef("nothing has moved: add --confirm %q", migrate.Phrase)
		}
		return m.showReport(m.execute(ctx, confirm))
	})
	run.Flags().StringVar(&confirm, "confirm", "", "the `words` \""+migrate.Phrase+"\"")

	cmd.AddCommand(plan, judge, status, m.approveCommand(),
		m.command("dry-run [ID]", "Write dry-run.md: all that the run would do", func(ctx context.Context) error {
			return m.showReport(m.execute(ctx, ""))
		}),
		run,
		m.command("undo [ID]", "Make the wiki what it was before the run", m.undoRun),
		m.command("relink [ID]", "Point links that were left behind at the moved pages", m.relink))
	for _, sub := range cmd.Commands() {
		sub.Example = "  somora wiki migrate " + sub.Name() + map[string]string{
			"judge": " --rules", "status": " --pages", "run": ` --confirm "` + migrate.Phrase + `"`, "undo": " 20260301-091500",
			"approve": " --action move --twins\n  somora wiki migrate approve --group move:people --without contacts/Anna",
		}[sub.Name()]
		sub.Flags().BoolVar(&m.asJSON, "json", false, "print the reply as JSON")
	}
	return cmd
}

func (m *migration) command(use, short string, do func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: named(0, 1), ValidArgsFunction: first((*service.Peek).Migrations)}
	return m.calls(cmd, func(ctx context.Context, c call) error {
		m.client, m.id = c.Client, append(c.args, "latest")[0]
		return do(ctx)
	})
}

func (m *migration) approveCommand() *cobra.Command {
	var body server.Approve
	var twins, all, dismiss bool
	cmd := m.command("approve [ID]", "Approve or dismiss groups, by ticking the review note", func(ctx context.Context) error {
		if all {
			body.Action = server.Names{migrate.Move, migrate.Fold, migrate.Unite, migrate.Relink}
		} else if twins {
			body.Action = append(body.Action, migrate.Unite)
		}
		if dismiss {
			body.Status = migrate.Dismissed
		}
		return m.showStatus(false)(m.approve(ctx, body))
	})
	flags := cmd.Flags()
	flags.StringSliceVar((*[]string)(&body.Action), "action", nil, "every group of an `action`: move, fold, or relink for your notes outside the wiki")
	flags.StringArrayVar((*[]string)(&body.Groups), "group", nil, "one group by its `key`, such as move:people")
	flags.BoolVar(&twins, "twins", false, "every union of pages with the same name")
	flags.BoolVar(&all, "all", false, "every group")
	flags.StringArrayVar((*[]string)(&body.Strike), "without", nil, "leave a `page` out of its group")
	flags.StringArrayVar((*[]string)(&body.Restore), "with", nil, "take a `page` that was left out back in")
	flags.BoolVar(&dismiss, "dismiss", false, "dismiss them instead")
	return cmd
}

func (m *migration) route(more ...string) string {
	return client.Path(slices.Concat([]string{"wiki", "migration", "plans", m.id}, more)...)
}

// postWaiting shows how far the migration is until the reply comes.
func postWaiting[T any](ctx context.Context, m *migration, path string, body any) (*T, error) {
	defer m.showSteps(ctx, func(ctx context.Context) (step, error) {
		p, err := client.Get[migrate.Progress](ctx, m.client, "/wiki/migration/progress")
		return step{p.Stage, "pages", int64(p.Done), int64(p.Total)}, err
	})()
	return client.Post[*T](ctx, m.client, path, body)
}

func (m *migration) status(ctx context.Context) (*migrate.Status, error) {
	return client.Get[*migrate.Status](ctx, m.client, m.route())
}

func (m *migration) newPlan(ctx context.Context) (*migrate.Plan, error) {
	p, err := client.Post[*migrate.Plan](ctx, m.client, "/wiki/migration/plan", nil)
	if err == nil {
		m.id = p.ID
	}
	return p, err
}

func (m *migration) plan(ctx context.Context) error {
	p, err := m.newPlan(ctx)
	if err != nil {
		return err
	} else if m.asJSON {
		return m.out.json(p)
	}
	m.printLines(p.Lines())
	m.out.printf("The plan is in %s\n", p.File)
	if p.Advice == "" {
		m.err.printf("Next: somora wiki migrate judge %s\n", p.ID)
	}
	m.out.printf("%s\n", p.ID)
	return nil
}

// estimate says what the model would cost, before it is called.
func (m *migration) estimate(ctx context.Context, o migrate.JudgeOptions) error {
	e, err := client.Post[migrate.Estimate](ctx, m.client, m.route("estimate"), o)
	if err != nil {
		return err
	}
	if e.Judged > 0 {
		m.err.printf("Judged already: %s.\n", count(e.Judged, "page"))
	}
	if e.Pages > 0 {
		m.err.printf("To judge %s: %s.\nEach fold that you then approve takes one more call, two at most.\n", count(e.Pages, "page"), e.Cost)
	}
	if e.Private > 0 {
		m.err.printf("The model is not local, so the rules judge %s.\n", count(e.Private, "private page"))
	}
	return nil
}

func (m *migration) judge(ctx context.Context, o migrate.JudgeOptions) (*migrate.Status, error) {
	st, err := postWaiting[migrate.Status](ctx, m, "/wiki/migration/refine", server.Refine{ID: m.id, Wait: true, JudgeOptions: o})
	if err != nil && !o.Rules && slices.Contains([]int{exitFailed, exitHeld, exitProvider}, exitCode(err)) {
		err = fmt.Errorf("%w\nThe verdicts so far are kept: the same command goes on from there", err)
	}
	return st, err
}

func (m *migration) approve(ctx context.Context, body server.Approve) (*migrate.Status, error) {
	return client.Post[*migrate.Status](ctx, m.client, m.route("approve"), body)
}

// execute is a dry run without the words.
func (m *migration) execute(ctx context.Context, confirm string) (*migrate.Report, error) {
	return postWaiting[migrate.Report](ctx, m, m.route("execute"), server.Execute{DryRun: new(confirm == ""), Confirm: confirm})
}

func (m *migration) relink(ctx context.Context) error {
	r, err := postWaiting[migrate.Report](ctx, m, m.route("relink"), nil)
	if err != nil {
		return err
	} else if m.asJSON {
		return m.out.json(r)
	}
	if len(r.Lines()) == 0 {
		m.out.printf("Every link leads to its page; nothing was changed.\n")
	}
	m.printOutcome(r)
	m.adviseRelink(r)
	return nil
}

func (m *migration) undoRun(ctx context.Context) error {
	r, err := postWaiting[migrate.Restored](ctx, m, m.route("undo"), nil)
	switch {
	case err != nil:
		return err
	case m.asJSON:
		return m.out.json(r)
	case r.Earlier:
		m.out.printf("Migration %s was undone already.\n", r.ID)
		return nil
	}
	m.out.printf("The wiki is as it was before migration %s: %s, to the byte.\n", r.ID, count(r.Files, "file"))
	if len(r.Later) > 0 {
		m.out.printf("What was written since is kept in %s/, which search leaves out:\n", r.Aside)
	}
	for _, file := range r.Later {
		m.out.printf("  %s\n", file)
	}
	for _, skipped := range r.Skipped {
		m.out.printf("The links in %s were not put back: %s\n", skipped.Path, skipped.Reason)
	}
	return nil
}
