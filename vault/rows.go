package vault

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// Append adds rows to a JSONL file in the vault, creating it and its folder if
// need be, and syncs it. It keeps no history.
func (v *Vault) Append(path string, rows ...any) error {
	abs, err := v.writer(Run{}).writable(path)
	if err != nil {
		return err
	}
	defer v.locks.lock(abs)()
	if !exists(abs) && evicted(abs) {
		return errEvicted(path)
	}
	if err := v.MkdirAll(Parent(path)); err != nil {
		return err
	}
	var s syncer
	return v.explain(errors.Join(appendRows(&s, abs, 0o666, rows...), s.flush()))
}

// Rows reads JSONL, yielding each row with its line number, from 1. It skips
// blank, malformed and torn rows, and ends at a read error.
func Rows[T any](r io.Reader) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		lines := bufio.NewReader(r)
		for no := 1; ; no++ {
			line, err := lines.ReadBytes('\n')
			if row, ok := Row[T](line); ok && !yield(no, row) || err != nil {
				return
			}
		}
	}
}

// Row decodes one line as [Rows] does, and reports whether it holds a row.
func Row[T any](line []byte) (row T, ok bool) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	ok = string(line) != "null" && json.Unmarshal(line, &row) == nil
	return row, ok
}

func encodeRows[T any](out io.Writer, rows []T) error {
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	for _, row := range rows {
		if err := enc.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

// appending lets the appends to one file take turns.
var appending pathLocks

// appendRows writes the rows in one call, so that those of two writers do not
// mix, and on a line of their own even if the last row was torn. If not all of
// them fit, none stays.
func appendRows[T any](s *syncer, abs string, perm fs.FileMode, rows ...T) error {
	var buf bytes.Buffer
	buf.WriteByte('\n')
	if err := encodeRows(&buf, rows); err != nil {
		return fmt.Errorf("append to %s: %w", abs, err)
	}
	defer appending.lock(abs)()
	f, err := os.OpenFile(abs, os.O_RDWR|os.O_APPEND|os.O_CREATE, perm)
	if err != nil {
		return err
	}
	s.add(abs)
	last := []byte{'\n'}
	size, err := f.Seek(0, io.SeekEnd)
	if size > 0 {
		_, err = f.ReadAt(last, size-1)
	} else {
		s.add(filepath.Dir(abs))
	}
	if last[0] == '\n' {
		buf.Next(1)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	n, err := f.Write(buf.Bytes())
	if err != nil {
		if info, statErr := f.Stat(); statErr == nil && info.Size() == size+int64(n) { // no other program has added a row
			_ = os.Truncate(abs, size)
		}
	}
	return errors.Join(err, f.Close())
}
