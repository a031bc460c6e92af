package files

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

const (
	ledgerFile = "file-marks.jsonl"
	// clockSlack covers the coarse clock by which files are dated.
	clockSlack = 20 * time.Millisecond
)

// A mark is a row of the ledger. It is written before the file that it is about.
type mark struct {
	Path    string `json:"path,omitempty"`
	Private bool   `json:"private,omitempty"` // the path; a later row replaces this

	Sum       string `json:"sum,omitempty"`       // of the content, so that a moved file keeps its marks
	Untrusted bool   `json:"untrusted,omitempty"` // the content

	// Since, in Unix nanoseconds, opens a time in which all that changes in the
	// folder Path is private or, with Untrusted, that instead. A row with Done closes it.
	Since int64 `json:"since,omitempty"`
	Done  bool  `json:"done,omitempty"`
}

// A ledger remembers which workspace files hold private or untrusted text. They
// can be of any format, so they cannot say so themselves.
type ledger struct {
	path string

	mu    sync.Mutex
	paths map[string]bool
	sums  map[string]mark
	open  map[mark]bool
}

func sum[T string | []byte](content T) string { return vault.Digest(content, 32) }

// load reads the ledger once. The caller holds the lock.
func (l *ledger) load() error {
	if l.paths != nil {
		return nil
	}
	marks, err := vault.ReadRows[mark](l.path)
	if err != nil {
		return fmt.Errorf("cannot tell which files are private: %w", err)
	}
	l.paths, l.sums, l.open = map[string]bool{}, map[string]mark{}, map[mark]bool{}
	for _, m := range marks {
		l.take(m)
	}
	for _, cutOff := range slices.Collect(maps.Keys(l.open)) {
		_ = l.add(closing(cutOff)...) // if this fails it stays open, which is safe
	}
	return nil
}

func (l *ledger) take(m mark) {
	switch {
	case m.Done:
		delete(l.open, mark{Path: m.Path, Since: m.Since, Untrusted: m.Untrusted})
	case m.Since != 0:
		l.open[m] = true
	default:
		if l.paths[m.Path] = m.Private; m.Sum != "" {
			l.sums[m.Sum] = mark{Private: m.Private || l.sums[m.Sum].Private, Untrusted: m.Untrusted || l.sums[m.Sum].Untrusted}
		}
	}
}

func (l *ledger) add(marks ...mark) error {
	if err := vault.AppendRecord(l.path, marks...); err != nil {
		return err
	}
	for _, m := range marks {
		l.take(m)
	}
	return nil
}

// record notes the marks that say something new.
func (l *ledger) record(marks ...mark) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.load(); err != nil {
		return err
	}
	marks = slices.DeleteFunc(marks, func(m mark) bool { return !m.Private && !m.Untrusted && !l.paths[m.Path] })
	if len(marks) == 0 {
		return nil
	}
	return l.add(marks...)
}

// of returns the marks of a file with the given content, or of a folder's name.
func (l *ledger) of(abs string, data []byte) (private, untrusted bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.load(); err != nil {
		return true, true, err
	}
	var content mark
	if len(l.sums) > 0 && len(data) > 0 {
		content = l.sums[sum(data)]
	}
	private, untrusted = l.paths[abs] || content.Private, content.Untrusted
	for watch := range l.open {
		if watch.covers(abs) {
			private, untrusted = private || !watch.Untrusted, untrusted || watch.Untrusted
		}
	}
	return private, untrusted, nil
}

// watch marks what changes in a folder until done is called: as untrusted, or else as private.
func (l *ledger) watch(dir string, untrusted bool) (done func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	watch := mark{Path: dir, Since: time.Now().Add(-clockSlack).UnixNano(), Untrusted: untrusted}
	if err := l.load(); err != nil {
		return nil, err
	}
	return func() {
		marks := closing(watch)
		l.mu.Lock()
		defer l.mu.Unlock()
		known := func(m mark) bool { return m.Private && l.paths[m.Path] }
		_ = l.add(slices.DeleteFunc(marks, known)...) // if this fails it stays open, which is safe
	}, l.add(watch)
}

// covers reports whether a file has changed under a watch.
func (m mark) covers(abs string) bool {
	return abs != m.Path && vault.Holds(m.Path, abs) && changed(abs) >= m.Since
}

// closing returns the marks of what has changed under a watch, and the row that ends it.
func closing(watch mark) (marks []mark) {
	_ = filepath.WalkDir(watch.Path, func(abs string, _ fs.DirEntry, _ error) error {
		if !watch.covers(abs) {
			return nil
		}
		if !watch.Untrusted {
			marks = append(marks, mark{Path: abs, Private: true})
		} else if data, _ := (place{abs: abs, root: watch.Path}).bytes(); len(data) > 0 { // what no tool can read needs no mark
			marks = append(marks, mark{Sum: sum(data), Untrusted: true})
		}
		return nil
	})
	watch.Done = true
	return append(marks, watch)
}

// distrusts reports whether any file may be untrusted.
func (l *ledger) distrusts() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load() != nil || len(l.sums)+len(l.open) > 0
}
