// Package keyword keeps an inverted index on disk, in bluge.
//
// It stores documents under numbers that the caller chooses, and gives back raw
// postings: which documents hold a term, how often. Scoring is the caller's,
// because bluge's own BM25 has a wrong idf and its length statistics drift as
// segments merge.
//
// A batch is applied whole or not at all, also across a crash, which may lose
// the last batches. Every file carries a checksum, so damage is an error from
// Open or, if it comes later, ErrDamaged, and never a wrong result. While the
// disk is full, batches are kept in memory. Apply, View and Close must not run
// concurrently, and the caller keeps other processes out of the folder.
package keyword

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
)

const (
	// persistWait bounds how long Close waits for the last batch to reach the disk.
	persistWait = 30 * time.Second
	// A failed write is tried again after firstRetry, and then ever more rarely.
	firstRetry, lastRetry = time.Second, time.Minute
)

// Index is an open keyword index.
type Index struct {
	writer *index.Writer
	mapped *mappings
	events Events
	// numbers maps each segment's own document numbers to the caller's.
	numbers   map[uint64]numbering
	persisted chan error    // receives when the last batch is on disk
	failed    chan struct{} // receives when a write has failed
	failures  atomic.Int64  // since the last write that did not
	closing   chan struct{}
}

// Events are the callbacks of an Index. They must not block.
type Events struct {
	Compacted func()      // a new View would use less memory and fewer files
	Failed    func(error) // a write in the background failed
}

// Open opens or creates the index in dir.
func Open(dir string, events Events) (_ *Index, err error) {
	x := &Index{
		mapped: &mappings{all: map[*segment.Data]*mapping{}, opened: map[string]bool{}},
		events: events, failed: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	config := index.DefaultConfigWithDirectory(func() index.Directory { return newDirectory(dir, x.mapped) }).
		WithSegmentPlugin(x.mapped.plugin()).WithUnsafeBatches()
	config.NumAnalysisWorkers = 1 // documents arrive analysed
	// Norms are not used; this one takes a single byte in each posting.
	config.NormCalc = func(string, int) float32 { return math.Float32frombits(1) }
	// A pause lets a burst of saves share one write.
	config.PersisterNapTimeMSec = 100
	config.AsyncError = x.pause
	config.EventCallback = func(e index.Event) {
		if e.Kind == index.EventKindPersisterProgress || e.Kind == index.EventKindMergerProgress {
			x.failures.Store(0)
			events.Compacted()
		}
	}
	before, _ := os.ReadDir(dir) // a new index has no folder
	if x.writer, err = index.OpenWriter(config); err != nil {
		x.mapped.close()
		return nil, fmt.Errorf("open keyword index: %w", err)
	}
	// bluge never removes a file that a crash or damage has left unused.
	x.mapped.mu.Lock()
	defer x.mapped.mu.Unlock()
	for _, entry := range before {
		if path := filepath.Join(dir, entry.Name()); !x.mapped.opened[path] {
			_ = os.Remove(path) // it only takes room
		}
	}
	x.mapped.opened = nil
	return x, nil
}

// pause follows a failed write. bluge retries at once, which on a full disk would spin.
func (x *Index) pause(cause error) {
	select {
	case x.failed <- struct{}{}:
	default:
	}
	x.events.Failed(cause)
	select {
	case <-x.closing:
	case <-time.After(min(firstRetry<<min(x.failures.Add(1)-1, 10), lastRetry)):
	}
}

// Damaged reports whether a call has met ErrDamaged.
func (x *Index) Damaged() bool { return x.mapped.damaged.Load() }

// Apply removes the documents that carry any of the keys, and then adds docs.
// The number of a removed document may be used again in the same batch.
func (x *Index) Apply(remove []string, docs []*Doc) error {
	batch := index.NewBatch()
	for _, key := range remove {
		batch.Delete(keyTerm(key))
	}
	for _, doc := range docs {
		batch.Insert(document{doc})
	}
	persisted := make(chan error, 1)
	batch.SetPersistedCallback(func(err error) { persisted <- err })
	if err := x.mapped.guard(func() error { return x.writer.Batch(batch) }); err != nil {
		return fmt.Errorf("update keyword index: %w", err)
	}
	x.persisted = persisted
	return nil
}

// Close waits for the last batch to reach the disk and closes the index. Its
// views must have been closed.
func (x *Index) Close() error {
	select {
	case <-x.failed: // there may be room by now
	default:
	}
	close(x.closing)
	if x.persisted != nil && !x.Damaged() {
		select {
		case <-x.persisted:
		case <-x.failed:
		case <-time.After(persistWait):
		}
	}
	defer x.mapped.close()
	return x.writer.Close()
}

// View returns the index as it is now. If visit is not nil, it is called for
// each document that no earlier View held in its present place, which at first
// is all of them; stored is valid only during the call.
func (x *Index) View(visit func(number int32, stored []byte) error) (*View, error) {
	snapshot, err := x.writer.Reader()
	if err != nil {
		return nil, err
	}
	view := &View{snapshot: snapshot, mapped: x.mapped}
	numbers := map[uint64]numbering{}
	for _, s := range snapshot.Segments() {
		p := part{segment: s.(interface{ Segment() segment.Segment }).Segment(), deleted: s.Deleted()}
		if p.numbering = x.numbers[s.ID()]; p.numbers == nil {
			err := x.mapped.guard(func() (err error) {
				p.numbers, err = p.readNumbers(visit)
				return err
			})
			if err != nil {
				_ = view.Close()
				return nil, fmt.Errorf("read keyword index: %w", err)
			}
			p.numbering = newNumbering(p.numbers)
			if p.segment.Size() >= largeBytes {
				x.mapped.rest(largeBytes)
			}
		}
		numbers[s.ID()] = p.numbering
		view.parts = append(view.parts, p)
	}
	x.numbers = numbers
	return view, nil
}

func (p part) readNumbers(visit func(int32, []byte) error) ([]int32, error) {
	numbers := make([]int32, p.segment.Count())
	for doc := range numbers {
		if p.isDeleted(doc) {
			continue
		}
		var visitErr error
		err := p.segment.VisitStoredFields(uint64(doc), func(_ string, value []byte) bool {
			numbers[doc] = int32(binary.LittleEndian.Uint32(value))
			if visit != nil {
				visitErr = visit(numbers[doc], value[numberBytes:])
			}
			return false
		})
		if err != nil {
			return nil, err
		}
		if visitErr != nil {
			return nil, visitErr
		}
	}
	return numbers, nil
}
