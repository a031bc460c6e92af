// Package keyword keeps an inverted index on disk, in bluge.
//
// It stores documents under numbers that the caller chooses, and gives back raw
// postings: which documents hold a term, how often. Scoring is the caller's,
// because bluge's own BM25 has a wrong idf and its length statistics drift as
// segments merge.
//
// A batch is applied whole or not at all, also across a crash, which may lose
// the last batches. Every file carries a checksum, so damage is an error from
// Open and never a wrong result. Apply, View and Close must not run concurrently.
package keyword

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
)

// persistWait bounds how long Close waits for the last batch to reach the disk.
const persistWait = 30 * time.Second

// Index is an open keyword index.
type Index struct {
	writer *index.Writer
	mapped *mappings
	// numbers maps each segment's own document numbers to the caller's.
	numbers   map[uint64][]int32
	persisted chan error    // receives when the last batch is on disk
	failed    chan struct{} // receives when a write has failed
}

// Events are the callbacks of an Index. They must not block.
type Events struct {
	Compacted func()      // a new View would use less memory and fewer files
	Failed    func(error) // a write in the background failed
}

// Open opens or creates the index in dir.
func Open(dir string, events Events) (*Index, error) {
	failed, mapped := make(chan struct{}, 1), &mappings{all: map[*mapping]bool{}}
	config := index.DefaultConfigWithDirectory(func() index.Directory {
		return checkedDirectory{index.NewFileSystemDirectory(dir), mapped}
	}).WithUnsafeBatches()
	config.NumAnalysisWorkers = 1 // documents arrive analysed
	// Norms are not used; this one takes a single byte in each posting.
	config.NormCalc = func(string, int) float32 { return math.Float32frombits(1) }
	// A pause lets a burst of saves share one write.
	config.PersisterNapTimeMSec = 100
	config.AsyncError = func(err error) {
		select {
		case failed <- struct{}{}:
		default:
		}
		events.Failed(err)
		time.Sleep(time.Second) // bluge retries at once, which on a full disk would spin
	}
	config.EventCallback = func(e index.Event) {
		if e.Kind == index.EventKindPersisterProgress || e.Kind == index.EventKindMergerProgress {
			events.Compacted()
		}
	}
	writer, err := index.OpenWriter(config)
	if err != nil {
		return nil, fmt.Errorf("open keyword index: %w", err)
	}
	return &Index{writer: writer, failed: failed, mapped: mapped}, nil
}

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
	if err := x.writer.Batch(batch); err != nil {
		return fmt.Errorf("update keyword index: %w", err)
	}
	x.persisted = persisted
	return nil
}

// Close waits for the last batch to reach the disk and closes the index.
func (x *Index) Close() error {
	if x.persisted != nil {
		select {
		case <-x.persisted:
		case <-x.failed:
		case <-time.After(persistWait):
		}
	}
	x.mapped.stop()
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
	numbers := map[uint64][]int32{}
	for _, s := range snapshot.Segments() {
		p := part{segment: s.(interface{ Segment() segment.Segment }).Segment(), deleted: s.Deleted()}
		if p.numbers = x.numbers[s.ID()]; p.numbers == nil {
			if p.numbers, err = p.readNumbers(visit); err != nil {
				_ = view.Close()
				return nil, fmt.Errorf("read keyword index: %w", err)
			}
		}
		numbers[s.ID()] = p.numbers
		view.parts = append(view.parts, p)
	}
	x.numbers = numbers
	view.locate()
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
