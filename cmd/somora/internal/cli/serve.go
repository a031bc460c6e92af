package cli

import (
	"context"
	"errors"
	"log"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) serve() *cobra.Command {
	var vaultDir string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch the vault and answer the requests in it",
		Long: `Watch the vault, keep it searchable, and answer requests in notes and files
dropped into an agent's inbox. The first run sets everything up. If another
somora holds this home, this one takes over. Ctrl-C stops it.`,
		Example: `  somora serve --vault ~/Notes    # the first time
  somora serve`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runServe(cmd.Context(), vaultDir) },
	}
	cmd.Flags().StringVar(&vaultDir, "vault", "", "the `folder` of the Obsidian vault; it is remembered")
	return cmd
}

func (a *app) runServe(ctx context.Context, vaultDir string) error {
	log.SetFlags(log.Ltime)
	slog.SetLogLoggerLevel(slog.LevelInfo)
	opts, done, err := a.serviceOptions(slog.Default().Handler())
	if err != nil {
		return err
	}
	return done(a.serveWith(ctx, opts, vaultDir))
}

func (a *app) serveWith(ctx context.Context, opts service.Options, vaultDir string) error {
	cfg, _, err := a.settings(ctx, opts.Home, vaultDir, "", false)
	if err != nil {
		return err
	}
	svc, err := service.Serve(ctx, opts, cfg, func() { a.err.printf("Waiting for a `somora run` to finish its turn.\n") })
	if err != nil {
		return err
	}
	a.out.printf("Serving %s at %s\n", cfg.Obsidian.Vault, svc.URL())
	opts.Log.Info("somora has started", "version", a.version)
	if svc.FirstRun() {
		a.welcome(opts.Home, cfg)
	}
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		a.reportFirstIndex(ctx, svc.Client())
	}()
	err = svc.Wait(ctx)
	<-reported
	if errors.Is(err, service.ErrTakenOver) {
		a.out.printf("Stopped: %v.\n", err)
		return nil
	}
	return err
}

// reportFirstIndex follows the indexing at the start, and then falls silent.
func (a *app) reportFirstIndex(ctx context.Context, c *client.Client) {
	stop := a.showProgress(ctx, c)
	status, err := c.Index(ctx, false)
	stop()
	if err == nil { // the service logs its own trouble
		a.printIndexed(status)
	}
}
