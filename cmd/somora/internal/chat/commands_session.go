package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
)

func sessionCommands() []Command {
	return []Command{
		{Name: "agents", Help: "List the agents", Run: listing((*Chat).agentChoices)},
		{Name: "agent", Args: "[NAME [SESSION]]", Help: "Talk to another agent", Run: switchAgent, Complete: values((*Chat).agentChoices)},
		{Name: "sessions", Help: "List this agent's sessions", Run: listing((*Chat).ownSessions)},
		{Name: "session", Args: "[NAME]", Help: "Go to a session", Run: switchSession, Complete: values((*Chat).ownSessions)},
		{Name: "new", Args: "[NAME]", Help: "Begin a session", Run: newSession},
		{Name: "main", Help: "Go back to the main session", Run: func(ctx context.Context, c *Chat, _ string) error {
			return switchSession(ctx, c, inbox.MainSession)
		}},
		{Name: "history", Args: "[N]", Help: "Show the last turns again", Run: history},
		{Name: "compact", Args: "[WHAT TO KEEP]", Help: "Summarise the older turns", Run: compact},
		{Name: "reset", Args: "YES", Help: "Archive what was said, and start afresh", Run: reset},
		{Name: "archive", Help: "Put this session away", Run: archive},
		{Name: "export", Args: "[json] [PATH]", Help: "Write the session to a file", Run: export, Complete: Words("markdown", "json")},
	}
}

func (c *Chat) agentChoices(ctx context.Context) (choices []Choice, err error) {
	list, err := c.Agents(ctx)
	for _, agent := range list.Agents {
		choices = append(choices, Choice{agent.Name, cmp.Or(agent.Description, agent.Prompt)})
	}
	return choices, err
}

func (c *Chat) ownSessions(ctx context.Context) ([]Choice, error) {
	return c.sessionChoices(ctx, c.Lane().Agent)
}

// sessionChoices lists an agent's sessions, the latest first. For "" it lists
// those of all agents that hold anything, as agent/session.
func (c *Chat) sessionChoices(ctx context.Context, agent string) (choices []Choice, err error) {
	list, err := c.Sessions(ctx, agent)
	all := list.Sessions
	if empty := func(s server.Session) bool { return s.Preview == "" }; agent == "" && slices.IndexFunc(all, func(s server.Session) bool { return !empty(s) }) >= 0 {
		all = slices.DeleteFunc(all, empty)
	}
	slices.SortStableFunc(all, func(a, b server.Session) int { return cmp.Compare(b.Updated, a.Updated) })
	for _, s := range all {
		name, when := s.Name, ""
		if agent == "" {
			name = s.Agent + "/" + name
		}
		if s.Updated > 0 {
			when = time.UnixMilli(s.Updated).Format("2 Jan 15:04")
		}
		choices = append(choices, Choice{name, dotted(when, flag(s.Busy, "busy"), flag(s.Archived, "archived"), flag(s.Private, "private"), cmp.Or(s.Preview, "empty"))})
	}
	return choices, err
}

func laneOf(agent, choice string) server.Lane {
	if agent == "" {
		agent, choice, _ = strings.Cut(choice, "/")
	}
	return server.Lane{Agent: agent, Session: choice}
}

func flag(set bool, word string) string {
	if set {
		return word
	}
	return ""
}

func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// orPick returns arg, or without one what the user picks.
func (c *Chat) orPick(ctx context.Context, arg, title string, list func(*Chat, context.Context) ([]Choice, error)) (string, error) {
	if arg != "" {
		return arg, nil
	}
	choices, err := list(c, ctx)
	if err != nil {
		return "", err
	}
	return c.Pick(ctx, title, choices), nil
}

func switchAgent(ctx context.Context, c *Chat, arg string) error {
	arg, err := c.orPick(ctx, arg, "Talk to", (*Chat).agentChoices)
	if arg == "" {
		return err
	}
	agent, session, _ := strings.Cut(strings.TrimPrefix(arg, "@"), " ")
	return c.open(ctx, server.Lane{Agent: agent, Session: strings.TrimSpace(session)}, true)
}

