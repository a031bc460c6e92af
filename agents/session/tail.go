package session

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/vault"
)

const (
	blockSize = 16 << 10

	// enough bytes of a session fill the largest window of any model.
	enough = 8 << 20
)

// Tail returns the last n turns, oldest first. It returns fewer if they come
// to more than 8 MB, but the last turn always whole.
func (s *Session) Tail(n int) ([]Turn, error) { return s.Since(math.MinInt64, n) }

// Since is Tail for the turns that began after a time.
func (s *Session) Since(ts int64, n int) (turns []Turn, err error) {
	err = s.read(func(file io.ReaderAt, size int64) (err error) {
		turns, err = tail(file, size, ts, n)
		return err
	})
	for _, turn := range turns {
		s.last = max(s.last, turn[len(turn)-1].TS)
	}
	return turns, err
}

// History returns up to limit rows, oldest first: the last ones before a time,
// or the last of all if that is zero.
func (s *Session) History(limit int, before int64) (rows []vault.SessionRow, more bool, err error) {
	err = s.read(func(file io.ReaderAt, size int64) error {
		return backward(file, size, before, func(row vault.SessionRow, _ int64) bool {
			// Rows of one instant stay on one page, or the next page would miss them.
			if more = len(rows) >= max(1, limit) && row.TS != rows[len(rows)-1].TS; !more {
				rows = append(rows, row)
			}
			return !more
		})
	})
	slices.Reverse(rows)
	return rows, more, err
}

// Backward visits rows from the last to the first, until visit returns false.
// It reads no further than that.
func (s *Session) Backward(visit func(vault.SessionRow) bool) error {
	return s.read(func(file io.ReaderAt, size int64) error {
		return backward(file, size, 0, func(row vault.SessionRow, _ int64) bool { return visit(row) })
	})
}

// read hands the file to use, unless there is none.
func (s *Session) read(use func(file io.ReaderAt, size int64) error) error {
	file, err := s.vault.Open(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err == nil {
		err = use(file, info.Size())
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", s.Path, err)
	}
	return nil
}

func tail(file io.ReaderAt, size, after int64, n int) ([]Turn, error) {
	var turns []Turn // newest first, as are the rows of turn
	var turn Turn
	err := backward(file, size, 0, func(row vault.SessionRow, read int64) bool {
		if turn = append(turn, row); row.Kind != vault.RowUser || row.Steer {
			return true
		}
		if row.TS <= after {
			return false
		}
		slices.Reverse(turn)
		turns, turn = append(turns, turn), nil
		return len(turns) < n && read < enough
	})
	slices.Reverse(turns)
	return turns, err
}

// backward visits rows from the last to the first, with the bytes read so far,
// until visit returns false. Unless before is zero, it passes over the rows from
// that time on without decoding them.
func backward(file io.ReaderAt, size, before int64, visit func(row vault.SessionRow, read int64) bool) error {
	for end := size; end > 0; {
		lines, err := linesBefore(file, end)
		if err != nil {
			return err
		}
		end -= int64(len(lines))
		for _, line := range slices.Backward(bytes.Split(lines, []byte("\n"))) {
			if before != 0 && gjson.GetBytes(line, "ts").Int() >= before {
				continue
			}
			if row, ok := vault.Row[vault.SessionRow](line); ok && !visit(row, size-end) {
				return nil
			}
		}
	}
	return nil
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
