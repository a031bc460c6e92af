// Package links finds the file that a link means, as Obsidian does, and writes
// links that lead to a file.
//
// Paths are slash-separated and relative to the vault. They come back spelled
// as they were given; letter case and Unicode normal form never decide whether
// a link resolves. Aliases do not resolve, because in Obsidian they do not.
package links

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Resolver knows the files of a vault. It is safe for concurrent use.
type Resolver struct {
	mu sync.RWMutex
	// byEnding files each path under every folded ending of it, "b.md" and
	// "a/b.md", and under "/a/b.md" for the whole. Each list is in the order
	// of preference, so that ten thousand "index.md" cost a lookup nothing.
	byEnding map[string][]string
}

// NewResolver returns a Resolver for the given files, of every type.
func NewResolver(paths []string) *Resolver {
	r := &Resolver{byEnding: make(map[string][]string, 3*len(paths))}
	for _, p := range slices.SortedFunc(slices.Values(paths), shorter) {
		r.Add(p)
	}
	return r
}

// Add makes a file known. Adding it again changes nothing.
func (r *Resolver) Add(file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range endings(file) {
		if i, found := slices.BinarySearchFunc(r.byEnding[key], file, shorter); !found {
			r.byEnding[key] = slices.Insert(r.byEnding[key], i, file)
		}
	}
}

// Remove forgets a file.
func (r *Resolver) Remove(file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range endings(file) {
		files := r.byEnding[key]
		if i, found := slices.BinarySearchFunc(files, file, shorter); found && len(files) == 1 {
			delete(r.byEnding, key)
		} else if found {
			r.byEnding[key] = slices.Delete(files, i, i+1)
		}
	}
}

// Resolve returns the file that a link's target, without anchor or label, means
// in the note at from. An exact path from the vault's root wins, then one from
// the note's folder, then the shortest path that ends in the target. A target
// that starts with "/", "./" or "../" is only looked for where it says, and an
// empty one is the note itself.
func (r *Resolver) Resolve(target, from string) (file string, ok bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	// A markdown link can spell out the blank that a name starts with.
	if strings.HasPrefix(target, " ") && slices.Contains(r.byEnding["/"+fold(target)], target) {
		return target, true
	}
	if target = strings.TrimSpace(target); target == "" {
		return from, from != ""
	}
	for _, name := range []string{target, target + ".md"} {
		near := "/" + path.Join(path.Dir(from), name)
		places := []string{"/" + name, near, name}
		if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
			places = []string{near}
		} else if name[0] == '/' {
			places = []string{name}
		}
		for _, place := range places {
			files := r.byEnding[fold(place)]
			// "LICENSE" means the note, even beside a file with no extension.
			if len(files) == 0 || path.Ext(name) == "" {
				continue
			}
			// Some file systems hold both "a.md" and "A.md".
			if place[0] == '/' && slices.Contains(files, place[1:]) {
				return place[1:], true
			}
			return files[0], true
		}
	}
	return "", false
}

func endings(file string) []string {
	whole := "/" + fold(file)
	keys := []string{whole}
	for i := range len(whole) {
		if whole[i] == '/' {
			keys = append(keys, whole[i+1:])
		}
	}
	return keys
}

func fold(s string) string { return norm.NFC.String(strings.ToLower(s)) }

func shorter(a, b string) int {
	return cmp.Or(cmp.Compare(utf8.RuneCountInString(a), utf8.RuneCountInString(b)), cmp.Compare(a, b))
}
