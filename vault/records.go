package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckRecord reports why a file in the home, if it exists, cannot be opened.
func CheckRecord(absPath string) error {
	f, err := os.Open(absPath)
	if err != nil {
		return unreadableRecord(err)
	}
	return f.Close()
}

// ReadRecord returns a file in the home, and nothing if it does not exist yet.
func ReadRecord(absPath string) ([]byte, error) {
	data, err := os.ReadFile(absPath)
	return data, unreadableRecord(err)
}

// ReadRows returns the [Rows] of a JSONL file in the home, and none if it does not exist yet.
func ReadRows[T any](absPath string) (rows []T, err error) {
	data, err := ReadRecord(absPath)
	for _, row := range Rows[T](bytes.NewReader(data)) {
		rows = append(rows, row)
	}
	return rows, err
}

func unreadableRecord(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("read the home's record: %w", err)
}

// ReplaceRecord is [WriteRecord] for the rows of a JSONL file.
func ReplaceRecord[T any](absPath string, rows []T) error {
	var data bytes.Buffer
	if err := encodeRows(&data, rows); err != nil {
		return fmt.Errorf("write %s: %w", absPath, err)
	}
	return WriteRecord(absPath, data.Bytes(), 0o600)
}

// AppendRecord adds rows to a JSONL file in the home, creating it and its
// folder if need be, and syncs it.
func AppendRecord[T any](absPath string, rows ...T) error {
	if err := os.MkdirAll(filepath.Dir(absPath), 0o700); err != nil {
		return withRemedy(err)
	}
	var s syncer
	return withRemedy(errors.Join(appendRows(&s, absPath, 0o600, rows...), s.flush()))
}

// WriteRecord replaces a file in the home, all at once.
func WriteRecord(absPath string, data []byte, perm fs.FileMode) error {
	absPath = Resolved(absPath)
	dir := filepath.Dir(absPath)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return withRemedy(err)
	}
	var s syncer
	temp := filepath.Join(dir, tempName(newID()))
	err := errors.Join(s.create(temp, data, perm), s.flush())
	if err == nil {
		err = patiently(os.Rename, temp, absPath)
	}
	if err != nil {
		_ = os.Remove(temp)
		return withRemedy(fmt.Errorf("write %s: %w", absPath, err))
	}
	return syncPath(dir)
}
