package keyword

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring"
	segment "github.com/blugelabs/bluge_segment_api"
)

var quiet = Events{Compacted: func() {}, Failed: func(error) {}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestPostingsFollowEveryChange replaces and removes documents through enough
// batches for segments to merge, and compares with a plain map.
func TestPostingsFollowEveryChange(t *testing.T) {
	dir := t.TempDir()
	x := must(Open(dir, quiet))
	r := rand.New(rand.NewPCG(3, 4))
	want := map[int32]int{}
	for round := range 300 {
		number := r.Int32N(40)
		key := strconv.Itoa(int(number))
		var docs []*Doc
		if delete(want, number); r.IntN(4) > 0 {
			want[number] = 1 + r.IntN(5)
			docs = append(docs, NewDoc(key))
			docs[0].Add("text", strings.Fields(strings.Repeat("common ", want[number])+"only"+key))
			docs[0].Store(number, []byte(key))
		}
		if err := x.Apply([]string{key}, docs); err != nil {
			t.Fatal(err)
		}
		if round%100 == 99 {
			if err := x.Close(); err != nil {
				t.Fatal(err)
			}
			x = must(Open(dir, quiet))
		}
		x.mapped.rest(0) // which must lose nothing
		checkView(t, must(x.View(nil)), want)
	}
	if err := x.Close(); err != nil {
		t.Fatal(err)
	}
}

func checkView(t *testing.T, view *View, want map[int32]int) {
	t.Helper()
	got := map[int32]int{}
	text := view.Field("text")
	text.Postings("absent", func(number int32, _ int) { t.Errorf("%d holds an absent term", number) })
	for number := range want {
		text.Postings("only"+strconv.Itoa(int(number)), func(holder int32, count int) { got[holder] += count })
		if err := view.Stored(number, func(stored []byte) { got[number] -= must(strconv.Atoi(string(stored))) - int(number) + 1 }); err != nil {
			t.Fatal(err)
		}
	}
	text.Postings("common", func(number int32, count int) { got[number] += count })
	if !maps.Equal(got, want) || text.Err() != nil || view.Close() != nil {
		t.Fatalf("got %v, %v\nwant %v", got, text.Err(), want)
	}
}

func TestDamageIsAnError(t *testing.T) {
	dir := t.TempDir()
	x := must(Open(dir, quiet))
	doc := NewDoc("key")
	doc.Store(0, []byte("some stored text"))
	if x.Apply(nil, []*Doc{doc}) != nil || x.Close() != nil {
		t.Fatal("cannot write the index")
	}
	segment := must(filepath.Glob(filepath.Join(dir, "*.seg")))[0]
	data := must(os.ReadFile(segment))
	data[12] ^= 1
	if err := os.WriteFile(segment, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, quiet); err == nil {
		t.Error("a damaged index opened")
	}
}

// stored returns an index that has one document on disk, and that file's path.
func stored(t *testing.T) (*Index, string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("nobody can change a mapped file")
	}
	dir := t.TempDir()
	x, doc := must(Open(dir, quiet)), NewDoc("key")
	doc.Store(0, []byte("some stored text"))
	if x.Apply(nil, []*Doc{doc}) != nil || x.Close() != nil {
		t.Fatal("cannot write the index")
	}
	x = must(Open(dir, quiet))
	t.Cleanup(func() { _ = x.Close() })
	return x, must(filepath.Glob(filepath.Join(dir, "*.seg")))[0]
}

func TestAFileCutDuringAReadIsAnError(t *testing.T) {
	x, path := stored(t)
	view := must(x.View(nil))
	err := view.Read(func() error { return errors.Join(os.Truncate(path, 0), view.Stored(0, func([]byte) {})) })
	if !errors.Is(err, ErrDamaged) || !x.Damaged() || view.Close() != nil {
		t.Errorf("got %v", err)
	}
}

func TestAMergeDoesNotHideDamage(t *testing.T) {
	x, path := stored(t)
	before, file := must(os.Stat(path)), must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt([]byte("X"), 16))
	if err := errors.Join(file.Close(), os.Chtimes(path, before.ModTime(), before.ModTime())); err != nil {
		t.Fatal(err)
	}
	view := must(x.View(nil))
	merge := x.mapped.plugin().Merge([]segment.Segment{view.parts[0].segment}, make([]*roaring.Bitmap, 1), 1024)
	if _, err := merge.WriteTo(io.Discard, nil); !errors.Is(err, ErrDamaged) || view.Close() != nil {
		t.Errorf("got %v", err)
	}
}
