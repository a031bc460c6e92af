package vector

import (
	"math"
	"math/bits"
)

// sketches hold one bit for each dimension of each row: whether it is above the
// mean of all rows. Rows whose bits mostly agree with a query's are the ones
// worth comparing exactly, and counting bits is some twenty times cheaper.
type sketches struct {
	mean     []float32
	meanRows int // how many rows the mean was taken over
	words    int // per row
	bits     []uint64
}

func (s *Store) sketchAll() {
	s.sketches = sketches{mean: make([]float32, s.dims), meanRows: s.Len(), words: (s.dims + 63) / 64}
	for row := range s.keys {
		s.AddTo(s.mean, int32(row), 1/float32(s.Len()))
	}
	s.bits = make([]uint64, 0, s.Len()*s.words)
	for row := range s.keys {
		s.bits = s.sketch(s.bits, s.row(int32(row)), s.scales[row])
	}
}

func (s *Store) sketchLast() {
	if last := s.Len() - 1; last < 2*s.meanRows {
		s.bits = s.sketch(s.bits, s.row(int32(last)), s.scales[last])
	} else {
		s.sketchAll()
	}
}

func (s *Store) sketch(dst []uint64, values []byte, scale float32) []uint64 {
	for start := 0; start < len(values); start += 64 {
		var word uint64
		for i, v := range values[start:min(start+64, len(values))] {
			var bit uint64
			if float32(int8(v))*scale > s.mean[start+i] {
				bit = 1
			}
			word = word<<1 | bit
		}
		dst = append(dst, word)
	}
	return dst
}

// AddTo adds the vector in row, times weight, to sum.
func (s *Store) AddTo(sum []float32, row int32, weight float32) {
	weight *= s.scales[row]
	for i, v := range s.row(row) {
		sum[i] += weight * float32(int8(v))
	}
}

// A Probe is a vector prepared for comparing with a Store's rows.
type Probe struct {
	store  *Store
	values []byte
	scale  float32
}

// Probe prepares vector, which must have the Store's dimensions.
func (s *Store) Probe(vector []float32) Probe {
	values, scale := quantize(vector)
	return Probe{s, values, scale}
}

// Dot returns the dot product with the vector in row: for vectors of unit
// length, their cosine.
func (p Probe) Dot(row int32) float32 {
	a, b := p.values, p.store.row(row)
	var s0, s1, s2, s3 int32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += int32(int8(a[0])) * int32(int8(b[0]))
		s1 += int32(int8(a[1])) * int32(int8(b[1]))
		s2 += int32(int8(a[2])) * int32(int8(b[2]))
		s3 += int32(int8(a[3])) * int32(int8(b[3]))
	}
	for i := range a {
		s0 += int32(int8(a[i])) * int32(int8(b[i]))
	}
	return float32(s0+s1+s2+s3) * p.scale * p.store.scales[row]
}

// Shortlist calls visit with the indexes in rows of the n or so rows that are
// likeliest to be nearest, or of all if there are no more. Entries that are None
// are passed over. distances is scratch space as long as rows.
func (p Probe) Shortlist(rows []int32, distances []uint16, n int, visit func(i int)) {
	s := p.store
	own := s.sketch(nil, p.values, p.scale)
	counts := make([]int, s.dims+2)
	for i, row := range rows {
		distance := s.dims + 1
		if row != None {
			distance = 0
			for w, word := range s.bits[int(row)*len(own):][:len(own)] {
				distance += bits.OnesCount64(word ^ own[w])
			}
		}
		distances[i] = uint16(distance)
		counts[distance]++
	}
	limit := 0
	for n -= counts[0]; n > 0 && limit < s.dims; n -= counts[limit] {
		limit++
	}
	for i, distance := range distances[:len(rows)] {
		if int(distance) <= limit {
			visit(i)
		}
	}
}

// Normalize scales v to unit length and returns it, or nil if it has no length.
func Normalize(v []float32) []float32 {
	length := float32(math.Sqrt(float64(Dot(v, v))))
	if length == 0 {
		return nil
	}
	for i := range v {
		v[i] /= length
	}
	return v
}

// Dot returns the dot product of two vectors of the same size.
func Dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
