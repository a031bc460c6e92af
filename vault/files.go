package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// errChanged means that a file no longer holds what the caller expected.
var errChanged = errors.New("it has been changed since")

// MkdirAll creates a folder and those above it, but never the vault itself.
func (v *Vault) MkdirAll(path string) error {
	if path == "" {
		return v.Check()
	}
	abs, err := v.writable(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(abs); err == nil && info.IsDir() {
		return nil
	}
	if v.outsideAgents != "" && path == v.agents {
		return os.MkdirAll(abs, 0o777)
	}
	if err := v.MkdirAll(Parent(path)); err != nil {
		return err
	}
	if err := os.Mkdir(abs, 0o777); err != nil {
		if info, statErr := os.Stat(abs); statErr != nil || !info.IsDir() {
			return v.explain(err)
		}
	}
	return syncPath(filepath.Dir(abs))
}

// Create writes a new file, all at once, with the folders above it. It never
// overwrites: a name that is taken gives [fs.ErrExist].
func (v *Vault) Create(run Run, path string, data []byte) error {
	return v.create(run, path, data, 0o666)
}

func (v *Vault) create(run Run, path string, data []byte, perm fs.FileMode) error {
	abs, err := v.vacant(path)
	if err != nil {
		return err
	}
	return v.change(v.newEntry(run, opCreate, path), nil, data, func(s *syncer) error {
		p, err := v.begin(s, intent{Path: path, Target: abs})
		if err != nil {
			return err
		}
		defer p.end()
		if err := errors.Join(s.create(p.temp(), data, perm), s.flush()); err != nil {
			return err
		}
		s.add(filepath.Dir(abs))
		return renameNew(p.temp(), abs)
	})
}

// Move renames a file or folder, creating the folders above its new name. It
// never overwrites: a name that is taken gives [fs.ErrExist].
func (v *Vault) Move(run Run, from, to string) error {
	if _, err := v.writable(from); err != nil {
		return err
	}
	source := v.Abs(from) // a link moves as a link
	info, err := os.Lstat(source)
	if err != nil {
		return v.explain(err)
	}
	rename := renameNew
	if other, err := os.Lstat(v.Abs(to)); err == nil && from != to && strings.EqualFold(from, to) && os.SameFile(info, other) {
		rename = os.Rename // only the letter case changes, on a disk that ignores it
	} else if _, err := v.vacant(to); err != nil {
		return err
	}
	e := v.newEntry(run, opMove, from)
	e.To = to
	return v.change(e, nil, nil, func(s *syncer) error {
		if err := s.flush(); err != nil {
			return err
		}
		s.add(filepath.Dir(source))
		s.add(filepath.Dir(v.Abs(to)))
		err := rename(source, v.Abs(to))
		if crossDevice(err) && info.Mode().IsRegular() {
			return v.moveByCopy(from, to, info)
		}
		return err
	})
}

func (v *Vault) moveByCopy(from, to string, info fs.FileInfo) error {
	data, _, err := readForEdit(from, v.Abs(from))
	if err != nil {
		return err
	}
	if err := v.create(Run{}, to, data, info.Mode().Perm()); err != nil {
		return err
	}
	copyMetadata(v.Abs(from), v.Abs(to), info)
	if err := v.remove(Run{}, from, data); err != nil {
		return errors.Join(err, v.remove(Run{}, to, data))
	}
	return nil
}

// remove deletes a file if it still holds the bytes expected.
func (v *Vault) remove(run Run, path string, expected []byte) error {
	abs, err := v.writable(path)
	if err != nil {
		return err
	}
	defer v.locks.lock(abs)()
	if now, _, err := readForEdit(path, abs); err != nil {
		return err
	} else if !bytes.Equal(now, expected) {
		return errChanged
	}
	return v.change(v.newEntry(run, opRemove, path), expected, nil, func(s *syncer) error {
		p, err := v.begin(s, intent{Path: path, Target: abs, Swap: true, Base: expected})
		if err != nil {
			return err
		}
		if err = s.flush(); err == nil {
			err = os.Rename(abs, p.aside())
		}
		if err != nil {
			p.end()
			return err
		}
		s.add(filepath.Dir(abs))
		p.displaced = p.aside()
		defer p.follow()
		if now, _, _, err := readSettled(p.aside(), expected); err != nil || !bytes.Equal(now, expected) {
			p.putBack()
			return errChanged
		}
		return nil
	})
}

// vacant prepares a name for a new file.
func (v *Vault) vacant(path string) (string, error) {
	abs, err := v.writable(path)
	switch {
	case err != nil:
		return "", err
	case exists(abs):
		return "", fmt.Errorf("%s: %w", path, fs.ErrExist)
	case evicted(abs):
		return "", errEvicted(path)
	}
	return abs, v.MkdirAll(Parent(path))
}

// change records an entry, then acts, and cancels the entry if that fails.
func (v *Vault) change(e *entry, before, after []byte, act func(*syncer) error) error {
	var s syncer
	err := e.record(&s, before, after)
	if err == nil {
		err = act(&s)
	}
	if err != nil {
		e.cancel(&s)
		err = fmt.Errorf("%s %s: %w", e.Op, e.Path, err)
	}
	return v.explain(errors.Join(err, s.flush()))
}
