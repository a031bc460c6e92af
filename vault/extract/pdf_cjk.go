package extract

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// A namedCMap is one of the standard encodings that a Chinese, Japanese or Korean
// font may name instead of bringing a table of its own.
type namedCMap struct {
	encoding.Encoding
	codeSize func(first byte) int
}

// cmapNamed returns nil for other names, such as Identity-H.
func cmapNamed(name string) *namedCMap {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("-UCS2-"), has("-UTF16-"):
		return &namedCMap{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), func(first byte) int {
			if first&0xfc == 0xd8 { // a surrogate pair
				return 4
			}
			return 2
		}}
	case has("RKSJ"):
		return &namedCMap{japanese.ShiftJIS, func(first byte) int {
			if 0xa1 <= first && first <= 0xdf { // narrow katakana
				return 1
			}
			return oneOrTwo(first)
		}}
	case strings.HasPrefix(name, "EUC-"):
		return &namedCMap{japanese.EUCJP, oneOrTwo}
	case strings.HasPrefix(name, "GB") && has("EUC"), has("GBK2K"):
		return &namedCMap{simplifiedchinese.GBK, oneOrTwo}
	case has("B5"):
		return &namedCMap{traditionalchinese.Big5, oneOrTwo}
	case strings.HasPrefix(name, "KSC") && (has("EUC") || has("UHC")):
		return &namedCMap{korean.EUCKR, oneOrTwo}
	}
	return nil
}

func oneOrTwo(first byte) int { return 1 + int(first>>7) }

// Decode makes a namedCMap a [pdf.TextEncoding].
func (c *namedCMap) Decode(code string) string {
	text, _ := c.NewDecoder().String(code) // a bad code becomes U+FFFD
	return text
}
