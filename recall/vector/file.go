package vector

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// recordBytes is the size of a row as it is saved: key, scale, values and checksum.
func (s *Store) recordBytes() int { return len(Key{}) + 4 + s.dims + crc32.Size }

func (s *Store) offset(row int) int64 {
	return int64(len(s.header)) + int64(row)*int64(s.recordBytes())
}

func (s *Store) record(dst []byte, row int) []byte {
	dst = append(dst, s.keys[row][:]...)
	dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(s.scales[row]))
	dst = append(dst, s.row(int32(row))...)
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst))
}

// load reads the file's sound records. What cannot be read is embedded again.
func (s *Store) load() {
	s.rows = map[Key]int32{}
	file, err := os.Open(s.path)
	if err != nil {
		return
	}
	defer file.Close() //nolint:errcheck // only read
	r, header := bufio.NewReaderSize(file, 1<<16), make([]byte, len(s.header))
	if _, err := io.ReadFull(r, header); err != nil || string(header) != s.header {
		return
	}
	if info, err := file.Stat(); err == nil {
		rows := int(info.Size()) / s.recordBytes()
		s.rows, s.values = make(map[Key]int32, rows), slices.Grow(s.values, rows*s.dims)
		s.keys, s.scales = slices.Grow(s.keys, rows), slices.Grow(s.scales, rows)
	}
	record := make([]byte, s.recordBytes())
	body, sum := record[:len(record)-crc32.Size], record[len(record)-crc32.Size:]
	for read := 1; ; read++ {
		if _, err := io.ReadFull(r, record); err != nil {
			return
		}
		if key, rest := Key(body), body[len(Key{}):]; crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(sum) && s.Row(key) == None {
			s.put(key, math.Float32frombits(binary.LittleEndian.Uint32(rest)), rest[4:])
		}
		if s.Len() == read {
			s.saved = read
		}
	}
}

// Save writes the rows that the file lacks: all of them, if it has been cut or
// removed. After an error, the next call goes on where this one failed.
func (s *Store) Save() (err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	header := make([]byte, len(s.header))
	_, _ = file.ReadAt(header, 0) // a short read is a wrong header
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	start := s.offset(s.saved)
	if size < start || string(header) != s.header {
		s.saved, start = 0, 0
	}
	if size > start {
		if err := file.Truncate(start); err != nil {
			return err
		}
	}
	w := bufio.NewWriter(io.NewOffsetWriter(file, start))
	if start == 0 {
		_, _ = w.WriteString(s.header) // Flush reports any error
	}
	var record []byte
	for row := s.saved; row < s.Len(); row++ {
		record = s.record(record[:0], row)
		if _, err := w.Write(record); err != nil {
			return err
		}
	}
	if err = w.Flush(); err == nil {
		s.saved = s.Len()
	}
	return err
}
