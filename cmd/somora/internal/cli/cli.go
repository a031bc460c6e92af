// Package cli is somora's command line.
//
// Commands hold no logic of their own: they call the home's owner through a
// client and print what it says. Results go to standard output; progress and
// advice go to standard error. Without a terminal no command prompts. Each
// command has a file of its own, and one line in root.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
)

// Exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitConfig      = 3
	exitNotFound    = 4
	exitHeld        = 5
	exitInterrupted = 130
)

type app struct {
	version  string
	resident bool // the command stays until it is stopped
	out, err *console
	ran      bool   // the arguments were accepted
	asks     string // the agent that the command is for
}

// usageError is a mistake in how a command was called.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line and returns its exit code.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{version: version, out: newConsole(os.Stdout), err: newConsole(os.Stderr)}
	log.SetOutput(a.err)
	log.SetFlags(0)
	slog.SetLogLoggerLevel(slog.LevelWarn)

	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.err.setBar("")
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	a.err.printf("somora: %v\n", err)
	if _, misused := errors.AsType[usageError](err); misused || !a.ran {
		a.err.printf("See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitCode(err)
}

func exitCode(err error) int {
	if _, ok := errors.AsType[config.Error](err); ok {
		return exitConfig
	}
	if failure, ok := errors.AsType[*server.Error](err); ok {
		switch failure.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge:
			return exitUsage
		case http.StatusTooManyRequests:
			return exitHeld
		case http.StatusNotFound:
			return exitNotFound
		}
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     "somora",
		Version: a.version,
		Long: `somora gives an Obsidian vault a team of agents with a memory.

Settings and records live in $SOMORA_HOME, or ~/.somora.
Exit codes: 1 failed, 2 wrong usage, 3 wrong or missing settings, 4 not found,
5 held by a spend cap or usage limit.`,
		Example: `  somora serve --vault ~/Notes
  somora search boiler quote
  somora chat
  somora run what did we decide about the boiler`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.ran = true },
	}
	root.SetVersionTemplate("somora {{.Version}}\n")
	root.AddCommand(
		a.serve(),
		a.init(),
		a.index(),
		a.search(),
		a.chat(),
		a.web(),
		a.run(),
		a.compact(),
		a.agent(),
		a.status(),
		a.dream(),
		a.wiki(),
		a.review(),
		a.tasks(),
		a.trace(),
		a.history(),
		a.undo(),
		a.mcp(),
		a.service(),
		a.doctor(),
	)
	a.completeNames(root)
	return root
}

func (a *app) options() (service.Options, error) {
	home, err := config.FindHome()
	return service.Options{Home: home, Version: a.version, Log: slog.Default(), Asks: a.asks, Resident: a.resident}, err
}

// withOwner runs do with a link to the home's owner.
func (a *app) withOwner(ctx context.Context, do func(context.Context, *service.Link) error) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	link := service.Connect(opts)
	return errors.Join(do(ctx, link), link.Close(ctx))
}
