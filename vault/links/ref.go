package links

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// A Form is the way in which a link is written.
type Form int

// The forms of link.
const (
	Wiki     Form = iota // [[target]]
	Markdown             // [label](target), or the definition "[name]: target"
	Exact                // a whole path: of a canvas's file card or background, or one that a base compares with
	Bare                 // a path in a property, counted from [Rewriter.Base]
	HTML                 // in an attribute
	Formula              // a text in a base: link("target")
	Address              // obsidian://open?file=target
)

// A Ref is a link with all that is needed to point it elsewhere. Its spans are
// bytes of the file, also in a canvas.
type Ref struct {
	note.Link
	Form Form

	angled    bool // between < and >, or an attribute's quotes, where blanks need no escape
	inYAML    bool
	quote     byte // of the YAML text that holds the link
	textQuote byte // of the text in a formula
	inJSON    bool
}

// IsCanvas reports whether path names a canvas.
func IsCanvas(file string) bool { return strings.EqualFold(path.Ext(file), ".canvas") }

// IsBase reports whether path names a base.
func IsBase(file string) bool { return strings.EqualFold(path.Ext(file), ".base") }

// Refs returns the links of a note, canvas or base, in order.
func Refs(file string, src []byte) []Ref {
	switch {
	case IsCanvas(file):
		return canvasRefs(src)
	case IsBase(file):
		return inOrder(baseRefs(src, 0, 1))
	case !bytes.ContainsAny(src, "[<") && !bytes.Contains(src, []byte("base")):
		return nil
	}
	return NoteRefs(src, note.Parse(src))
}

func inOrder(refs []Ref) []Ref {
	slices.SortStableFunc(refs, func(a, b Ref) int { return a.Span.Start - b.Span.Start })
	return refs
}

// NoteRefs is [Refs] for a note that has been parsed. Each value of the
// properties named in bare counts as a link too.
func NoteRefs(src []byte, n *note.Note, bare ...string) []Ref {
	refs := make([]Ref, 0, len(n.Links))
	for _, l := range n.Links {
		r := Ref{Link: l, inYAML: n.Frontmatter.Contains(l.Span.Start)}
		if l.Markdown {
			r.Form, r.angled = Markdown, src[l.TargetSpan.Start-1] == '<'
		}
		if r.inYAML {
			r.quote = quoteBefore(src, l.Span.Start)
		}
		refs = append(refs, r)
	}
	refs = append(refs, definitions(src, n)...)
	refs = append(refs, attributeRefs(src, n)...)
	refs = append(refs, baseBlockRefs(src, n)...)
	for _, key := range bare {
		refs = append(refs, propertyRefs(src, n, key)...)
	}
	return inOrder(refs)
}

func quoteBefore(src []byte, at int) byte {
	if at > 0 && (src[at-1] == '"' || src[at-1] == '\'') {
		return src[at-1]
	}
	return 0
}

// definitions finds the lines "[name]: target" of reference-style links.
func definitions(src []byte, n *note.Note) (refs []Ref) {
	if !bytes.Contains(src, []byte("]:")) {
		return nil
	}
	end := 0
	for line := range bytes.Lines(src) {
		end += len(line)
		name, rest, ok := bytes.Cut(bytes.TrimLeft(line, " >\ufeff"), []byte("]:"))
		if !ok || len(name) < 2 || name[0] != '[' || name[1] == '^' || bytes.ContainsAny(name[1:], "[]") {
			continue
		}
		rest, angled := bytes.CutPrefix(bytes.TrimLeft(rest, " \t"), []byte("<"))
		start, stop := end-len(rest), " \t\r\n"
		if angled {
			stop = ">\r\n"
		}
		if i := bytes.IndexAny(rest, stop); i >= 0 {
			if title := bytes.TrimSpace(rest[i+1:]); len(title) > 0 && !bytes.ContainsAny(title[:1], `"'(`) {
				continue
			}
			rest = rest[:i]
		}
		written, anchor, _ := strings.Cut(string(rest), "#")
		target, err := url.PathUnescape(written)
		if err != nil || !strings.ContainsAny(target, "./") || strings.ContainsAny(written, ":[") || strings.HasPrefix(written, "//") ||
			n.Frontmatter.Contains(start) || n.InCode(start) {
			continue
		}
		r := spanning(Markdown, target, start, len(written))
		r.Anchor, r.Markdown, r.Line, r.angled = anchor, true, n.LineAt(start), angled
		refs = append(refs, r)
	}
	return refs
}

