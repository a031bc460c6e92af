package keyword

import (
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring"
	"github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
)

// A View is an unchanging state of the index, safe for concurrent use until
// it is closed.
type View struct {
	snapshot *index.Snapshot
	mapped   *mappings
	parts    []part
}

type part struct {
	segment segment.Segment
	deleted *roaring.Bitmap
	numbering
}

// A numbering relates a segment's own document numbers to the caller's. It
// lasts as long as the segment, so a new View costs only its new segments.
type numbering struct {
	numbers []int32
	sorted  func() []int64 // the caller's number in the upper half, and the segment's in the lower
}

func newNumbering(numbers []int32) numbering {
	return numbering{numbers, sync.OnceValue(func() []int64 {
		pairs := make([]int64, len(numbers))
		for doc, number := range numbers {
			pairs[doc] = int64(number)<<32 | int64(doc)
		}
		slices.Sort(pairs)
		return pairs
	})}
}

func (p part) isDeleted(doc int) bool { return p.deleted != nil && p.deleted.ContainsInt(doc) }

// locate finds the document with one of the caller's numbers, unless it has been removed.
func (p part) locate(number int32) (doc int, ok bool) {
	pairs := p.sorted()
	for i, _ := slices.BinarySearch(pairs, int64(number)<<32); i < len(pairs) && pairs[i]>>32 == int64(number); i++ {
		if doc = int(int32(pairs[i])); !p.isDeleted(doc) {
			return doc, true
		}
	}
	return 0, false
}

// Close releases the view's files.
func (v *View) Close() error { return v.snapshot.Close() }

// Read calls read, in which alone the view may be read. If the error is
// ErrDamaged, what read has found is not to be trusted.
func (v *View) Read(read func() error) error {
	v.mapped.used()
	return v.mapped.guard(read)
}

// Stored calls read with the stored bytes of a document, which must exist and
// have a number from zero up. The bytes are valid only during the call.
func (v *View) Stored(number int32, read func([]byte)) error {
	for _, p := range v.parts {
		if doc, ok := p.locate(number); ok {
			return p.segment.VisitStoredFields(uint64(doc), func(_ string, value []byte) bool {
				read(value[numberBytes:])
				return false
			})
		}
	}
	return fmt.Errorf("%w: it has no document %d", ErrDamaged, number)
}

// A Reader reads the postings of one field. It is for one goroutine.
type Reader struct {
	view  *View
	dicts []segment.Dictionary
	list  segment.PostingsList
	iter  segment.PostingsIterator
	err   error
}

// Field returns a Reader of the named field.
func (v *View) Field(name string) *Reader {
	r := &Reader{view: v, dicts: make([]segment.Dictionary, len(v.parts))}
	for i, p := range v.parts {
		if r.dicts[i], r.err = p.segment.Dictionary(name); r.err != nil {
			break
		}
	}
	return r
}

// Err returns the first error that the Reader met; it reads nothing after one.
func (r *Reader) Err() error {
	if r.err != nil {
		return fmt.Errorf("read keyword index: %w", r.err)
	}
	return nil
}

// Count returns how many documents hold term, those removed not long ago included.
func (r *Reader) Count(term string) (count int) {
	for i := range r.dicts {
		if r.open(i, []byte(term)) {
			count += int(r.list.Count())
		}
	}
	return count
}

// open reads the postings list of term in one part, if it has any.
func (r *Reader) open(i int, term []byte) (found bool) {
	if r.err != nil {
		return false
	}
	// An empty list may be bluge's shared one, which must not be reused as a buffer.
	list, err := r.dicts[i].PostingsList(term, nil, r.list)
	if r.err = err; err != nil || list.Count() == 0 {
		return false
	}
	r.list = list
	return true
}

// Postings calls visit for each document that holds term, with how often it does.
func (r *Reader) Postings(term string, visit func(number int32, count int)) {
	key := []byte(term)
	for i, p := range r.view.parts {
		if r.open(i, key) {
			r.err = r.read(p, visit)
		}
	}
}

func (r *Reader) read(p part, visit func(int32, int)) (err error) {
	if r.iter, err = r.list.Iterator(true, false, false, r.iter); err != nil {
		return err
	}
	for {
		posting, err := r.iter.Next()
		if err != nil || posting == nil {
			return err
		}
		if doc := int(posting.Number()); !p.isDeleted(doc) {
			visit(p.numbers[doc], posting.Frequency())
		}
	}
}

// Terms calls visit for the terms that start with prefix, some more than once,
// until it returns false.
func (r *Reader) Terms(prefix string, visit func(term string) bool) {
	for i := 0; i < len(r.dicts) && r.err == nil; i++ {
		terms := r.dicts[i].Iterator(nil, []byte(prefix), []byte(prefix+"\xff"))
		for {
			var entry segment.DictionaryEntry
			if entry, r.err = terms.Next(); r.err != nil || entry == nil {
				break
			}
			if !visit(entry.Term()) {
				return
			}
		}
	}
}
