// Package ledger keeps what a dream remembers between runs: values by key, in a
// JSONL file of the home. The last row of a key counts, so a crash loses at most
// the row that was being written. A ledger is for one goroutine at a time.
package ledger

import (
	"bytes"
	"maps"
	"slices"

	"github.com/somora/somora/vault"
)

// A Ledger holds values of one type, which may only ever gain fields.
type Ledger[T any] struct {
	// Rows may be read freely. A change counts once it is saved.
	Rows map[string]*T

	path    string
	dry     bool
	written int // rows in the file
}

type row[T any] struct {
	Key   string `json:"key"`
	Value *T     `json:"value"` // nil for one that is gone
}

// Open reads a ledger. A dry one is never written.
func Open[T any](path string, dry bool) (*Ledger[T], error) {
	data, err := vault.ReadRecord(path)
	if err != nil {
		return nil, err
	}
	l := &Ledger[T]{Rows: map[string]*T{}, path: path, dry: dry}
	for _, r := range vault.Rows[row[T]](bytes.NewReader(data)) {
		if l.Rows[r.Key] = r.Value; r.Value == nil {
			delete(l.Rows, r.Key)
		}
		l.written++
	}
	return l, nil
}

// Save puts the rows with these keys on disk, or the fact that they are gone.
func (l *Ledger[T]) Save(keys ...string) error {
	if l.dry || len(keys) == 0 {
		return nil
	}
	if l.written += len(keys); l.written > 3*len(l.Rows)+100 {
		return l.rewrite()
	}
	rows := make([]any, len(keys))
	for i, key := range keys {
		rows[i] = row[T]{key, l.Rows[key]}
	}
	return vault.AppendRecord(l.path, rows...)
}

func (l *Ledger[T]) rewrite() error {
	rows := make([]row[T], 0, len(l.Rows))
	for _, key := range slices.Sorted(maps.Keys(l.Rows)) {
		rows = append(rows, row[T]{key, l.Rows[key]})
	}
	l.written = len(rows)
	return vault.ReplaceRecord(l.path, rows)
}
