package chat

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
)

// lines is the front for pipes and for terminals that cannot move the cursor.
type lines struct {
	out, asides io.Writer
	latest      chan snapshot // holds one
}

func (*lines) page() termtext.Page { return termtext.Page{} }

func (l *lines) print(text string, aside bool) {
	if aside {
		fmt.Fprintln(l.asides, text)
	} else {
		fmt.Fprintln(l.out, text)
	}
}

func (l *lines) show(s snapshot) {
	select {
	case <-l.latest:
	default:
	}
	l.latest <- s
}

// Lines holds a chat in which each line of in is a message or a command, and
// waits for each answer. Answers go to out, and all else to asides. It goes on
// after a failure, but then ends with an error.
func Lines(ctx context.Context, api *client.Client, opts Options, in io.Reader, out, asides io.Writer) error {
	l := &lines{out, asides, make(chan snapshot, 1)}
	c := &Chat{Client: api, life: ctx, front: l, opts: opts, record: newRecord()}
	defer c.leave(ctx)
	if err := c.begin(ctx); errors.Is(err, errExit) {
		return errors.New("choosing a session takes a terminal; name one with --agent and --session")
	} else if err != nil {
		return err
	}
	input, scanner, done := make(chan string), bufio.NewScanner(in), make(chan struct{})
	defer close(done)
	scanner.Buffer(nil, server.MaxBody)
	go func() {
		defer close(input)
		for scanner.Scan() {
			select {
			case input <- strings.TrimSpace(strings.TrimPrefix(scanner.Text(), "\ufeff")):
			case <-done:
				return
			}
		}
	}()
	var now snapshot
	for open := true; open; {
		c.update(func() {})
		for now = <-l.latest; now.awaited && (!opts.Attended || len(now.questions) == 0); {
			select {
			case now = <-l.latest:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		asking := opts.Attended && len(now.questions) > 0
		if opts.Attended {
			fmt.Fprint(asides, flag(asking, "Allow? [y/N] "), "> ")
		}
		var line string
		select {
		case line, open = <-input:
		case <-ctx.Done():
			return ctx.Err()
		}
		if !open && scanner.Err() != nil {
			return fmt.Errorf("standard input: %w", scanner.Err())
		}
		if asking {
			allow, _ := Consent(line)
			c.permit(now.questions[0].ID, allow)
		} else if line != "" {
			open = c.enter(ctx, line)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed {
		return errors.New("not every line was carried out; see above")
	}
	return nil
}
