package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Command is a slash command. Run prints with [Chat.Say], [Chat.List] and
// [Chat.Markdown], and its error is shown to the user. Its ctx ends on Esc.
type Command struct {
	Name, Args, Help string
	Run              func(ctx context.Context, c *Chat, arg string) error
	// Complete, if set, lists what could stand for the whole of arg.
	Complete func(ctx context.Context, c *Chat, arg string) []string
}

// commands is the table, in the order of /help. A new group of commands is a
// file of its own, and a line here.
func commands() []Command {
	return slices.Concat(
		sessionCommands(),
		modelCommands(),
		workCommands(),
		teamCommands(),
		[]Command{
			{Name: "help", Help: "Show the commands and keys", Run: help},
			{Name: "exit", Help: "Leave the chat", Run: func(context.Context, *Chat, string) error { return errExit }},
		},
	)
}

// parseCommand tells a command from a message, such as one that begins with a path.
func parseCommand(line string) (name, arg string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(line), "/")
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 {
		name, arg = name[:at], strings.TrimSpace(name[at:])
	}
	return strings.ToLower(name), arg, ok && !strings.ContainsAny(name, "/.")
}

// matching returns the command of this name, or else those that begin with it.
func matching(name string) (found []Command) {
	switch name {
	case "quit":
		name = "exit"
	case "?":
		name = "help"
	}
	for _, command := range commands() {
		if command.Name == name {
			return []Command{command}
		} else if strings.HasPrefix(command.Name, name) {
			found = append(found, command)
		}
	}
	return found
}

func (c *Chat) command(ctx context.Context, name, arg string) error {
	switch found := matching(name); {
	case name == "":
		return help(ctx, c, "")
	case len(found) == 0:
		return fmt.Errorf("there is no command /%s; /help lists them, and // begins a message with a slash", name)
	case len(found) > 1:
		return fmt.Errorf("/%s could be %s", name, strings.Join(slashed(found), ", "))
	case found[0].Args == "" && arg != "":
		return fmt.Errorf("/%s takes nothing after it", found[0].Name)
	default:
		return found[0].Run(ctx, c, arg)
	}
}

func slashed(commands []Command) (names []string) {
	for _, command := range commands {
		names = append(names, "/"+command.Name)
	}
	return names
}

// complete returns the lines that this one could become.
func (c *Chat) complete(ctx context.Context, line string) (lines []string) {
	name, arg, ok := parseCommand(line)
	found := matching(name)
	switch {
	case !ok:
	case !strings.Contains(line, " "):
		for _, name := range slashed(found) {
			lines = append(lines, name+" ")
		}
	case len(found) == 1 && found[0].Complete != nil:
		for _, word := range found[0].Complete(ctx, c, arg) {
			if strings.HasPrefix(strings.ToLower(word), strings.ToLower(arg)) {
				lines = append(lines, "/"+found[0].Name+" "+word)
			}
		}
	}
	return lines
}

// Words completes an argument from a fixed list.
func Words(words ...string) func(context.Context, *Chat, string) []string {
	return func(context.Context, *Chat, string) []string { return words }
}

// values completes an argument from a picker's choices.
func values(list func(*Chat, context.Context) ([]Choice, error)) func(context.Context, *Chat, string) []string {
	return func(ctx context.Context, c *Chat, _ string) (words []string) {
		choices, _ := list(c, ctx) // running the command will tell what is wrong
		for _, choice := range choices {
			words = append(words, choice.Value)
		}
		return words
	}
}

// listing is the command that prints a picker's choices.
func listing(list func(*Chat, context.Context) ([]Choice, error)) func(context.Context, *Chat, string) error {
	return func(ctx context.Context, c *Chat, _ string) error {
		choices, err := list(c, ctx)
		if err == nil {
			c.listChoices(choices)
		}
		return err
	}
}

func commandRows(commands []Command) (rows [][]string) {
	for _, command := range commands {
		rows = append(rows, []string{"/" + command.Name + " " + command.Args, command.Help})
	}
	return rows
}

func help(_ context.Context, c *Chat, _ string) error {
	if c.List(commandRows(commands()), ""); c.pick != nil {
		c.List([][]string{
			{"Enter", "Send; during a turn the message waits for it"},
			{"Ctrl+S", "Send into the running turn, to steer it"},
			{"Ctrl+J", `New line; also Alt+Enter, or \ and Enter`},
			{"↑ ↓", "Earlier messages"},
			{"Tab", "Complete a command"},
			{"Esc", "Stop the turn"},
			{"Ctrl+C", "Clear the line, or else stop the turn; twice to leave"},
			{"Ctrl+D", "Leave"},
		}, "")
	}
	return nil
}
