package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteOutside writes the file name in a folder that is not the vault's, such as
// an agent's workspace, all at once, with its mode and a history. No link leads
// out of that folder. old is what the file holds, or nil if there is none; if that
// is no longer so, the result is [ErrChanged].
func (v *Vault) WriteOutside(run Run, dir, name string, old, data []byte) error {
	return v.writer(run).replaceOutside(dir, name, old, append([]byte{}, data...))
}

// replaceOutside takes nil for no file, on either side.
func (w writer) replaceOutside(dir, name string, old, data []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	s, e := w.syncer(), w.newEntry(opEdit, filepath.Join(dir, name))
	if e.Root = dir; old == nil {
		e.Op = opCreate
	} else if data == nil {
		e.Op = opRemove
	}
	defer w.locks.lock(e.Path)()
	if err = e.record(s, old, data); err == nil {
		err = s.flush()
	}
	if err == nil {
		err = replaceIn(root, name, old, data)
	}
	if err != nil {
		e.cancel(s)
	}
	return withRemedy(errors.Join(err, s.flush()))
}

func replaceIn(root *os.Root, name string, old, data []byte) error {
	unchanged := func() error {
		if now, err := root.ReadFile(name); missing(err) != (old == nil) || !bytes.Equal(now, old) {
			return ErrChanged
		}
		return nil
	}
	info, absent := root.Stat(name)
	if absent == nil && info.Mode().Perm()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	if data == nil {
		if err := unchanged(); err != nil {
			return err
		}
		return root.Remove(name)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(name), tempName(newID()))
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(temp) }() // unless it was renamed
	if absent == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	_, writeErr := file.Write(data)
	if err := errors.Join(err, writeErr, file.Sync(), file.Close(), unchanged()); err != nil {
		return err
	}
	return root.Rename(temp, name)
}

// takeBackOutside is takeBack for the steps of [Vault.WriteOutside].
func (w writer) takeBackOutside(run string, group []step) (changed bool, err error) {
	s := group[0]
	name, _ := Under(s.Root, s.Path)
	now, err := readIn(s.Root, name)
	if err != nil && !missing(err) {
		return false, err
	}
	text := now
	for _, s := range group {
		before, errBefore := w.kept(run, s.Before)
		after, errAfter := w.kept(run, s.After)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return false, err
		}
		clean := false
		switch {
		case s.Op == opCreate:
			text, clean = nil, text == nil || bytes.Equal(text, after)
		case s.Op == opRemove:
			text, clean = append([]byte{}, before...), text == nil || bytes.Equal(text, before)
		case text != nil:
			text, clean = mergeCleanly(after, before, text)
			text = append([]byte{}, text...)
		}
		if first := group[len(group)-1]; !clean && first.Before != "" {
			return false, fmt.Errorf("%w; its earlier text is in %s", ErrChanged, w.runFile(run, first.Before))
		} else if !clean {
			return false, ErrChanged
		}
	}
	if (text == nil) == (now == nil) && bytes.Equal(text, now) {
		return false, nil
	}
	err = w.replaceOutside(s.Root, name, now, text)
	return err == nil, err
}

func readIn(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return fs.ReadFile(root.FS(), name)
}
