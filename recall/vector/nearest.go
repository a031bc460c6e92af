package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// sketches hold one bit for each dimension of each row: whether it is above the
// mean of all rows. Rows whose bits mostly agree with a query's are the ones
// worth comparing exactly, and counting bits is some ten times cheaper.
type sketches struct {
	mean     []float32
	meanRows int // how many rows the mean was taken over
	words    int // per row
	bits     []uint64
}

// meanSample rows, evenly spread, give the mean to within a hundredth of their spread.
const meanSample = 16_384

func (s *Store) sketchAll() {
	s.sketches = sketches{mean: make([]float32, s.dims), meanRows: s.Len(), words: (s.dims + 63) / 64}
	step := 1 + s.Len()/meanSample
	for row, taken := 0, (s.Len()+step-1)/step; row < s.Len(); row += step {
		s.AddTo(s.mean, int32(row), 1/float32(taken))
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

// signed spares sketch a conversion, which is the slowest part of its loop.
var signed = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(int8(i))
	}
	return table
}()

func (s *Store) sketch(dst []uint64, values []byte, scale float32) []uint64 {
	for start := 0; start < len(values); start += 64 {
		var word uint64
		part := values[start:min(start+64, len(values))]
		for i, mean := range s.mean[start:][:len(part)] {
			word = word<<1 | uint64(math.Float32bits(mean-signed[part[i]]*scale)>>31)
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
	sketch []uint64
	// Its values are kept at six bits, raised by probeZero so that none is
	// negative. For each eight, lanes holds the even and then the odd ones, last
	// first and 16 bits apart. Multiplying such a word with four bytes laid out
	// likewise leaves the sum of the four products in the top 16 bits.
	lanes []uint64
	sum   int // of the raised values
	scale float32
}

const (
	probeZero = 32
	rowZero   = 128
)

// Probe prepares vector, which must have the Store's dimensions.
func (s *Store) Probe(vector []float32) Probe {
	values, scale := quantize(vector, math.MaxInt8)
	p := Probe{store: s, sketch: s.sketch(nil, values, scale), lanes: make([]uint64, (len(vector)+7)/8*2)}
	values, p.scale = quantize(vector, probeZero-1)
	for i := range 4 * len(p.lanes) {
		raised := probeZero
		if i < len(values) {
			raised += int(int8(values[i]))
		}
		p.lanes[i/8*2+i%2] |= uint64(raised) << (48 - i%8/2*16)
		p.sum += raised
	}
	return p
}

// Dot returns the dot product with the vector in row: for vectors of unit
// length, their cosine.
func (p Probe) Dot(row int32) float32 {
	const everyByte, everyOther = 0x0101010101010101, 0x00ff00ff00ff00ff
	values := p.store.row(row)
	if odd := len(values) % 8; odd != 0 {
		values = append(slices.Clip(values), make([]byte, 8-odd)...)
	}
	var products, sum uint64
	for lanes := p.lanes; len(values) >= 8 && len(lanes) >= 2; values, lanes = values[8:], lanes[2:] {
		word := binary.LittleEndian.Uint64(values) ^ rowZero*everyByte
		even, odd := word&everyOther, word>>8&everyOther
		products += even*lanes[0]>>48 + odd*lanes[1]>>48
		sum += (even + odd) * 0x0001000100010001 >> 48
	}
	dot := int(products) - probeZero*int(sum) - rowZero*p.sum + 4*len(p.lanes)*probeZero*rowZero
	return float32(dot) * p.scale * p.store.scales[row]
}

// Shortlist calls visit with the indexes in rows of the n or so rows that are
// likeliest to be nearest, or of all if there are no more. Entries that are None
// are passed over. distances is scratch space as long as rows.
func (p Probe) Shortlist(rows []int32, distances []uint16, n int, visit func(i int)) {
	s, own := p.store, p.sketch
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
