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

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func key(i int) Key { return KeyOf(strconv.Itoa(i)) }

// filled returns a store of n vectors around topics that all lean one way, as
// those of real models do.
func filled(t testing.TB, n int) (s *Store, path string, vectors [][]float32) {
	r := rand.New(rand.NewPCG(1, 2))
	path = filepath.Join(t.TempDir(), "vectors")
	s = Open(path, "model", dims)
	lean := near(r, nil)
	var topic []float32
	for i := range n {
		if i%25 == 0 {
			topic = near(r, lean)
		}
		vectors = append(vectors, near(r, topic))
		s.Add(key(i), vectors[i])
	}
	must(t, s.Save())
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
	mended := Open(path, "model", dims)
	mended.Add(key(9), vectors[9])
	must(t, mended.Save())
	s := Open(path, "model", dims)
	if s.Len() != 9 || s.Row(key(5)) != None || s.Probe(vectors[9]).Dot(s.Row(key(9))) < 0.99 {
		t.Errorf("%d rows, the damaged one at %d", s.Len(), s.Row(key(5)))
	}
	if other := Open(path, "another model", dims); other.Len() != 0 {
		t.Errorf("another model sees %d vectors", other.Len())
	}
}

func TestKeep(t *testing.T) {
	s, path, vectors := filled(t, 3)
	s.Keep([]bool{false, false, true})
	must(t, s.Save())
	for _, s := range []*Store{s, Open(path, "model", dims)} {
		if s.Len() != 1 || s.Probe(vectors[2]).Dot(s.Row(key(2))) < 0.99 {
			t.Errorf("%d rows", s.Len())
		}
	}
}

func TestDotIsCloseAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, dims := range []int{1, 7, 8, 100, 384, 3072} {
		s := Open(filepath.Join(t.TempDir(), "vectors"), "model", dims)
		// Equal values fill every lane to the brim.
		vectors := [][]float32{slices.Repeat([]float32{1}, dims), slices.Repeat([]float32{-1}, dims), make([]float32, dims)}
		for i := range dims {
			vectors[2][i] = float32(random.NormFloat64())
		}
		for i, v := range vectors {
			s.Add(Key{byte(i)}, Normalize(v))
		}
		for _, a := range vectors {
			for row, b := range vectors {
				if got, want := s.Probe(a).Dot(int32(row)), Dot(a, b); max(got-want, want-got) > 0.02 {
					t.Errorf("%d dimensions give %f, want %f", dims, got, want)
				}
			}
		}
	}
}

func TestSaveMendsAFileThatWasHarmedMeanwhile(t *testing.T) {
	s, path, _ := filled(t, 10)
	for name, harm := range map[string]func() error{
		"cut":     func() error { return os.Truncate(path, 1000) },
		"torn":    func() error { return os.Truncate(path, s.offset(s.Len())+7) },
		"zeroed":  func() error { return os.WriteFile(path, make([]byte, s.offset(s.Len())), 0o600) },
		"removed": func() error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		must(t, harm())
		s.Add(KeyOf(name), make([]float32, dims))
		must(t, s.Save())
		if again := Open(path, "model", dims); !slices.Equal(again.keys, s.keys) {
			t.Errorf("%s: the file holds %d of %d vectors", name, again.Len(), s.Len())
		}
	}
}

// FuzzFile overwrites a part of a file and cuts it. Each vector must come back
// as it was or not at all, and those outside the damage must come back.
func FuzzFile(f *testing.F) {
	f.Add(uint16(0), uint16(5000), []byte("x"))
	f.Add(uint16(500), uint16(1300), make([]byte, 404))
	sound, source, _ := filled(f, 5)
	whole, err := os.ReadFile(source)
	must(f, err)
	f.Fuzz(func(t *testing.T, at, size uint16, patch []byte) {
		data, path := slices.Clone(whole[:min(int(size), len(whole))]), filepath.Join(t.TempDir(), "vectors")
		copy(data[min(int(at), len(data)):], patch)
		must(t, os.WriteFile(path, data, 0o600))
		s := Open(path, "model", dims)
		for row, key := range sound.keys {
			from, to := sound.offset(row), sound.offset(row+1)
			intact := int(to) <= len(data) && string(data[:len(s.header)]) == s.header && slices.Equal(data[from:to], whole[from:to])
			if got := s.Row(key); got == None && intact || got != None && !slices.Equal(s.record(nil, int(got)), whole[from:to]) {
				t.Fatalf("row %d came back as row %d", row, got)
			}
		}
		must(t, s.Save())
		if again := Open(path, "model", dims); !slices.Equal(again.keys, s.keys) || again.saved != s.Len() {
			t.Fatalf("%d of %d rows were saved", again.saved, s.Len())
		}
	})
}
