package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// An intent is the record of a write in progress: enough for the next start to
// finish it.
type intent struct {
	Path   string `json:"path"`
	Target string `json:"target"`         // the real file
	Swap   bool   `json:"swap,omitempty"` // the write displaces a file
	Base   []byte `json:"base,omitempty"` // the displaced file's text, as far as it is accounted for
	Ours   []byte `json:"ours,omitempty"` // what was put in its place
}

// A pending write owns an intent in <home>/writing and the temporaries named
// after it. Its lock tells other processes that it is not a leftover.
type pending struct {
	intent
	v         *Vault
	id        string
	lock      *flock.Flock
	displaced string
}

func tempName(id string) string { return ".somora-" + id + ".tmp" }

func (v *Vault) writingDir() string { return filepath.Join(v.home, "writing") }

func (p *pending) record() string { return filepath.Join(p.v.writingDir(), p.id+".jsonl") }
func (p *pending) parked() string { return filepath.Join(p.v.writingDir(), p.id+".displaced") }
func (p *pending) temp() string   { return filepath.Join(filepath.Dir(p.Target), tempName(p.id)) }
func (p *pending) aside() string  { return filepath.Join(filepath.Dir(p.Target), tempName(p.id+"-old")) }

func (v *Vault) newPending(id string) *pending {
	return &pending{v: v, id: id, lock: flock.New(filepath.Join(v.writingDir(), id+".lock"))}
}

func (v *Vault) begin(s *syncer, in intent) (*pending, error) {
	if err := os.MkdirAll(v.writingDir(), 0o700); err != nil {
		return nil, err
	}
	p := v.newPending(newID())
	p.intent = in
	err := p.lock.Lock()
	if err == nil {
		err = s.appendRows(p.record(), 0o600, []any{in})
	}
	if err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

// advance notes that the displaced file's text is merged up to late.
func (p *pending) advance(late []byte) {
	p.Base = late
	if row, err := json.Marshal(p.intent); err == nil {
		// Without the row a recovery merges the same text again, which changes nothing.
		_ = WriteRecord(p.record(), row, 0o600)
	}
}

// end removes all traces of the write.
func (p *pending) end() {
	if p.Target != "" {
		for _, abs := range []string{p.temp(), p.aside(), p.parked()} {
			if _, err := os.Lstat(abs); err == nil && os.Remove(abs) != nil {
				p.release()
				return
			}
		}
	}
	_ = os.Remove(p.record())
	p.release()
}

// release leaves the write to the next Recover.
func (p *pending) release() {
	_ = p.lock.Unlock()
	_ = os.Remove(p.lock.Path())
}

// putBack undoes the first half of swapInSteps. The caller holds the file's lock.
func (p *pending) putBack() {
	_ = os.Remove(p.temp())
	p.Ours = p.Base
	if err := renameNew(p.aside(), p.Target); !errors.Is(err, fs.ErrExist) {
		return
	}
	// A program found the name vacant. If it saved the whole note, its version
	// stands; if it only meant to append, it has started a new file.
	err := p.v.edit(Run{}, p.Path, p.Target, func(now []byte) ([]byte, error) {
		if sharesLine(p.Base, now) {
			return now, nil
		}
		return joinLines(p.Base, now), nil
	})
	if err != nil {
		p.advance(nil)
	}
}

// Recover finishes the writes of processes that died: text that reached a
// displaced file is merged into its note, and temporaries are removed. What
// cannot be finished now is left for the next call. Open calls it; call it
// again when the vault has been unavailable.
func (v *Vault) Recover() {
	names, _ := readNames(v.writingDir())
	for _, name := range names {
		id, ext, _ := strings.Cut(name, ".")
		if ext != "jsonl" && ext != "lock" || v.Check() != nil {
			continue
		}
		p := v.newPending(id)
		if ok, _ := p.lock.TryLock(); ok {
			p.recover()
		}
	}
}

func (p *pending) recover() {
	rows, err := readRows[intent](p.record())
	if err != nil && !missing(err) {
		p.release()
		return
	}
	if len(rows) > 0 {
		p.intent = rows[0]
	}
	if !p.Swap {
		p.end()
		return
	}
	unlock := p.v.locks.lock(p.Target)
	temp, tempErr := os.ReadFile(p.temp())
	switch {
	case exists(p.parked()):
		p.displaced = p.parked()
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
	if g, err := glanceAt(p.displaced); err == nil && g.writers != hasWriter {
		_ = p.mergeBack(g.data) // follow tries again
	}
	p.follow()
}

func (p *pending) beingWritten() bool {
	g, err := glanceAt(p.temp())
	return err == nil && g.writers == hasWriter
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}
