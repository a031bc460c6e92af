package keyword

import (
	"io"
	"sync"
	"time"
)

// restAfter is how long the index lies unused before it gives its pages back.
const restAfter = 30 * time.Second

// mappings are the files that bluge has mapped into memory. Every page that was
// ever read counts against the process, so an idle index hands them back. They
// stay in the system's cache for as long as there is room.
type mappings struct {
	mu    sync.Mutex
	all   map[*mapping]bool
	timer *time.Timer
}

type mapping struct {
	of    *mappings
	bytes []byte
	unmap io.Closer
}

func (m *mappings) add(bytes []byte, unmap io.Closer) io.Closer {
	m.used()
	m.mu.Lock()
	defer m.mu.Unlock()
	one := &mapping{m, bytes, unmap}
	m.all[one] = true
	return one
}

func (one *mapping) Close() error {
	one.of.mu.Lock()
	defer one.of.mu.Unlock()
	delete(one.of.all, one)
	return one.unmap.Close()
}

// used puts the next rest off.
func (m *mappings) used() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer == nil {
		m.timer = time.AfterFunc(restAfter, m.rest)
	}
	m.timer.Reset(restAfter)
}

func (m *mappings) rest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for one := range m.all {
		releasePages(one.bytes)
	}
}

func (m *mappings) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
}
