package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) index() *cobra.Command {
	var rebuild bool
	cmd := &cobra.Command{
		Use:   "index",
		Short: "Bring the index up to date, and wait until it is complete",
		Long: `Index what has changed, downloading the embedding model if need be. It returns
when keywords and vectors are complete, or says why vectors are off.`,
		Example: `  somora index
  somora index --rebuild`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				stop := a.showProgress(ctx, owner.Client)
				status, err := owner.Index(ctx, rebuild)
				stop()
				if err == nil {
					a.printIndexed(status)
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "forget the index and read every file again")
	return cmd
}
