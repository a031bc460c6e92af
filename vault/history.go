package vault

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// HistoryAge is how long a run can be undone.
const HistoryAge = 90 * 24 * time.Hour

// A Run groups the writes that one undo takes back. The zero Run keeps no
// history; it is for files that somora can make again, such as Status.md.
type Run struct {
	ID, Title string
	Keep      bool // never prune its history; one write with this set is enough
}

// NewRun returns a run with a fresh id. It enters the history with its first write.
func NewRun(title string) Run { return Run{ID: newID(), Title: title} }

func newID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// RunInfo describes a run in the history.
type RunInfo struct {
	ID     string    `json:"id"`
	Title  string    `json:"title"`
	Time   time.Time `json:"time"`  // of its last write
	Paths  []string  `json:"paths"` // what it wrote, in order
	Undone bool      `json:"undone,omitempty"`
}

const (
	opEdit   = "edit"
	opCreate = "create"
	opMove   = "move"
	opRemove = "remove"
	opMkdir  = "mkdir"
	opRmdir  = "rmdir"
	opUndone = "undone" // To is the run that took this one back
	opCancel = "cancel" // the step did not happen
)

// A step is a row of history/<run>/run.jsonl. It is written before the change
// that it describes; a later row with the same id replaces it.
type step struct {
	ID     string `json:"id"`
	TS     int64  `json:"ts"`
	Op     string `json:"op"`
	Title  string `json:"title,omitempty"`
	Path   string `json:"path,omitempty"`
	To     string `json:"to,omitempty"`
	Root   string `json:"root,omitempty"`   // the folder that holds a file outside the vault, whose Path is absolute
	Before string `json:"before,omitempty"` // names of files beside run.jsonl
	After  string `json:"after,omitempty"`

	Mode fs.FileMode `json:"mode,omitempty"` // of a removed file
	Keep bool        `json:"keep,omitempty"`
	Done []string    `json:"done,omitempty"` // the steps that an undo took back
}

func (s step) ofFolder() bool { return s.Op == opMkdir || s.Op == opRmdir }

// An entry is a step that is being made.
type entry struct {
	step
	v        *Vault
	run      string
	recorded bool
}

func (w writer) newEntry(op, path string) *entry {
	return &entry{v: w.Vault, run: w.run.ID, step: step{ID: newID(), Op: op, Title: w.run.Title, Path: path, Keep: w.run.Keep}}
}

func (v *Vault) historyDir() string { return filepath.Join(v.home, "history") }

func (v *Vault) runFile(id, name string) string { return filepath.Join(v.historyDir(), id, name) }

