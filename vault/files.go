package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// ErrChanged means that a file no longer holds what the caller expected.
var ErrChanged = errors.New("it has been changed since")

// Create writes a new file, all at once, with the folders above it. It never
// overwrites: a name that is taken gives [fs.ErrExist].
func (v *Vault) Create(run Run, path string, data []byte) error {
	return v.writer(run).create(path, data, 0o666)
}

func (w writer) create(path string, data []byte, perm fs.FileMode) error {
	s := w.syncer()
	abs, err := w.vacant(s, path)
	if err != nil {
		return err
	}
	p, err := w.begin(s, intent{Path: path, Target: abs})
	if err == nil {
		defer p.end()
		err = s.create(p.temp(), data, perm)
	}
	if err != nil {
		return w.explain(fmt.Errorf("create %s: %w", path, err))
	}
	return w.change(s, w.newEntry(opCreate, path), nil, data, func() error {
		if err := s.flush(); err != nil {
			return err
		}
		s.add(filepath.Dir(abs))
		return patiently(renameNew, p.temp(), abs)
	})
}

// Move renames a file or folder, creating the folders above its new name. It
// never overwrites: a name that is taken gives [fs.ErrExist].
func (v *Vault) Move(run Run, from, to string) error { return v.writer(run).move(from, to) }

func (w writer) move(from, to string) error {
	if _, err := w.writable(from); err != nil {
		return err
	}
	source := w.Abs(from) // a link moves as a link
	info, err := os.Lstat(source)
	if err != nil {
		return w.explain(err)
	}
	s, rename := w.syncer(), renameNew
	switch {
	case from == to:
		return fmt.Errorf("%s: %w", to, fs.ErrExist)
	case Within(to, from):
		return fmt.Errorf("%s cannot move into itself", from)
	case Parent(from) == Parent(to) && folded(from) == folded(to):
		if other, err := os.Lstat(w.Abs(to)); err == nil && os.SameFile(info, other) {
			rename = os.Rename // to this disk both spellings are one name
		}
	default:
		if _, err := w.vacant(s, to); err != nil {
			return err
		}
	}
	e := w.newEntry(opMove, from)
	e.To = to
	return w.change(s, e, nil, nil, func() error {
		if err := s.flush(); err != nil {
			return err
		}
		s.add(filepath.Dir(source))
		s.add(filepath.Dir(w.Abs(to)))
		err := patiently(rename, source, w.Abs(to))
		if crossDevice(err) && info.Mode().IsRegular() {
			return w.writer(Run{}).moveByCopy(from, to, info)
		}
		return err
	})
}

func (w writer) moveByCopy(from, to string, info fs.FileInfo) error {
	data, _, err := readForEdit(from, w.Abs(from))
	if err != nil {
		return err
	}
	if err := w.create(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	copyMetadata(w.Abs(from), w.Abs(to), info)
	if err := w.remove(from, data); err != nil {
		return errors.Join(err, w.remove(to, data))
	}
	return nil
}

// Remove deletes a file if it still holds the bytes expected, and otherwise
// gives [ErrChanged]. The run's history keeps them.
func (v *Vault) Remove(run Run, path string, expected []byte) error {
	return v.writer(run).remove(path, expected)
}

func (w writer) remove(path string, expected []byte) error {
	abs, err := w.writable(path)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(w.Abs(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a link to %s; remove it yourself", path, abs)
	}
	defer w.locks.lock(abs)()
	now, info, err := readForEdit(path, abs)
	if err != nil {
		return w.explain(err)
	} else if !bytes.Equal(now, expected) {
		return fmt.Errorf("remove %s: %w", path, ErrChanged)
	}
	s, e := w.syncer(), w.newEntry(opRemove, path)
	e.Mode = info.Mode().Perm()
	return w.change(s, e, expected, nil, func() error {
		p, err := w.begin(s, intent{Path: path, Target: abs, Swap: true, Base: expected})
		if err != nil {
			return err
		}
		if err = s.flush(); err == nil {
			err = patiently(os.Rename, abs, p.aside())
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
			return ErrChanged
		}
		return nil
	})
}

// vacant prepares a name for a new file.
func (w writer) vacant(s *syncer, path string) (string, error) {
	abs, err := w.writable(path)
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" && !windowsTakes(path) {
		return "", fmt.Errorf(`%s: on Windows a name cannot hold < > " | ? * or end in a dot or blank; choose another`, path)
	}
	// Obsidian takes "é" and "e" with an accent for one name; Linux does not.
	dir, name := filepath.Split(abs)
	for _, form := range slices.Compact([]string{norm.NFC.String(name), name, norm.NFD.String(name)}) {
		if exists(dir + form) {
			return "", fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
	}
	if evicted(abs) {
		return "", errEvicted(path)
	}
	return abs, w.mkdirAll(s, Parent(path))
}

// change records an entry, then acts, and cancels the entry if that fails.
func (w writer) change(s *syncer, e *entry, before, after []byte, act func() error) error {
	err := e.record(s, before, after)
	if err == nil {
		err = act()
	}
	if err != nil {
		e.cancel(s)
		err = fmt.Errorf("%s %s: %w", e.Op, e.Path, err)
	}
	return w.explain(errors.Join(err, s.flush()))
}

// windowsTakes checks what [filepath.IsLocal] leaves unchecked of a path.
func windowsTakes(path string) bool {
	return !strings.ContainsAny(path, `<>"|?*`) && !strings.Contains(path+"/", "./") && !strings.Contains(path+"/", " /")
}

// patiently renames. Windows refuses that for as long as any reader has a file
// open, and virus scanners and sync services open each new one.
func patiently(rename func(from, to string) error, from, to string) error {
	const patience = 2 * time.Second
	for start := time.Now(); ; time.Sleep(stillPeriod) {
		err := rename(from, to)
		if busy := inUse(err) || runtime.GOOS == "windows" && errors.Is(err, fs.ErrPermission); !busy || time.Since(start) > patience {
			return err
		}
	}
}
