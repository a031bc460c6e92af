package recall

import (
	"context"
	"slices"
)

// HasPrivate reports whether the config names private notes, or the index holds
// any text that only local providers may see.
func (x *Index) HasPrivate() bool {
	x.Load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.LocalOnly.Folders)+len(x.LocalOnly.Tags)+x.privatePassages > 0 ||
		slices.ContainsFunc(x.files.items, func(f *file) bool { return f != nil && f.private })
}

// PrivatePaths lists the indexed files that only local providers may see. It
// waits for the first scan.
func (x *Index) PrivatePaths(ctx context.Context) (paths []string, err error) {
	if err := x.await(ctx, func() bool { return x.scanned }); err != nil {
		return nil, err
	}
	x.Load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, f := range x.files.items {
		if f != nil && f.private {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}
