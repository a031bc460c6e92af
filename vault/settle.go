package vault

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// saveTime is how long a save in progress is waited for.
	saveTime = 200 * time.Millisecond
	// A file counts as saved after stillPeriod without a change, where the system
	// does not tell who has it open.
	stillPeriod = 25 * time.Millisecond
)

// writerState says whether some program has a file open for writing.
type writerState int

const (
	writersUnknown writerState = iota
	noWriter
	hasWriter
)

// A glance is one look at a file that may be in the middle of a save.
type glance struct {
	data    []byte
	info    fs.FileInfo
	writers writerState
}

func glanceAt(abs string) (g glance, err error) {
	f, err := os.Open(abs)
	if err != nil {
		return g, err
	}
	defer discard(f)
	g.writers = writers(f)
	if g.data, err = io.ReadAll(io.LimitReader(f, 2*MaxEditSize)); err != nil {
		return g, err
	}
	if g.writers == noWriter {
		g.writers = writers(f)
	}
	g.info, err = f.Stat()
	return g, err
}

// readSettled reads a file once no save is in progress. If that takes longer
// than saveTime it returns what is there, as not settled. The content expected,
// if any, is accepted at once where the system cannot tell.
func readSettled(abs string, expected []byte) (data []byte, info fs.FileInfo, settled bool, err error) {
	var last glance
	start := time.Now()
	changed := start
	for first := true; ; first = false {
		g, err := glanceAt(abs)
		if err != nil {
			return nil, nil, false, err
		}
		same := !first && bytes.Equal(g.data, last.data)
		if !same {
			changed = time.Now()
		}
		switch g.writers {
		case noWriter:
			// Two equal looks, because a whole save fits between two system calls.
			settled = same && last.writers == noWriter
		case writersUnknown:
			settled = time.Since(g.info.ModTime()) > saveTime || expected != nil && bytes.Equal(g.data, expected) ||
				len(g.data) > 0 && time.Since(changed) >= stillPeriod
		}
		if settled || time.Since(start) > saveTime {
			return g.data, g.info, settled, nil
		}
		if last = g; !first {
			time.Sleep(time.Millisecond)
		}
	}
}

// readForEdit reads a file that is to be changed, waiting out an editor that
// saves by deleting it first.
func readForEdit(path, abs string) ([]byte, fs.FileInfo, error) {
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		info, err := os.Stat(abs)
		switch {
		case err != nil && evicted(abs):
			return nil, nil, errEvicted(path)
		case err != nil:
		case info.Mode().Type()&^fs.ModeIrregular != 0:
			return nil, nil, fmt.Errorf("%s is not a file", path)
		case info.Size() > MaxEditSize:
			return nil, nil, fmt.Errorf("%s is larger than %d MB, the most that somora edits; split it", path, MaxEditSize>>20)
		default:
			var data []byte
			if data, info, _, err = readSettled(abs, nil); err == nil {
				return data, info, nil
			}
		}
		dir, dirErr := os.Stat(filepath.Dir(abs))
		if !missing(err) || dirErr != nil || time.Since(dir.ModTime()) > saveTime || time.Since(start) > saveTime {
			return nil, nil, err
		}
	}
}

// errEvicted wraps fs.ErrExist, because the file does exist, only not here.
func errEvicted(path string) error {
	return fmt.Errorf("%s is in iCloud only; download it first: %w", path, fs.ErrExist)
}
