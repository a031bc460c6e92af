package vault

import (
	"path"
	"slices"
)

// IsVersionOf reports whether p is file, or a sync service's conflict copy of it.
func IsVersionOf(p, file string) bool {
	return p == file || Parent(p) == Parent(file) && original(path.Base(p)) == path.Base(file)
}

// ConflictCopies returns the paths of a file's conflict copies, sorted.
func (v *Vault) ConflictCopies(file string) (copies []string) {
	names, _ := readNames(v.Abs(Parent(file))) // no folder, no copies
	for _, name := range names {
		if p := path.Join(Parent(file), name); p != file && IsVersionOf(p, file) {
			copies = append(copies, p)
		}
	}
	slices.Sort(copies)
	return copies
}
