package statusnote

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	andMore     = "and more; `somora status --json` lists them"
)

// A view is a status on its way into the note.
type view struct {
	*Keeper
	*server.Status
}

func (k *Keeper) render(s server.Status, runs []vault.RunInfo) string {
	v := view{k, &s}
	var b strings.Builder
	if b.WriteString("\n"); k.record.Paused {
		b.WriteString(s.Say("**Paused.** Nothing runs until you untick the property `paused`.") + "\n\n")
	} else {
		b.WriteString(s.Say("To stop all work, tick the property `paused`.") + "\n\n")
	}
	row := func(name, text string) { b.WriteString(item("**"+s.Say(name)+"** "+text) + "\n") }
	row("Work", fmt.Sprintf(s.Say("%d running, %d waiting, %d failed"), len(s.Inbox.Running), s.Inbox.Queued, len(s.Inbox.Failed)))
	row("Model", cmp.Or(s.Model, s.Say("none; answers quote the best passages")))
	row("Index", v.describeIndex(s.Index))
	if s.Watch.Mode == watch.Polling {
		row("Watcher", "polling: "+s.Watch.Reason)
	}
	for _, r := range s.Rows {
		row(r.Name, r.Text)
	}

	section(&b, s.Say("Problems in the settings"), s.Say(andMore), s.ConfigProblems, firstLine)
	section(&b, s.Say("Problems with agents"), s.Say(andMore), s.AgentProblems, func(p agents.Problem) string { return firstLine(p.Error()) })
	section(&b, s.Say("Running"), s.Say(andMore), s.Inbox.Running, v.describeWork)
	section(&b, s.Say("Waiting"), s.Say(andMore), s.Inbox.Waiting, v.describeWork)
	section(&b, s.Say("Failed"), s.Say(andMore), s.Inbox.Failed, v.describeWork)
	for _, more := range s.Sections {
		section(&b, s.Say(more.Title), s.Say(andMore), more.Lines, k.linkLead)
	}
	notice := func(n inbox.Notice) string { return k.link(n.Path) + ": " + n.Reason } // a line number moves as the user types
	section(&b, s.Say("Ignored"), s.Say(andMore), s.Inbox.Ignored, notice)
	section(&b, s.Say("Stray files"), s.Say(andMore), s.Inbox.Stray, notice)
	var conflicts []string
	for _, file := range s.Inbox.Conflicts {
		if k.vault.Exists(file) {
			conflicts = append(conflicts, file)
		}
	}
	section(&b, s.Say("Conflict copies"), s.Say(andMore), conflicts, k.link)
	section(&b, s.Say("Skipped files"), s.Say(andMore), s.Index.Skipped, func(f recall.Skipped) string { return k.link(f.Path) + ": " + f.Reason })

	if len(runs) > 0 {
		b.WriteString("\n## " + s.Say("Recent runs") + "\n\n" + s.Say("Tick a box to undo that run. Your later edits stay.") + "\n\n")
	}
	for _, run := range runs {
		b.WriteString(v.describeRun(run))
	}
	return b.String() + "\n"
}

func section[T any](b *strings.Builder, title, more string, items []T, describe func(T) string) {
	if len(items) == 0 {
		return
	}
	b.WriteString("\n## " + title + "\n\n")
	for _, one := range items[:min(len(items), linesShown)] {
		b.WriteString(item(describe(one)) + "\n")
	}
	if len(items) > linesShown {
		b.WriteString("- " + more + "\n")
	}
}

// item makes a list item of any text. It cannot run, ask, or pass for a box or
// for one of somora's comments.
func item(text string) string {
	text = strings.ReplaceAll(note.OneLine(text), "%%", "% % ")
	if !strings.HasPrefix(text, "[[") && !strings.HasPrefix(text, "**") && strings.IndexAny(text, "[-+*>#") == 0 {
		text = `\` + text
	}
	return "- " + note.OneLine(note.Inert(text))
}

// firstLine leaves out the excerpt of a file that a parser adds to its complaint.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (v view) describeIndex(s recall.Status) string {
	switch {
	case s.Pending > backlog:
		return v.Say("reading the vault")
	case s.Vectors == recall.VectorsOff:
		return v.Say("keywords only: ") + s.Reason
	case s.Download != nil || s.Unembedded > backlog:
		return strings.TrimSuffix(v.Say("keywords are ready, and search by meaning is being prepared: ")+s.Reason, ": ")
	}
	return strings.TrimSuffix(v.Say("up to date; ")+s.Reason, "; ")
}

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
	if filepath.IsAbs(file) { // whose name may be private
		return "`workspace/…`"
	}
	if k.isPrivate(file) {
		return k.say(privateNote)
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

func (v view) describeWork(w inbox.Work) string {
	from := w.Origin
	if w.Path != "" {
		from = v.link(w.Path)
	}
	if w.Outbox != "" && from != v.say(privateNote) { // a failed drop has moved, and this note says where
		from = v.link(w.Outbox)
	}
	text, detail := fmt.Sprintf(v.Say("%s, %s, from %s"), v.When(w.Since), w.Agent, from), w.Why(v.Say(english))
	if w.State == inbox.StateHeld {
		text += v.Say(", until ") + v.When(w.HeldUntil)
	}
	if detail != "" && (w.Job.Private || from == v.say(privateNote)) { // an error may quote what was sent
		detail = v.Say("`somora status` says why")
	}
	return strings.TrimSuffix(text+": "+detail, ": ")
}

func (v view) describeRun(run vault.RunInfo) string {
	var files []string
	for _, file := range run.Paths[:min(len(run.Paths), pathsShown)] {
		files = append(files, v.link(file))
	}
	if more := len(run.Paths) - pathsShown; more > 0 {
		files = append(files, fmt.Sprintf(v.Say("and %d more"), more))
	}
	line := item(v.When(run.Time) + ", " + v.kind(run.Title) + ": " + strings.Join(files, ", "))
	asked := v.record.Undos[run.ID]
	if run.Undone {
		line += " (" + v.Say("undone") + ")\n"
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
func (v view) kind(title string) string {
	if undone, ok := strings.CutPrefix(title, "Undo: "); ok {
		return v.Say("undo of ") + v.kind(undone)
	}
	if agent, ok := strings.CutPrefix(title, "@"); ok {
		agent, _, _ = strings.Cut(agent, " ")
		return agent
	}
	title, _, _ = strings.Cut(title, ":")
	title, _, _ = strings.Cut(title, " in ")
	return title
}
