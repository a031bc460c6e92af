package keyword

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/RoaringBitmap/roaring"
	"github.com/blugelabs/bluge/index"
	"github.com/blugelabs/bluge/index/lock"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
)

const (
	// restAfter is how long the index lies unused before it gives its pages back.
	restAfter = 30 * time.Second
	// largeBytes is the size from which a file gives them back as soon as it has
	// been read from end to end, since searches need only a part of them.
	largeBytes = 32 << 20
)

// mappings are the files that bluge has mapped into memory. Every page that was
// ever read counts against the process, so an idle index hands them back. They
// stay in the system's cache for as long as there is room.
type mappings struct {
	damaged atomic.Bool

	mu     sync.Mutex
	all    map[*segment.Data]*mapping
	opened map[string]bool // the paths of the files that Open has loaded; nil after it
	timer  *time.Timer
}

type mapping struct {
	file    *os.File
	stamp   os.FileInfo // when the checksum was last right
	bytes   []byte      // with the checksum
	segment segment.Segment
	unmap   io.Closer
}

type closer func() error

func (c closer) Close() error { return c() }

// open maps a file whose checksum is right.
func (m *mappings) open(f lock.LockedFile) (*segment.Data, io.Closer, error) {
	data, unmap, err := index.LoadMMapAlways(f)
	if err != nil {
		return nil, nil, err
	}
	one := &mapping{file: f.File(), unmap: unmap}
	if one.bytes, err = data.Read(0, data.Len()); err == nil {
		err = one.verify()
	}
	if err != nil {
		_ = unmap.Close()
		return nil, nil, err
	}
	data = data.Slice(0, len(one.bytes)-sumBytes)
	m.used()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all[data] = one; m.opened != nil {
		m.opened[one.file.Name()] = true
	}
	return data, closer(func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.all, data)
		return unmap.Close()
	}), nil
}

// plugin is bluge's default format, with reads that survive damage.
func (m *mappings) plugin() *index.SegmentPlugin {
	return &index.SegmentPlugin{
		Type: ice.Type, Version: ice.Version, New: ice.New, Load: m.load,
		Merge: func(from []segment.Segment, drops []*roaring.Bitmap, buffer int) segment.Merger {
			return merger{ice.Merge(from, drops, buffer), m, from}
		},
	}
}

func (m *mappings) load(data *segment.Data) (s segment.Segment, err error) {
	err = m.guard(func() error {
		if s, err = ice.Load(data); err != nil {
			return err
		}
		// A dictionary is first read under a lock, which a fault would leave held.
		for _, field := range s.Fields() {
			if _, err := s.Dictionary(field); err != nil {
				return err
			}
		}
		return nil
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.all[data].segment = s
	return s, err
}

// used puts the next rest off.
func (m *mappings) used() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer == nil {
		m.timer = time.AfterFunc(restAfter, func() { m.rest(0) })
	}
	m.timer.Reset(restAfter)
}

// rest gives back the pages of the files that have at least that size.
func (m *mappings) rest(size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, one := range m.all {
		if len(one.bytes) >= size {
			releasePages(one.bytes)
		}
	}
}

// close unmaps what is left: bluge forgets the files of a state that it could not load.
func (m *mappings) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
	for _, one := range m.all {
		_ = one.unmap.Close() // it was only read
	}
	clear(m.all)
}
