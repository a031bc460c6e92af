package inbox

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Config is the `inbox:` section of config.yaml.
type Config struct {
	// SendMark sends a request, as ">>" and "»" always do.
	SendMark string `yaml:"sendMark"`
	// Concurrency is the number of sessions that run a turn at once. Four times
	// as many may work on what the user's requests have handed over.
	Concurrency int `yaml:"concurrency"`
	// DropQuietMs is how long a dropped file must stay unchanged.
	DropQuietMs int `yaml:"dropQuietMs"`
	// TypingQuietMs is the same for a note that is being typed in an inbox.
	TypingQuietMs int `yaml:"typingQuietMs"`
}

// DefaultConfig returns the settings of a fresh installation.
func DefaultConfig() Config {
	// A drop must be quiet for longer than Obsidian's two-second autosave.
	return Config{Concurrency: 4, DropQuietMs: 3000, TypingQuietMs: 120_000}
}

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	switch {
	case strings.ContainsFunc(c.SendMark, unicode.IsSpace):
		return fmt.Errorf("inbox.sendMark %q holds white space: choose a mark such as \";;\"", c.SendMark)
	case c.Concurrency < 2:
		return fmt.Errorf("inbox.concurrency is %d: use 2 or more, since one place is kept for requests in notes", c.Concurrency)
	case c.DropQuietMs <= 0 || c.TypingQuietMs <= 0:
		return errors.New("inbox.dropQuietMs and inbox.typingQuietMs must be above 0")
	}
	return nil
}

// allMarks returns every send mark.
func (c Config) allMarks() []string {
	if c.SendMark == "" {
		return []string{">>", "»"}
	}
	return []string{">>", "»", c.SendMark}
}

// The waits that are not the user's to choose.
const (
	slowAfter     = time.Second            // a request shows that it is being worked on
	missingAfter  = 5 * time.Second        // a request or note that vanished counts as deleted
	staleFor      = 10 * time.Second       // an editor may still save a buffer older than our write
	retryAfter    = 250 * time.Millisecond // a failed read or write is first tried again
	lastRetry     = 30 * time.Second       // and then at least this often
	shutdownGrace = 3 * time.Second        // running turns may finish
)
