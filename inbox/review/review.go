// Package review asks for the user's decision with a box in a note.
//
// A part of somora proposes findings, and registers for each kind what a tick
// does. The findings are written to a note in the agents folder's _review/,
// where [x] applies one and [-] dismisses it. [Board.Tick] ticks the same boxes
// for the CLI, HTTP and tools. A finding that a request in a note has led to can
// stand beneath that request instead; see inline.go.
//
// The note holds the user's decisions and edits. What a tick would do, and
// whether it has been done, is in the home's reviews.jsonl, out of reach of
// sync services and models. So the package promises:
//
//   - A tick is recorded before it is applied, and counts once: an older note
//     that comes back gets its outcomes back, and nothing else happens.
//   - No text of a finding can run in Obsidian, or pass for a box.
//   - Only boxes and outcome lines are ever rewritten; the user's text stays.
//   - What the user has dismissed is not proposed again.
//
// Only the process that owns the home may open its board. Register every kind
// before calling [Board.Run].
package review

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/vault"
)

const (
	// Patience is how long a finding stays open.
	Patience = 14 * 24 * time.Hour
	// memory is how long a closed note is on record, and how long findings that
	// were put away are not proposed again.
	memory = 90 * 24 * time.Hour
)

var (
	// ErrUnknown is the error for an id that names no note and no finding.
	ErrUnknown = errors.New("there is no such review note or finding")
	// ErrRefused marks the errors that are the caller's mistake.
	ErrRefused = errors.New("refused")
	// ErrMoot is an applier's error that withdraws the finding, with the outcome returned.
	ErrMoot = errors.New("the matter has gone away")
)

// Options are what a board needs.
type Options struct {
	Vault    *vault.Vault
	Language string // of the notes' own words: "de", or else English
	Log      *slog.Logger
	Now      func() time.Time // time.Now if nil
}

// A Kind says what ticking its findings does.
type Kind struct {
	// Apply acts on a tick, under [Tick.Run], and returns a line for the note.
	// An error leaves the finding open, to be ticked again. Ticks of one kind
	// are applied one at a time, in the order of the note, and Apply must not
	// tick another of its kind.
	//
	// Without Apply, a tick is a standing approval that the user may take back.
	// The proposer reads it from [Board.Show] when it acts, and then calls
	// [Board.Settle].
	Apply func(context.Context, Tick) (outcome string, err error)
	// Repeatable says that Apply finishes a tick that a crash cut off if it is
	// called with it again. Otherwise the note tells of the crash.
	Repeatable bool
	// Alone says that only a finding's own box applies it, not the one for all.
	Alone bool
	// Exact refuses a tick unless the note still shows the body as it was written.
	Exact bool
	// Permit words its findings as allowed or refused.
	Permit bool
	// Lacks is for a tick beneath a request that may change that same note. It
	// gets a version from before the outcome, and reports whether that is without
	// the change. The finding is then open again. It must not call the board.
	Lacks func(Tick, []byte) bool
}

type kind struct {
	Kind
	busy chan struct{} // holds a token while ticks are being applied
}

// A Board is all review notes. It is safe for concurrent use.
type Board struct {
	vault *vault.Vault
	log   *slog.Logger
	now   func() time.Time
	words *words
	dir   string

	// mu is held across each reading and writing of a note, but not by appliers.
	mu      sync.Mutex
	record  *record
	kinds   map[string]*kind
	changed chan struct{} // closed and replaced by each change to a finding

	hints *hints
	undos atomic.Bool      // a run may have been undone, or brought back, since the last round
	tell  func(job string) // of a new block
}

// Open starts nothing, and reads the record only once that is needed.
func Open(opts Options) (*Board, error) {
	b := &Board{
		vault: opts.Vault, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), now: opts.Now,
		words: &english, dir: path.Join(opts.Vault.AgentsDir(), "_review"),
		kinds: map[string]*kind{}, changed: make(chan struct{}), hints: newHints(), tell: func(string) {},
	}
	if b.now == nil {
		b.now = time.Now
	}
	if opts.Language == "de" {
		b.words = &german
	}
	b.undos.Store(true)
	opts.Vault.OnUndo(func() {
		b.undos.Store(true)
		b.hints.add()
	})
	var err error
	b.record, err = openRecord(filepath.Join(opts.Vault.Home(), "reviews.jsonl"))
	return b, err
}

// lock takes b.mu for a caller that needs the record.
func (b *Board) lock() (unlock func()) {
	b.mu.Lock()
	b.record.load()
	return b.mu.Unlock
}

// Register says what ticking a kind of finding does.
func (b *Board) Register(name string, k Kind) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kinds[name] = &kind{Kind: k, busy: make(chan struct{}, 1)}
}

// standing reports whether ticks on a finding are left for its proposer to read.
func (b *Board) standing(e *entry) bool {
	k := b.kinds[e.Kind]
	return k != nil && k.Apply == nil
}

// put records changed findings, and wakes those who wait for one.
func (b *Board) put(entries ...entry) error {
	if len(entries) == 0 {
		return nil
	}
	rows := make([]row, len(entries))
	for i := range entries {
		entries[i].Changed = b.now()
		rows[i].Finding = &entries[i]
	}
	if err := b.record.write(rows...); err != nil {
		return err
	}
	close(b.changed)
	b.changed = make(chan struct{})
	return nil
}
