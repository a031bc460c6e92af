package cli

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/cmd/somora/internal/web"
)

func (a *app) web() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Open the wiki, search, chat and reviews in a browser",
		Long: `Print a link that signs a browser in, and open the browser if there is one.
A link works once, within ten minutes. If somora is not serving, this command
stays to show the pages until Ctrl-C.`,
		Example: `  somora web
  somora web --no-open`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.resident = true
			return a.withOwner(cmd.Context(), func(ctx context.Context, link *service.Link) error {
				return a.runWeb(ctx, link, !noOpen)
			})
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

// ownerPause keeps the command from asking an owner that is about to leave.
const ownerPause = 200 * time.Millisecond

// runWeb stays until `serve` has the home. Any other owner may leave, and the
// next one listens elsewhere, so that a new link is needed.
func (a *app) runWeb(ctx context.Context, owner *service.Link, open bool) error {
	for listening := ""; ; time.Sleep(ownerPause) {
		health, err := owner.Health(ctx)
		if err != nil {
			return err
		}
		link, err := client.Post[web.Link](ctx, owner.Client, web.LinkPath, nil)
		if err != nil {
			return err
		}
		if site := link.Site(); site != listening {
			if listening != "" {
				a.err.printf("The pages have moved to:\n")
			}
			a.out.printf("%s\n", link.URL)
			if open && listening == "" {
				a.openBrowser(ctx, owner.Client)
			}
			if listening = site; !health.Serving {
				a.err.printf("Ctrl-C closes the pages. Requests in notes, drops and dreams wait for `somora serve`.\n")
			}
		}
		if health.Serving {
			return nil
		}
		changes, err := owner.Open(ctx, http.MethodGet, "/changes/stream", nil)
		if err == nil {
			_, _ = io.Copy(io.Discard, changes) // it ends when the owner does
			err = changes.Close()
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Ctrl-C is how this command ends
		} else if err != nil {
			return err
		}
	}
}

// openBrowser uses a link of its own, so that the printed one stays good.
func (a *app) openBrowser(ctx context.Context, c *client.Client) {
	var opener []string
	switch {
	case os.Getenv("BROWSER") != "":
		opener = []string{os.Getenv("BROWSER")}
	case os.Getenv("SSH_CONNECTION") != "":
		return
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		opener = []string{"xdg-open"}
	default:
		return
	}
	link, err := client.Post[web.Link](ctx, c, web.LinkPath, nil)
	if err == nil {
		err = exec.CommandContext(context.WithoutCancel(ctx), opener[0], append(opener[1:], link.URL)...).Start()
	}
	if err != nil {
		a.err.printf("No browser could be started (%v); open the link yourself.\n", err)
	}
}
