package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/daemon"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) doctor() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that somora depends on, and say how to mend it",
		Long: `Check the settings, the service, the vault, the watcher, the embedding model, the
providers, the agents, their routines and the MCP servers. Providers are only
asked for their list of models, which spends nothing and sends no text.

The exit code is 1 if there is a problem, and 3 if the settings cannot be used.`,
		Example: `  somora doctor
  somora doctor --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, unusable, err := a.examine(cmd.Context())
			if err != nil {
				return err
			}
			problems := 0
			for _, check := range found.Checks {
				if check.Result == server.CheckProblem {
					problems++
				}
				if !asJSON {
					a.out.printf("%-9s%-11s%s\n", check.Result, oneLine(check.Topic)+" ", oneLine(check.Text))
				}
			}
			if asJSON {
				if err := a.out.json(found); err != nil {
					return err
				}
			}
			if unusable {
				return config.Errorf("the settings cannot be used; mend them, and run this again")
			} else if problems > 0 {
				return fmt.Errorf("found %s", count(problems, "problem"))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// examine checks what it can from outside, and asks the owner for the rest.
func (a *app) examine(ctx context.Context) (found server.Checks, unusable bool, err error) {
	home, err := config.FindHome()
	if err != nil {
		return found, false, err
	}
	running := service.ServedVault(ctx, home) != ""
	var outside, inside server.Checks
	examineService(&outside, home, running)
	err = a.withOwner(ctx, func(ctx context.Context, owner *service.Link) (err error) {
		inside, err = client.Post[server.Checks](ctx, owner.Client, "/doctor", nil)
		return err
	})
	switch unusable = err != nil && exitCode(err) == exitConfig; {
	case ctx.Err() != nil:
		return found, false, context.Cause(ctx)
	case unusable:
		found.Add("Settings", server.CheckProblem, err.Error())
	case err != nil:
		found.Add("Home", server.CheckProblem, err.Error())
	case !slices.ContainsFunc(inside.Checks, func(c server.Check) bool { return c.Topic == "Settings" }):
		found.Add("Settings", server.CheckOK, home.File())
	}
	found.Checks = slices.Concat(found.Checks, outside.Checks, inside.Checks)
	return found, unusable, nil
}

func examineService(c *server.Checks, home config.Home, running bool) {
	s, err := daemon.For(string(home))
	installed := err == nil && s.Installed()
	switch {
	case running && installed:
		c.Add("Service", server.CheckOK, "running")
	case running:
		c.Add("Service", server.CheckOK, "running; `somora service install` would start it at each login")
	case installed:
		c.Add("Service", server.CheckProblem, "installed, but not running; `somora service logs` may say why, and `somora service start` starts it")
	default:
		c.Add("Service", server.CheckNote, "not running, so requests and drops wait; run `somora serve`, or `somora service install`")
	}
	if !installed {
		return
	}
	saved, err := daemon.Environment(string(home))
	missing := slices.DeleteFunc(config.Variables(home), func(name string) bool { _, ok := saved[name]; return ok })
	if err != nil {
		c.Add("Service", server.CheckProblem, err.Error())
	} else if len(missing) > 0 {
		c.Add("Service", server.CheckProblem, "it lacks "+strings.Join(missing, ", ")+", which config.yaml uses; export that, and run `somora service install` again")
	}
}
