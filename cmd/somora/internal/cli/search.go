package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/termtext"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault/links"
)

func (a *app) search() *cobra.Command {
	var q recall.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search the vault by keyword and by meaning",
		Long: `Search the notes, the wiki, and one agent's memory and sessions.

Filters: tag:house  path:Projects  file:Boiler  [status:open]  "a phrase"  -word
         before:2024-06-01  after:2024-01-01. A filter alone lists notes.`,
		Example: `  somora search what did the plumber quote
  somora search 'tag:house "heat pump" -solar' --limit 3
  somora search --like House/Boiler
  somora search boiler --json`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if q.Text, err = parseWords(cmd, args); err != nil {
				return err
			}
			if q.Text == "" && q.Like == "" {
				return usagef("give words to search for, a filter, or --like NOTE")
			}
			if q.Limit < 1 {
				return usagef("--limit must be 1 or more")
			}
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				return a.runSearch(ctx, owner, q, asJSON)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.Agent, "agent", "", "the `agent` whose memory and sessions are searched too (default: the coordinator)")
	flags.StringVar(&q.Source, "source", "", "only one `source`: vault, wiki, memory or session")
	flags.IntVar(&q.Limit, "limit", 10, "at most `N` hits")
	flags.StringVar(&q.Like, "like", "", "find notes related to this `note`")
	flags.StringVar(&q.Mode, "mode", "", "rank by `keywords|vectors` alone")
	flags.BoolVar(&q.AllPassages, "passages", false, "show more than one passage of a note")
	flags.BoolVar(&q.Explain, "explain", false, "say why each hit ranks where it does")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) runSearch(ctx context.Context, owner *service.Link, q recall.Query, asJSON bool) error {
	stop := a.showWaiting(ctx, owner.Client)
	found, err := owner.Search(ctx, q)
	stop()
	if err != nil {
		return err
	}
	if asJSON {
		return a.out.json(found)
	}
	health, err := owner.Health(ctx)
	if err != nil {
		return err
	}
	for _, hit := range found.Hits {
		a.out.styled(formatHit(a.out, health.Vault, hit))
	}
	if len(found.Hits) == 0 {
		a.err.printf("Nothing found.\n")
	}
	if index := health.Index; q.Mode != recall.ModeKeywords && index.Model != "" && index.Vectors != recall.VectorsReady {
		advice := ""
		if index.Vectors == recall.VectorsFilling && !health.Serving {
			advice = "; `somora index` completes them"
		}
		a.err.printf("Vectors %s%s\n", describeVectors(index), advice)
	}
	return nil
}

func formatHit(c *console, vaultDir string, hit recall.Hit) string {
	name := hit.Title
	if hit.Heading != "" && hit.Heading != hit.Title {
		name += " › " + hit.Heading
	}
	place := fmt.Sprintf("%s:%d", hit.Path, hit.Line)
	if hit.Page > 0 {
		place = fmt.Sprintf("%s page %d", hit.Path, hit.Page)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s\n", c.paint(termtext.Bold, oneLine(name)), c.paint(termtext.Dim, fmt.Sprintf("%s  %.2f", oneLine(place), hit.Score)))
	fmt.Fprintf(&b, "  %s\n", snippet(c, hit))
	for _, signal := range hit.Explain {
		fmt.Fprintf(&b, "  %s\n", c.paint(termtext.Dim, strings.TrimRight(fmt.Sprintf("%+.2f %s  %s", signal.Value, signal.Name, oneLine(signal.Detail)), " ")))
	}
	if hit.Source != recall.SourceSession { // Obsidian does not open a session's file
		link := obsidianLink(vaultDir, hit)
		text := c.paint(termtext.Dim, link)
		if c.colour {
			text = "\x1b]8;;" + link + "\x1b\\" + text + "\x1b]8;;\x1b\\"
		}
		fmt.Fprintf(&b, "  %s\n", text)
	}
	return b.String() + "\n"
}

// snippetBytes is how much of a passage is shown.
const snippetBytes = 320

// snippet shows a passage from near its first match, on one line.
func snippet(c *console, hit recall.Hit) string {
	return strings.Join(strings.Fields(termtext.Excerpt(hit.Text, hit.Matches, snippetBytes, func(piece string, match bool) string {
		if match {
			return c.paint(termtext.Bold+termtext.Yellow, piece)
		}
		return clean(piece)
	})), " ")
}

// obsidianLink opens a hit at its heading or page.
func obsidianLink(vaultDir string, hit recall.Hit) string {
	target := strings.TrimSuffix(hit.Path, ".md")
	wikilink, _, _ := strings.Cut(strings.Trim(hit.Link(), "[]"), "|")
	if anchor, ok := strings.CutPrefix(wikilink, target+"#"); ok {
		target += "#" + anchor
	}
	return links.Obsidian(vaultDir, target)
}
