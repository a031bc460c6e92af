// Package cli is somora's command line.
//
// Commands hold no logic of their own: they call the home's owner through a
// client and print what it says. Results go to standard output; progress and
// advice go to standard error. Without a terminal no command prompts. Each
// command has a file of its own, and one line in root.
package cli

import (
	"cmp"
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/service"
)

type app struct {
	life     context.Context // ends with a signal
	version  string
	resident bool // the command stays until it is stopped
	out, err *console
	ran      bool   // the arguments were accepted
	asks     string // the agent that the command is for
}

// Main runs a command line and returns its exit code.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	// Caught, so that a closed pipe lets the home be given up in order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	writing, cannotWrite := context.WithCancelCause(ctx)
	defer cannotWrite(nil)

	a := &app{life: ctx, version: version, out: newConsole(os.Stdout), err: newConsole(os.Stderr)}
	a.out.failed = cannotWrite
	log.SetOutput(a.err)
	log.SetFlags(0)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(writing)
	a.err.setBar("")
	if ctx.Err() == nil && writing.Err() != nil {
		err = context.Cause(writing)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case closedPipe(err):
		return exitClosedPipe
	}
	a.err.printf("somora: %v\n", err)
	if _, misused := errors.AsType[usageError](err); misused || !a.ran {
		a.err.printf("See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitCode(err)
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     "somora",
		Version: a.version,
		Long: `somora gives an Obsidian vault a team of agents with a memory.

Settings and records live in $SOMORA_HOME, or ~/.somora.

` + exitCodes,
		Example: `  somora serve --vault ~/Notes
  somora search boiler quote
  somora chat
  somora run what did we decide about the boiler`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateFlagGroups() // cobra does so later, when a refusal would pass for a failure
			a.ran = err == nil
			return err
		},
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
	root.SetOut(a.out)
	addBuiltIn(root)
	completeFlags(root)
	return root
}

func (a *app) options() (service.Options, error) {
	home, err := config.FindHome()
	return service.Options{Home: home, Version: a.version, Log: slog.Default(), Asks: a.asks, Resident: a.resident}, err
}

// addBuiltIn adds cobra's own commands, which as they come succeed for any word.
func addBuiltIn(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  somora help wiki migrate"
	help.Args = func(_ *cobra.Command, args []string) error {
		cmd, rest, err := root.Find(args)
		return cmp.Or(err, subcommand(cmd, rest))
	}
	completion, _, _ := root.Find([]string{"completion"})
	group(completion).Example = "  source <(somora completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = map[string]string{
			"fish":       "  somora completion fish | source",
			"powershell": "  somora completion powershell | Out-String | Invoke-Expression",
		}[shell.Name()]
		shell.Example = cmp.Or(shell.Example, "  source <(somora completion "+shell.Name()+")")
	}
}
