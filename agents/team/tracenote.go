package team

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

const (
	tracesDir = "_traces"
	// traceStamp opens the name of a trace's note.
	traceStamp = "2006-01-02 150405 "
	// The notes of the latest keptTraces are kept, for traceAge at most.
	keptTraces = 500
	traceAge   = 90 * 24 * time.Hour
)

// tracePath holds no word of the request, which may be private.
func (c *Crew) tracePath(root work.Job) string {
	id := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(root.ID))
	return path.Join(c.vault.AgentsDir(), tracesDir, time.UnixMilli(root.Asked).Format(traceStamp)+id[max(0, len(id)-6):]+".md")
}

func (c *Crew) traceLink(root work.Job) string {
	return fmt.Sprintf("Who did what: %s|trace]].", strings.TrimSuffix(links.Wikilink(c.tracePath(root), ""), "]]"))
}

// writeTrace brings a tree's note up to date. It is derived, so it has no history.
func (c *Crew) writeTrace(t tree) error {
	if !t.grown() {
		return nil
	}
	file, text := c.tracePath(t.root), c.trace(t).markdown()
	if err := c.vault.MkdirAll(path.Dir(file)); err != nil {
		return err
	}
	err := c.vault.Create(vault.Run{}, file, text)
	if errors.Is(err, fs.ErrExist) {
		return c.vault.Edit(vault.Run{}, file, func([]byte) ([]byte, error) { return text, nil })
	}
	c.pruneTraces()
	return err
}

// pruneTraces removes the oldest notes. One that the user has renamed stays.
func (c *Crew) pruneTraces() {
	dir := path.Join(c.vault.AgentsDir(), tracesDir)
	entries, _ := os.ReadDir(c.vault.Abs(dir)) // they are then pruned another time
	expired := vault.Expired(c.vault.Home(), time.Now(), traceAge)
	for i, entry := range entries {
		name := entry.Name()
		made, err := time.ParseInLocation(traceStamp, name[:min(len(name), len(traceStamp))], time.Local)
		if err != nil || len(name) > len(traceStamp+"abcdef.md") || !expired(made) && len(entries)-i <= keptTraces {
			continue
		}
		old, err := c.vault.Read(path.Join(dir, name))
		if err == nil {
			err = c.vault.Remove(vault.Run{}, path.Join(dir, name), old)
		}
		if err != nil {
			c.log.Warn("team: cannot remove an old trace", "error", err)
		}
	}
}

func (t Trace) markdown() []byte {
	var head, body strings.Builder
	fmt.Fprintf(&head, "---\ntrace: %q\nrun: %q\n", t.ID, t.Run)
	if t.Private {
		head.WriteString("somora: local\n")
	}
	head.WriteString("---\n")
	fmt.Fprintf(&body, "# Trace: %s\n\n%s\n\n", t.Title, t.Summary())
	n := 0
	for span, depth := range t.Root.All {
		n++
		indent := strings.Repeat("\t", depth)
		fmt.Fprintf(&body, "%s- **%d. %s** · %s\n", indent, n, span.Agent, span.Facts())
		for _, line := range span.Details() {
			fmt.Fprintf(&body, "%s\t- %s: %s\n", indent, line[0], clip.Line(line[1], textBytes))
		}
	}
	head.WriteString(note.Inert(body.String()))
	n = 0
	for span := range t.Root.All {
		n++
		// Each text is made inert by itself, so that none can reach into the next.
		fmt.Fprintf(&head, "\n\n## %d. %s\n\n%s", n, note.Inert(span.Agent), quoted(span.Text))
		if span.Answer != "" && span != t.Root {
			head.WriteString("\n\nAnswer:\n\n" + quoted(span.Answer))
		}
	}
	return []byte(head.String() + "\n\n*somora rewrites this note while the work goes on, and removes it after 90 days. To keep it, move it elsewhere.*\n")
}

func quoted(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(note.Inert(text)), "\n", "\n> ")
}
