package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/vault/note"
)

func (a *app) trace() *cobra.Command {
	var list bool
	var limit int
	cmd := &cobra.Command{
		Use:   "trace [ID]",
		Short: "Show who did what for a request",
		Long: `Show the tree of work for a request: each agent's turn with its model, tools,
time, tokens and files. ID is that of a trace, a call, a task or a run. Without
it, the latest request for which work was handed over is shown.`,
		Example: `  somora trace
  somora trace --list
  somora trace --json`,
		Args: named(0, 1),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the latest traces")
	cmd.Flags().IntVar(&limit, "limit", 20, "with --list, at most `N` traces")
	return shows(a, cmd, func(ctx context.Context, c call) (any, error) {
		if list {
			return c.Traces(ctx, limit)
		}
		return c.Trace(ctx, append(c.args, "last")[0])
	}, func(reply any) {
		if trace, one := reply.(team.Trace); one {
			a.showTrace(trace)
			return
		}
		traces := reply.(server.Traces).Traces
		if len(traces) == 0 {
			a.err.printf("No agent has handed work over yet.\n")
		}
		for _, trace := range traces {
			a.traceHead(trace)
		}
	})
}

func (a *app) traceHead(trace team.Trace) {
	a.out.printf("%s  %s  %s\n    %s\n", trace.ID, time.UnixMilli(trace.Began).Format("2006-01-02 15:04"), oneLine(trace.Title), trace.Summary())
}

func (a *app) showTrace(trace team.Trace) {
	if a.traceHead(trace); trace.Note != "" {
		a.out.printf("    %s\n", trace.Note)
	}
	a.out.printf("\n")
	a.showSpan(trace.Root, "", "")
}

// showSpan prints a span after first, and all further lines after rest.
func (a *app) showSpan(span *team.Span, first, rest string) {
	a.out.printf("%s%s · %s\n", first, oneLine(span.Agent), oneLine(span.Facts()))
	lines := span.Details()
	if span.Kind == "ask" || span.Kind == "sub" {
		lines = append([][2]string{{"Task", fmt.Sprintf("%.100s", note.OneLine(span.Text))}}, lines...)
	}
	stem := "│ "
	if len(span.Children) == 0 {
		stem = "  "
	}
	for _, line := range lines {
		a.out.printf("%s%s%s: %s\n", rest, stem, line[0], oneLine(line[1]))
	}
	for i, child := range span.Children {
		if i < len(span.Children)-1 {
			a.showSpan(child, rest+"├─ ", rest+"│  ")
		} else {
			a.showSpan(child, rest+"└─ ", rest+"   ")
		}
	}
}
