package recall

import (
	"sync"

	"github.com/somora/somora/recall/lang"
)

// maxStems is how many stems of a language are kept from one search to the next.
const maxStems = 10_000

// scratch is a search's working memory: a value for each passage or file,
// reached by its number. Tables like these beat maps many times over, and
// clearing them costs microseconds.
type scratch struct {
	admitted  []bool
	rowsOf    []int32   // the vectors of admitted passages
	distances []uint16  // for the vector shortlist
	cosines   []float32 // 0: not yet known
	words     tally     // by passage
	notes     tally     // by file
	titles    []float32 // by file: the weight of the terms in its name
	chosen    []bool    // by passage: it is a candidate
	buffer    []lang.Word
	stemmer
}

// A tally sums BM25 over terms.
type tally struct {
	score   []float32
	count   []float32 // of the present term
	holders []int32   // who has a count
	scored  []int32   // who has a score
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newScratch(passages, files int) *scratch {
	s := scratches.Get().(*scratch)
	reset(&s.admitted, passages)
	reset(&s.rowsOf, passages)
	reset(&s.distances, passages)
	reset(&s.cosines, passages)
	reset(&s.chosen, passages)
	reset(&s.titles, files)
	s.words.reset(passages)
	s.notes.reset(files)
	for _, stems := range s.stems {
		if len(stems) > maxStems {
			clear(stems)
		}
	}
	return s
}

func (t *tally) reset(n int) {
	reset(&t.score, n)
	reset(&t.count, n)
	t.holders, t.scored = t.holders[:0], t.scored[:0]
}

func (t *tally) add(number int32, count float32) {
	if t.count[number] == 0 {
		t.holders = append(t.holders, number)
	}
	t.count[number] += count
}

// reset makes *s a slice of n zeros.
func reset[T any](s *[]T, n int) {
	if cap(*s) < n {
		*s = make([]T, n, n+n/8)
	}
	*s = (*s)[:n]
	clear(*s)
}
