package vault

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Errors of [Vault.Undo] that are the caller's to correct.
var (
	ErrUnknownRun    = errors.New("no such run")
	ErrAmbiguousRun  = errors.New("more than one run matches")
	ErrAlreadyUndone = errors.New("already undone")
)

// UndoResult says what an undo did.
type UndoResult struct {
	ID       string    `json:"id"`               // the run that was undone, in full
	Title    string    `json:"title"`            // its title
	UndoID   string    `json:"undoId,omitempty"` // the undo's own run; empty if it changed nothing
	Restored []string  `json:"restored"`
	Skipped  []Skipped `json:"skipped,omitempty"`
}

// Skipped names a file that an undo left as it was.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Undone reports whether a run has been taken back, and not brought back since.
// It is true before the undo's first write, so whoever sees that write can tell
// it from a stale save.
func (v *Vault) Undone(runID string) bool {
	_, undoneBy := v.steps(runID)
	return v.anyStands(undoneBy)
}

func (v *Vault) anyStands(undos []string) bool {
	return slices.ContainsFunc(undos, func(id string) bool { return !v.Undone(id) })
}

// OnUndo has tell called after each undo. It must not block.
func (v *Vault) OnUndo(tell func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.onUndo = append(v.onUndo, tell)
}

func (v *Vault) tellUndo() {
	v.mu.Lock()
	listeners := v.onUndo
	v.mu.Unlock()
	for _, tell := range listeners {
		tell()
	}
}

// Undo takes back a run, named by its id or the start of it, and leaves later
// edits alone. A file whose later edits overlap the run's is skipped. The undo
// is a run itself.
func (v *Vault) Undo(runID string) (UndoResult, error) {
	if err := v.Writable(); err != nil {
		return UndoResult{}, err
	}
	defer v.tellUndo()
	defer v.locks.lock("undo")()
	id, steps, err := v.findRun(runID)
	if err != nil {
		return UndoResult{}, err
	}
	result := UndoResult{ID: id, Title: steps[0].Title}
	undo, again := NewRun("Undo: "+result.Title), v.Undone(id)
	mark := v.writer(Run{ID: id}).newEntry(opUndone, "")
	mark.To = undo.ID
	var s syncer
	if err := errors.Join(mark.record(&s, nil, nil), s.flush()); err != nil {
		return result, err
	}
	mark.Done = v.takeBackAll(undo, groupEdits(v.standing(id, steps)), &result)
	if len(result.Restored) > 0 {
		result.UndoID = undo.ID
		return result, errors.Join(mark.record(&s, nil, nil), s.flush())
	}
	if again || len(result.Skipped) > 0 {
		mark.cancel(&s)
	}
	if again && len(result.Skipped) == 0 {
		return result, fmt.Errorf("run %s is %w", id, ErrAlreadyUndone)
	}
	return result, s.flush()
}

// standing drops the steps that an earlier undo took back: doing that again
// could hit what has taken their place.
func (v *Vault) standing(run string, steps []step) []step {
	rows, _ := ReadRows[step](v.runFile(run, "run.jsonl"))
	done := map[string]bool{}
	for _, row := range rows {
		if len(row.Done) > 0 && !v.Undone(row.To) {
			for _, id := range row.Done {
				done[id] = true
			}
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return done[s.ID] })
}

func (v *Vault) findRun(prefix string) (string, []step, error) {
	prefix = strings.TrimSpace(prefix)
	if steps, _ := v.steps(prefix); len(steps) > 0 {
		return prefix, steps, nil
	}
	ids, _ := readNames(v.historyDir())
	var matches []string
	var found []step
	for _, id := range ids {
		if prefix != "" && strings.HasPrefix(strings.ToLower(id), strings.ToLower(prefix)) {
			if steps, _ := v.steps(id); len(steps) > 0 {
				matches, found = append(matches, id), steps
			}
		}
	}
	switch len(matches) {
	case 0:
		return "", nil, fmt.Errorf("%w: %q; `somora history` lists those of the last 90 days", ErrUnknownRun, prefix)
	case 1:
		return matches[0], found, nil
	}
	slices.Sort(matches)
	return "", nil, fmt.Errorf("%w %q, such as %s and %s; give more of the id", ErrAmbiguousRun, prefix, matches[0], matches[1])
}

