package vault

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// MaxEditSize is the largest file, in bytes, that Edit changes.
	MaxEditSize = 64 << 20
	// editPatience bounds how long Edit tries to get between another program's saves.
	editPatience = 10 * time.Second
	// After calmAttempts the saves come faster than the disk syncs, so Edit swaps
	// first and syncs after. The displaced file is kept until then.
	calmAttempts = 3
)

// errRaced means that the file changed under an attempt, which wrote nothing.
var errRaced = errors.New("another program keeps changing it; try again in a moment")

// Edit changes an existing file; a missing one gives [fs.ErrNotExist]. The
// function edit gets the file's bytes and returns the new ones. It is called
// again whenever newer bytes turn up, and its last result counts: if that is an
// error or the bytes it was given, the file stays as the user left it. It must
// not write the same file.
func (v *Vault) Edit(run Run, path string, edit func(old []byte) ([]byte, error)) error {
	return v.writer(run).edit(path, edit)
}

func (w writer) edit(path string, edit func([]byte) ([]byte, error)) error {
	abs, err := w.writable(path)
	if err != nil {
		return err
	}
	defer w.locks.lock(abs)()
	return w.explain(w.editLocked(path, abs, edit))
}

// editLocked is for a caller that holds the file's lock.
func (w writer) editLocked(path, abs string, edit func([]byte) ([]byte, error)) error {
	e := &editing{w: w, path: path, abs: abs, edit: edit, entry: w.newEntry(opEdit, path), syncer: w.syncer()}
	deadline := time.Now().Add(editPatience)
	for attempt := 0; ; attempt++ {
		err := e.attempt(attempt < calmAttempts)
		if inUse(err) {
			time.Sleep(stillPeriod)
		} else if !errors.Is(err, errRaced) {
			return errors.Join(err, e.close())
		}
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("write %s: %w", path, err), e.close())
		}
	}
}

// An editing is one call of Edit.
type editing struct {
	w         writer
	path, abs string
	edit      func([]byte) ([]byte, error)
	entry     *entry
	syncer    *syncer
	landed    bool
}

func (e *editing) close() error {
	if !e.landed {
		e.entry.cancel(e.syncer)
	}
	return e.syncer.flush()
}

func (e *editing) attempt(syncFirst bool) error {
	old, info, err := readForEdit(e.path, e.abs)
	if err != nil {
		return err
	}
	ours, err := e.edit(bytes.Clone(old))
	if err != nil || bytes.Equal(ours, old) {
		return err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return fmt.Errorf("%s is read-only; make it writable: %w", e.path, fs.ErrPermission)
	}
	p, err := e.w.begin(e.syncer, intent{Path: e.path, Target: e.abs, Swap: true, Base: old, Ours: ours})
	if err != nil {
		return fmt.Errorf("write %s: %w", e.path, err)
	}
	err = e.swap(p, info, syncFirst)
	if p.displaced == "" {
		p.end()
		return err
	}
	if err != nil {
		p.putBack()
		p.follow()
		return err
	}
	e.landed = true
	e.syncer.add(filepath.Dir(e.abs))
	if !syncFirst {
		e.syncer.add(e.abs)
	}
	err = e.reconcile(p)
	if syncErr := e.syncer.flush(); syncErr != nil {
		p.release() // the displaced file may be the only copy on disk
		return syncErr
	}
	p.follow()
	return err
}

func (e *editing) swap(p *pending, info fs.FileInfo, syncFirst bool) error {
	// The temporary comes first, so that a vault that takes no writes fills no history.
	err := e.syncer.create(p.temp(), p.Ours, 0o600)
	if err == nil {
		copyMetadata(e.abs, p.temp(), info)
		err = e.entry.record(e.syncer, p.Base, p.Ours)
	}
	if err == nil && syncFirst {
		err = e.syncer.flush()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", e.path, err)
	}
	// Looking once more makes a late save rare; the swap makes it harmless.
	if now, err := os.ReadFile(e.abs); err != nil || !bytes.Equal(now, p.Base) {
		return errRaced
	}
	p.displaced, err = e.w.swap(p.temp(), e.abs, p.aside())
	if missing(err) || errors.Is(err, fs.ErrExist) {
		return errRaced
	}
	return err
}

// reconcile looks at the displaced file. If a save reached it before the swap,
// the edit is made afresh on that text.
func (e *editing) reconcile(p *pending) error {
	late, _, settled, err := readSettled(p.displaced, p.Base)
	if err != nil || !settled || bytes.Equal(late, p.Base) {
		return nil //nolint:nilerr // follow keeps looking at it
	}
	redone, refusal := e.edit(bytes.Clone(late))
	if refusal != nil {
		redone = late
	}
	if e.landed = !bytes.Equal(redone, late); e.landed {
		err = e.entry.record(e.syncer, late, redone)
	}
	mergeErr := e.w.writer(Run{}).editLocked(e.path, e.abs, func(now []byte) ([]byte, error) {
		if bytes.Equal(now, p.Ours) {
			return redone, nil
		}
		if p.overwritten(now) {
			return p.merge(late, now), nil
		}
		return mergeKeepingBoth(p.Ours, redone, now, false), nil
	})
	if mergeErr == nil {
		p.advance(late)
	}
	return cmp.Or(refusal, err, mergeErr)
}

// swapInSteps stands in for an atomic exchange. The name is vacant for an
// instant, as when many editors save, but no save can be overwritten unseen.
func swapInSteps(temp, target, aside string) (displaced string, err error) {
	if err := os.Rename(target, aside); err != nil {
		return "", err
	}
	return aside, renameNew(temp, target)
}
