package watch

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/windows"

	"github.com/somora/somora/vault"
)

// subtrees is a source with one watch for the vault, and one for each folder in
// it that lies elsewhere. fsnotify would hold every folder open, and Windows
// renames none that holds an open one.
type subtrees struct {
	vault      *vault.Vault
	hints      *hints
	stopParent func()

	mu    sync.Mutex
	stops map[string]func() // by vault path
	err   error
}

func listen(v *vault.Vault, h *hints) (source, error) {
	s := &subtrees{vault: v, hints: h, stops: map[string]func(){}, stopParent: func() {}}
	if s.enter(""); s.err != nil {
		return nil, s.err
	}
	// A watch moves with its folder, and only the folder above tells of that.
	stop, err := readChanges(filepath.Dir(v.Root()), false, h, func(name string, _ uint32) {
		if strings.EqualFold(name, filepath.Base(v.Root())) {
			h.restart()
		}
	})
	if err == nil {
		s.stopParent = stop
	}
	return s, nil
}

func (s *subtrees) enter(folder string) {
	abs := s.vault.Abs(folder)
	info, err := os.Lstat(abs)
	if err != nil || folder != "" && info.Mode()&fs.ModeSymlink == 0 && abs == filepath.Join(s.vault.Abs(vault.Parent(folder)), path.Base(folder)) {
		return // a watch above covers it
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stops[folder] != nil || s.err != nil {
		return
	}
	if !onFixedDrive(abs) {
		s.err = fmt.Errorf("%s is on a share, whose events are not reliable, or on a drive that a watch would keep from being ejected", abs)
		return
	}
	stop, err := readChanges(abs, true, s.hints, func(name string, action uint32) { s.hint(path.Join(folder, name), action) })
	if err != nil {
		s.err = fmt.Errorf("cannot watch %s: %w", abs, err)
		return
	}
	s.stops[folder] = stop
}

func (s *subtrees) hint(p string, action uint32) {
	if action == windows.FILE_ACTION_MODIFIED {
		if info, err := os.Lstat(s.vault.Abs(p)); err == nil && info.IsDir() {
			return // what changed in it has an event of its own
		}
	}
	s.hints.event(s.vault, p, action == windows.FILE_ACTION_REMOVED || action == windows.FILE_ACTION_RENAMED_OLD_NAME)
	// The name may be the short one, "MYNOTE~1.MD", which no scan lists.
	if before, after, _ := strings.Cut(p, "~"); after != "" && '1' <= after[0] && after[0] <= '9' {
		s.hints.event(s.vault, vault.Parent(before), false)
	}
}

// prepare drops the watches of links that may lead elsewhere now.
func (s *subtrees) prepare(b batch) { s.drop(b.left) }

func (s *subtrees) close() {
	s.stopParent()
	s.drop(vault.PathSet{"": true})
}

func (s *subtrees) drop(folders vault.PathSet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for folder, stop := range s.stops {
		if folders.Covers(folder) {
			stop()
			delete(s.stops, folder)
		}
	}
}

func (s *subtrees) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func onFixedDrive(abs string) bool {
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		abs = target
	}
	drive, err := windows.UTF16PtrFromString(filepath.VolumeName(abs) + `\`)
	return err == nil && windows.GetDriveType(drive) == windows.DRIVE_FIXED
}
