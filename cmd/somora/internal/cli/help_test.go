package cli

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/somora/somora/docs"
)

func tree() *cobra.Command { return (&app{out: &console{}, err: &console{}}).root() }

func visible(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = append(all, visible(sub)...)
		}
	}
	return all
}

// parse takes a line of shell up to the point where its somora would run.
func parse(line string) (*cobra.Command, error) {
	var args []string
	_, line, _ = strings.Cut(line, "somora ")
	for _, word := range regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s)]+`).FindAllString(line, -1) {
		if strings.ContainsAny(word[:1], "|<>#&") {
			break
		}
		args = append(args, strings.Trim(word, word[:len(word)-len(strings.TrimLeft(word, `"'`))]))
	}
	cmd, args, err := tree().Find(args)
	if err != nil {
		return cmd, err
	}
	if cmd.DisableFlagParsing {
		_, err = parseWords(cmd, args)
		return cmd, err
	}
	if err = cmd.ParseFlags(args); err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err == nil {
		err = cmd.ValidateFlagGroups()
	}
	return cmd, err
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range visible(tree()) {
		shown := false
		for line := range strings.Lines(cmd.Example) {
			found, err := parse(line)
			if err != nil {
				t.Errorf("%q: %v", line, err)
			}
			shown = shown || strings.Contains(line, "somora ") && strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	repository := os.DirFS("../../../..")
	pages, _ := fs.Glob(repository, "docs/*.md")
	for _, page := range append(pages, "README.md") {
		text, err := fs.ReadFile(repository, page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			for _, line := range regexp.MustCompile(`(?m)(?:^|\| )somora .*`).FindAllString(block[1], -1) {
				if _, err := parse(strings.TrimSuffix(line, `\`)); err != nil {
					t.Errorf("%s: %q: %v", page, line, err)
				}
			}
		}
	}
}

func TestAWrongWordIsRefusedByEveryGroup(t *testing.T) {
	for _, cmd := range visible(tree()) {
		// `tasks` takes the name of a task.
		if found, err := parse(cmd.CommandPath() + " nonsense"); cmd.HasSubCommands() && cmd.Name() != "tasks" && (err == nil || cmd.HasParent() && !found.Runnable()) {
			t.Errorf("%s takes any word", cmd.CommandPath())
		}
	}
}

func TestEveryCommandAndFlagIsInTheManual(t *testing.T) {
	var manual strings.Builder
	pages, _ := fs.Glob(docs.FS, "*.md")
	for _, page := range pages {
		text, _ := docs.FS.ReadFile(page)
		manual.Write(text)
	}
	for _, cmd := range visible(tree()) {
		names := []string{cmd.Name()}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "--no-descriptions" || strings.Contains(manual.String(), name) }) {
			t.Errorf("no page names %s of %s", name, cmd.CommandPath())
		}
	}
}
