package persona

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

const bom = "\ufeff"

// A page is the lines of a file, each with its end.
type page struct {
	bom, eol string
	lines    []string
	from, to int // the YAML; both are 0 in a note with no properties
}

func split(text string, isNote bool) page {
	p := page{eol: "\n"}
	if rest, ok := strings.CutPrefix(text, bom); ok {
		p.bom, text = bom, rest
	}
	if strings.Contains(text, "\r\n") {
		p.eol = "\r\n"
	} else if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		p.eol = "\r"
	}
	end := p.eol[len(p.eol)-1:]
	if text != "" && !strings.HasSuffix(text, end) {
		text += p.eol
	}
	p.lines = strings.SplitAfter(text, end)
	p.lines = p.lines[:len(p.lines)-1] // nothing follows the last end
	if !isNote {
		p.to = len(p.lines)
		return p
	}
	first := slices.IndexFunc(p.lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first >= 0 && isFence(p.lines[first]) {
		if n := slices.IndexFunc(p.lines[first+1:], isFence); n >= 0 {
			p.from, p.to = first+1, first+1+n
		}
	}
	return p
}

func (p page) String() string { return p.bom + strings.Join(p.lines, "") }

// setKey gives a top-level key a value, or takes it out for nil. Its dotted
// spellings go, and all other lines keep their bytes.
func setKey(text string, isNote bool, key string, value any) (_ string, err error) {
	p := split(text, isNote)
	from := p.from
	if !isNote { // agent.yaml may open its document with ---
		from = 1 + slices.IndexFunc(p.lines, isFence)
	}
	fence := "---" + p.eol
	old := fence + strings.Join(p.lines[from:p.to], "") + fence
	src := []byte(old)
	for name := range note.Parse(src).Props {
		if group, _, dotted := strings.Cut(name, "."); err == nil && strings.EqualFold(group, key) && (dotted || value == nil) {
			src, err = note.RemoveProperty(src, name)
		}
	}
	if err == nil && value != nil {
		src, err = note.SetProperty(src, key, property(value))
	}
	if err != nil || string(src) == old {
		return text, err
	}
	edited := string(src[len(fence) : len(src)-len(fence)])
	if isNote && p.from == 0 {
		edited = fence + edited + fence + p.eol
	}
	p.lines = slices.Replace(p.lines, from, p.to, edited)
	return p.String(), nil
}

// property gives any value as JSON, which is YAML on one line in which text can
// only be text.
func property(value any) json.RawMessage {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON or a flag
	return bytes.TrimSpace(line.Bytes())
}

func isFence(line string) bool { return strings.TrimSpace(line) == "---" }

// setBody replaces what follows a note's properties.
func setBody(text, body string) string {
	p := split(text, true)
	body = strings.TrimSpace(note.LineFeeds(body)) + "\n"
	switch {
	case p.from > 0:
		p.lines, body = p.lines[:p.to+1], "\n"+body
	case strings.HasPrefix(body, "---"): // would pass for properties
		p.lines, body = nil, "---\n---\n\n"+body
	default:
		p.lines = nil
	}
	return p.String() + strings.ReplaceAll(body, "\n", p.eol)
}
