package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/daemon"
	"github.com/somora/somora/cmd/somora/internal/service"
)

// startWait is how long `service start` waits to hear from the service.
const startWait = 3 * time.Second

func (a *app) service() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Run somora in the background, from each login",
		Long: `Run somora as your own service: under systemd, launchd or the Windows Task
Scheduler. It needs no administrator. Each SOMORA_HOME has a service of its own.`,
		Example: `  somora service install
  somora service logs --follow`,
	}
	sub := func(name, short string, do func(context.Context, *daemon.Service) error) {
		cmd.AddCommand(&cobra.Command{
			Use: name, Short: short, Args: cobra.NoArgs, Example: "  somora service " + name,
			RunE: func(cmd *cobra.Command, _ []string) error {
				home, err := config.FindHome()
				if err != nil {
					return err
				}
				s, err := daemon.For(string(home))
				if err != nil {
					return err
				}
				return do(cmd.Context(), s)
			},
		})
	}
	sub("install", "Start somora now and at each login, with the keys of this terminal", a.installService)
	sub("uninstall", "Stop the service and remove it; notes, settings and history stay", a.uninstallService)
	sub("start", "Start the service", a.startService)
	sub("stop", "Stop the service until it is started, or until the next login", a.stopService)
	sub("restart", "Stop the service and start it again, as after an upgrade", a.restartService)
	sub("status", "Say whether the service runs; the exit code is 6 if not", a.serviceStatus)
	return group(cmd, a.serviceLogs(), a.takeover(), a.runService())
}

// prepare checks the settings as the service will see them, and saves its variables.
func (a *app) prepare(home config.Home, all bool) error {
	if err := daemon.LoadEnvironment(string(home), false); err != nil {
		return err
	}
	cfg, err := config.Load(home)
	if err == nil {
		err = cfg.Complete()
	}
	if err == nil {
		err = home.Create()
	}
	if err != nil {
		return err
	}
	for _, problem := range cfg.Problems {
		a.err.printf("Warning: %s\n", problem)
	}
	return daemon.SaveEnvironment(string(home), config.Variables(home), all)
}

func (a *app) installService(ctx context.Context, s *daemon.Service) error {
	program, err := daemon.Program()
	if err != nil {
		return err
	}
	home := config.Home(s.Home)
	if err := a.prepare(home, true); err != nil {
		return err
	}
	if err := stopCleanly(ctx, s); err != nil {
		return err
	}
	if err := s.Install(ctx, program); err != nil {
		return err
	}
	a.out.printf("Installed %s\n", s.File())
	saved, _ := daemon.Environment(s.Home) // prepare has just written it
	if names := slices.DeleteFunc(config.Variables(home), func(name string) bool { return saved[name] == "" }); len(names) > 0 {
		a.out.printf("It reads %s from %s, which only you can read. Install again when a key changes.\n", strings.Join(names, ", "), home.Path(daemon.EnvironmentFile))
	}
	if runtime.GOOS == "linux" {
		a.out.printf("To keep it running while you are logged out: loginctl enable-linger\n")
	}
	return a.reportStart(ctx, home)
}

// stopCleanly comes before the Task Scheduler's own stop, which kills.
func stopCleanly(ctx context.Context, s *daemon.Service) error {
	if runtime.GOOS != "windows" || !s.Installed() {
		return nil
	}
	return service.Stop(ctx, config.Home(s.Home))
}

func (a *app) uninstallService(ctx context.Context, s *daemon.Service) error {
	if !s.Installed() {
		a.out.printf("The service is not installed.\n")
		return nil
	}
	if err := stopCleanly(ctx, s); err != nil {
		return err
	}
	if err := s.Uninstall(ctx); err != nil {
		return err
	}
	if err := os.Remove(config.Home(s.Home).Path(daemon.EnvironmentFile)); err != nil && !os.IsNotExist(err) {
		return err
	}
	a.out.printf("Removed the service and its copy of your keys. Notes, settings and history stay.\n")
	return nil
}

func (a *app) startService(ctx context.Context, s *daemon.Service) error {
	if !s.Installed() {
		return daemon.ErrNotInstalled
	}
	if err := a.prepare(config.Home(s.Home), false); err != nil {
		return err
	}
	if err := s.Start(ctx); err != nil {
		return err
	}
	return a.reportStart(ctx, config.Home(s.Home))
}

func (a *app) reportStart(ctx context.Context, home config.Home) error {
	for deadline := time.Now().Add(startWait); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if service.ServedVault(ctx, home) != "" {
			return a.reportServing(ctx)
		}
	}
	a.err.printf("It does not answer yet; see `somora service status` and `somora service logs`.\n")
	return nil
}

func (a *app) reportServing(ctx context.Context) error {
	return a.withOwner(ctx, func(ctx context.Context, owner *service.Link) error {
		status, err := owner.Status(ctx)
		if err != nil {
			return err
		}
		a.out.printf("Serving %s at %s\n", status.Vault, status.URL)
		if status.Idle != "" {
			a.out.printf("It does no work: %s.\n", status.Idle)
		}
		return nil
	})
}

func (a *app) stopService(ctx context.Context, s *daemon.Service) error {
	if err := errors.Join(stopCleanly(ctx, s), s.Stop(ctx)); err != nil {
		return err
	}
	a.out.printf("Stopped the service.\n")
	return nil
}

func (a *app) restartService(ctx context.Context, s *daemon.Service) error {
	if !s.Installed() {
		return fmt.Errorf("%w, or replace a running `somora serve` by starting another", daemon.ErrNotInstalled)
	}
	// Whoever serves must be gone, or the report would be of that one.
	if err := errors.Join(service.Stop(ctx, config.Home(s.Home)), s.Stop(ctx)); err != nil {
		return err
	}
	return a.startService(ctx, s)
}

func (a *app) serviceStatus(ctx context.Context, s *daemon.Service) error {
	running := service.ServedVault(ctx, config.Home(s.Home)) != ""
	switch {
	case s.Installed():
		a.out.printf("Installed as %s\n", s.File())
	case running:
		a.out.printf("Not installed, but a `somora serve` runs.\n")
	default:
		return daemon.ErrNotInstalled
	}
	if !running {
		return errNotRunning
	}
	return a.reportServing(ctx)
}
