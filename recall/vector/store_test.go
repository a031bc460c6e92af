package vector

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

const dims = 384

// near returns a unit vector that is centre plus as much noise.
func near(r *rand.Rand, centre []float32) []float32 {
	v := make([]float32, dims)
	for i := range v {
		v[i] = float32(r.NormFloat64()) / float32(math.Sqrt(dims))
		if centre != nil {
			v[i] += centre[i]
		}
	}
	return Normalize(v)
}

func open(t testing.TB, path, model string) *Store {
	t.Helper()
	s, err := Open(path, model, dims)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func key(i int) Key { return KeyOf(strconv.Itoa(i)) }

// filled returns a store of n vectors around topics that all lean one way, as
// those of real models do.
func filled(t testing.TB, n int) (s *Store, path string, vectors [][]float32) {
	r := rand.New(rand.NewPCG(1, 2))
	path = filepath.Join(t.TempDir(), "vectors")
	s = open(t, path, "model")
	lean := near(r, nil)
	var topic []float32
	for i := range n {
		if i%25 == 0 {
			topic = near(r, lean)
		}
		vectors = append(vectors, near(r, topic))
		if err := s.Add(key(i), vectors[i]); err != nil {
			t.Fatal(err)
		}
	}
	return s, path, vectors
}

func TestShortlistHoldsTheNearest(t *testing.T) {
	s, _, vectors := filled(t, 3000)
	rows := make([]int32, s.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	rows[1] = None
	probe := s.Probe(vectors[0])
	var list []int
	probe.Shortlist(rows, make([]uint16, len(rows)), 100, func(i int) { list = append(list, i) })
	for i := range 25 {
		if slices.Contains(list, i) != (i != 1) {
			t.Errorf("row %d: shortlist %v", i, list)
		}
		if got, want := probe.Dot(int32(i)), Dot(vectors[0], vectors[i]); math.Abs(float64(got-want)) > 0.005 {
			t.Errorf("row %d: cosine %v, want %v", i, got, want)
		}
	}
	if len(list) > 200 {
		t.Errorf("shortlist of %d", len(list))
	}
}

func TestDamageLosesOnlyTheDamagedVectors(t *testing.T) {
	_, path, vectors := filled(t, 10)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	data[len(data)/2+100] ^= 1
	if err := os.WriteFile(path, data[:len(data)-7], 0o600); err != nil {
		t.Fatal(err)
	}
	if err := open(t, path, "model").Add(key(9), vectors[9]); err != nil {
		t.Fatal(err)
	}
	s := open(t, path, "model")
	if s.Len() != 9 || s.Row(key(5)) != None || s.Probe(vectors[9]).Dot(s.Row(key(9))) < 0.99 {
		t.Errorf("%d rows, the damaged one at %d", s.Len(), s.Row(key(5)))
	}
	if other := open(t, path, "another model"); other.Len() != 0 {
		t.Errorf("another model sees %d vectors", other.Len())
	}
}

func TestKeep(t *testing.T) {
	s, path, vectors := filled(t, 3)
	if err := s.Keep([]bool{false, false, true}); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Store{s, open(t, path, "model")} {
		if s.Len() != 1 || s.Probe(vectors[2]).Dot(s.Row(key(2))) < 0.99 {
			t.Errorf("%d rows", s.Len())
		}
	}
}

func TestDotIsCloseAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, dims := range []int{1, 7, 8, 100, 384, 3072} {
		s, err := Open(filepath.Join(t.TempDir(), "vectors"), "model", dims)
		if err != nil {
			t.Fatal(err)
		}
		// Equal values fill every lane to the brim.
		vectors := [][]float32{slices.Repeat([]float32{1}, dims), slices.Repeat([]float32{-1}, dims), make([]float32, dims)}
		for i := range dims {
			vectors[2][i] = float32(random.NormFloat64())
		}
		for i, v := range vectors {
			if err := s.Add(Key{byte(i)}, Normalize(v)); err != nil {
				t.Fatal(err)
			}
		}
		for _, a := range vectors {
			for row, b := range vectors {
				if got, want := s.Probe(a).Dot(int32(row)), Dot(a, b); max(got-want, want-got) > 0.02 {
					t.Errorf("%d dimensions give %f, want %f", dims, got, want)
				}
			}
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
