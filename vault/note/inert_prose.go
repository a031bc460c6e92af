package note

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/util"
)

// backtick stands for a backtick that must pair with no other. A backslash
// would not do: it has no force at the end of a code span.
const backtick = "&#96;"

// prose rewrites the lines of one paragraph for Inert.
type prose struct {
	table   bool // '|' may split a code span
	formula bool // the line is part of a closed $$ block
	// closers are the characters that could end something opened so far. If a
	// code span holds one, parsers disagree about where code starts and ends
	// from there on, and doubt is set.
	closers [256]bool
	doubt   bool

	out     []byte
	dollars int
	last    string // what the previous token shows
}

func (p *prose) rewrite(line string) string {
	p.out, p.dollars, p.last = p.out[:0], 0, ""
	p.closers['|'] = p.table
	spans := codeSpans(line)
	unpaired := !p.formula && unpairedFormula(line, spans)
	for i := 0; i < len(line); {
		if end, ok := spans[i]; ok {
			p.writeCode(line[i:end], line[end:])
			i = end
		} else if unpaired && line[i] == '$' {
			p.write(`\$`, "$")
			i++
		} else {
			i += p.writeToken(line[i:])
		}
	}
	return string(p.out)
}

// codeSpans maps the start of each code span in a line to its end.
func codeSpans(line string) map[int]int {
	if !strings.Contains(line, "`") {
		return nil
	}
	ends := map[int][]int{} // of the runs of each width
	for i := 0; i < len(line); i++ {
		if width := tickWidth(line[i:]); width > 0 {
			i += width
			ends[width] = append(ends[width], i)
		}
	}
	spans := map[int]int{}
	for i := 0; i < len(line); {
		width := tickWidth(line[i:])
		if width == 0 {
			i += escapeWidth(line[i:])
			continue
		}
		for len(ends[width]) > 0 && ends[width][0] <= i+width {
			ends[width] = ends[width][1:]
		}
		if len(ends[width]) > 0 {
			spans[i], width = ends[width][0], ends[width][0]-i
		}
		i += width
	}
	return spans
}

