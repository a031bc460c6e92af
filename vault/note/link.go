package note

import (
	"bytes"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/util"
)

// maxParens bounds the nesting of parentheses in a link's destination.
const maxParens = 16

// A bracket is a '[' or '![' that may yet turn out to open a link.
type bracket struct {
	at, out int // its place in the source and in the block's text
	width   int
}

func (r *reader) openBracket(i int) int {
	open := i
	if r.src[i] == '!' {
		if open++; r.at(open) != '[' {
			return 0
		}
	}
	if end := r.readWikilink(i, open); end > 0 {
		return end
	}
	if r.at(open+1) == '^' { // a footnote's number
		if end := r.next("]", open); end < r.row.End && r.next(" ", open) > end {
			return end + 1
		}
	}
	r.brackets = append(r.brackets, bracket{at: i, out: len(r.out), width: open + 1 - i})
	r.out = append(r.out, r.src[i:open+1]...)
	return open + 1
}

func (r *reader) readWikilink(start, open int) int {
	if r.at(open+1) != '[' {
		return 0
	}
	closing := r.next("]]", open+2)
	if closing >= r.row.End || r.next("[[", open+1) < closing {
		return 0
	}
	inner := r.src[open+2 : closing]
	if r.at(closing+2) == ']' && bytes.Count(inner, []byte("[")) > bytes.Count(inner, []byte("]")) {
		closing++ // [[Note|see [1]]]
		inner = r.src[open+2 : closing]
	}
	dest, label, labelled := bytes.Cut(inner, []byte("|"))
	if labelled {
		dest = bytes.TrimSuffix(dest, []byte(`\`))
	}
	if len(bytes.TrimSpace(dest)) == 0 || bytes.Contains(dest, []byte("],")) { // [[1, 2], [3, 4]]
		return 0
	}
	target, anchor, _ := bytes.Cut(dest, []byte("#"))
	from := open + 2 + blankWidth(target)
	link := Link{
		Target:     string(bytes.TrimSpace(target)),
		Anchor:     string(bytes.TrimSpace(anchor)),
		Label:      string(bytes.TrimSpace(label)),
		Embed:      open > start,
		Line:       r.LineAt(start),
		Span:       Span{start, closing + 2},
		TargetSpan: r.trimEnd(Span{from, open + 2 + len(target)}),
	}
	r.Links = append(r.Links, link)
	r.out = append(r.out, link.shown()...)
	return link.Span.End
}

// shown returns the words of a wikilink.
func (l Link) shown() string {
	if l.Embed && (isMedia(l.Target) || strings.HasSuffix(l.Target, ".base")) { // a base shows as a table of other notes
		return altText(l.Label)
	}
	if l.Label != "" {
		return l.Label
	}
	name := strings.TrimSuffix(l.Target[strings.LastIndexByte(l.Target, '/')+1:], ".md")
	if l.Anchor == "" || l.Anchor[0] == '^' || strings.Contains(l.Anchor, "=") {
		return name
	}
	return strings.TrimPrefix(name+" > "+strings.ReplaceAll(l.Anchor, "#", " > "), " > ")
}

func isMedia(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".heic",
		".mp3", ".m4a", ".wav", ".ogg", ".flac", ".3gp", ".mp4", ".webm", ".mov", ".mkv", ".ogv":
		return true
	}
	return false
}

// altText keeps the words of an image's label: not its size or file name.
func altText(label string) string {
	var words []string
	for part := range strings.SplitSeq(label, "|") {
		part = strings.Trim(part, " \\\x00")
		if strings.ContainsFunc(strings.Trim(part, "0123456789x"), unicode.IsLetter) && !isMedia(part) {
			words = append(words, part)
		}
	}
	return strings.Join(words, " ")
}

func (r *reader) closeBracket(i int) int {
	if len(r.brackets) == 0 {
		return 0
	}
	open := r.brackets[len(r.brackets)-1]
	r.brackets = r.brackets[:len(r.brackets)-1]
	end := 0
	switch r.at(i + 1) {
	case '(':
		var dest Span
		if dest, end = r.destination(i + 2); end > 0 {
			r.addMarkdownLink(open, i, dest, end)
		}
	case '[': // [label][reference]; not matrix[i][j]
		if closing := r.next("]", i+1); closing < r.row.End && r.isDefined(r.src[i+2:closing]) {
			end = closing + 1
		}
	}
	if end == 0 {
		return 0
	}
	clear(r.out[open.out : open.out+open.width])
	if label := r.out[open.out:]; open.width == 2 && len(label) <= maxLabel && bytes.IndexByte(label, '\n') < 0 {
		alt := altText(string(label))
		// Only overwritten, because open emphasis points into out.
		clear(label)
		copy(label, alt)
	}
	return end
}

// maxLabel bounds the labels that are copied, since labels nest.
const maxLabel = 1000

// isDefined reports whether the note defines a link reference.
func (r *reader) isDefined(name []byte) bool {
	if len(name) > maxLabel {
		return false
	}
	if r.defined == nil {
		r.defined = map[string]bool{"": true}
		for line := range bytes.Lines(r.src) {
			if line = bytes.TrimSpace(line); definitionWidth(line) > 0 && line[1] != '^' {
				r.defined[strings.ToLower(string(line[1:bytes.IndexByte(line, ']')]))] = true
			}
		}
	}
	return r.defined[strings.ToLower(string(name))]
}

// definitionWidth measures a whole "[name]: address", or a footnote's "[^1]:".
func definitionWidth(line []byte) int {
	if len(line) == 0 || line[0] != '[' {
		return 0
	}
	name, rest, _ := bytes.Cut(line[1:], []byte("]"))
	rest, ok := bytes.CutPrefix(rest, []byte(":"))
	if !ok || len(name) == 0 {
		return 0
	}
	if name[0] == '^' {
		return len(line) - len(rest)
	}
	dest, title, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	if bytes.ContainsAny(dest, "/#") && !bytes.HasPrefix(dest, []byte("[[")) && (len(title) == 0 || bytes.ContainsAny(title[:1], `"'(`)) {
		return len(line)
	}
	return 0
}

// destination reads `address "title")` at i. The end is 0 if there is none.
func (r *reader) destination(i int) (dest Span, end int) {
	i += blankWidth(r.rest(i))
	if r.at(i) == '<' {
		length := bytes.IndexAny(r.rest(i+1), "<>")
		if length < 0 || r.src[i+1+length] != '>' {
			return Span{}, 0
		}
		dest = Span{i + 1, i + 1 + length}
		i = dest.End + 1
	} else {
		dest.Start = i
		for depth := 0; !isSpace(r.at(i)) && (depth > 0 || r.src[i] != ')'); i++ {
			switch r.src[i] {
			case '\\':
				if util.IsPunct(r.at(i + 1)) {
					i++
				}
			case '(':
				if depth++; depth > maxParens {
					return Span{}, 0
				}
			case ')':
				depth--
			}
		}
		dest.End = i
	}
	i += blankWidth(r.rest(i))
	if quote := r.at(i); quote == '"' || quote == '\'' {
		length := bytes.IndexByte(r.rest(i+1), quote)
		if length < 0 {
			return Span{}, 0
		}
		i += length + 2
		i += blankWidth(r.rest(i))
	}
	if r.at(i) != ')' {
		return Span{}, 0
	}
	return dest, i + 1
}

func (r *reader) addMarkdownLink(open bracket, closing int, dest Span, end int) {
	address := r.bytes(dest)
	if len(address) == 0 || schemeOf(address) != "" || bytes.HasPrefix(address, []byte("//")) {
		return
	}
	target, anchor, _ := bytes.Cut(address, []byte("#"))
	label := r.src[open.at+open.width : closing]
	r.Links = append(r.Links, Link{
		Target:     unescape(target),
		Anchor:     unescape(anchor),
		Label:      string(label[:min(len(label), maxLabel)]),
		Embed:      open.width == 2,
		Markdown:   true,
		Line:       r.LineAt(open.at),
		Span:       Span{open.at, end},
		TargetSpan: Span{dest.Start, dest.Start + len(target)},
	})
}

// schemeOf returns the "https" of "https://…", or "" for a path.
func schemeOf(address []byte) string {
	for i, c := range address {
		if c == ':' {
			return strings.ToLower(string(address[:i]))
		}
		if !isLetter(c) && (i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.') {
			break
		}
	}
	return ""
}

func unescape(part []byte) string {
	s := string(util.UnescapePunctuations(part))
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return strings.ReplaceAll(s, "%20", " ") // "100%" beside an encoded blank
}

// readPropertyLinks finds the links in the lines from first up to last.
func (r *reader) readPropertyLinks(first, last int) {
	for no := first; no < last; no++ {
		r.row = r.line(no)
		r.startBlock(r.row.End, Prose)
		for i := r.row.Start; i < r.row.End; i++ {
			switch r.src[i] {
			case '!', '[':
				i = max(i, r.openBracket(i)-1)
			case ']':
				i = max(i, r.closeBracket(i)-1)
			}
		}
	}
	for i := range r.Links {
		link := &r.Links[i]
		if quote := r.src[link.Span.Start-1]; quote == '\'' || quote == '"' {
			escaped := map[byte]string{'\'': "''", '"': `\"`}[quote]
			for _, s := range []*string{&link.Target, &link.Anchor, &link.Label} {
				*s = strings.ReplaceAll(*s, escaped, string(quote))
			}
		}
	}
}
