// Package statusnote keeps Status.md in the agents folder: `somora status` for a
// user who has only Obsidian, with a property that pauses all work and a box
// that undoes each recent run.
//
// The note is rewritten only when what it says changes, and without history,
// unless that would lose text of the user's. A tick or a change of the property
// counts once, also when a sync service has put it in a conflict copy. The note
// quotes no request and names no private note.
package statusnote

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// RecordFile is the home's memory of what the user has asked in the note.
const RecordFile = "status.jsonl"

// A record only ever gains fields.
type record struct {
	Paused bool            `json:"paused,omitempty"`
	Undos  map[string]undo `json:"undos,omitempty"`  // by run
	Copies []string        `json:"copies,omitempty"` // digests of the conflict copies that were heeded
}

type undo struct {
	Ticks   int    `json:"ticks"`
	Trouble string `json:"trouble,omitempty"`
}

// A Keeper reads and writes the note. It is safe for concurrent use.
type Keeper struct {
	vault   *vault.Vault
	file    string
	private func(path string, n *note.Note) bool

	mu      sync.Mutex
	record  record
	say     func(string) string // of the status that is being written
	runs    []vault.RunInfo
	edition *uint64 // of the history that runs is from
}

// Open reads the home's memory. private tells which notes may not be named.
func Open(v *vault.Vault, private func(path string, n *note.Note) bool) *Keeper {
	k := &Keeper{vault: v, file: path.Join(v.AgentsDir(), "Status.md"), private: private}
	rows, _ := vault.ReadRows[record](filepath.Join(v.Home(), RecordFile)) // without it, the note tells
	for _, row := range rows {
		k.record = row
	}
	if k.record.Undos == nil {
		k.record.Undos = map[string]undo{}
	}
	return k
}

// File returns the vault path of the note.
func (k *Keeper) File() string { return k.file }

// Paused reports whether the user has paused all work. A note that is gone or
// half saved changes nothing.
func (k *Keeper) Paused() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p, _ := k.read(k.file); p.stated {
		return p.paused
	}
	return k.record.Paused
}

// Ledgers returns those of the note and of its conflict copies, the note's last.
func (k *Keeper) Ledgers() (all []Ledger) {
	for _, file := range append(k.vault.ConflictCopies(k.file), k.file) {
		if p, _ := k.read(file); p.ledger.Home != "" {
			all = append(all, p.ledger)
		}
	}
	return all
}

func (k *Keeper) read(file string) (page, []byte) {
	src, err := k.vault.Read(file)
	if err != nil {
		return page{}, nil
	}
	return parse(src), src
}

func (k *Keeper) save() error {
	return vault.ReplaceRecord(filepath.Join(k.vault.Home(), RecordFile), []record{k.record})
}

// errUnheeded means that the note holds something to act on before it is rewritten.
var errUnheeded = errors.New("it keeps changing")

// Refresh acts on the user's ticks, and has the note show a status.
func (k *Keeper) Refresh(status server.Status, ledger Ledger) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.vault.Writable(); err != nil {
		return err
	}
	k.say = status.Say
	err := k.heedCopies()
	const tries = 5
	for range tries {
		if failed := k.rewrite(status, ledger); !errors.Is(failed, errUnheeded) && !errors.Is(failed, fs.ErrExist) {
			return errors.Join(err, failed)
		}
	}
	return fmt.Errorf("%s: %w", k.file, errUnheeded)
}

func (k *Keeper) rewrite(status server.Status, ledger Ledger) error {
	seen, src := k.read(k.file)
	if seen.stated && seen.paused != k.record.Paused {
		k.record.Paused = seen.paused
		if err := k.save(); err != nil {
			return err
		}
	}
	if err := k.heed(seen.ticks); err != nil {
		return err
	}
	if edition := k.vault.HistoryEdition(); k.edition == nil || *k.edition != edition {
		runs, err := k.vault.History(runsShown)
		if err != nil {
			return err
		}
		k.runs, k.edition = runs, &edition
	}
	next := seen.with(k.record.Paused, k.render(status, k.runs), ledger)
	if bytes.Equal(next, src) {
		return nil
	}
	var run vault.Run
	if seen.edited {
		run = vault.NewRun("Rewrite Status.md, which held text of yours")
	}
	err := k.vault.Edit(run, k.file, func(now []byte) ([]byte, error) {
		if !bytes.Equal(now, src) {
			return nil, errUnheeded
		}
		return next, nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return k.vault.Create(vault.Run{}, k.file, next)
	}
	return err
}

// heed undoes the runs whose ticks are new. Each is recorded first.
func (k *Keeper) heed(ticks []tick) error {
	for _, t := range ticks {
		if _, err := k.vault.Changes(t.run); err != nil || k.record.Undos[t.run].Ticks != t.n {
			continue // another host's run, or a tick that has come back
		}
		maps.DeleteFunc(k.record.Undos, func(run string, _ undo) bool {
			_, err := k.vault.Changes(run)
			return err != nil
		})
		done := undo{Ticks: t.n + 1}
		k.record.Undos[t.run] = done
		if err := k.save(); err != nil {
			k.record.Undos[t.run] = undo{Ticks: t.n}
			return err
		}
		result, err := k.vault.Undo(t.run)
		var left []string
		for _, file := range result.Skipped {
			left = append(left, k.link(file.Path)+k.say(" was left alone: ")+file.Reason)
		}
		if done.Trouble = strings.Join(left, "; "); err != nil && !errors.Is(err, vault.ErrAlreadyUndone) {
			done.Trouble = k.say("not undone: ") + err.Error()
		}
		k.record.Undos[t.run] = done
		if err := k.save(); err != nil {
			return err
		}
	}
	return nil
}

// heedCopies takes the ticks and the pause out of conflict copies, and removes
// those that hold nothing else of the user's.
func (k *Keeper) heedCopies() (err error) {
	var present []string
	for _, file := range k.vault.ConflictCopies(k.file) {
		copied, src := k.read(file)
		if src == nil {
			continue
		}
		main, _ := k.read(k.file)
		digest := vault.Digest(file+string(src), 16)
		if !slices.Contains(k.record.Copies, digest) {
			if err := errors.Join(k.heed(copied.ticks), k.carryPause(copied, main)); err != nil {
				return err
			}
			k.record.Copies = append(k.record.Copies, digest)
			err = errors.Join(err, k.save())
		}
		if present = append(present, digest); !copied.edited && copied.ownText() == main.ownText() {
			err = errors.Join(err, k.vault.Remove(vault.Run{}, file, src))
		}
	}
	k.record.Copies = present
	return err
}

// carryPause brings the user's change from a copy into the note. Where neither
// version shows one, a pause in either stands.
func (k *Keeper) carryPause(copied, main page) error {
	if !copied.toggled && (main.toggled || !copied.paused) || main.stated && copied.paused == main.paused {
		return nil
	}
	k.record.Paused = copied.paused
	err := k.vault.Edit(vault.Run{}, k.file, func(src []byte) ([]byte, error) { return note.SetProperty(src, "paused", copied.paused) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it is written afresh, from the record
	}
	return err
}
