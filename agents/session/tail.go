package session

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/somora/somora/vault"
)

const (
	blockSize = 16 << 10

	// enough bytes of a session fill the largest window of any model.
	enough = 8 << 20
)

// Tail returns the last n turns, oldest first. It returns fewer if they come
// to more than 8 MB, but the last turn always whole.
func (s *Session) Tail(n int) ([]Turn, error) {
	file, err := s.vault.Open(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	turns, err := tail(file, info.Size(), n)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", s.Path, err)
	}
	return turns, nil
}

func tail(file io.ReaderAt, size int64, n int) ([]Turn, error) {
	var turns []Turn // newest first, as are the rows of turn
	var turn Turn
	for end := size; end > 0 && len(turns) < n && (len(turns) == 0 || size-end < enough); {
		lines, err := linesBefore(file, end)
		if err != nil {
			return nil, err
		}
		end -= int64(len(lines))
		var rows []vault.SessionRow
		for _, row := range vault.Rows[vault.SessionRow](bytes.NewReader(lines)) {
			rows = append(rows, row)
		}
		for _, row := range slices.Backward(rows) {
			turn = append(turn, row)
			if row.Kind == vault.RowUser {
				slices.Reverse(turn)
				turns, turn = append(turns, turn), nil
			}
		}
	}
	turns = turns[:min(n, len(turns))]
	slices.Reverse(turns)
	return turns, nil
}

// linesBefore returns at least one whole line, and about a block of them, that
// end at the offset end.
func linesBefore(file io.ReaderAt, end int64) ([]byte, error) {
	for size := int64(blockSize); ; size *= 2 {
		start := max(0, end-size)
		block := make([]byte, end-start)
		if _, err := file.ReadAt(block, start); err != nil {
			return nil, err
		}
		if start == 0 {
			return block, nil
		}
		if _, lines, _ := bytes.Cut(block, []byte("\n")); len(lines) > 0 {
			return lines, nil
		}
	}
}