// propertyRefs finds where the values of a property are written.
func propertyRefs(src []byte, n *note.Note, key string) (refs []Ref) {
	values := n.Strings(key)
	if len(values) == 0 {
		return nil
	}
	at := 0
	for line := range bytes.Lines(src[:n.Frontmatter.End]) {
		if name, _, ok := bytes.Cut(line, []byte(":")); ok && strings.EqualFold(strings.TrimRight(string(name), ` "'`), strings.TrimLeft(key, `"'`)) {
			at += len(name) + 1
			break
		}
		at += len(line)
	}
	for _, value := range values {
		if strings.Contains(value, "[[") || strings.Contains(value, "](") || strings.Contains(value, "://") {
			continue
		}
		for from := at; from < n.Frontmatter.End; from++ {
			written, quote := value, quoteBefore(src, from)
			if quote != 0 {
				written = inQuotes(value, quote)
			}
			end := from + len(written)
			if end >= n.Frontmatter.End || string(src[from:end]) != written ||
				!bytes.ContainsAny(src[from-1:from], " \t\"'[,") || !bytes.ContainsAny(src[end:end+1], " \t\r\n\"'],") ||
				bytes.Contains(src[max(at, bytes.LastIndexByte(src[:from], '\n')):from], []byte("#")) {
				continue
			}
			target, anchor, _ := strings.Cut(value, "#")
			name, _, _ := strings.Cut(written, "#")
			link := note.Link{Target: target, Anchor: anchor, Line: n.LineAt(from)}
			link.Span, link.TargetSpan = note.Span{Start: from, End: end}, note.Span{Start: from, End: from + len(name)}
			refs, at = append(refs, Ref{Link: link, Form: Bare, inYAML: true, quote: quote}), end
			break
		}
	}
	return refs
}

// canvasRefs reads the JSON only as far as to know each text and its key, so
// that the file's layout survives an edit.
func canvasRefs(src []byte) (refs []Ref) {
	key := ""
	for i := 0; i < len(src); i++ {
		if src[i] != '"' {
			continue
		}
		text, offsets := jsonString(src, i+1)
		end := offsets[len(text)]
		whole := note.Span{Start: i + 1, End: end}
		i = end
		if bytes.HasPrefix(bytes.TrimLeft(src[min(end+1, len(src)):], " \t\r\n"), []byte(":")) {
			key = string(text)
			continue
		}
		switch key {
		case "file", "background":
			link := note.Link{Target: string(text), Embed: true, Span: whole, TargetSpan: whole}
			refs = append(refs, Ref{Link: link, Form: Exact, inJSON: true})
		case "text":
			for _, r := range Refs("card.md", text) {
				r.inJSON, r.Line = true, 0
				r.Span = note.Span{Start: offsets[r.Span.Start], End: offsets[r.Span.End]}
				r.TargetSpan = note.Span{Start: offsets[r.TargetSpan.Start], End: offsets[r.TargetSpan.End]}
				refs = append(refs, r)
			}
		}
		key = ""
	}
	return refs
}

// jsonString decodes the string whose content starts at i. offsets tells where
// each byte of it, and its end, are in src.
func jsonString(src []byte, i int) (text []byte, offsets []int) {
	for i < len(src) && src[i] != '"' {
		if src[i] != '\\' {
			text, offsets = append(text, src[i]), append(offsets, i)
			i++
			continue
		}
		var char string
		width := 2
		for _, width = range []int{2, 6, 12} { // \n, \u00e4, or a surrogate pair
			err := json.Unmarshal([]byte(`"`+string(src[i:min(i+width, len(src))])+`"`), &char)
			if err == nil && char != string(utf8.RuneError) {
				break
			}
			width = 2
		}
		text = append(text, char...)
		offsets = append(offsets, slices.Repeat([]int{i}, len(char))...)
		i += width
	}
	return text, append(offsets, min(i, len(src)))
}
