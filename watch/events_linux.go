package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"github.com/somora/somora/vault"
)

// inotify is a source with one watch for each folder.
type inotify struct {
	vault     *vault.Vault
	hints     *hints
	watcher   *fsnotify.Watcher
	add       func(abs string) error
	root      fs.FileInfo
	stopMount func()
	done      chan struct{}

	mu      sync.Mutex
	watched vault.PathSet
	err     error
}

func listen(v *vault.Vault, h *hints) (source, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("file events are not available (%w); raise fs.inotify.max_user_instances", err)
	}
	n := &inotify{vault: v, hints: h, watcher: watcher, add: watcher.Add, watched: vault.PathSet{}, done: make(chan struct{})}
	n.root, _ = os.Stat(v.Root())
	n.stopMount = onMountChange(n.checkMounts)
	go n.receive()
	return n, nil
}

func (n *inotify) close() {
	n.stopMount()
	_ = n.watcher.Close()
	<-n.done
}

func (n *inotify) failure() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.err
}

func (n *inotify) receive() {
	defer close(n.done)
	for {
		select {
		case event, ok := <-n.watcher.Events:
			if !ok {
				return
			}
			if p, ok := n.vault.Rel(event.Name); ok {
				n.hints.event(n.vault, p, event.Has(fsnotify.Rename) || event.Has(fsnotify.Remove))
			}
		case err := <-n.watcher.Errors:
			// The others come from removing a watch that has already gone.
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				n.hints.overflow()
			}
		}
	}
}

// prepare drops the watches of folders that have moved, which would go on
// reporting under their old names, and watches the settings.
func (n *inotify) prepare(b batch) {
	var stale []string
	n.mu.Lock()
	if len(b.left) > 0 {
		maps.DeleteFunc(n.watched, func(folder string, _ bool) bool {
			if b.left.Covers(folder) {
				stale = append(stale, folder)
			}
			return b.left.Covers(folder)
		})
	}
	first := len(n.watched) == 0
	n.mu.Unlock()
	for _, folder := range stale {
		_ = n.watcher.Remove(n.vault.Abs(folder)) // the kernel may have dropped it first
	}
	if first {
		n.enter("") // before it is searched for settings folders
	}
	for scope := range b.scopes {
		first = first || strings.HasPrefix(scope, ".")
	}
	if first {
		n.watchSettings()
	}
}

func (n *inotify) watchSettings() {
	folders := vault.PathSet{}
	for _, file := range n.vault.SettingsPaths() {
		for dir := vault.Parent(file); dir != ""; dir = vault.Parent(dir) {
			folders[dir] = true
		}
	}
	// Parents first, so that a new subfolder is either found or announced.
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		n.enter(folder)
	}
}

func (n *inotify) enter(folder string) {
	if n.failure() != nil {
		return
	}
	abs := n.vault.Abs(folder)
	err := n.add(abs)
	kind := silentFileSystem(abs)
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.err != nil:
	case kind != "":
		n.err = fmt.Errorf("%s is on %s, where changes made elsewhere give no file events", abs, kind)
	case err == nil:
		n.watched[folder] = true
	case errors.Is(err, unix.ENOSPC):
		n.err = errors.New("the system has run out of file watches; raise fs.inotify.max_user_watches")
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.ENOTDIR):
		n.err = fmt.Errorf("cannot watch %s: %w", abs, err)
	}
}

// checkMounts restarts if a mount or unmount has hit the vault, which takes
// watches away with no event.
func (n *inotify) checkMounts() {
	root, err := os.Stat(n.vault.Root())
	live := len(n.watcher.WatchList())
	n.mu.Lock()
	lost := live < len(n.watched)
	n.mu.Unlock()
	if err != nil || !os.SameFile(root, n.root) || lost {
		n.hints.restart()
	}
}
