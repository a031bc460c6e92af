package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// ErrOutside marks a path that does not stay inside the vault.
var ErrOutside = errors.New("not a path inside the vault")

// Within reports whether path is the folder dir or lies under it. The folder
// "" is the whole vault.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (dir == "" || rest == "" || rest[0] == '/')
}

// Parent returns the folder that holds path; "" is the top of the vault.
func Parent(path string) string {
	return path[:max(strings.LastIndexByte(path, '/'), 0)]
}

// BareName returns a file's name without its folder and extension.
func BareName(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// Exists reports whether a file, folder or link has a vault path just now.
func (v *Vault) Exists(p string) bool { return exists(v.Abs(p)) }

// Abs returns where a vault path is on disk. It never climbs out of the vault.
func (v *Vault) Abs(p string) string {
	p = path.Clean("/" + filepath.ToSlash(p))[1:]
	if v.outsideAgents != "" && Within(p, v.agents) {
		return filepath.Join(v.outsideAgents, p[len(v.agents):])
	}
	return filepath.Join(v.root, p)
}

// Rel is the inverse of [Vault.Abs].
func (v *Vault) Rel(abs string) (p string, ok bool) {
	if v.outsideAgents != "" {
		if rel, ok := Under(v.outsideAgents, abs); ok {
			return path.Join(v.agents, rel), true
		}
	}
	return Under(v.root, abs)
}

// locate is Abs for a path that has yet to be checked.
func (v *Vault) locate(p string) (string, error) {
	if !filepath.IsLocal(p) || strings.ContainsRune(p, 0) {
		return "", fmt.Errorf("%q is %w", p, ErrOutside)
	}
	return v.Abs(p), nil
}

// writable returns the real place of a file that is about to be written, so
// that a symlinked note stays a link. It follows only links that a scan follows.
func (w writer) writable(p string) (string, error) {
	abs, err := w.locate(p)
	if err != nil {
		return "", err
	}
	if err := w.Writable(); err != nil && (!w.finishing || w.Check() != nil) {
		return "", err
	}
	var b bounds
	resolve := Resolved
	if w.shared != nil {
		b, resolve = w.shared.bounds, w.shared.folders.resolve
	} else {
		b = w.bounds()
	}
	target := resolve(abs)
	if b.inside(target) {
		return target, nil
	}
	for dir := path.Clean(filepath.ToSlash(p)); dir != ""; dir = Parent(dir) {
		if info, err := os.Lstat(w.Abs(dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			if _, _, ok := b.follow(w.Abs(dir)); ok {
				return target, nil
			}
			break
		}
	}
	return "", fmt.Errorf("%q leads to %s, which is %w", p, target, ErrOutside)
}

// Under returns the slash-separated way from the folder dir to abs, if that is
// dir ("") or lies under it. Both are paths of the system, and are taken as
// spelled: no link is followed. Nothing is under the folder "".
func Under(dir, abs string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, abs)
	if err != nil || dir == "" || !filepath.IsLocal(rel) {
		return "", false
	}
	if rel == "." {
		return "", true
	}
	return filepath.ToSlash(rel), true
}

// Holds reports whether abs is [Under] dir.
func Holds(dir, abs string) bool {
	_, ok := Under(dir, abs)
	return ok
}

// ExpandTilde puts the user's folder, if there is one, for a "~" that begins a path of the system.
func ExpandTilde(typed string) string {
	if typed == "~" || strings.HasPrefix(filepath.ToSlash(typed), "~/") {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, typed[1:])
		}
	}
	return typed
}

// Resolved follows the links in as much of abs as exists.
func Resolved(abs string) string {
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		return target
	}
	if dir := filepath.Dir(abs); dir != abs {
		return filepath.Join(Resolved(dir), filepath.Base(abs))
	}
	return abs
}

// realFolders spares a batch a walk from the root for each of its files.
type realFolders struct{ known sync.Map }

type realFolder struct {
	path string
	info fs.FileInfo
}

// resolve is [Resolved]. It trusts what it knows of a folder only while the same
// folder is at that path.
func (r *realFolders) resolve(abs string) string {
	dir := filepath.Dir(abs)
	info, err := os.Stat(dir)
	if own, ownErr := os.Lstat(abs); err != nil || ownErr == nil && !own.Mode().IsRegular() || runtime.GOOS == "windows" { // which also respells names
		return Resolved(abs)
	}
	known, _ := r.known.Load(dir)
	folder, ok := known.(realFolder)
	if !ok || !os.SameFile(folder.info, info) {
		folder = realFolder{Resolved(dir), info}
		r.known.Store(dir, folder)
	}
	return filepath.Join(folder.path, filepath.Base(abs))
}

// spelled returns p as a scan would list it. Most disks of macOS and Windows
// take "agents" for a folder "Agents" that is there already.
func (v *Vault) spelled(p string) string {
	if p == "" {
		return ""
	}
	dir, name := v.spelled(Parent(p)), path.Base(p)
	if abs := filepath.Join(v.root, dir); exists(filepath.Join(abs, name)) {
		names, _ := readNames(abs)
		if i := slices.IndexFunc(names, func(n string) bool { return folded(n) == folded(name) }); i >= 0 && !slices.Contains(names, name) {
			name = names[i]
		}
	}
	return path.Join(dir, name)
}

// folded returns a path as the most lenient disks compare it.
func folded(p string) string { return strings.ToLower(norm.NFC.String(p)) }

func hidden(p string) bool {
	return strings.HasPrefix(p, ".") || strings.Contains(p, "/.")
}

// bounds are the real places that decide which links are followed.
type bounds struct{ root, agents, home string }

func (v *Vault) bounds() bounds {
	b := bounds{root: Resolved(v.root), home: Resolved(v.home)}
	b.agents = Resolved(v.Abs(v.agents))
	return b
}

// inside reports whether a real path is in the vault or the agents folder. A
// home kept in the vault does not count.
func (b bounds) inside(target string) bool {
	return Holds(b.agents, target) || Holds(b.root, target) && (!Holds(b.home, target) || Holds(b.home, b.root))
}

// follow decides on a symbolic link. Like Obsidian it follows only links that
// lead out of the vault and not back in, which rules out loops and doubles. A
// link to a file must keep the file's type, so that a key cannot pose as a note.
// The info is nil if the target is missing.
func (b bounds) follow(link string) (target string, info fs.FileInfo, ok bool) {
	target, err := filepath.EvalSymlinks(link)
	if err == nil {
		info, err = os.Stat(target)
	}
	if err != nil {
		return "", nil, false
	}
	for _, dir := range []string{b.root, b.agents, b.home} {
		if Holds(dir, target) || Holds(target, dir) {
			return target, info, false
		}
	}
	return target, info, info.IsDir() || info.Mode().IsRegular() && strings.EqualFold(filepath.Ext(link), filepath.Ext(target))
}

// pathLocks lets writes to one file take turns.
type pathLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (l *pathLocks) lock(key string) (unlock func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held[key] != nil {
		released := l.held[key]
		l.mu.Unlock()
		<-released
		l.mu.Lock()
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	l.held[key] = make(chan struct{})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.held[key])
		delete(l.held, key)
	}
}
