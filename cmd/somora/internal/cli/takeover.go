package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
)

func (a *app) takeover() *cobra.Command {
	var yes bool
	cmd := a.calls(&cobra.Command{
		Use:   "takeover",
		Short: "Make this machine the one that acts on a synced vault",
		Long: `Name this machine in Host.md. The machine that acted before only searches once
that note reaches it. If records have not synced or work is open there, this says
so and changes nothing without --yes.`,
		Example: `  somora service takeover
  somora service takeover --yes`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c call) error {
		result, err := client.Post[server.TakenOver](ctx, c.Client, "/takeover", server.TakeOver{Confirmed: yes})
		if err != nil {
			return err
		}
		for _, warning := range result.Warnings {
			a.err.printf("Warning: %s\n", warning)
		}
		switch {
		case result.Already:
			a.out.printf("This machine is the host already.\n")
		case !result.Done:
			return errors.New("nothing has changed; to take over all the same, add --yes")
		case result.From == "":
			a.out.printf("This machine is now the host.\n")
		default:
			a.out.printf("This machine is now the host. %s stops once Host.md reaches it, and keeps the history of its own runs.\n", result.From)
		}
		return nil
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "take over in spite of warnings")
	return cmd
}
