package note

import (
	"bytes"
	"strings"
)

// minBlob is the length from which a run of letters and digits may be encoded
// data. Commit hashes and UUIDs are shorter, and people search for those.
const minBlob = 60

// plain finishes a line of a block's text, overwriting it.
func plain(raw []byte, kind LineKind) string {
	raw = withoutBlobs(raw)
	text := raw[:0]
	for _, c := range raw {
		if !isSpace(c) && c != erased {
			text = append(text, c)
		} else if c != erased && len(text) > 0 && text[len(text)-1] != ' ' {
			text = append(text, ' ')
		}
	}
	if len(bytes.TrimLeft(text, " .,:;|-*_()[]>")) == 0 { // what is left around a dropped address
		return ""
	}
	if kind == Table {
		return validText(bytes.Trim(text, "| "))
	}
	return validText(bytes.TrimSuffix(text, []byte(" ")))
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }

// withoutBlobs returns text without base64 or hexadecimal data.
func withoutBlobs(text []byte) []byte {
	var kept []byte
	copied := 0
	for i := 0; i+minBlob <= len(text); {
		// Looking at the far end first skips most of ordinary prose.
		start := i + minBlob
		for start > i && isEncoding(text[start-1]) {
			start--
		}
		if start > i {
			i = start
			continue
		}
		for i < len(text) && isEncoding(text[i]) {
			i++
		}
		if isBlob(text[start:i]) {
			before := text[copied:start]
			if at := bytes.LastIndex(before, []byte("data:")); at >= 0 && bytes.HasSuffix(before, []byte(";base64,")) && len(before)-at < minBlob {
				before = before[:at]
			}
			kept, copied = append(kept, before...), i
		}
	}
	if copied == 0 {
		return text
	}
	return append(kept, text[copied:]...)
}

func isEncoding(c byte) bool {
	return isAlnum(c) || c == '+' || c == '/' || c == '=' || c == '-' || c == '_'
}

// isBlob tells data from a long path or name: it has a stretch longer than any
// word, or keeps changing between digits, capitals and small letters.
func isBlob(run []byte) bool {
	changes, stretch := 0, 0
	for i := 1; i < len(run); i++ {
		if !isAlnum(run[i]) || !isAlnum(run[i-1]) {
			stretch = 0
			continue
		}
		if stretch++; stretch >= minBlob {
			return true
		}
		if run[i]>>5 != run[i-1]>>5 { // in ASCII, each of the three has its own block of 32
			changes++
		}
	}
	return changes*5 > len(run)*2 || len(run) >= 2*minBlob && changes*4 > len(run)
}
