package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) agent() *cobra.Command {
	return group(&cobra.Command{
		Use:     "agent",
		Aliases: []string{"agents"},
		Short:   "List, show, create, edit and delete agents",
		Long:    "An agent is a folder of notes in the vault, which Obsidian can edit as well.\nEach change made here can be taken back with `somora undo`.",
		Example: `  somora agent list
  somora agent create --name analyst --system-prompt "You analyse figures."
  somora agent edit analyst --allowed-tools memory_search,memory_get`,
	}, a.agentList(), a.agentShow(), a.agentCreate(), a.agentEdit(), a.agentDelete())
}

func (a *app) agentList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the agents", Example: "  somora agent list --json", Args: cobra.NoArgs}
	return shows(a, cmd, func(ctx context.Context, c call) (server.Agents, error) { return c.Agents(ctx) }, func(list server.Agents) {
		var rows [][]string
		for _, agent := range list.Agents {
			rows = append(rows, []string{agent.Name, cmp.Or(agent.Model, "(default)"), cmp.Or(agent.Description, agent.Prompt)})
		}
		if a.agentProblems(list.Problems); len(rows) == 0 {
			a.err.printf("There are no agents; `somora init` writes the starter team.\n")
		} else {
			a.out.columns(rows)
		}
	})
}

func (a *app) agentProblems(problems []persona.Problem) {
	for _, problem := range problems {
		a.err.printf("%s\n", problem.Error())
	}
}

// checkAgent tells what will not work of an agent that was just written.
func (a *app) checkAgent(ctx context.Context, owner *service.Link, agent server.Agent) {
	a.agentProblems(agent.Problems)
	list, err := owner.Tools(ctx, agent.Name)
	for _, name := range agent.AllowedTools {
		if err == nil && !strings.ContainsAny(name, "*?[:") && !slices.ContainsFunc(list.Tools, func(t agents.ToolInfo) bool { return strings.EqualFold(t.Name, name) }) {
			a.err.printf("No tool %q is on offer to %s; /tools in the chat lists those that are.\n", name, agent.Name)
		}
	}
}

func (a *app) agentShow() *cobra.Command {
	return shows(a, &cobra.Command{
		Use: "show NAME", Short: "Show an agent's settings and prompt", Example: "  somora agent show researcher",
		Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Agents),
	}, func(ctx context.Context, c call) (server.Agent, error) { return c.Agent(ctx, c.args[0]) }, a.printAgent)
}

func (a *app) printAgent(agent server.Agent) {
	allowed := "(all)"
	if agent.AllowedTools != nil {
		allowed = cmp.Or(strings.Join(agent.AllowedTools, ", "), "(none)")
	}
	for _, row := range [][2]string{
		{"name", agent.Name},
		{"description", agent.Description},
		{"role", agent.Role},
		{"kind", agent.Kind},
		{"folder", agent.Dir},
		{"model", cmp.Or(agent.Model, "(default)")},
		{"fallback", strings.Join(agent.Fallback, ", ")},
		{"thinking", agent.Thinking},
		{"allowed_tools", allowed},
		{"tools.allow", strings.Join(agent.Tools.Allow, ", ")},
		{"tools.deny", strings.Join(agent.Tools.Deny, ", ")},
		{"permissions", string(agent.Permissions)},
	} {
		if row[1] != "" {
			a.out.printf("%-15s %s\n", row[0]+":", oneLine(row[1]))
		}
	}
	a.out.printf("system_prompt:\n%s\n", strings.TrimSpace(agent.Prompt))
	a.agentProblems(agent.Problems)
}

// agentSettings are the flags that set the key of their name.
var agentSettings = [][2]string{
	{"description", "one line of `text` on what it is for"},
	{"role", "its `role` in the team"},
	{"icon", "an `emoji` for it"},
	{"color", "its `colour`, such as #4ade80"},
	{"model", "its `model`, or default"},
	{"thinking", "its `level` of thinking: off, low, medium, high or default"},
}