// groupEdits returns the steps last first, with the edits of one file together,
// so that it is taken back whole or not at all.
func groupEdits(steps []step) [][]step {
	var groups [][]step
	open := map[string]int{}
	for _, s := range slices.Backward(steps) {
		if i, ok := open[s.Path]; ok && s.Op == opEdit {
			groups[i] = append(groups[i], s)
			continue
		}
		if s.Op == opEdit {
			open[s.Path] = len(groups)
		} else {
			delete(open, s.Path)
			delete(open, s.To)
		}
		groups = append(groups, []step{s})
	}
	return groups
}

// takeBackAll fills in the result, and returns the ids of the steps it is done with.
func (v *Vault) takeBackAll(undo Run, groups [][]step, result *UndoResult) (done []string) {
	tasks := make([]task, len(groups))
	for i, group := range groups {
		if tasks[i].paths = []string{group[0].Path}; group[0].Op == opMove {
			tasks[i].paths = append(tasks[i].paths, group[0].To)
		}
	}
	changed, errs := make([]bool, len(groups)), make([]error, len(groups))
	v.inWaves(undo, tasks, func(w writer, wave []int) {
		together(wave, func(i int) { changed[i], errs[i] = w.takeBack(result.ID, groups[i]) })
	})
	result.Restored = []string{}
	seen := PathSet{}
	for i, group := range groups {
		path := group[0].Path
		if errs[i] != nil {
			result.Skipped = append(result.Skipped, Skipped{path, errs[i].Error()})
			continue
		}
		if changed[i] && !seen[path] {
			result.Restored, seen[path] = append(result.Restored, path), true
		}
		for _, s := range group {
			if s.Op != opMkdir { // the folder may yet become empty
				done = append(done, s.ID)
			}
		}
	}
	return done
}

func (w writer) takeBack(run string, group []step) (changed bool, err error) {
	s := group[0]
	if s.Root != "" {
		return w.takeBackOutside(run, group)
	}
	before, errBefore := w.kept(run, s.Before)
	after, errAfter := w.kept(run, s.After)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return false, err
	}
	switch s.Op {
	case opEdit:
		changed, err = w.revert(run, group)
		if missing(err) {
			err = fmt.Errorf("it has been moved or deleted since; its earlier text is in %s", w.runFile(run, group[len(group)-1].Before))
		}
		return changed, err
	case opCreate:
		if err = w.remove(s.Path, after); missing(err) {
			return false, nil
		}
	case opRemove:
		if now, err := w.Read(s.Path); err == nil && bytes.Equal(now, before) {
			return false, nil
		}
		err = w.create(s.Path, before, cmp.Or(s.Mode, 0o666))
	case opMove:
		if err = w.move(s.To, s.Path); missing(err) {
			if exists(w.Abs(s.Path)) {
				return false, nil
			}
			err = fmt.Errorf("it is no longer at %s", s.To)
		}
	case opMkdir:
		folders := w.syncer()
		_, err = w.removeFolder(folders, s.Path)
		return false, errors.Join(err, folders.flush())
	case opRmdir:
		if isFolder(w.Abs(s.Path)) {
			return false, nil
		}
		folders := w.syncer()
		if _, err = w.writable(s.Path); err == nil {
			err = errors.Join(w.mkdirAll(folders, s.Path), folders.flush())
		}
	default:
		err = fmt.Errorf("a newer somora made this change (%s); undo it with that", s.Op)
	}
	if errors.Is(err, fs.ErrExist) {
		err = errors.New("another file has taken its name")
	} else if errors.Is(err, ErrChanged) {
		err = ErrChanged // without the path, which the result has
	}
	return err == nil, err
}

// revert takes back the edits of one file, given last first.
func (w writer) revert(run string, edits []step) (changed bool, err error) {
	err = w.edit(edits[0].Path, func(now []byte) ([]byte, error) {
		text := now
		for _, s := range edits {
			before, errBefore := w.kept(run, s.Before)
			after, errAfter := w.kept(run, s.After)
			if err := cmp.Or(errBefore, errAfter); err != nil {
				return nil, err
			}
			var clean bool
			if text, clean = mergeCleanly(after, before, text); !clean {
				return nil, fmt.Errorf("the same lines have been changed since; its earlier text is in %s", w.runFile(run, edits[len(edits)-1].Before))
			}
		}
		changed = !bytes.Equal(text, now)
		return text, nil
	})
	return changed, err
}
