package inbox

import (
	"bytes"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

// Clipped reports whether the note at path was saved from the web.
func Clipped(path string, src []byte) bool { return clippingSource(path, src) != "" }

// clippingSource says where a web clipping came from, and nothing for another
// note. Only the frontmatter is parsed, and only if it looks like a clipping's.
func clippingSource(p string, src []byte) string {
	var tagged bool
	if rest, ok := bytes.CutPrefix(bytes.TrimLeft(src, "\ufeff \r\n"), []byte("---")); ok {
		front, _, _ := bytes.Cut(rest, []byte("\n---"))
		if lower := bytes.ToLower(front); bytes.Contains(lower, []byte("http")) || bytes.Contains(lower, []byte("clipping")) {
			n := note.Parse(slices.Concat([]byte("---"), front, []byte("\n---\n")))
			for _, source := range slices.Concat(n.Strings("source"), n.Strings("url")) {
				if lower := strings.ToLower(source); strings.Contains(lower, "http://") || strings.Contains(lower, "https://") {
					return source
				}
			}
			tagged = slices.Contains(n.Tags, "clippings") || slices.Contains(n.Tags, "clipping")
		}
	}
	if tagged || strings.Contains(strings.ToLower("/"+p), "/clippings/") && len(bytes.TrimSpace(src)) > 0 {
		return "unknown"
	}
	return ""
}
