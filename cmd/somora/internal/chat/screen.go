package chat

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/termtext"
)

// screen is the front for a terminal. The chat talks to it by messages, and its
// program never waits for the chat, so neither can block the other for good.
type screen struct {
	program       *tea.Program
	colour        bool
	width, height atomic.Int64
}

// The last column stays free, because terminals differ on a line that fills it.
func (s *screen) page() termtext.Page {
	return termtext.Page{Width: max(10, int(s.width.Load())-1), Colour: s.colour}
}

// reserve is how many rows the view leaves free. The renderer can only insert
// as many at once as there are above the view.
func (s *screen) reserve() int { return max(1, int(s.height.Load())/4) }

func (s *screen) show(now snapshot) { s.program.Send(now) }

func (s *screen) print(painted string, _ bool) {
	width, room := max(1, int(s.width.Load())), s.reserve()
	var batch []string
	used := 0
	flush := func() {
		if len(batch) > 0 {
			s.program.Send(tea.Println(strings.Join(batch, "\n"))())
		}
		batch, used = nil, 0
	}
	for line := range strings.SplitSeq(painted, "\n") {
		pieces := []string{line}
		if ansi.StringWidth(line) > width*room {
			pieces = strings.Split(ansi.Hardwrap(line, width-1, true), "\n")
		}
		for _, piece := range pieces {
			rows := 1 + max(0, ansi.StringWidth(piece)-1)/width
			if used+rows > room {
				flush()
			}
			if piece == "" && len(batch) == 0 {
				piece = " " // an empty print is dropped
			}
			batch, used = append(batch, piece), used+rows
		}
	}
	flush()
}

// Write takes the log of a process that owns the home, which would tear the view.
func (s *screen) Write(p []byte) (int, error) {
	if line := strings.TrimSpace(string(p)); !strings.Contains(line, " job=") { // a turn tells of its own failure
		s.print(s.page().Item(termtext.Dim, "· ", line), true)
	}
	return len(p), nil
}

func (s *screen) pick(ctx context.Context, title string, choices []Choice) string {
	p := &picker{title: title, choices: choices, chosen: make(chan string, 1)}
	s.program.Send(p)
	select {
	case value := <-p.chosen:
		return value
	case <-ctx.Done():
		return ""
	}
}

// Screen holds a chat on the terminal of standard input and output.
func Screen(ctx context.Context, api *client.Client, opts Options, colour bool) error {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	life, end := context.WithCancel(ctx)
	defer end()
	s := &screen{colour: colour}
	s.width.Store(int64(width))
	s.height.Store(int64(height))
	c := &Chat{Client: api, life: life, front: s, pick: s.pick, opts: opts, record: newRecord()}
	m := newView(c, s)
	s.program = tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(30), tea.WithWindowSize(width, height))
	defer log.SetOutput(log.Writer())
	log.SetOutput(s)

	failure := make(chan error, 1)
	go func() {
		failure <- c.serve(m.entries, s.program.Send)
		s.program.Send(leaving{})
	}()
	_, err = s.program.Run()
	end()
	if failed := <-failure; !errors.Is(failed, errExit) && !errors.Is(failed, context.Canceled) {
		err = errors.Join(err, failed)
	}
	if farewell := c.leave(ctx); farewell != "" {
		fmt.Println(farewell)
	}
	return err
}

// An entry is a line that the user has entered.
type entry struct {
	ctx  context.Context
	line string
}

// serve carries out entries in order, until the user leaves.
func (c *Chat) serve(entries <-chan entry, tell func(tea.Msg)) error {
	if err := c.begin(c.life); err != nil {
		return err
	}
	for {
		select {
		case <-c.life.Done():
			return nil
		case e := <-entries:
			if !c.enter(e.ctx, e.line) {
				return nil
			}
			tell(carriedOut{})
		}
	}
}
