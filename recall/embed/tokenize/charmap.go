package tokenize

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// charMap is SentencePiece's precompiled normalizer: a double-array trie
// (darts-clone) from character sequences to their replacements.
type charMap struct {
	trie         []byte // little-endian 32-bit units
	replacements []byte // each ends with a zero
}

func parseCharMap(encoded string) (*charMap, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, errors.New("its precompiled_charsmap is damaged")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return &charMap{trie: data[4:end], replacements: data[end:]}, nil
}

// normalize follows the `tokenizers` library where that departs from
// SentencePiece: a short grapheme is replaced as a whole by the match of its
// shortest prefix, and any other one character by character.
func (m *charMap) normalize(text string) []byte {
	out := make([]byte, 0, len(text)+8)
	for text != "" {
		grapheme := text[:1]
		if text[0] >= utf8.RuneSelf || len(text) > 1 && text[1] >= utf8.RuneSelf {
			grapheme, _, _, _ = uniseg.FirstGraphemeClusterInString(text, -1)
		}
		text = text[len(grapheme):]
		if len(grapheme) < 6 {
			if replacement, ok := m.find(grapheme); ok {
				out = append(out, replacement...)
				continue
			}
		}
		for i, r := range grapheme {
			if replacement, ok := m.find(grapheme[i : i+utf8.RuneLen(r)]); ok {
				out = append(out, replacement...)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return out
}

// find returns the replacement for the shortest prefix of key that has one.
func (m *charMap) find(key string) ([]byte, bool) {
	const leaf, hasLeaf = 1 << 31, 1 << 8
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	node := offset(m.unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		node ^= uint32(key[i])
		unit := m.unit(node)
		if unit&(leaf|0xFF) != uint32(key[i]) {
			break
		}
		if node ^= offset(unit); unit&hasLeaf != 0 {
			start := min(int(m.unit(node)&^leaf), len(m.replacements))
			replacement, _, _ := bytes.Cut(m.replacements[start:], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

func (m *charMap) unit(i uint32) uint32 {
	if int64(i) >= int64(len(m.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*i:])
}
