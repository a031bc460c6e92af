package vault

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// MkdirAll creates a folder and those above it, but never the vault itself.
func (v *Vault) MkdirAll(path string) error {
	if path == "" {
		return v.Check()
	}
	w, s := v.writer(Run{}), &syncer{}
	if _, err := w.writable(path); err != nil {
		return err
	}
	return errors.Join(w.mkdirAll(s, path), s.flush())
}

// mkdirAll takes a path that is, or is above one that is, known to be writable.
func (w writer) mkdirAll(s *syncer, dir string) error {
	abs := w.Abs(dir)
	if dir == "" || isFolder(abs) {
		return nil
	}
	if w.outsideAgents != "" && dir == w.agents {
		return os.MkdirAll(abs, 0o777)
	}
	if err := w.mkdirAll(s, Parent(dir)); err != nil {
		return err
	}
	if err := w.newEntry(opMkdir, dir).record(s, nil, nil); err != nil {
		return err
	}
	if err := os.Mkdir(abs, 0o777); err != nil && !isFolder(abs) {
		return w.explain(err)
	}
	s.add(filepath.Dir(abs))
	return nil
}

func isFolder(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.IsDir()
}

// RemoveEmptyFolders removes dir and the folders under it as far as they hold
// no file, and returns those that it removed. Hidden and linked folders stay, as
// do the vault, the wiki and the agents folder themselves.
func (v *Vault) RemoveEmptyFolders(run Run, dir string) (removed []string, err error) {
	listing, err := v.Scan(dir)
	if err != nil {
		return nil, err
	}
	w, s := v.writer(run), &syncer{}
	for _, folder := range slices.Backward(listing.Folders) { // each before its parent
		if p := folder.Path; p != "" && p != v.wiki && p != v.agents {
			gone, removeErr := w.removeFolder(s, p)
			if err = errors.Join(err, removeErr); gone {
				removed = append(removed, p)
			}
		}
	}
	return removed, errors.Join(err, s.flush())
}

// removeFolder removes a folder if it is empty but for the view settings that a
// file manager keeps there.
func (w writer) removeFolder(s *syncer, dir string) (gone bool, err error) {
	if err := w.Writable(); err != nil {
		return false, err
	}
	abs := w.Abs(dir)
	if info, err := os.Lstat(abs); err != nil || !info.IsDir() {
		return false, nil //nolint:nilerr // no folder of the vault's
	}
	names, err := readNames(abs)
	if err != nil || len(names) > 1 || len(names) == 1 && names[0] != ".DS_Store" {
		return false, err
	}
	e := w.newEntry(opRmdir, dir)
	if err := e.record(s, nil, nil); err != nil {
		return false, err
	}
	_ = os.Remove(w.Abs(path.Join(dir, ".DS_Store")))
	if os.Remove(abs) != nil { // a file has just arrived
		e.cancel(s)
		return false, nil //nolint:nilerr // so it is not empty
	}
	s.add(filepath.Dir(abs))
	return true, nil
}
