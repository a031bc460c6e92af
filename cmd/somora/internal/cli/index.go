package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) index() *cobra.Command {
	var rebuild bool
	cmd := a.calls(&cobra.Command{
		Use:   "index",
		Short: "Bring the index up to date, and wait until it is complete",
		Long: `Index what has changed, downloading the embedding model if need be. It returns
when keywords and vectors are complete, or says why vectors are off.`,
		Example: `  somora index
  somora index --rebuild`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c call) error {
		stop := a.showProgress(ctx, c.Client)
		status, err := c.Index(ctx, rebuild)
		stop()
		if err == nil {
			a.printIndexed(status)
		}
		return err
	})
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "forget the index and read every file again")
	return cmd
}
