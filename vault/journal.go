package vault

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// An intent is the record of a write in progress: enough for the next start to
// finish it. A later row with the same id replaces it.
type intent struct {
	ID     string `json:"id"`
	Path   string `json:"path"`
	Target string `json:"target"`         // the real file
	Swap   bool   `json:"swap,omitempty"` // the write displaces a file
	Base   []byte `json:"base,omitempty"` // the displaced file's text, as far as it is accounted for
	Ours   []byte `json:"ours,omitempty"` // what was put in its place
}

// A journal, in <home>/writing, holds the intents of one write or one batch.
// Its lock tells other processes that it is not a leftover.
type journal struct {
	file string
	lock *flock.Flock

	mu         sync.Mutex
	users      int
	unfinished bool
}

func (v *Vault) writingDir() string { return filepath.Join(v.home, "writing") }

// newJournal returns a journal with one user. It reaches the disk with its first intent.
func (v *Vault) newJournal(id string) *journal {
	name := filepath.Join(v.writingDir(), id)
	return &journal{file: name + ".jsonl", lock: flock.New(name + ".lock"), users: 1}
}

func (j *journal) join() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.lock.Locked() {
		if err := os.MkdirAll(filepath.Dir(j.file), 0o700); err != nil {
			return err
		}
		if err := j.lock.Lock(); err != nil {
			return err
		}
	}
	j.users++
	return nil
}

// leave removes the journal after its last user, unless one has left work for
// the next Recover.
func (j *journal) leave(finished bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unfinished = j.unfinished || !finished
	if j.users--; j.users > 0 || !j.lock.Locked() {
		return
	}
	if !j.unfinished {
		_ = os.Remove(j.file)
	}
	_ = j.lock.Unlock()
	_ = os.Remove(j.lock.Path())
}

// Recover finishes the writes of processes that died: text that reached a
// displaced file is merged into its note, and temporaries are removed. What
// cannot be finished now is left for the next call. Open calls it; call it
// again when the vault has been unavailable, and now and then.
func (v *Vault) Recover() {
	names, _ := readNames(v.writingDir())
	for _, name := range names {
		id, ext, _ := strings.Cut(name, ".")
		if ext != "jsonl" && ext != "lock" || v.Check() != nil {
			continue
		}
		j := v.newJournal(id)
		if ok, _ := j.lock.TryLock(); !ok {
			continue
		}
		rows, err := ReadRows[intent](j.file)
		latest := map[string]intent{}
		for _, row := range rows {
			latest[row.ID] = row
		}
		for _, in := range latest {
			if j.join() == nil {
				(&pending{intent: in, v: v, journal: j}).recover()
			}
		}
		j.leave(err == nil)
	}
}
