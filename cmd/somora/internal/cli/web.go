package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
	link, err := client.Post[web.Link](ctx, c, web.LinkPath, nil)
	if command, input := opener(runtime.GOOS, link); err == nil && command != nil {
		browser := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
		if input == "" {
			err = browser.Start() // it may stay as long as its window
		} else {
			browser.Stdin = strings.NewReader(input)
			err = browser.Run()
		}
	}
	if err != nil {
		a.err.printf("No browser could be started (%v); open the link yourself.\n", err)
	}
}

// opener returns the command, if any, that opens a link without giving it to
// other users. On Linux and macOS they can read each command line.
func opener(goos string, link web.Link) (command []string, input string) {
	if goos != "windows" && goos != "darwin" {
		link.URL = link.Local
	}
	switch chosen := os.Getenv("BROWSER"); {
	case link.URL == "":
	case chosen != "" && goos != "darwin":
		return browserCommand(chosen, link.URL), ""
	case os.Getenv("SSH_CONNECTION") != "":
	case goos == "darwin":
		return []string{"osascript"}, fmt.Sprintf("open location %q\n", link.URL)
	case goos == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler", link.URL}, ""
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open", link.URL}, ""
	}
	return nil, ""
}

// browserCommand reads $BROWSER: a list of commands, in which %s is the address.
func browserCommand(list, address string) []string {
	for _, entry := range filepath.SplitList(list) {
		for _, command := range [][]string{{entry}, strings.Fields(entry)} {
			if _, err := exec.LookPath(append(command, "")[0]); err != nil {
				continue
			}
			if at := slices.Index(command, "%s"); at >= 0 {
				return slices.Replace(command, at, at+1, address)
			}
			return append(command, address)
		}
	}
	return []string{list, address} // whose failure names it
}
