package cli

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/chat"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

func (a *app) run() *cobra.Command {
	message := server.Send{Origin: inbox.OriginCLI}
	var files []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "run TEXT",
		Short: "Ask an agent, and print its answer",
		Long: `Run one turn and print the answer, and nothing else, on standard output. With no
model configured, the answer quotes the best passages. Without TEXT, or with -,
the text is read from standard input; with TEXT, what is piped in goes along as
an attachment. If the agent hands work to others, the command waits for all of
it; "somora trace" then shows who did what.

On a terminal a risky tool call asks for permission; elsewhere it is refused.`,
		Example: `  somora run what did we decide about the boiler
  somora run --agent writer --session letters "draft a letter to the plumber"
  somora run --attach quote.pdf is this fair
  git diff | somora run write a commit message
  somora run --json < question.txt`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if message.Text, err = parseWords(cmd, args); err != nil {
				return err
			}
			input := bufio.NewReader(os.Stdin)
			if message.Text == "-" || message.Text == "" && !typing() {
				if message.Text, err = interruptible(cmd.Context(), readInput); err != nil {
					return err
				}
			} else if message.Text != "" && !slices.Contains(files, "-") && a.piped(cmd.Context(), input) {
				files = append(files, "-")
			}
			a.asks = cmp.Or(message.Agent, agents.Somora)
			if cmd.Flags().Changed("max-iterations") && message.MaxSteps < 1 {
				return usagef("--max-iterations must be 1 or more")
			}
			if message.Text == "" {
				return usagef("give the text to send, or pipe it in")
			}
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				if message.Attachments, err = upload(ctx, owner.Client, files, input); err != nil {
					return err
				}
				answer, err := a.ask(ctx, owner.Client, message)
				if err != nil {
					return err
				} else if asJSON {
					return a.out.json(answer)
				}
				a.out.markdown(answer.FinalText)
				return nil
			})
		},
	}
	flags := cmd.Flags()
	laneFlags(cmd, &message.Agent, &message.Session)
	modelFlags(cmd, &message.Provider, &message.Model)
	flags.StringArrayVar(&files, "attach", nil, "a text, PDF or image `file` to send along, or - for standard input; repeatable")
	flags.IntVar(&message.MaxSteps, "max-iterations", 0, "at most `N` steps for the agent and all that it hands over (default: team.maxIterations, 50)")
	flags.BoolVar(&asJSON, "json", false, "print the answer with its model, usage and run as JSON")
	return cmd
}

func laneFlags(cmd *cobra.Command, agent, session *string) {
	cmd.Flags().StringVar(agent, "agent", "", "the `agent` (default: the coordinator)")
	cmd.Flags().StringVar(session, "session", "", "the `name` of the session (default: main)")
}

func modelFlags(cmd *cobra.Command, provider, model *string) {
	cmd.Flags().StringVar(provider, "provider", "", "the `provider` for this run, as config.yaml names it")
	cmd.Flags().StringVar(model, "model", "", "the `model` for this run: an alias, an id or provider/id")
}

// typing tells whether a person is at standard input.
func typing() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// inputWait is how long standard input may be silent before that is said.
const inputWait = 2 * time.Second

// piped tells whether standard input brings something. A pipe is waited for,
// however slow its writer. A silent socket is not: Node.js hands one to every
// program that it starts, and never closes it.
func (a *app) piped(ctx context.Context, input *bufio.Reader) bool {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return false
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	late := time.AfterFunc(inputWait, func() {
		if info.Mode()&os.ModeSocket == 0 {
			a.err.printf("Waiting for standard input. If there is none, add `< %s`.\n", os.DevNull)
			return
		}
		a.err.printf("Standard input is a socket that stays silent, and is left out. `--attach -` waits for it.\n")
		giveUp()
	})
	defer late.Stop()
	_, err = interruptible(ctx, func() (string, error) {
		_, err := input.Peek(1)
		return "", err
	})
	return err == nil
}

func upload(ctx context.Context, c *client.Client, paths []string, input io.Reader) (files []vault.Attachment, err error) {
	for _, path := range paths {
		var file vault.Attachment
		if path == "-" {
			file, err = chat.UploadFrom(ctx, c, "standard input", input)
		} else {
			file, err = chat.Upload(ctx, c, path)
		}
		if err != nil {
			return nil, usageError{err}
		}
		files = append(files, file)
	}
	return files, nil
}

// ask runs a turn. On a terminal it shows the work, and puts its questions.
func (a *app) ask(ctx context.Context, c *client.Client, message server.Send) (server.Answer, error) {
	if !a.err.terminal {
		return c.Send(ctx, message)
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	events, err := c.Watch(watching, server.Lane{Agent: message.Agent, Session: message.Session})
	if err != nil {
		return server.Answer{}, err
	}
	message.Attended = typing()
	var shown sync.WaitGroup
	shown.Go(func() { a.showTurn(watching, c, events, message) })
	answer, err := c.Send(ctx, message)
	stop()
	shown.Wait()
	return answer, err
}

func (a *app) showTurn(ctx context.Context, c *client.Client, events client.Events, message server.Send) {
	defer func() { _ = events.Close() }() // it was only read
	defer a.err.setBar("")
	indexed := sync.OnceFunc(a.showWaiting(ctx, c))
	defer indexed()
	page, keys, turn := a.err.page(), bufio.NewReader(os.Stdin), ""
	for e, err := events.Next(); err == nil; e, err = events.Next() {
		if e.Type == event.User && e.Text == message.Text {
			turn = e.Turn
		}
		if turn == "" || e.Turn != turn { // another turn of this session
			continue
		}
		indexed()
		switch {
		case e.Type == event.Tool && e.Phase == event.Call:
			a.err.printf("%s\n", page.Line(termtext.Plain, "· "+e.Tool+" "+e.Summary))
		case e.Type == event.Fallback:
			a.err.printf("%s\n", chat.Fallback(e))
		case e.Type == event.Asked && message.Attended:
			a.err.setBar("")
			a.err.styled(chat.Question(page, e) + "\nAllow? [y/N] ")
			line, _ := interruptible(ctx, func() (string, error) { return keys.ReadString('\n') })
			allow, _ := chat.Consent(line)
			_ = c.Permit(ctx, e.ID, allow) // if it has lapsed, the answer says so
		}
		a.err.setBar("Working…")
	}
}

func readInput() (string, error) {
	// One byte past the limit is enough for the owner to refuse it.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, server.MaxBody+1))
	if err != nil {
		return "", err
	}
	text, err := extract.Text(data)
	if err != nil {
		return "", usagef("standard input: %w", err)
	}
	return strings.TrimSpace(text), nil
}
