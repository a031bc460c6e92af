package vault

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// scanWorkers folders are read at once, which also hides a share's latency.
const scanWorkers = 8

// Scan lists every file that is not hidden within the scopes, each a folder or
// a file that need not exist. With no scope it lists the whole vault.
func (v *Vault) Scan(scopes ...string) (*Listing, error) { return v.Walk(nil, scopes...) }

// Walk is [Vault.Scan] with a function that is called, concurrently, just before
// each folder in scope is read: a watch that it sets misses no change.
func (v *Vault) Walk(enter func(folder string), scopes ...string) (*Listing, error) {
	w := &walk{v: v, enter: enter, toward: map[string]bool{}, list: &Listing{}}
	if len(scopes) == 0 {
		scopes = []string{""}
	}
	for _, scope := range scopes {
		if _, err := v.locate(scope); err != nil && scope != "" {
			return nil, err
		}
		scope = path.Clean("/" + filepath.ToSlash(scope))[1:]
		w.list.Scopes = append(w.list.Scopes, scope)
		for ; scope != ""; scope = Parent(scope) {
			w.toward[scope] = true
		}
	}
	if err := v.Check(); err != nil {
		return nil, err
	}
	w.scopes, w.bounds = NewPathSet(w.list.Scopes), v.bounds()
	if home, ok := Under(w.bounds.root, w.bounds.home); ok {
		w.home = home
	}
	w.group.SetLimit(scanWorkers)
	w.folder("", w.scopes[""], false)
	_ = w.group.Wait() // the workers report through the listing
	w.followLinks()
	if err := v.Check(); err != nil {
		return nil, err
	}
	if slices.Contains(w.list.Unsure, "") {
		return nil, fmt.Errorf("%w: %s cannot be read; check its drive and permissions", ErrUnavailable, v.root)
	}
	w.list.Rules = v.refreshRules()
	byPath := func(a, b File) int { return strings.Compare(a.Path, b.Path) }
	w.list.Files = slices.Concat(w.files...)
	slices.SortFunc(w.list.Files, byPath)
	slices.SortFunc(w.list.Folders, byPath)
	slices.Sort(w.list.Unsure)
	return w.list, nil
}

// A walk always starts at the top and descends toward its scopes, so a scoped
// scan agrees with a full one about links, hidden folders and spelling.
type walk struct {
	v      *Vault
	enter  func(string)
	scopes PathSet
	toward map[string]bool // the scopes and the folders above them
	bounds bounds
	home   string // its vault path, if the home is kept in the vault
	group  errgroup.Group

	mu    sync.Mutex
	list  *Listing
	files [][]File
	links []folderLink
}

type folderLink struct{ path, target string }

// folder reads dir: all of it, or only what leads to a scope.
func (w *walk) folder(dir string, all, linked bool) {
	if all && w.enter != nil {
		w.enter(dir)
	}
	outside := w.v.outsideAgents != ""
	if dir == "" && outside && (all || w.toward[w.v.agents]) {
		w.descend(w.v.agents, all, false)
	}
	self, entries, err := readFolder(w.v.Abs(dir))
	if err != nil {
		if !missing(err) || dir == "" || outside && dir == w.v.agents {
			w.unsure(dir)
		}
		return
	}
	var files []File
	prefix := strings.TrimPrefix(dir+"/", "/")
	for _, entry := range entries {
		name, placeholder := PlaceholderFor(entry.Name())
		if !placeholder {
			name = entry.Name()
		}
		p := prefix + name
		if !all && !w.toward[p] || name[0] == '.' || temporary(name) || p == w.home || outside && p == w.v.agents {
			continue
		}
		switch {
		case placeholder:
			w.unsure(p)
		case entry.IsDir():
			w.descend(p, all, linked)
		default:
			if f, ok := w.file(p, entry, linked); ok && (all || w.scopes[p]) {
				files = append(files, f)
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, files)
	if all {
		w.list.Folders = append(w.list.Folders, Describe(dir, self))
	}
}

func (w *walk) descend(dir string, all, linked bool) {
	read := func() error {
		w.folder(dir, all || w.scopes[dir], linked)
		return nil
	}
	if !w.group.TryGo(read) {
		_ = read()
	}
}

// file describes an entry that is not a folder, if it is to be listed.
func (w *walk) file(p string, entry fs.DirEntry, inLinkedFolder bool) (File, bool) {
	if entry.Type()&fs.ModeSymlink != 0 {
		return w.link(p, inLinkedFolder)
	}
	info, err := entry.Info()
	switch {
	case missing(err):
		return File{}, false
	case err != nil || inCloud(info):
		w.unsure(p)
		return File{}, false
	}
	// Windows calls the files of sync services irregular.
	return Describe(p, info), info.Mode().Type()&^fs.ModeIrregular == 0
}

func (w *walk) link(p string, inLinkedFolder bool) (File, bool) {
	target, info, ok := w.bounds.follow(w.v.Abs(p))
	switch {
	case info == nil:
		w.unsure(p) // its drive may be away
	case p == w.v.agents && info.IsDir() && !Holds(w.bounds.root, target):
		w.descend(p, w.scopes.Covers(p), false)
	case !ok:
	case !info.IsDir():
		f := Describe(p, info)
		f.Linked = true
		return f, true
	case !inLinkedFolder:
		w.mu.Lock()
		defer w.mu.Unlock()
		w.links = append(w.links, folderLink{p, target})
	}
	return File{}, false
}

// followLinks reads the linked folders. Of two links to the same files the
// first keeps them, also in later scans.
func (w *walk) followLinks() {
	slices.SortFunc(w.links, func(a, b folderLink) int { return strings.Compare(a.path, b.path) })
	for _, link := range w.links {
		if w.v.claim(link) {
			w.descend(link.path, w.scopes.Covers(link.path), true)
		}
	}
	_ = w.group.Wait()
}

func (v *Vault) claim(link folderLink) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for other, target := range v.linked {
		if other != link.path && (Holds(target, link.target) || Holds(link.target, target)) && Resolved(v.Abs(other)) == target {
			return false
		}
	}
	v.linked[link.path] = link.target
	return true
}

func (w *walk) unsure(p string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list.Unsure = append(w.list.Unsure, p)
}

// readFolder describes a folder before it reads it, so that a change in between
// shows in the next stamp.
func readFolder(abs string) (fs.FileInfo, []fs.DirEntry, error) {
	f, err := openShared(abs)
	if err != nil {
		return nil, nil, err
	}
	defer discard(f)
	self, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	entries, err := f.ReadDir(-1)
	return self, entries, err
}

// Describe returns the entry that a listing would have for a file or folder.
func Describe(path string, info fs.FileInfo) File {
	inode, changed := inodeAndChange(info)
	var stamp uint64
	for _, n := range [...]uint64{uint64(info.Size()), uint64(info.ModTime().UnixNano()), uint64(changed), inode} {
		stamp = (stamp ^ n) * 0x9e3779b97f4a7c15
		stamp ^= stamp >> 32
	}
	return File{Path: path, Size: info.Size(), ModTime: info.ModTime(), Stamp: stamp}
}
