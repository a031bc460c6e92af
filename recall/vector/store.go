// Package vector stores the vectors of one embedding model and finds the
// nearest ones.
//
// Vectors are keyed by a hash of the text they came from, kept at one byte a
// dimension, and appended to a file in which every record has a checksum; a
// damaged or torn record is dropped, and so is a file of another model. Reads
// may run concurrently; Add and Keep need the Store to themselves.
package vector

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
)

// Key identifies the text that a vector stands for.
type Key [12]byte

// KeyOf returns the key of text.
func KeyOf(text string) Key {
	sum := sha256.Sum256([]byte(text))
	return Key(sum[:len(Key{})])
}

// None is the row of no vector.
const None int32 = -1

// Store holds vectors in numbered rows.
type Store struct {
	file   *os.File
	header string
	dims   int
	rows   map[Key]int32
	keys   []Key
	scales []float32
	values []byte // dims signed bytes for each row
	sketches
}

// Open loads the vectors of the model from path, or starts the file afresh.
func Open(path, model string, dims int) (*Store, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	s := &Store{file: file, header: fmt.Sprintf("somora vectors 1 %d %q\n", dims, model), dims: dims, rows: map[Key]int32{}}
	whole, err := s.load()
	if err == nil && !whole {
		err = s.rewrite()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s.sketchAll()
	return s, nil
}

// Close closes the file.
func (s *Store) Close() error { return s.file.Close() }

// Len returns the number of rows.
func (s *Store) Len() int { return len(s.keys) }

// Row returns the row of the vector with the key, or None.
func (s *Store) Row(key Key) int32 {
	if row, ok := s.rows[key]; ok {
		return row
	}
	return None
}

// Add stores a vector of unit length. It is searchable even if the error says
// that it could not be saved.
func (s *Store) Add(key Key, vector []float32) error {
	if s.Row(key) != None {
		return nil
	}
	values, scale := quantize(vector, math.MaxInt8)
	s.put(key, scale, values)
	s.sketchLast()
	_, err := s.file.Write(s.record(nil, len(s.keys)-1))
	return err
}

// Keep drops every vector whose row is not marked in used. Rows are numbered anew.
func (s *Store) Keep(used []bool) error {
	old := *s
	s.rows, s.keys, s.scales, s.values = map[Key]int32{}, nil, nil, nil
	for row, key := range old.keys {
		if used[row] {
			s.put(key, old.scales[row], old.row(int32(row)))
		}
	}
	s.sketchAll()
	return s.rewrite()
}

func (s *Store) row(row int32) []byte { return s.values[int(row)*s.dims:][:s.dims] }

func (s *Store) put(key Key, scale float32, values []byte) {
	s.rows[key] = int32(len(s.keys))
	s.keys, s.scales, s.values = append(s.keys, key), append(s.scales, scale), append(s.values, values...)
}

// record appends a row as it is saved: key, scale, values and checksum.
func (s *Store) record(dst []byte, row int) []byte {
	dst = append(dst, s.keys[row][:]...)
	dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(s.scales[row]))
	dst = append(dst, s.row(int32(row))...)
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst))
}

// load reads the file to its end, and reports whether all of it was sound.
func (s *Store) load() (whole bool, err error) {
	info, err := s.file.Stat()
	if err != nil {
		return false, err
	}
	r := bufio.NewReaderSize(s.file, 1<<16)
	if header, _ := r.Peek(len(s.header)); string(header) != s.header {
		return false, nil
	}
	if _, err := r.Discard(len(s.header)); err != nil {
		return false, err
	}
	record := make([]byte, len(Key{})+4+s.dims+crc32.Size)
	s.values = slices.Grow(s.values, int(info.Size()))
	for whole = true; ; {
		if _, err := io.ReadFull(r, record); err != nil {
			return whole && errors.Is(err, io.EOF), nil
		}
		body, sum := record[:len(record)-crc32.Size], record[len(record)-crc32.Size:]
		if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(sum) {
			whole = false
			continue
		}
		key, rest := Key(body), body[len(Key{}):]
		s.put(key, math.Float32frombits(binary.LittleEndian.Uint32(rest)), rest[4:])
	}
}

func (s *Store) rewrite() error {
	if err := s.file.Truncate(0); err != nil {
		return err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	w := bufio.NewWriterSize(s.file, 1<<16)
	_, _ = w.WriteString(s.header) // Flush reports any error
	var record []byte
	for row := range s.keys {
		record = s.record(record[:0], row)
		_, _ = w.Write(record)
	}
	return w.Flush()
}

// quantize returns signed bytes of at most largest that, times scale, approximate vector.
func quantize(vector []float32, largest float32) (values []byte, scale float32) {
	for _, v := range vector {
		scale = max(scale, v, -v)
	}
	values = make([]byte, len(vector))
	if scale /= largest; scale > 0 {
		for i, v := range vector {
			values[i] = byte(int8(math.Round(float64(v / scale))))
		}
	}
	return values, scale
}
