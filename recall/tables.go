package recall

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault"
)

// tables hold in memory what ranking needs of each file and passage. Their text
// stays on disk. In the keyword index a passage is the document with its number,
// and a file the one with the complement of its number.
type tables struct {
	files    slots[*file]
	passages slots[passage]
	rows     []int32 // each passage's row among the vectors, or vector.None
	embedded int     // how many have one
	byPath   map[string]*file
	folders  map[string]int    // how many files and folders each holds directly
	skipped  map[string]string // path to reason
	terms    [lang.Count]int   // how many there are in each language
	graph    *graph

	privatePassages int // how many have the flag isPrivate
}

func newTables() tables {
	return tables{byPath: map[string]*file{}, folders: map[string]int{}, skipped: map[string]string{}, graph: new(graph)}
}

type file struct {
	record
	number   int32
	private  bool
	length   int32   // in terms
	passages []int32 // in order
}

// slots is a table whose numbers are used again once they are released.
type slots[T any] struct {
	items []T
	free  []int32
}

func (s *slots[T]) live() int { return len(s.items) - len(s.free) }

// next returns the number that the nth of the coming calls of put should use.
func (s *slots[T]) next(n int) int32 {
	if n < len(s.free) {
		return s.free[len(s.free)-1-n]
	}
	return int32(len(s.items) + n - len(s.free))
}

// put stores item under number, which is the next one, one in use, or one
// beyond the end.
func (s *slots[T]) put(number int32, item T) {
	if last := len(s.free) - 1; last >= 0 && s.free[last] == number {
		s.free = s.free[:last]
	}
	if missing := int(number) + 1 - len(s.items); missing > 0 {
		s.items = append(s.items, make([]T, missing)...)
	}
	s.items[number] = item
}

func (s *slots[T]) release(number int32) {
	var zero T
	s.items[number] = zero
	s.free = append(s.free, number)
}

// putFile adds a file, or replaces its record.
func (x *Index) putFile(number int32, r record) *file {
	f := x.byPath[r.Path]
	if f == nil {
		f = &file{number: number}
		x.byPath[r.Path] = f
		x.files.put(number, f)
		x.countIn(r.Path, 1)
		x.graph.came(r.Path, true)
	}
	x.graph.relink(f, f.Links, r.Links)
	f.record, f.private = r, r.Local || x.LocalOnly.covers(r.Path, r.Tags)
	if delete(x.skipped, r.Path); r.Skipped != "" {
		x.skipped[r.Path] = r.Skipped
	}
	return f
}

// enter counts a stored passage as the last one of its file.
func (x *Index) enter(number int32) {
	p := &x.passages.items[number]
	f := x.files.items[p.file]
	f.passages = append(f.passages, number)
	f.length += p.length
	x.terms[p.lang] += int(p.length)
	if p.flags&isPrivate != 0 {
		x.privatePassages++
	}
	for len(x.rows) < len(x.passages.items) {
		x.rows = append(x.rows, vector.None)
	}
	x.needVector(number)
}

func (x *Index) dropPassages(f *file, numbers []int32) {
	for _, number := range numbers {
		p := &x.passages.items[number]
		f.length -= p.length
		x.terms[p.lang] -= int(p.length)
		if p.flags&isPrivate != 0 {
			x.privatePassages--
		}
		x.setRow(number, vector.None)
		x.passages.release(number)
	}
}

func (x *Index) dropFile(f *file) {
	x.dropPassages(f, f.passages)
	x.files.release(f.number)
	delete(x.byPath, f.Path)
	delete(x.skipped, f.Path)
	x.countIn(f.Path, -1)
	x.graph.came(f.Path, false)
	x.graph.relink(f, f.Links, nil)
}

// countIn notes that a path has come (1) or gone (-1), and with it perhaps its folder.
func (t *tables) countIn(path string, change int) {
	folder := vault.Parent(path)
	before := t.folders[folder]
	if t.folders[folder] += change; t.folders[folder] == 0 {
		delete(t.folders, folder)
	}
	if folder != "" && (before == 0 || before+change == 0) {
		t.countIn(folder, change)
	}
}

func (t *tables) setRow(number, row int32) {
	if t.rows[number] != vector.None {
		t.embedded--
	}
	if t.rows[number] = row; row != vector.None {
		t.embedded++
	}
}

// languages returns those that some passage is written in.
func (t *tables) languages() (set lang.Set) {
	for l, terms := range t.terms {
		if terms > 0 {
			set |= lang.Lang(l).Set()
		}
	}
	return set
}

var errOutOfPlace = errors.New("a passage is out of place")

// load fills the tables from the keyword index.
func (x *Index) load() (err error) {
	var found []int32
	x.view, err = x.keywords.View(func(number int32, stored []byte) error {
		if err := x.ctx.Err(); err != nil {
			return err
		}
		if number >= 0 {
			found = append(found, number)
			x.passages.put(number, decodePassage(stored))
			return nil
		}
		var r record
		if err := json.Unmarshal(stored, &r); err != nil {
			return err
		}
		r.restorePath()
		x.putFile(^number, r)
		return nil
	})
	if err != nil {
		return err
	}
	all := x.passages.items
	// The passages of each file get a stretch of one array, in which each has its place.
	starts := make([]int32, len(x.files.items)+1)
	for _, number := range found {
		if file := int(all[number].file); file < len(x.files.items) && x.files.items[file] != nil {
			starts[file+1]++
		} else {
			return errOutOfPlace
		}
	}
	ordered := slices.Repeat([]int32{-1}, len(found))
	for number, f := range x.files.items {
		if starts[number+1] += starts[number]; f != nil {
			f.passages = ordered[starts[number]:starts[number]:starts[number+1]]
		}
	}
	for _, number := range found {
		p := &all[number]
		at := starts[p.file] + p.place
		if p.place < 0 || at >= starts[p.file+1] || ordered[at] >= 0 {
			return errOutOfPlace
		}
		ordered[at] = number
	}
	x.rows = slices.Repeat([]int32{vector.None}, len(all))
	for _, number := range ordered {
		x.enter(number)
	}
	for number, f := range x.files.items {
		if f == nil {
			x.files.release(int32(number))
		}
	}
	for number := range all {
		if all[number].flags&inUse == 0 {
			x.passages.release(int32(number))
		}
	}
	return nil
}
