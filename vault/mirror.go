package vault

import (
	"iter"
	"maps"
	"slices"
)

// A Mirror is some of the vault's files as listings have shown them. Taking in
// a listing costs as much as its scopes hold, however large the vault is.
//
// The zero value is ready for use. It is not safe for concurrent use.
type Mirror struct {
	files map[string]File
	below map[string]PathSet // the files and folders directly in each folder
}

// Get returns the file at a path.
func (m *Mirror) Get(path string) (File, bool) {
	file, ok := m.files[path]
	return file, ok
}

// All yields the files, in no order.
func (m *Mirror) All() iter.Seq[File] { return maps.Values(m.files) }

// Paths returns their paths, in no order.
func (m *Mirror) Paths() []string {
	return slices.AppendSeq(make([]string, 0, len(m.files)), maps.Keys(m.files))
}

// Len counts the files.
func (m *Mirror) Len() int { return len(m.files) }

// Put adds a file. One that is known from a record needs only its path: the
// next listing then shows it as changed, or as gone.
func (m *Mirror) Put(file File) {
	if m.files == nil {
		m.files, m.below = map[string]File{}, map[string]PathSet{}
	}
	m.files[file.Path] = file
	for path := file.Path; path != "" && !m.below[Parent(path)][path]; path = Parent(path) {
		if m.below[Parent(path)] == nil {
			m.below[Parent(path)] = PathSet{}
		}
		m.below[Parent(path)][path] = true
	}
}

// Sync takes in the files of a listing that keep accepts, or all if it is nil.
// It returns the paths of those that are gone, new or may have changed.
func (m *Mirror) Sync(l *Listing, keep func(path string) bool) (changed []string) {
	for _, scope := range l.Scopes {
		changed = m.sweep(l, scope, changed)
	}
	for _, file := range l.Files {
		old, known := m.files[file.Path]
		if (!known || old.Stamp != file.Stamp || file.Touched) && (keep == nil || keep(file.Path)) {
			m.Put(file)
			changed = append(changed, file.Path)
		}
	}
	return changed
}

// sweep removes what is gone at or below path, and appends its paths to gone.
func (m *Mirror) sweep(l *Listing, path string, gone []string) []string {
	for inner := range m.below[path] {
		gone = m.sweep(l, inner, gone)
	}
	if _, known := m.files[path]; known && !l.Gone(path) {
		return gone
	} else if known {
		delete(m.files, path)
		gone = append(gone, path)
	}
	if len(m.below[path]) == 0 {
		delete(m.below, path)
		delete(m.below[Parent(path)], path)
	}
	return gone
}
