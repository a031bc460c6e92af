package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/vault"
)

// A Row of spend.jsonl records one request. It holds no text. Its numbers may be
// negative where it corrects an estimate.
type Row struct {
	TS         int64   `json:"ts"`      // epoch milliseconds
	Purpose    string  `json:"purpose"` // Call.Purpose, "embed" or "transcribe"
	Agent      string  `json:"agent,omitempty"`
	Provider   string  `json:"provider"`
	Model      string  `json:"model"`
	Local      bool    `json:"local,omitempty"`
	Background bool    `json:"background,omitempty"`
	In         int     `json:"tokens_in"`
	Cached     int     `json:"tokens_in_cached,omitempty"`
	Out        int     `json:"tokens_out"`
	Cost       float64 `json:"cost,omitempty"` // at the model's price of the day
	Estimated  bool    `json:"estimated,omitempty"`
	Error      string  `json:"error,omitempty"` // an engine.Kind, or "cancelled"
}

func (r Row) using(u engine.Usage, price Price) Row {
	r.In, r.Cached, r.Out, r.Cost = u.In, u.Cached, u.Out, price.of(u)
	return r
}

// A Tally sums calls. Tokens and Money leave out local providers.
type Tally struct {
	Calls  int     `json:"calls"`
	Tokens int     `json:"tokens"` // uncached in, and all out
	Money  float64 `json:"money,omitempty"`

	unpriced int // the part of Tokens that Money does not cover
}

func (t *Tally) add(r Row) {
	t.Calls++
	if r.Local {
		return
	}
	tokens := r.In - r.Cached + r.Out
	t.Tokens += tokens
	t.Money += r.Cost
	if r.Cost == 0 {
		t.unpriced += tokens
	}
}

// A ledger sums spend.jsonl. The file is the truth, so the sum survives a
// restart; only today's rows are read, and each of them once.
type ledger struct {
	path string

	mu              sync.Mutex
	midnight        time.Time
	read            int64 // bytes of the file that the tallies cover
	all, background Tally
	underway        []*Row        // the expected cost of calls that have not ended
	freed           chan struct{} // closed when one of those ends
	unwritten       []Row         // rows that the disk refused
}

// reserve sets aside what a call may cost in all, until release, if there is room
// for what it sends. If there may be once another call has ended, it returns
// something to wait for.
func (l *ledger) reserve(caps Spend, sent, whole Row, now time.Time) (release func(), wait <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(now); err != nil {
		return nil, nil, fmt.Errorf("spend cannot be counted, so no remote model is called until that file works again: %w", err)
	}
	m := caps.meter(whole.Cost > 0) // a model may have a price only for its replies
	if err := l.admits(m, sent, nil); err != nil {
		return nil, nil, err
	}
	if l.freed == nil {
		l.freed = make(chan struct{})
	}
	if crowded := l.admits(m, sent, l.underway) != nil; crowded {
		return nil, l.freed, nil
	}
	l.underway = append(l.underway, &whole)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.underway = slices.DeleteFunc(l.underway, func(r *Row) bool { return r == &whole })
		close(l.freed)
		l.freed = make(chan struct{})
	}, nil, nil
}

func (l *ledger) record(row Row) {
	l.mu.Lock()
	defer l.mu.Unlock()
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

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

func (l *ledger) catchUp(now time.Time) error {
	if err := l.flush(); err != nil {
		return err
	}
	info, err := os.Stat(l.path)
	if today := midnight(now); err != nil || info.Size() < l.read || !today.Equal(l.midnight) {
		l.midnight, l.read, l.all, l.background = today, 0, Tally{}, Tally{}
	}
	l.read, err = l.scan(l.read, l.midnight, l.midnight.AddDate(0, 0, 1), func(row Row) {
		if l.all.add(row); row.Background {
			l.background.add(row)
		}
	})
	return err
}

// scan visits the rows of a time span, from an offset on, and returns the
// offset of the file's end.
func (l *ledger) scan(offset int64, from, to time.Time, visit func(Row)) (int64, error) {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return offset, err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return offset, err
	}
	if offset == 0 {
		offset = startOf(file, size, from)
	}
	for _, row := range vault.Rows[Row](io.NewSectionReader(file, offset, size-offset)) {
		if from.UnixMilli() <= row.TS && row.TS < to.UnixMilli() {
			visit(row)
		}
	}
	return size, nil
}

// startOf finds an offset before the rows since a time. A clock that was wrong
// leaves old times among them, so it goes back until a whole stretch of about a
// thousand rows has none.
func startOf(file io.ReaderAt, size int64, since time.Time) int64 {
	const stretch = 128 << 10
	for end := size; end > stretch; end -= stretch {
		recent := false
		for _, row := range vault.Rows[struct{ TS int64 }](io.NewSectionReader(file, end-stretch, stretch)) {
			if recent = row.TS >= since.UnixMilli(); recent {
				break
			}
		}
		if !recent {
			return end - stretch
		}
	}
	return 0
}
