package vault

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A syncer collects written files and folders and syncs them side by side, so
// that a write waits for the disk about once. It holds none of them open.
type syncer struct {
	paths map[string]bool
	group *syncGroup // of the batch, if any
}

// create writes a file that must not exist yet.
func (s *syncer) create(abs string, data []byte, perm fs.FileMode) error {
	f, err := os.OpenFile(abs, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	s.add(abs)
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(abs)
	}
	return err
}

func (s *syncer) add(abs string) {
	if s.paths == nil {
		s.paths = map[string]bool{}
	}
	s.paths[abs] = true
}

func (s *syncer) flush() error {
	paths := s.paths
	if s.paths = nil; s.group != nil && len(paths) > 0 {
		return s.group.sync(paths)
	}
	return syncEach(paths)
}

// A syncGroup gathers what many syncers ask for while the disk is busy, and
// syncs it in one go.
type syncGroup struct {
	busy sync.Mutex // held during a sync

	mu   sync.Mutex
	next *syncRound
}

type syncRound struct {
	paths map[string]bool
	do    func() error // once, for all who wait
}

func (g *syncGroup) sync(paths map[string]bool) error {
	g.mu.Lock()
	if g.next == nil {
		r := &syncRound{paths: map[string]bool{}}
		r.do = sync.OnceValue(func() error {
			g.busy.Lock()
			defer g.busy.Unlock()
			runtime.Gosched() // those that are ready to run can still join
			g.mu.Lock()
			g.next = nil
			g.mu.Unlock()
			return syncMany(r.paths)
		})
		g.next = r
	}
	r := g.next
	maps.Copy(r.paths, paths)
	g.mu.Unlock()
	return r.do()
}

func syncEach(paths map[string]bool) error {
	var g errgroup.Group
	g.SetLimit(16)
	for abs := range paths {
		g.Go(func() error { return syncPath(abs) })
	}
	return g.Wait()
}

// syncPath syncs a file or folder, if it is still there and the system can:
// Windows and many shares cannot sync a folder.
func syncPath(abs string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		mode = os.O_WRONLY
	}
	f, err := os.OpenFile(abs, mode, 0)
	if err != nil {
		return nil // nothing that could be synced
	}
	defer discard(f)
	err = f.Sync()
	if info, statErr := f.Stat(); statErr == nil && info.IsDir() || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
