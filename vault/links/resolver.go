// Package links finds the file that a link means, as Obsidian does, and writes
// links that lead to a file.
//
// Paths are slash-separated and relative to the vault. They come back spelled
// as they were given; letter case and Unicode normal form never decide whether
// a link resolves. Aliases do not resolve, because in Obsidian they do not.
package links

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// A Resolver knows the files of a vault. It never changes, and is safe for
// concurrent use.
type Resolver struct {
	// byEnding files each path under every folded ending of it, "b.md" and
	// "a/b.md", and under "/a/b.md" for the whole. Each list is in the order
	// of preference, so that ten thousand "index.md" cost a lookup nothing.
	byEnding map[string][]string
	// changed holds the lists that differ from those of byEnding, which is
	// shared with the Resolver that this one was made from.
	changed map[string][]string
}

// maxChanged is how many lists [Resolver.With] copies before it copies them all, once.
const maxChanged = 2000

// NewResolver returns a Resolver for the given files, of every type.
func NewResolver(paths []string) *Resolver {
	type sized struct {
		length int
		path   string
	}
	order := make([]sized, len(paths))
	for i, p := range paths {
		order[i] = sized{utf8.RuneCountInString(p), p}
	}
	slices.SortFunc(order, func(a, b sized) int { // as shorter does, which would count again and again
		if a.length != b.length {
			return a.length - b.length
		}
		return cmp.Compare(a.path, b.path)
	})
	r := &Resolver{byEnding: make(map[string][]string, 4*len(paths))}
	for _, file := range slices.Compact(order) {
		alone := []string{file.path} // full, so that an append copies it
		for _, key := range endings(file.path) {
			if files := r.byEnding[key]; files != nil {
				r.byEnding[key] = append(files, file.path)
			} else {
				r.byEnding[key] = alone
			}
		}
	}
	return r
}

// With returns a Resolver that has the files which are true in the map and
// lacks the others: r itself, if it is so already. It costs as much as the
// change, however large the vault is.
func (r *Resolver) With(files map[string]bool) *Resolver {
	next := r
	for file, there := range files {
		for _, key := range endings(file) {
			list := next.ending(key)
			i, found := slices.BinarySearchFunc(list, file, shorter)
			if found == there {
				break
			}
			if next == r {
				next = &Resolver{r.byEnding, make(map[string][]string, len(r.changed))}
				maps.Copy(next.changed, r.changed)
			}
			if there {
				next.changed[key] = slices.Concat(list[:i], []string{file}, list[i:])
			} else {
				next.changed[key] = slices.Concat(list[:i], list[i+1:])
			}
		}
	}
	if len(next.changed) <= maxChanged {
		return next
	}
	all := maps.Clone(next.byEnding)
	for key, list := range next.changed {
		if all[key] = list; len(list) == 0 {
			delete(all, key)
		}
	}
	return &Resolver{byEnding: all}
}

func (r *Resolver) ending(key string) []string {
	if files, ok := r.changed[key]; ok {
		return files
	}
	return r.byEnding[key]
}

// Resolve returns the file that a link's target, without anchor or label, means
// in the note at from. An exact path from the vault's root wins, then one from
// the note's folder, then the shortest path that ends in the target. A target
// that starts with "/", "./" or "../" is only looked for where it says, and an
// empty one is the note itself.
func (r *Resolver) Resolve(target, from string) (file string, ok bool) {
	// A markdown link can spell out the blank that a name starts with.
	if strings.HasPrefix(target, " ") && slices.Contains(r.ending("/"+note.Fold(target)), target) {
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
			files := r.ending(note.Fold(place))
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

// Stem is the same for a file's path and for every target that can resolve to it.
func Stem(target string) string {
	stem, _, _ := strings.Cut(path.Base(path.Clean(strings.TrimSpace(target))), ".")
	return note.Fold(strings.TrimSpace(stem))
}

func endings(file string) []string {
	whole := "/" + note.Fold(file)
	keys := []string{whole}
	for i := range len(whole) {
		if whole[i] == '/' {
			keys = append(keys, whole[i+1:])
		}
	}
	return keys
}

func shorter(a, b string) int {
	return cmp.Or(cmp.Compare(utf8.RuneCountInString(a), utf8.RuneCountInString(b)), cmp.Compare(a, b))
}
