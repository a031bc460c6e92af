package wiki

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/somora/somora/vault/links"
)

// A linkMemo remembers which names the files outside the wiki link to. Moves change
// only links to the names that come or go, so each step of a migration after the
// first parses just the few files that have one.
type linkMemo struct {
	seed  maphash.Seed
	files sync.Map // a path to its fileLinks
}

// A fileLinks holds hashes: of a file's bytes, and of its links' stems.
type fileLinks struct {
	content uint64
	stems   []uint64
}

// A stemSet holds the hashes of [links.Stem].
type stemSet map[uint64]bool

func (m *linkMemo) stem(target string) uint64 { return maphash.String(m.seed, links.Stem(target)) }

// any reports whether a file that holds src has a link with one of the stems.
func (m *linkMemo) any(stems stemSet, w *links.Rewriter, file string, src []byte) bool {
	stored, _ := m.files.Load(file)
	known, ok := stored.(fileLinks)
	if content := maphash.Bytes(m.seed, src); !ok || known.content != content {
		known = fileLinks{content: content}
		for _, ref := range w.All(src, links.Refs(file, src)) {
			known.stems = append(known.stems, m.stem(ref.Target))
		}
		slices.Sort(known.stems)
		known.stems = slices.Clone(slices.Compact(known.stems))
		m.files.Store(file, known)
	}
	return slices.ContainsFunc(known.stems, func(stem uint64) bool { return stems[stem] })
}