func tickWidth(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// escapeWidth is 2 if s starts with a backslash escape, and otherwise 1.
func escapeWidth(s string) int {
	if len(s) > 1 && s[0] == '\\' && util.IsPunct(s[1]) {
		return 2
	}
	return 1
}

// unpairedFormula reports whether a line leaves a $$ open.
func unpairedFormula(line string, spans map[int]int) bool {
	open := false
	for i := 0; i < len(line); {
		if end, ok := spans[i]; ok {
			i = end
		} else if strings.HasPrefix(line[i:], "$$") {
			open, i = !open, i+2
		} else {
			i += escapeWidth(line[i:])
		}
	}
	return open
}

func (p *prose) write(text, shown string) {
	// Templater's dynamic commands run on the rendered text.
	if p.last == "<" && shown == "%" {
		p.out = append(p.out, ' ')
	}
	p.out, p.last = append(p.out, text...), shown
}

func (p *prose) writeCode(span, after string) {
	width := tickWidth(span)
	code := span[width : len(span)-width]
	// A bare address runs on to the next blank, backticks included.
	p.doubt = p.doubt || p.closers[' ']
	for i := range len(code) {
		p.doubt = p.doubt || p.closers[code[i]]
	}
	if p.doubt && activeAsProse(code) {
		// It stays readable, but no longer as code; the escapes keep it so.
		p.write(backtick, "`")
		for i := range len(code) {
			switch c := code[i : i+1]; {
			case c == "`":
				p.write(backtick, c)
			case c == "<":
				p.write("&lt;", c)
			case strings.ContainsAny(c, `\%$![]():&*_~=`):
				p.write(`\`+c, c)
			default:
				p.write(c, c)
			}
		}
		p.write(backtick, "`")
		return
	}
	p.write(span[:width]+guarded(code)+span[:width], "`")
	if p.doubt && guarded(after) != after {
		p.write(guard, guard)
	}
}

// activeAsProse reports whether code would do harm if it were read as prose.
func activeAsProse(code string) bool {
	return strings.Contains(code, "`") || strings.Contains(code, "$$") || strings.HasSuffix(code, `\`) ||
		new(prose).rewrite(code) != code
}

// writeToken writes what s starts with and returns how much of s that was.
func (p *prose) writeToken(s string) int {
	c, rest := s[:1], s[1:]
	switch c {
	case `\`:
		if escapeWidth(s) == 1 {
			break
		}
		switch rest[0] {
		case '`':
			p.write(backtick, "`")
		case '<': // inside an HTML block, a backslash protects nothing
			p.write("&lt;", "<")
		default:
			p.write(s[:2], s[:2][1:])
			if rest[0] == ']' {
				p.last = `\]`
			}
		}
		return 2
	case "`":
		p.write(backtick, c)
		return 1
	case "&":
		if end := strings.IndexByte(s[:min(len(s), 16)], ';'); end > 0 && strings.IndexFunc(s[1:end], notEntity) < 0 {
			p.write(s[:end+1], html.UnescapeString(s[:end+1]))
			return end + 1
		}
	case "%":
		if p.last == "%" {
			p.write(`\%`, c)
			return 1
		}
	case "<":
		return p.writeAngle(s)
	case "!":
		bangs := len(s) - len(strings.TrimLeft(s, "!"))
		if !strings.HasPrefix(s[bangs:], "[") || embedsMedia(s[bangs:]) {
			p.write(s[:bangs], c)
		} else if len(p.out) > 0 && !isSpace(p.out[len(p.out)-1]) {
			p.write(s[:bangs]+" ", " ")
			p.closers[' '] = false
		}
		return bangs // an image becomes a link
	case "]":
		return p.writeBracket(s)
	case ":":
		if strings.HasPrefix(rest, "//") {
			p.closers[' '] = true
			if !endsWithWebScheme(p.out) {
				p.write(`\:`, c)
				return 1
			}
		}
	case " ", "\t":
		p.closers[' '] = false
	case "[":
		p.closers[']'] = true
	case "$":
		p.dollars++
		p.closers['$'] = true
	case "*", "_":
		p.closers[s[0]] = true
	case "~", "=":
		p.closers[s[0]] = p.closers[s[0]] || p.last == c
	}
	p.write(c, c)
	return 1
}

func notEntity(c rune) bool { return c > 'z' || c != '#' && !isAlnum(byte(c)) }

func endsWithWebScheme(text []byte) bool {
	start := len(text)
	for start > 0 && (isAlnum(text[start-1]) || strings.IndexByte("+-.", text[start-1]) >= 0) {
		start--
	}
	scheme := strings.ToLower(string(text[start:]))
	return scheme == "http" || scheme == "https"
}

func (p *prose) writeAngle(s string) int {
	rest := s[1:]
	switch {
	case strings.HasPrefix(s, "<br>") && p.table && len(p.out) > 0:
		p.write("<br>", ">")
		return len("<br>")
	case rest == "" || !isLetter(rest[0]) && !strings.ContainsAny(rest[:1], "/!?"):
		p.closers['>'] = true
		p.write("<", "<")
	case strings.HasPrefix(rest, "https://") || strings.HasPrefix(rest, "http://"):
		if end := strings.IndexAny(rest, "<> \t`"); end > 0 && rest[end] == '>' && len(p.out) > 0 {
			p.write("<", "<")
		} else {
			p.write("&lt;", "<")
		}
	case p.formula || p.dollars%2 == 1: // an entity would break "$a<b$"
		p.write("< ", " ")
		p.closers['>'], p.closers[' '] = true, false
	default:
		p.write("&lt;", "<")
	}
	return 1
}

// embedsMedia reports whether s starts with the wikilink of a picture, sound or
// film. An embedded note could bring its scripts and remote images along.
func embedsMedia(s string) bool {
	rest, ok := strings.CutPrefix(s, "[[")
	end := strings.IndexAny(rest, "[]")
	if !ok || end < 0 || !strings.HasPrefix(rest[end:], "]]") || strings.ContainsAny(rest[:end], ":`<&%$") {
		return false
	}
	target, _, _ := strings.Cut(rest[:end], "|")
	after := rest[end+2:]
	return isMedia(strings.TrimSuffix(target, `\`)) && !strings.HasSuffix(rest[:end], `\`) &&
		!strings.ContainsAny(target, "#") && (after == "" || !strings.ContainsAny(after[:1], "([!"))
}

// writeBracket breaks link definitions, which could lend an address to an image
// elsewhere in the note, and links that lead to neither the web nor a note.
func (p *prose) writeBracket(s string) int {
	endsWikilink := p.last == "]"
	p.write("]", "]")
	if strings.HasPrefix(s, "]:") && !endsWikilink {
		p.write(`\:`, ":")
		return 2
	}
	dest, ok := strings.CutPrefix(s, "](")
	if !ok {
		return 1
	}
	p.closers[')'] = true
	if name, ok := angledPath(dest); ok {
		p.write("("+strings.ReplaceAll(name, " ", "%20"), "(")
		return len("](<>") + len(name)
	}
	if safeDestination(dest) {
		p.write("(", "(")
	} else {
		p.write(`\(`, "(")
	}
	return 2
}

// angledPath reads the "<My Note.md>" of a link, which could also be a tag.
func angledPath(dest string) (string, bool) {
	rest, ok := strings.CutPrefix(dest, "<")
	end := strings.IndexAny(rest, "<>[]()\\`:&%$!*~=\t")
	if !ok || end <= 0 || !strings.HasPrefix(rest[end:], ">)") || rest[0] == '/' {
		return "", false
	}
	return rest[:end], true
}

func safeDestination(dest string) bool {
	for _, scheme := range []string{"https://", "http://", "mailto:", "tel:"} {
		if strings.HasPrefix(dest, scheme) {
			return true
		}
	}
	// A path is known by reaching one of these before anything that could
	// spell a scheme.
	end := strings.IndexFunc(dest, func(c rune) bool {
		return c < 0x80 && !isAlnum(byte(c)) && !strings.ContainsRune("+-.", c)
	})
	return end >= 0 && (strings.ContainsAny(dest[end:end+1], "#)_,%'") || end > 0 && strings.ContainsAny(dest[end:end+1], "/ ("))
}
