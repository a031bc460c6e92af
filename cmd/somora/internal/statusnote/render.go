package statusnote

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/watch"
)

const (
	runsShown  = 10
	linesShown = 20
	pathsShown = 3
	// backlog is how far the index must be behind for the note to say so. Less
	// is over before a sync service has carried the news.
	backlog = 500

	privateNote = "a private note"
)

func (k *Keeper) render(s server.Status, runs []vault.RunInfo) string {
	var b strings.Builder
	if b.WriteString("\n"); k.record.Paused {
		b.WriteString("**Paused.** Nothing runs until you untick the property `paused`.\n\n")
	} else {
		b.WriteString("To stop all work, tick the property `paused`.\n\n")
	}
	row := func(name, text string) { b.WriteString(item("**"+name+"** "+text) + "\n") }
	row("Work", fmt.Sprintf("%d running, %d waiting, %d failed", len(s.Inbox.Running), s.Inbox.Queued, len(s.Inbox.Failed)))
	row("Model", cmp.Or(s.Model, "none; answers quote the best passages"))
	row("Index", describeIndex(s.Index))
	if s.Watch.Mode == watch.Polling {
		row("Watcher", "polling: "+s.Watch.Reason)
	}
	for _, r := range s.Rows {
		row(r.Name, r.Text)
	}

	section(&b, "Problems in the settings", s.ConfigProblems, firstLine)
	section(&b, "Problems with agents", s.AgentProblems, func(p agents.Problem) string { return firstLine(p.Error()) })
	section(&b, "Running", s.Inbox.Running, k.describeWork)
	section(&b, "Waiting", s.Inbox.Waiting, k.describeWork)
	section(&b, "Failed", s.Inbox.Failed, k.describeWork)
	for _, more := range s.Sections {
		section(&b, more.Title, more.Lines, k.linkLead)
	}
	notice := func(n inbox.Notice) string { return k.link(n.Path) + ": " + n.Reason } // a line number moves as the user types
	section(&b, "Ignored", s.Inbox.Ignored, notice)
	section(&b, "Stray files", s.Inbox.Stray, notice)
	var conflicts []string
	for _, file := range s.Inbox.Conflicts {
		if _, err := os.Lstat(k.vault.Abs(file)); err == nil {
			conflicts = append(conflicts, file)
		}
	}
	section(&b, "Conflict copies", conflicts, k.link)
	section(&b, "Skipped files", s.Index.Skipped, func(f recall.Skipped) string { return k.link(f.Path) + ": " + f.Reason })

	if len(runs) > 0 {
		b.WriteString("\n## Recent runs\n\nTick a box to undo that run. Your later edits stay.\n\n")
	}
	for _, run := range runs {
		b.WriteString(k.describeRun(run))
	}
	return b.String() + "\n"
}

func section[T any](b *strings.Builder, title string, items []T, describe func(T) string) {
	if len(items) == 0 {
		return
	}
	b.WriteString("\n## " + title + "\n\n")
	for _, one := range items[:min(len(items), linesShown)] {
		b.WriteString(item(describe(one)) + "\n")
	}
	if len(items) > linesShown {
		b.WriteString("- and more; `somora status --json` lists them\n")
	}
}

// item makes a list item of any text. It cannot run, ask, or pass for a box or
// for one of somora's comments.
func item(text string) string {
	text = strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "%%", "% % ")
	if !strings.HasPrefix(text, "[[") && !strings.HasPrefix(text, "**") && strings.IndexAny(text, "[-+*>#") == 0 {
		text = `\` + text
	}
	return "- " + strings.Join(strings.Fields(note.Inert(text)), " ")
}

// firstLine leaves out the excerpt of a file that a parser adds to its complaint.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func describeIndex(s recall.Status) string {
	switch {
	case s.Pending > backlog:
		return "reading the vault"
	case s.Vectors == recall.VectorsOff:
		return "keywords only: " + s.Reason
	case s.Download != nil || s.Unembedded > backlog:
		return strings.TrimSuffix("keywords are ready, and search by meaning is being prepared: "+s.Reason, ": ")
	}
	return strings.TrimSuffix("up to date; "+s.Reason, "; ")
}

func when(t time.Time) string { return t.Local().Format("2 Jan 15:04") }

func (k *Keeper) isPrivate(file string) bool {
	var n *note.Note
	if vault.IsMarkdown(file) && file != k.file {
		if src, err := k.vault.Read(file); err == nil {
			n = note.Parse(src)
		}
	}
	return k.private(file, n)
}

func (k *Keeper) link(file string) string {
	if k.isPrivate(file) {
		return privateNote
	}
	if info, err := os.Lstat(k.vault.Abs(file)); err != nil || info.IsDir() {
		return file // a link to nothing would offer to create it
	}
	return links.Wikilink(file, "")
}

// linkLead makes a link of the path that a line begins with, if it does.
func (k *Keeper) linkLead(line string) string {
	if file, rest, ok := strings.Cut(firstLine(line), ": "); ok && vault.IsMarkdown(file) {
		return k.link(file) + ": " + rest
	}
	return firstLine(line)
}

func (k *Keeper) describeWork(w inbox.Work) string {
	from := w.Origin
	if w.Path != "" {
		from = k.link(w.Path)
	}
	text, detail := fmt.Sprintf("%s, %s, from %s", when(w.Since), w.Agent, from), w.Error
	if w.State == inbox.StateHeld {
		text, detail = text+", until "+when(w.HeldUntil), w.HeldFor
	}
	if detail != "" && (w.Job.Private || from == privateNote) { // an error may quote what was sent
		detail = "`somora status` says why"
	}
	return strings.TrimSuffix(text+": "+detail, ": ")
}

func (k *Keeper) describeRun(run vault.RunInfo) string {
	var files []string
	for _, file := range run.Paths[:min(len(run.Paths), pathsShown)] {
		files = append(files, k.link(file))
	}
	if more := len(run.Paths) - pathsShown; more > 0 {
		files = append(files, fmt.Sprintf("and %d more", more))
	}
	line := item(when(run.Time) + ", " + kind(run.Title) + ": " + strings.Join(files, ", "))
	asked := k.record.Undos[run.ID]
	if run.Undone {
		line += " (undone)\n"
	} else {
		line = fmt.Sprintf("- [ ] %s %%%%run:%s:%d%%%%\n", line[len("- "):], run.ID, asked.Ticks)
	}
	if asked.Trouble != "" {
		line += "\t" + item(asked.Trouble) + "\n"
	}
	return line
}

// kind cuts a run's title down to who acted, since the rest may quote a request
// or name a note.
func kind(title string) string {
	if undone, ok := strings.CutPrefix(title, "Undo: "); ok {
		return "undo of " + kind(undone)
	}
	if agent, ok := strings.CutPrefix(title, "@"); ok {
		agent, _, _ = strings.Cut(agent, " ")
		return agent
	}
	title, _, _ = strings.Cut(title, ":")
	title, _, _ = strings.Cut(title, " in ")
	return title
}
