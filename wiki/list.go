package wiki

import (
	"bytes"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

// setList sets a list property. If it only gains values and has one on each line,
// the lines that it has keep their bytes, comments included.
func setList(src []byte, key string, values []string) ([]byte, error) {
	n := note.Parse(src)
	have := n.Strings(key)
	if len(have) == 0 || len(values) <= len(have) || !slices.Equal(have, values[:len(have)]) {
		return note.SetProperty(src, key, values)
	}
	rendered, err := note.SetProperty(nil, key, values[len(have):])
	if err != nil {
		return nil, err
	}
	at, end, inside, last := 0, 0, false, ""
	for line := range strings.Lines(string(src[:n.Frontmatter.End])) {
		at += len(line)
		switch text := strings.TrimSpace(line); {
		case strings.HasPrefix(strings.ToLower(line), key+":"):
			inside = true
		case inside && strings.HasPrefix(text, "- "):
			end, last = at, line
		case text != "" && text[0] != '#':
			inside = false
		}
	}
	var added []byte
	for line := range bytes.Lines(rendered) {
		if item := bytes.TrimSpace(line); last != "" && bytes.HasPrefix(item, []byte("- ")) {
			indent, _, _ := strings.Cut(last, "-")
			added = slices.Concat(added, []byte(indent), item, []byte(last[len(strings.TrimRight(last, "\r\n")):]))
		}
	}
	grown := slices.Concat(src[:end], added, src[end:])
	if after := note.Parse(grown); after.PropsErr == nil && slices.Equal(after.Strings(key), values) {
		return grown, nil
	}
	return note.SetProperty(src, key, values)
}
