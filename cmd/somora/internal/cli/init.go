package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) init() *cobra.Command {
	var vaultDir, language string
	var yes bool
	cmd := &cobra.Command{
		Use:   "init --vault DIR",
		Short: "Set somora up for a vault, without starting it",
		Long: `Write the settings and the starter team. No file is overwritten, and an existing
config.yaml keeps all that it says except what the flags change. Run it again to
bring back a starter agent that was deleted.

On a terminal, and while no provider is set, it offers those that it finds (a
local server, a key in the environment, a CLI) and asks which folders are private.`,
		Example: `  somora init --vault ~/Notes
  somora init --vault "~/Meine Notizen" --language de --yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if language != "" {
				var ok bool
				if language, ok = config.ParseLanguage(language); !ok {
					return usagef("--language must be de or en; notes and questions may be in any language")
				}
			}
			return a.runInit(cmd.Context(), vaultDir, language, yes)
		},
	}
	cmd.Flags().StringVar(&vaultDir, "vault", "", "the `folder` of the Obsidian vault")
	cmd.Flags().StringVar(&language, "language", "", "of the wiki: `de|en` (default: an existing wiki's, else the locale's)")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "ask nothing; this never chooses a provider")
	return cmd
}

func (a *app) runInit(ctx context.Context, vaultDir, language string, yes bool) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	cfg, switched, err := a.settings(ctx, opts.Home, vaultDir, language, yes)
	if err != nil {
		return err
	}
	before := cfg
	if !yes && interactive() {
		questions := interview{bufio.NewReader(os.Stdin), a.err, gate.ThisMachine()}
		if cfg, err = questions.run(ctx, opts.Home, cfg); err != nil {
			return err
		}
	}
	if err := service.Configure(ctx, opts.Home, cfg, switched); err != nil {
		return err
	}
	if cfg != before {
		a.out.printf("Saved your choices in %s.\n", opts.Home.File())
	}
	return a.withOwner(ctx, func(ctx context.Context, owner *service.Link) error {
		reply, err := owner.Init(ctx, cfg.Wiki.Language)
		if refusal, ok := errors.AsType[*server.Error](err); ok && refusal.Status == http.StatusConflict {
			a.out.printf("%s is set up already, and %v.\n", cfg.Obsidian.Vault, refusal)
			return nil
		} else if err != nil {
			return err
		}
		if len(reply.Created) == 0 {
			a.out.printf("%s is set up already; nothing was missing.\n", cfg.Obsidian.Vault)
			return nil
		}
		a.out.printf("Set up %s with %s. Start somora with `somora serve`.\n", cfg.Obsidian.Vault, count(len(reply.Created), "new file"))
		a.welcome(opts.Home, cfg)
		return nil
	})
}

// settings returns the home's settings with the flags filled in, unsaved, and
// whether that changes the vault. A provider was chosen for the old vault's
// notes, so it gets those of a new one only if the user agrees.
func (a *app) settings(ctx context.Context, home config.Home, vaultDir, language string, yes bool) (cfg *config.Config, switched bool, err error) {
	old, err := config.Load(home)
	if err != nil {
		return nil, false, err
	}
	if cfg, err = old.Fill(home, vaultDir, language); errors.Is(err, config.ErrNoVault) && len(config.ObsidianVaults()) > 0 {
		return nil, false, fmt.Errorf("%w\nObsidian has these vaults:\n  %s", err, strings.Join(config.ObsidianVaults(), "\n  "))
	} else if err != nil {
		return nil, false, err
	}
	from, to := old.Obsidian.Vault, cfg.Obsidian.Vault
	switched = from != "" && !config.SameFolder(from, to)
	if !switched || yes || len(cfg.Team.Providers) == 0 {
		return cfg, switched, nil
	}
	warning := fmt.Sprintf("%s is set up for %s, and its providers would be sent the notes of %s", home.File(), from, to)
	if !a.confirm(ctx, warning+".\nChange vaults?") {
		return nil, false, config.Errorf("%s; agree with `somora init --yes --vault DIR`, or set SOMORA_HOME to give that vault a home of its own", warning)
	}
	return cfg, true, nil
}

func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// confirm asks a question on the terminal. Without one the answer is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	if !interactive() {
		return false
	}
	a.err.printf("%s [y/N] ", question)
	answer, _ := interruptible(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}

// interruptible lets Ctrl-C end the wait for input.
func interruptible(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *app) welcome(home config.Home, cfg *config.Config) {
	a.out.printf(`
Your team is in the vault's %q folder; "Start here" explains it. While somora
serves, type a line like this in any note, and the answer appears under it:

    @somora what did we decide about the boiler? >>

Or search from another terminal: %s search boiler
`, cfg.Agents.Dir, commandLine(home))
	if cfg.Team.DefaultModel == "" {
		a.out.printf("Answers quote your notes until you choose a model with `somora init`, or in %s\n", home.File())
	}
	a.out.printf("\n")
}

// commandLine is how the user would start this program on this home.
func commandLine(home config.Home) string {
	if os.Getenv("SOMORA_HOME") == "" || runtime.GOOS == "windows" {
		return os.Args[0]
	}
	return "SOMORA_HOME='" + strings.ReplaceAll(string(home), "'", `'\''`) + "' " + os.Args[0]
}
