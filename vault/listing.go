package vault

import (
	"slices"
	"sync"
	"time"
)

// A File is one entry of a listing.
type File struct {
	Path    string
	Size    int64
	ModTime time.Time
	Stamp   uint64 // changes whenever size, mtime, ctime or inode do
	Touched bool   // an event named it, so it may differ even if Stamp does not
	Linked  bool   // it is a symbolic link to a file elsewhere
}

// A Listing says what is on disk within some scopes. Do not change it once
// Gone has been called.
type Listing struct {
	Scopes  []string // "" is the whole vault; otherwise a folder or a file
	Files   []File   // sorted by path
	Folders []File   // sorted by path; "" is the top of the vault
	Unsure  []string // files and folders that are unreadable just now, or only in the cloud
	Rules   uint64   // differs between two listings if Classify may differ

	once                   sync.Once
	scopes, listed, unsure PathSet
}

// Full reports whether the listing covers the whole vault.
func (l *Listing) Full() bool { return slices.Contains(l.Scopes, "") }

// Gone reports whether a file is known not to exist: it is in scope, not
// listed, and not in doubt.
func (l *Listing) Gone(path string) bool {
	l.once.Do(func() {
		l.scopes, l.unsure = NewPathSet(l.Scopes), NewPathSet(l.Unsure)
		l.listed = make(PathSet, len(l.Files))
		for _, f := range l.Files {
			l.listed[f.Path] = true
		}
	})
	return !l.listed[path] && l.scopes.Covers(path) && !l.unsure.Covers(path)
}

// A PathSet holds files and folders.
type PathSet map[string]bool

// NewPathSet returns the set of the given paths.
func NewPathSet(paths []string) PathSet {
	s := make(PathSet, len(paths))
	for _, p := range paths {
		s[p] = true
	}
	return s
}

// Covers reports whether the set holds path or a folder above it.
func (s PathSet) Covers(path string) bool {
	for ; path != ""; path = Parent(path) {
		if s[path] {
			return true
		}
	}
	return s[""]
}
