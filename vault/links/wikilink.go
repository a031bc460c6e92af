package links

import (
	"fmt"
	"path"
	"strings"
	"unicode"
)

// Wikilink returns a link to a file, and to a heading in it unless that is
// empty: [[House/Boiler#Decision]]. It uses the whole path, which no other file
// can take over. A name that a wikilink cannot hold gets a markdown link.
func Wikilink(file, heading string) string {
	name := file
	// "a.png.md" keeps its ending, or the link would lead to the picture.
	if bare, ok := strings.CutSuffix(file, ".md"); ok && !hasExtension(bare) && bare == strings.TrimSpace(bare) {
		name = bare
	}
	anchor := Anchor(heading)
	if !strings.ContainsAny(name, "#|^[]\\`<$") && !strings.Contains(name, "%%") &&
		!strings.ContainsFunc(name, unicode.IsControl) && name == strings.TrimSpace(name) {
		return "[[" + name + strings.TrimSuffix("#"+anchor, "#") + "]]"
	}
	label := strings.Join(strings.FieldsFunc(path.Base(name), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune("|^[]\\`<%$!", c)
	}), " ")
	return "[" + label + "](" + escape(file) + strings.TrimSuffix("#"+escape(anchor), "#") + ")"
}

// Anchor returns a heading as a link spells it. Obsidian matches headings
// without regard to punctuation, so what would break the link becomes a blank.
func Anchor(heading string) string {
	return strings.Join(strings.FieldsFunc(strings.ReplaceAll(heading, "%%", " "), func(c rune) bool {
		return unicode.IsSpace(c) || unicode.IsControl(c) || strings.ContainsRune("#|^:[]\\`<$", c)
	}), " ")
}

// hasExtension reports whether name ends as a file's would: not as "v1.2" or
// "Dr. Who" do.
func hasExtension(name string) bool {
	ext := strings.TrimPrefix(path.Ext(name), ".")
	return strings.ContainsFunc(ext, unicode.IsLetter) && !strings.Contains(ext, " ") && len(ext) <= len("excalidraw")
}

func escape(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c <= ' ' || c == 0x7f || strings.IndexByte("*#%|^[]()<>\\`$&:\"!", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