func validRunID(id string) bool {
	return filepath.IsLocal(id) && !strings.ContainsAny(id, `/\`) && id[0] != '.'
}

func (e *entry) record(s *syncer, before, after []byte) (err error) {
	if e.run == "" {
		return nil
	}
	defer e.v.wroteRun(e.run)
	if !validRunID(e.run) {
		return fmt.Errorf("%q is not a run id", e.run)
	}
	if err := e.v.noteDay(); err != nil {
		return fmt.Errorf("keep history: %w", err)
	}
	if dir := e.v.runFile(e.run, ""); !exists(dir) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("keep history: %w", err)
		}
		s.add(e.v.historyDir())
	}
	if e.Before, err = e.keep(s, before); err == nil {
		e.After, err = e.keep(s, after)
	}
	if err == nil {
		e.TS, e.recorded = time.Now().UnixMicro(), true
		err = appendRows(s, e.v.runFile(e.run, "run.jsonl"), 0o600, e.step)
	}
	if err != nil {
		return fmt.Errorf("keep history: %w", err)
	}
	return nil
}

// keep stores one version of a file as a plain copy, named by its content.
func (e *entry) keep(s *syncer, data []byte) (string, error) {
	if len(data) == 0 {
		return "", nil
	}
	name := contentName(data) + path.Ext(e.Path)
	abs := e.v.runFile(e.run, name)
	defer e.v.locks.lock(abs)() // two files of a batch may hold the same text
	s.add(abs)
	s.add(filepath.Dir(abs))
	err := s.create(abs, data, 0o600)
	if errors.Is(err, fs.ErrExist) {
		if _, err = e.v.kept(e.run, name); err != nil { // cut short by a crash
			err = WriteRecord(abs, data, 0o600)
		}
	}
	return name, err
}

func contentName(data []byte) string { return Digest(data, 24) }

// kept reads a version that keep stored.
func (v *Vault) kept(run, name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	data, err := os.ReadFile(v.runFile(run, name))
	if err != nil || !strings.HasPrefix(name, contentName(data)) {
		return nil, fmt.Errorf("its copy %s is missing or damaged", v.runFile(run, name))
	}
	return data, nil
}

func (e *entry) cancel(s *syncer) {
	if e.recorded {
		defer e.v.wroteRun(e.run)
		// If this fails, an undo finds the step already taken back.
		_ = appendRows(s, e.v.runFile(e.run, "run.jsonl"), 0o600, step{ID: e.ID, TS: e.TS, Op: opCancel})
	}
}

// steps returns a run's changes in order, and the runs that undid it.
func (v *Vault) steps(run string) (changes []step, undoneBy []string) {
	if !validRunID(run) {
		return nil, nil
	}
	rows, _ := ReadRows[step](v.runFile(run, "run.jsonl"))
	last := map[string]int{}
	for i, row := range rows {
		last[row.ID] = i
	}
	for i, row := range rows {
		switch {
		case last[row.ID] != i || row.Op == opCancel:
		case row.Op == opUndone:
			undoneBy = append(undoneBy, row.To)
		default:
			changes = append(changes, row)
		}
	}
	return changes, undoneBy
}

func (v *Vault) runIDs() ([]string, error) {
	ids, err := readNames(v.historyDir())
	if err != nil && !missing(err) {
		return nil, fmt.Errorf("read history: %w", err)
	}
	return ids, nil
}

// HistoryEdition changes whenever this Vault has changed the history.
func (v *Vault) HistoryEdition() uint64 { return v.edition.Load() }

// History returns the latest runs, newest first; all of them if limit is not positive.
func (v *Vault) History(limit int) ([]RunInfo, error) {
	known, err := v.catalogue()
	if err != nil {
		return nil, err
	}
	// No step is later than its file, so the latest runs are found without reading all.
	const coarseness = 2 * time.Second // of a file's time
	var runs []RunInfo
	for _, listed := range slices.Backward(known) {
		if limit > 0 && len(runs) >= limit && runs[limit-1].Time.Sub(listed.written) > coarseness {
			break
		}
		id := listed.id
		steps, undoneBy := v.steps(id)
		if len(steps) == 0 {
			continue
		}
		run := RunInfo{ID: id, Title: steps[0].Title, Time: time.UnixMicro(steps[len(steps)-1].TS), Undone: v.anyStands(undoneBy)}
		seen := PathSet{}
		for _, s := range steps {
			if p := cmp.Or(s.To, s.Path); !seen[p] && s.Op != opMkdir {
				seen[p], run.Paths = true, append(run.Paths, p)
			}
		}
		if len(run.Paths) > 0 {
			at, _ := slices.BinarySearchFunc(runs, run, func(a, b RunInfo) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
			runs = slices.Insert(runs, at, run)
		}
	}
	if limit > 0 && len(runs) > limit {
		runs = runs[:limit]
	}
	return runs, nil
}

// Prune deletes the runs whose last write has [Expired], but for those that are
// to be kept.
func (v *Vault) Prune() error {
	defer v.edition.Add(1)
	ids, err := v.runIDs()
	expired := Expired(v.home, time.Now(), HistoryAge)
	for _, id := range ids {
		info, statErr := os.Stat(v.runFile(id, "run.jsonl"))
		if statErr != nil {
			info, statErr = os.Stat(v.runFile(id, ""))
		}
		if statErr != nil || !expired(info.ModTime()) {
			continue
		}
		rows, readErr := ReadRows[step](v.runFile(id, "run.jsonl"))
		if (readErr == nil || missing(readErr)) && !slices.ContainsFunc(rows, func(s step) bool { return s.Keep }) {
			err = errors.Join(err, os.RemoveAll(v.runFile(id, "")))
			v.runs.forget()
		}
	}
	return err
}
