package recall

import "slices"

// HasPrivate reports whether the config names private notes, or the index holds
// any text that only local providers may see.
func (x *Index) HasPrivate() bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.LocalOnly.Folders)+len(x.LocalOnly.Tags) > 0 ||
		slices.ContainsFunc(x.files.items, func(f *file) bool { return f != nil && f.private }) ||
		slices.ContainsFunc(x.passages.items, func(p passage) bool { return p.flags&isPrivate != 0 })
}
