package cli

import (
	"errors"
	"log/slog"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/daemon"
	"github.com/somora/somora/cmd/somora/internal/logs"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) serviceLogs() *cobra.Command {
	var lines int
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use:     "logs",
		Short:   "Show the end of the log, which holds no key and no text of a note",
		Example: "  somora service logs --lines 200\n  somora service logs --follow --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if lines < 0 {
				return usagef("--lines must not be negative")
			}
			home, err := config.FindHome()
			if err != nil {
				return err
			}
			if _, err := os.Stat(logs.File(string(home))); err != nil {
				a.err.printf("There is no log yet; the service writes %s\n", logs.File(string(home)))
			}
			return logs.Tail(cmd.Context(), string(home), lines, follow, func(line string) {
				if !asJSON {
					line = logs.Plain(line) + "\n"
				}
				a.out.printf("%s", line)
			})
		},
	}
	cmd.Flags().IntVarP(&lines, "lines", "n", 50, "the last `N` lines")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on as the log grows")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the lines as they are stored")
	return cmd
}

// runService is what the system starts.
func (a *app) runService() *cobra.Command {
	var home string
	var kept bool
	cmd := &cobra.Command{
		Use: "run", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if home == "" {
				return usagef("this is for the system's service manager; use `somora serve`")
			}
			if runtime.GOOS == "windows" && !kept {
				return daemon.Keep(cmd.Context(), func() error { return daemon.RunSelf("service", "run", "--home", home, "--kept") })
			}
			err := errors.Join(daemon.LoadEnvironment(home, true), os.Setenv("SOMORA_HOME", home), logs.KeepCrashes(home))
			opts, done, failed := a.serviceOptions(nil)
			if failed != nil {
				return failed
			}
			if err != nil {
				opts.Log.Warn("cannot set the service up in full", "cause", err)
			}
			return done(a.serveWith(cmd.Context(), opts, ""))
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "the `folder` of the settings")
	cmd.Flags().BoolVar(&kept, "kept", false, "another process starts this one again if it fails")
	return cmd
}

// serviceOptions gives a `serve` its log. done records how it ended.
func (a *app) serviceOptions(also slog.Handler) (opts service.Options, done func(error) error, err error) {
	if opts, err = a.options(); err != nil {
		return opts, nil, err
	}
	secrets := service.Secrets(opts.Home)
	log, file := logs.Open(string(opts.Home), secrets, also)
	opts.Log = log
	return opts, func(err error) error {
		if err != nil && also == nil { // a terminal is told anyway
			log.Error("somora has stopped", "cause", err)
		} else if also == nil {
			log.Info("somora has stopped")
		}
		return errors.Join(err, file.Close())
	}, nil
}
