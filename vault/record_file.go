package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

func unreadableRecord(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("read the home's record: %w", err)
}

// ReplaceRecord is [WriteRecord] for the rows of a JSONL file.
func ReplaceRecord[T any](absPath string, rows []T) error {
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	for _, row := range rows {
		if err := enc.Encode(row); err != nil {
			return fmt.Errorf("write %s: %w", absPath, err)
		}
	}
	return WriteRecord(absPath, data.Bytes(), 0o600)
}
