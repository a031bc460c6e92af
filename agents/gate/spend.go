package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// A Row of spend.jsonl records one call. It holds no text.
type Row struct {
	TS        int64  `json:"ts"`      // epoch milliseconds
	Purpose   string `json:"purpose"` // "chat" or "embed"
	Agent     string `json:"agent,omitempty"`
	Provider  string `json:"provider"`
	Model     string `json:"model"`
	Local     bool   `json:"local,omitempty"`
	In        int    `json:"tokens_in"`
	Cached    int    `json:"tokens_in_cached,omitempty"`
	Out       int    `json:"tokens_out"`
	Estimated bool   `json:"estimated,omitempty"`
	Error     string `json:"error,omitempty"` // an engine.Kind, or "cancelled"
}

// A Day is what has been spent since local midnight.
type Day struct {
	Calls  int `json:"calls"`  // to any provider
	Tokens int `json:"tokens"` // that count towards the cap
	Cap    int `json:"cap"`
}

// Today reports the day's spend.
func (g *Gate) Today() (Day, error) {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	err := g.ledger.catchUp()
	return g.ledger.day, err
}

// A ledger sums spend.jsonl. The file is the truth, so the sum survives a
// restart; only rows that are new to it are read.
type ledger struct {
	path  string
	limit int
	now   func() time.Time

	mu        sync.Mutex
	midnight  time.Time
	read      int64 // bytes of the file that day covers
	day       Day
	reserved  int   // tokens of calls under way
	unwritten []any // rows that the disk refused
}

func (l *ledger) reserve(tokens int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(); err != nil {
		return fmt.Errorf("spend cannot be counted, so no remote model is called until that file works again: %w", err)
	}
	if used := l.day.Tokens + l.reserved; used+tokens > l.limit {
		return fmt.Errorf("%w: %d of %d are used and this call needs about %d; ask again tomorrow, or raise spend.dailyTokens in config.yaml",
			ErrCap, used, l.limit, tokens)
	}
	l.reserved += tokens
	return nil
}

func (l *ledger) release(tokens int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reserved -= tokens
}

func (l *ledger) record(row Row) {
	l.mu.Lock()
	defer l.mu.Unlock()
	row.TS = l.now().UnixMilli()
	l.unwritten = append(l.unwritten, row)
	// A reply that is paid for is not thrown away over this. The row is kept,
	// and the next capped call fails unless it can be written by then.
	_ = l.flush()
}

func (l *ledger) flush() error {
	if len(l.unwritten) == 0 {
		return nil
	}
	if err := vault.AppendRecord(l.path, l.unwritten...); err != nil {
		return err
	}
	l.unwritten = nil
	return nil
}

func (l *ledger) catchUp() error {
	if err := l.flush(); err != nil {
		return err
	}
	now := l.now()
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		l.read, l.day = 0, Day{Cap: l.limit}
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !midnight.Equal(l.midnight) || info.Size() < l.read {
		l.midnight, l.read, l.day = midnight, 0, Day{Cap: l.limit}
	}
	for _, row := range vault.Rows[Row](io.NewSectionReader(file, l.read, info.Size()-l.read)) {
		if row.TS < midnight.UnixMilli() {
			continue
		}
		l.day.Calls++
		if !row.Local {
			l.day.Tokens += max(0, row.In-row.Cached) + row.Out
		}
	}
	l.read = info.Size()
	return nil
}