func switchSession(ctx context.Context, c *Chat, arg string) error {
	arg, err := c.orPick(ctx, arg, "Go to a session", (*Chat).ownSessions)
	if arg == "" {
		return err
	}
	if err = c.open(ctx, laneOf(c.Lane().Agent, arg), false); notFound(err) {
		return fmt.Errorf("%w; /sessions lists them, and /new begins one", err)
	}
	return err
}

func newSession(ctx context.Context, c *Chat, name string) error {
	agent := c.Lane().Agent
	created, err := c.CreateSession(ctx, agent, cmp.Or(strings.Join(strings.Fields(name), "-"), time.Now().Format("chat-0102-150405")))
	if err != nil {
		return err
	}
	return c.open(ctx, laneOf(agent, created.ID), false)
}

// number reads a command's count.
func number(arg string, usual int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(arg, strconv.Itoa(usual)))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is no number from 1 up", arg)
	}
	return n, nil
}

func history(ctx context.Context, c *Chat, arg string) error {
	n, err := number(arg, 10)
	if err != nil {
		return err
	}
	page, err := c.ChatHistory(ctx, c.Lane(), 5000)
	if err != nil {
		return err
	}
	turns := splitTurns(page.Events)
	if len(turns) == 0 {
		c.Say("Nothing has been said in this session.")
	}
	c.update(func() {
		said, shown, draft, failed := c.said, c.shown, c.draft, c.failed // of a turn that may be running
		c.said, c.shown = "", 0
		c.replay(slices.Concat(turns[max(0, len(turns)-n):]...))
		c.said, c.shown, c.draft, c.failed = said, shown, draft, failed
	})
	return nil
}

func compact(ctx context.Context, c *Chat, keep string) error {
	done, err := c.Compact(ctx, c.Lane(), keep)
	if err == nil {
		c.Markdown(Compacted(done))
		c.Refresh(ctx)
	}
	return err
}

// Compacted tells, in markdown, what a compaction has done.
func Compacted(done server.Compacted) string {
	switch done.Turns {
	case 0:
		return "The session is too short to compact; its last turns always stay whole."
	case 1:
		return "The model now sees this in place of 1 turn:\n\n" + done.Summary
	}
	return fmt.Sprintf("The model now sees this in place of %d turns:\n\n%s", done.Turns, done.Summary)
}

func reset(ctx context.Context, c *Chat, arg string) error {
	if !strings.EqualFold(arg, "yes") {
		c.Say("This archives what was said, and starts the session afresh. To go on, enter /reset YES")
		return nil
	}
	done, err := c.Reset(ctx, c.Lane())
	switch {
	case err != nil:
	case done.Archive == "":
		c.Say("The session is empty already.")
	default:
		c.Say("Started afresh. To go back: /session %s", done.Archive)
	}
	return err
}

func archive(ctx context.Context, c *Chat, _ string) error {
	state, err := c.Session(ctx, c.Lane())
	if err == nil {
		err = c.Archive(ctx, c.Lane())
	}
	if err != nil {
		return err
	}
	c.Say("Archived. To go back: /session %s", state.ID)
	return switchSession(ctx, c, inbox.MainSession)
}

func export(ctx context.Context, c *Chat, arg string) error {
	format, extension := "markdown", ".md"
	switch word, rest, _ := strings.Cut(arg, " "); strings.ToLower(word) {
	case "json", "jsonl":
		format, extension, arg = "json", ".jsonl", rest
	case "markdown", "md":
		arg = rest
	}
	lane := c.Lane()
	path := typedPath(cmp.Or(strings.TrimSpace(arg), lane.Agent+"-"+lane.Session+extension))
	content, err := c.Export(ctx, lane, format)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file, as in /export %s other%s", path, format, extension)
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	c.Say("Wrote %s", path)
	return nil
}
