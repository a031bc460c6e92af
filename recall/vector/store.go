// Package vector stores the vectors of one embedding model and finds the
// nearest ones.
//
// Vectors are keyed by a hash of the text they came from, kept at one byte a
// dimension, and appended to a file in which every record has a checksum; a
// damaged or torn record is dropped, and so is a file of another model. The file
// is only a copy of what is in memory, and Save mends it. Reads may run
// concurrently; Add, Keep and Save need the Store to themselves.
package vector

import (
	"crypto/sha256"
	"fmt"
	"math"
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
	path   string
	saved  int // how many rows the file holds, in order
	header string
	dims   int
	rows   map[Key]int32
	keys   []Key
	scales []float32
	values []byte // dims signed bytes for each row
	sketches
}

// Open loads what is sound of the model's vectors at path.
func Open(path, model string, dims int) *Store {
	s := &Store{path: path, header: fmt.Sprintf("somora vectors 1 %d %q\n", dims, model), dims: dims}
	s.load()
	s.sketchAll()
	return s
}

// Len returns the number of rows.
func (s *Store) Len() int { return len(s.keys) }

// Row returns the row of the vector with the key, or None.
func (s *Store) Row(key Key) int32 {
	if row, ok := s.rows[key]; ok {
		return row
	}
	return None
}

// Add stores a vector of unit length.
func (s *Store) Add(key Key, vector []float32) {
	if s.Row(key) == None {
		values, scale := quantize(vector, math.MaxInt8)
		s.put(key, scale, values)
		s.sketchLast()
	}
}

// Keep drops every vector whose row is not marked in used. Rows are numbered anew.
func (s *Store) Keep(used []bool) {
	old := *s
	s.rows, s.keys, s.scales, s.values, s.saved = map[Key]int32{}, nil, nil, nil, 0
	for row, key := range old.keys {
		if used[row] {
			s.put(key, old.scales[row], old.row(int32(row)))
		}
	}
	s.sketchAll()
}

func (s *Store) row(row int32) []byte { return s.values[int(row)*s.dims:][:s.dims] }

func (s *Store) put(key Key, scale float32, values []byte) {
	s.rows[key] = int32(len(s.keys))
	s.keys, s.scales, s.values = append(s.keys, key), append(s.scales, scale), append(s.values, values...)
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