func agentFlags(cmd *cobra.Command) {
	cmd.Flags().String("system-prompt", "", "its instructions: the `text` of AGENTS.md, or - for standard input")
	cmd.Flags().String("allowed-tools", "", "the only `tools` that it may use, between commas; or all, or none")
	for _, setting := range agentSettings {
		cmd.Flags().String(setting[0], "", setting[1])
	}
}

// agentChange collects the flags that were given.
func agentChange(cmd *cobra.Command) (change persona.Change, err error) {
	change.Set = map[string]any{}
	for _, setting := range append(agentSettings, [2]string{"kind"}) {
		if flag := cmd.Flags().Lookup(setting[0]); flag != nil && flag.Changed {
			change.Set[flag.Name] = nil
			if value := flag.Value.String(); value != "" && value != "default" {
				change.Set[flag.Name] = value
			}
		}
	}
	if flag := cmd.Flags().Lookup("allowed-tools"); flag.Changed {
		switch names := strings.TrimSpace(flag.Value.String()); strings.ToLower(names) {
		case "all":
			change.Set["allowed_tools"] = nil
		case "none", "":
			change.Set["allowed_tools"] = []string{}
		default:
			change.Set["allowed_tools"] = strings.Fields(strings.ReplaceAll(names, ",", " "))
		}
	}
	if flag := cmd.Flags().Lookup("system-prompt"); flag.Changed {
		prompt := flag.Value.String()
		if prompt == "-" {
			prompt, err = interruptible(cmd.Context(), readInput)
		}
		change.Prompt = &prompt
	}
	return change, err
}

func (a *app) agentCreate() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "create [NAME]", Short: "Create an agent", Args: named(0, 1),
		Example: `  somora agent create analyst --system-prompt "You analyse figures." --model local
  somora agent create --name editor --system-prompt - --allowed-tools none < rules.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := agentChange(cmd)
			if err != nil {
				return err
			}
			if (len(args) == 0) == (name == "") || change.Prompt == nil {
				return usagef("an agent needs one name and a --system-prompt")
			}
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				agent, err := owner.CreateAgent(ctx, cmp.Or(name, strings.Join(args, "")), change)
				if err == nil {
					a.out.printf("Created %s in %s. Talk to it with `somora chat --agent %[1]s`.\n", agent.Name, agent.Dir)
					a.checkAgent(ctx, owner, agent)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "its `name`, which is also that of its folder")
	cmd.Flags().String("kind", "", "its `kind`, chat or builder, which cannot be changed later")
	agentFlags(cmd)
	return cmd
}

func (a *app) agentEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "edit NAME", Short: "Change an agent", Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Agents),
		Long:    "Change what the flags name, and nothing else. An empty value removes a setting.",
		Example: "  somora agent edit analyst --allowed-tools all\n  somora agent edit writer --model default",
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := agentChange(cmd)
			if err != nil {
				return err
			}
			if change.Prompt == nil && len(change.Set) == 0 {
				return usagef("say what to change, such as --model or --system-prompt")
			}
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				agent, err := owner.EditAgent(ctx, args[0], change)
				if err == nil {
					a.out.printf("Changed %s. `somora undo %s` takes it back.\n", agent.Name, agent.RunID)
					a.checkAgent(ctx, owner, agent)
				}
				return err
			})
		},
	}
	agentFlags(cmd)
	return cmd
}

func (a *app) agentDelete() *cobra.Command {
	return a.calls(&cobra.Command{
		Use: "delete NAME", Short: "Move an agent, with its memory and sessions, to the trash", Example: "  somora agent delete analyst",
		Args: named(1, 1), ValidArgsFunction: first((*service.Peek).Agents),
	}, func(ctx context.Context, c call) error {
		deleted, err := c.DeleteAgent(ctx, c.args[0])
		if err == nil {
			a.out.printf("Moved %s to %s. `somora undo %s` brings it back.\n", deleted.Agent, deleted.Trash, deleted.RunID)
		}
		return err
	})
}
