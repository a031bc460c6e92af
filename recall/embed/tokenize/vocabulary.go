package tokenize

import (
	"hash/maphash"
	"math/bits"
)

// vocabulary finds a piece's id. A map would take four times the memory for a
// quarter of a million pieces, all of it pointers for the collector to scan.
type vocabulary struct {
	text    []byte   // the pieces, end to end
	ends    []uint32 // piece i is text[ends[i]:ends[i+1]]
	slots   []int32  // an open-addressed table of id+1
	seed    maphash.Seed
	longest int // in bytes
}

// newVocabulary numbers pieces in order. Of two that are equal, the later wins.
func newVocabulary(pieces []string) *vocabulary {
	v := &vocabulary{
		ends:  make([]uint32, 1, len(pieces)+1),
		slots: make([]int32, 2<<bits.Len(uint(len(pieces)))),
		seed:  maphash.MakeSeed(),
	}
	for id, piece := range pieces {
		v.text = append(v.text, piece...)
		v.ends = append(v.ends, uint32(len(v.text)))
		v.longest = max(v.longest, len(piece))
		*v.slot(v.text[v.ends[id]:]) = int32(id + 1)
	}
	return v
}

// id returns -1 for a piece that is not there.
func (v *vocabulary) id(piece []byte) int32 { return *v.slot(piece) - 1 }

func (v *vocabulary) slot(piece []byte) *int32 {
	mask := uint64(len(v.slots) - 1)
	for i := maphash.Bytes(v.seed, piece); ; i++ {
		slot := &v.slots[i&mask]
		if *slot == 0 || string(v.text[v.ends[*slot-1]:v.ends[*slot]]) == string(piece) {
			return slot
		}
	}
}
