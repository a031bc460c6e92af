package vault

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A pending write owns an intent and the temporaries named after it.
type pending struct {
	intent
	v         *Vault
	journal   *journal
	batched   bool
	displaced string
}

func tempName(id string) string { return ".somora-" + id + ".tmp" }

func (p *pending) temp() string  { return filepath.Join(filepath.Dir(p.Target), tempName(p.ID)) }
func (p *pending) aside() string { return filepath.Join(filepath.Dir(p.Target), tempName(p.ID+"-old")) }

// parking lists where a displaced file waits, best first: out of the vault, so
// that no sync service sees it, or else out of a folder that may be moved.
func (p *pending) parking() []string {
	return []string{filepath.Join(p.v.writingDir(), p.ID+".displaced"), filepath.Join(p.v.root, tempName(p.ID+"-parked"))}
}

func (w writer) begin(s *syncer, in intent) (*pending, error) {
	in.ID = newID()
	p := &pending{intent: in, v: w.Vault, batched: w.shared != nil}
	if p.batched {
		p.journal = w.shared.journal
	} else {
		p.journal = w.newJournal(in.ID)
		defer p.journal.leave(true)
	}
	if err := p.journal.join(); err != nil {
		return nil, err
	}
	if err := appendRows(s, p.journal.file, 0o600, in); err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

// advance notes that the displaced file's text is merged up to late.
func (p *pending) advance(late []byte) {
	p.Base = late
	// Without the row a recovery merges the same text again, which changes nothing.
	_ = AppendRecord(p.journal.file, p.intent)
}

// end removes all traces of the write.
func (p *pending) end() {
	gone := true
	for _, abs := range []string{p.temp(), p.displaced} {
		gone = gone && (abs == "" || !exists(abs) || os.Remove(abs) == nil)
	}
	p.journal.leave(gone && p.v.Check() == nil) // what is on an absent drive only seems gone
}

// release leaves the write to the next Recover.
func (p *pending) release() { p.journal.leave(false) }

// putBack undoes the first half of swapInSteps. The caller holds the file's lock.
func (p *pending) putBack() {
	_ = os.Remove(p.temp())
	p.Ours = p.Base
	if err := renameNew(p.aside(), p.Target); !errors.Is(err, fs.ErrExist) {
		return
	}
	// A program found the name vacant. If it saved the whole note, its version
	// stands; if it only meant to append, it has started a new file.
	err := p.v.writer(Run{}).editLocked(p.Path, p.Target, func(now []byte) ([]byte, error) {
		if sharesLine(p.Base, now) {
			return now, nil
		}
		return joinLines(p.Base, now), nil
	})
	if err != nil {
		p.advance(nil)
	}
}

func (p *pending) recover() {
	if !p.Swap {
		p.end()
		return
	}
	unlock := p.v.locks.lock(p.Target)
	temp, tempErr := os.ReadFile(p.temp())
	parked := slices.IndexFunc(p.parking(), exists)
	switch {
	case parked >= 0:
		p.displaced = p.parking()[parked]
	case exists(p.aside()):
		if p.displaced = p.aside(); tempErr == nil || !exists(p.Target) {
			p.putBack()
		}
	case tempErr == nil && bytes.HasPrefix(p.Ours, bytes.TrimRight(temp, "\x00")) && !p.beingWritten():
		// Our own text, perhaps cut short: the swap never happened.
	case !missing(tempErr):
		p.displaced = p.temp()
	}
	unlock()
	if p.displaced == "" {
		p.end()
		return
	}
	if p.lastLook() {
		p.end()
	} else {
		p.follow()
	}
}

func (p *pending) beingWritten() bool {
	g, err := glanceAt(p.temp())
	return err == nil && g.writers == hasWriter
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}
