// Package book keeps keyed records in a JSONL file of the home, where no edit to
// the vault can reach them. The last row of a key counts. A change is on disk
// before it is visible, and the file is not read until it is first needed.
package book

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/somora/somora/vault"
)

// slack is how many outdated rows a file may hold beyond one for each record.
const slack = 200

// A Book is one file of records. Its user must serialise the calls.
type Book[T any] struct {
	Path    string
	records map[string]T
	rows    int
}

type row[T any] struct {
	Key   string `json:"key"`
	Value *T     `json:"value"` // null removes the record
}

// All returns the records. The map is the book's own, and is only to be read.
func (b *Book[T]) All() (map[string]T, error) {
	if b.records != nil {
		return b.records, nil
	}
	data, err := os.ReadFile(b.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the records: %w", err)
	}
	b.records = map[string]T{}
	for _, r := range vault.Rows[row[T]](bytes.NewReader(data)) {
		b.apply(r)
	}
	return b.records, nil
}

// Put records a value.
func (b *Book[T]) Put(key string, value T) error { return b.write(row[T]{key, &value}) }

// Delete removes a record.
func (b *Book[T]) Delete(key string) error { return b.write(row[T]{Key: key}) }

func (b *Book[T]) apply(r row[T]) {
	if b.rows++; r.Value == nil {
		delete(b.records, r.Key)
	} else {
		b.records[r.Key] = *r.Value
	}
}

func (b *Book[T]) write(r row[T]) error {
	if _, err := b.All(); err != nil {
		return err
	}
	if b.rows > 2*len(b.records)+slack {
		if err := b.fold(); err != nil {
			return err
		}
	}
	if err := vault.AppendRecord(b.Path, r); err != nil {
		return err
	}
	b.apply(r)
	return nil
}

func (b *Book[T]) fold() error {
	var out bytes.Buffer
	for key, value := range b.records {
		if err := json.NewEncoder(&out).Encode(row[T]{key, &value}); err != nil {
			return err
		}
	}
	b.rows = len(b.records)
	return vault.WriteRecord(b.Path, out.Bytes(), 0o600)
}
