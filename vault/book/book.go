// Package book keeps keyed records in a JSONL file of the home, where no edit to
// the vault can reach them. The last row of a key counts, so a crash loses at most
// the row that was being written. The records' type may only ever gain fields.
package book

import (
	"maps"
	"slices"

	"github.com/somora/somora/vault"
)

// slack is how many outdated rows a file may hold beyond one for each record.
const slack = 200

// A Book is one file of records, which is read when it is first needed. Its user
// must serialise the calls.
type Book[T any] struct {
	Path string
	Dry  bool // it is never written
	// Records is nil until the file is read. A change to it counts once it is saved.
	Records map[string]T

	rows int // in the file
}

type row[T any] struct {
	Key   string `json:"key"`
	Value *T     `json:"value"` // null removes the record
}

// Open reads a book at once.
func Open[T any](path string, dry bool) (*Book[T], error) {
	b := &Book[T]{Path: path, Dry: dry}
	if _, err := b.All(); err != nil {
		return nil, err
	}
	return b, nil
}

// All returns [Book.Records], and reads them if need be.
func (b *Book[T]) All() (map[string]T, error) {
	if b.Records != nil {
		return b.Records, nil
	}
	rows, err := vault.ReadRows[row[T]](b.Path)
	if err != nil {
		return nil, err
	}
	b.Records, b.rows = map[string]T{}, len(rows)
	for _, r := range rows {
		b.apply(r)
	}
	return b.Records, nil
}

// Put records a value. If that fails, the book stays as it was.
func (b *Book[T]) Put(key string, value T) error { return b.change(row[T]{key, &value}) }

// Delete removes a record. If that fails, the book stays as it was.
func (b *Book[T]) Delete(key string) error { return b.change(row[T]{Key: key}) }

func (b *Book[T]) change(next row[T]) error {
	if _, err := b.All(); err != nil {
		return err
	}
	old := b.rowOf(next.Key)
	b.apply(next)
	err := b.Save(next.Key)
	if err != nil {
		b.apply(old)
	}
	return err
}

// Save puts the records with these keys on disk, or the fact that they are gone.
// Once many rows are outdated, it writes all records afresh.
func (b *Book[T]) Save(keys ...string) error {
	if b.Dry || len(keys) == 0 {
		return nil
	}
	if b.rows += len(keys); b.rows <= 2*len(b.Records)+slack {
		return vault.AppendRecord(b.Path, b.rowsOf(keys)...)
	}
	b.rows = len(b.Records)
	return vault.ReplaceRecord(b.Path, b.rowsOf(slices.Sorted(maps.Keys(b.Records))))
}

func (b *Book[T]) apply(r row[T]) {
	if r.Value == nil {
		delete(b.Records, r.Key)
	} else {
		b.Records[r.Key] = *r.Value
	}
}

func (b *Book[T]) rowOf(key string) row[T] {
	if value, ok := b.Records[key]; ok {
		return row[T]{key, &value}
	}
	return row[T]{Key: key}
}

func (b *Book[T]) rowsOf(keys []string) (rows []row[T]) {
	for _, key := range keys {
		rows = append(rows, b.rowOf(key))
	}
	return rows
}
