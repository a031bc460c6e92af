package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/somora/somora/cmd/somora/internal/termtext"
)

// A console is standard output or standard error. Notes, file names and models
// supply most of what is printed, so all that goes through Write is made
// harmless; only styled, which callers feed cleaned text, can send an escape.
type console struct {
	out      io.Writer
	terminal bool // it understands escapes
	colour   bool
	failed   func(error) // if set, hears that a write has failed

	mu  sync.Mutex
	bar string // the last line, which is redrawn under whatever is written
}

const clearLine = "\r\x1b[K"

func newConsole(f *os.File) *console {
	// The old Windows console shows escapes as text; Windows Terminal names itself.
	terminal := term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" &&
		(runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return &console{out: f, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

func (c *console) Write(p []byte) (int, error) {
	return len(p), c.write(clean(string(p)))
}

func (c *console) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

// styled prints what termtext has painted. As with printf, only failed hears of a failure.
func (c *console) styled(text string) { _ = c.write(text) }

func (c *console) markdown(text string) { c.styled(c.page().Markdown(text) + "\n") }

func (c *console) columns(rows [][]string) { c.styled(c.page().Columns(rows) + "\n") }

func (c *console) write(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != "" {
		text = clearLine + text + c.bar
	}
	_, err := io.WriteString(c.out, text)
	if err != nil && c.failed != nil {
		c.failed(err)
	}
	return err
}

// paint cleans text and gives it a style.
func (c *console) paint(style termtext.Style, text string) string {
	return termtext.Page{Colour: c.colour}.Paint(style, text)
}

// setBar shows one line that later calls replace; "" removes it.
func (c *console) setBar(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text = oneLine(text); text != "" {
		text = "\x1b[?7l" + text + "\x1b[?7h" // a line that wraps could not be cleared
	}
	if text != c.bar {
		c.bar = text
		fmt.Fprint(c.out, clearLine+text)
	}
}

// json prints v with its text intact, but with every control character escaped.
func (c *console) json(v any) error {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if termtext.IsControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return c.write(out.String())
}

func clean(text string) string { return termtext.Clean(text) }

func oneLine(text string) string { return termtext.OneLine(text) }

// page describes the console to termtext.
func (c *console) page() termtext.Page {
	page := termtext.Page{Colour: c.colour}
	if f, ok := c.out.(*os.File); ok && c.terminal {
		page.Width, _, _ = term.GetSize(int(f.Fd())) // without a width nothing is wrapped
	}
	return page
}

// count writes "1 file" or "3 files".
func count(n int, noun string) string { return fmt.Sprint(n, " ", english.PluralWord(n, noun, "")) }
