package routine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// What an overview holds at most.
const (
	shownNotes, excerptRunes = 40, 600
	shownTasks, taskRunes    = 60, 200
	searchedForTasks         = 2000 // the notes that changed last
)

type task struct {
	text, path string
	due        int64
}

// overview lists the notes that changed lately and the open tasks, which no
// search for the words of a request would find. Private notes are left out
// unless the routine is private itself, since one would keep all the rest from a
// remote model.
func (r *Runner) overview(ctx context.Context, e entry, now time.Time) (text string, sources []string, err error) {
	docs, err := r.matching(ctx, "")
	if err != nil {
		return "", nil, err
	}
	own, _ := r.Vault.Read(e.path) // if it cannot be read, it is not known to be private
	public := !r.Index.LocalOnly.Covers(e.path, note.Parse(own))
	docs = slices.DeleteFunc(docs, func(d recall.Document) bool { return d.Private && public || !vault.IsMarkdown(d.Path) })
	for i, doc := range docs {
		if doc.Modified > now.Add(24*time.Hour).UnixMilli() { // a wrong clock dated it, at a time that is not known
			docs[i].Modified = 0
		}
	}
	slices.SortStableFunc(docs, func(a, b recall.Document) int { return cmp.Compare(b.Modified, a.Modified) })

	var changed []string
	var tasks []task
	recent := 0
	for i, doc := range docs {
		isRecent := e.changed > 0 && doc.Modified >= now.Add(-e.changed).UnixMilli()
		if isRecent {
			recent++
		}
		shown, searched := isRecent && i < shownNotes, e.tasks && i < searchedForTasks
		if !shown && !searched {
			continue
		}
		data, _ := r.Vault.Read(doc.Path) // one that has gone adds nothing
		n := note.Parse([]byte(note.WithoutPrivateAnswers(string(data))))
		if public && r.Index.LocalOnly.Covers(doc.Path, n) {
			continue
		}
		if shown {
			changed, sources = append(changed, "- "+links.Wikilink(doc.Path, "")+": "+excerpt(n)), append(sources, doc.Path)
		}
		if searched {
			tasks = append(tasks, openTasks(doc.Path, n, now)...)
		}
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.due, b.due) })
	var lines []string
	for _, t := range tasks[:min(len(tasks), shownTasks)] {
		lines, sources = append(lines, "- "+t.text+" ("+links.Wikilink(t.path, "")+")"), append(sources, t.path)
	}
	if e.changed > 0 {
		text += section("Notes changed since "+now.Add(-e.changed).Format("2006-01-02 15:04"), changed, recent)
	}
	if e.tasks {
		text += section("Open tasks", lines, len(tasks))
	}
	slices.Sort(sources)
	return text, slices.Compact(sources), nil
}

// openTasks ranks a task by how far its date is from now. One with none comes
// after those of the weeks around.
func openTasks(p string, n *note.Note, now time.Time) (open []task) {
	for _, t := range n.Tasks {
		if t.State != ' ' || strings.TrimSpace(t.Text) == "" {
			continue
		}
		distance := 30 * 24 * time.Hour
		if date, ok := query.Numeric(t.Text, now); ok {
			distance = date.From.Sub(now).Abs()
		}
		open = append(open, task{note.Shorten(t.Text, taskRunes), p, int64(distance)})
	}
	return open
}

func excerpt(n *note.Note) string {
	var text strings.Builder
	for _, line := range n.Lines {
		if text.Len() <= 4*excerptRunes {
			text.WriteString(line.Text + " / ")
		}
	}
	return note.Shorten(strings.TrimSuffix(text.String(), " / "), excerptRunes)
}

func section(title string, lines []string, all int) string {
	if all == 0 {
		lines = []string{"None."}
	} else if all > len(lines) {
		lines = append(lines, fmt.Sprintf("- … and %d more", all-len(lines)))
	}
	return "## " + title + "\n\n" + strings.Join(lines, "\n") + "\n\n"
}
