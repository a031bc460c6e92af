package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
)

// linesShown bounds each list of `status`; --json has them whole.
const linesShown = 20

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the index, the work, and anything that needs you",
		Long: `Show the state of the index, the model and the watcher; what runs, waits and has
failed; and what somora has left alone, with the reason.`,
		Example: `  somora status
  somora status --json`,
		Args: cobra.NoArgs,
	}
	return shows(a, cmd, func(ctx context.Context, c call) (server.Status, error) {
		defer a.showWaiting(ctx, c.Client)()
		return c.Status(ctx)
	}, func(status server.Status) { printStatus(a.out, status) })
}

func printStatus(c *console, s server.Status) {
	row := func(name, text string) { c.printf("%-9s%s\n", name, text) }
	if s.Serving {
		row("Service", "running at "+s.URL)
	} else {
		row("Service", "not running; requests and drops wait for `somora serve`")
	}
	if s.Idle != "" {
		row("Idle", oneLine(s.Idle))
	}
	nobody := "none; `somora init` writes the starter team"
	if s.Away {
		s.Vault += " (away; work waits until it is back)"
		nobody = "not known while the vault is away"
	}
	row("Vault", s.Vault)
	row("Home", s.Home)
	index := count(s.Index.Files, "file") + ", " + count(s.Index.Chunks, "passage")
	if s.Index.Pending > 0 {
		index += fmt.Sprintf("; %d still to read", s.Index.Pending)
	}
	row("Index", index)
	row("Vectors", describeVectors(s.Index))
	row("Watcher", strings.TrimSuffix(s.Watch.Mode+": "+s.Watch.Reason, ": "))
	row("Model", cmp.Or(s.Model, "none; answers quote the best passages"))
	row("Agents", cmp.Or(strings.Join(s.Agents, ", "), nobody))
	row("Work", fmt.Sprintf("%d running, %d waiting, %d failed", len(s.Inbox.Running), s.Inbox.Queued, len(s.Inbox.Failed)))
	for _, r := range s.Rows {
		row(r.Name, oneLine(r.Text))
	}

	same := func(text string) string { return text }
	section(c, "Problems in the settings", s.ConfigProblems, same)
	section(c, "Problems with agents", s.AgentProblems, func(p agents.Problem) string { return p.Error() })
	section(c, "Running", s.Inbox.Running, describeWork)
	section(c, "Waiting", s.Inbox.Waiting, describeWork)
	section(c, "Failed", s.Inbox.Failed, describeWork)
	section(c, "Ignored", s.Inbox.Ignored, describeNotice)
	section(c, "Stray files", s.Inbox.Stray, describeNotice)
	section(c, "Conflict copies", s.Inbox.Conflicts, same)
	section(c, "Skipped files", s.Index.Skipped, func(f recall.Skipped) string { return f.Path + ": " + f.Reason })
	for _, more := range s.Sections {
		section(c, more.Title, more.Lines, same)
	}
}

func section[T any](c *console, title string, items []T, describe func(T) string) {
	if len(items) == 0 {
		return
	}
	c.printf("\n%s:\n", title)
	for _, item := range items[:min(len(items), linesShown)] {
		c.printf("  %s\n", oneLine(describe(item)))
	}
	if more := len(items) - linesShown; more > 0 {
		c.printf("  and %d more; --json lists them\n", more)
	}
}

func describeWork(w inbox.Work) string {
	text := fmt.Sprintf("%s %s, from %s: %s", w.Since.Local().Format(time.DateTime), w.Agent, cmp.Or(w.Path, w.Origin), w.Title)
	if w.Error != "" {
		text += " (" + w.Error + ")"
	}
	if w.State == inbox.StateHeld {
		text += " (held until " + w.HeldUntil.Local().Format(time.DateTime) + ": " + w.HeldFor + ")"
	}
	return text
}

func describeNotice(n inbox.Notice) string {
	if n.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", n.Path, n.Line, n.Reason)
	}
	return n.Path + ": " + n.Reason
}
