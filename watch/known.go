package watch

import (
	"slices"

	"github.com/somora/somora/vault"
)

// known is the vault as last delivered.
type known struct {
	files   map[string]vault.File // Stamp is zero while a file is in doubt
	folders map[string]vault.File
	unsure  vault.PathSet
	rules   uint64
}

func newKnown() *known {
	return &known{files: map[string]vault.File{}, folders: map[string]vault.File{}, unsure: vault.PathSet{}}
}

// filesIn calls visit for the known files that l may speak of.
func (k *known) filesIn(l *vault.Listing, visit func(path string)) {
	if slices.ContainsFunc(l.Scopes, k.isFolder) {
		for path := range k.files {
			visit(path)
		}
		return
	}
	for _, path := range l.Scopes {
		if _, ok := k.files[path]; ok {
			visit(path)
		}
	}
}

func (k *known) isFolder(path string) bool {
	_, ok := k.folders[path]
	return ok
}

// vanished returns the known files that l finds gone or emptied, either of
// which may be a save in progress.
func (k *known) vanished(l *vault.Listing) []string {
	var paths []string
	k.filesIn(l, func(path string) {
		if l.Gone(path) {
			paths = append(paths, path)
		}
	})
	for _, f := range l.Files {
		if f.Size == 0 && k.files[f.Path].Size > 0 {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// unannounced returns a file whose change in l no hint led to, if any.
func (k *known) unannounced(l *vault.Listing, hinted vault.PathSet) (path string, ok bool) {
	paths := k.vanished(l)
	for _, f := range l.Files {
		// A new ctime alone proves nothing: a backup's hard link sets it with no event.
		if old := k.files[f.Path]; !f.Linked && (old.Size != f.Size || !old.ModTime.Equal(f.ModTime)) {
			paths = append(paths, f.Path)
		}
	}
	for _, path := range paths {
		if !hinted.Covers(path) && !k.unsure.Covers(path) && !k.files[path].Linked {
			return path, true
		}
	}
	return "", false
}

// apply takes in a listing and returns the part of it that is news.
func (k *known) apply(l *vault.Listing) *vault.Listing {
	news := &vault.Listing{Unsure: l.Unsure, Rules: l.Rules}
	scopes, unsure := vault.NewPathSet(l.Scopes), vault.NewPathSet(l.Unsure)
	k.filesIn(l, func(path string) {
		if f := k.files[path]; unsure.Covers(path) {
			f.Stamp = 0
			k.files[path] = f
		} else if l.Gone(path) {
			delete(k.files, path)
			news.Scopes = append(news.Scopes, path)
		}
	})
	for _, f := range l.Files {
		if f.Touched || k.files[f.Path].Stamp != f.Stamp {
			news.Scopes = append(news.Scopes, f.Path)
			k.files[f.Path] = f
		}
	}
	// The handler may know files under a path in doubt from an earlier start.
	for path := range k.unsure {
		if scopes.Covers(path) && !unsure.Covers(path) {
			delete(k.unsure, path)
			news.Scopes = append(news.Scopes, path)
		}
	}
	for _, path := range l.Unsure {
		if !k.unsure[path] {
			k.unsure[path] = true
			news.Scopes = append(news.Scopes, path)
		}
	}
	if slices.ContainsFunc(l.Scopes, k.isFolder) {
		for path := range k.folders {
			if scopes.Covers(path) && !unsure.Covers(path) {
				delete(k.folders, path)
			}
		}
	}
	for _, f := range l.Folders {
		k.folders[f.Path] = f
	}
	k.rules = l.Rules
	slices.Sort(news.Scopes)
	news.Scopes = slices.Compact(news.Scopes)
	// A scope that was in doubt must come with all that it holds.
	told := vault.NewPathSet(news.Scopes)
	news.Files = slices.DeleteFunc(slices.Clone(l.Files), func(f vault.File) bool { return !told.Covers(f.Path) })
	return news
}
