package note

import (
	"bytes"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// readAngle reads what a '<' opens: a comment, an address or an HTML tag.
// Anything else, such as "List<String>" or "<your name>", stays text.
func (r *reader) readAngle(i int) int {
	if r.at(i+1) == '!' {
		return r.readComment(i, "<!--", "-->")
	}
	from := i + 1
	if r.at(from) == '/' {
		from++
	}
	to := from
	for isAlnum(r.at(to)) {
		to++
	}
	closing := r.next(">", to)
	if to == from || closing >= r.blockEnd {
		return 0
	}
	if bytes.HasPrefix(r.rest(to), []byte("://")) && r.next(" ", to) > closing && closing < r.row.End {
		return closing + 1
	}
	name := strings.ToLower(string(r.src[from:to]))
	known, inline := element(name)
	if after := r.at(to); !known || !isSpace(after) && after != '>' && after != '/' {
		return 0
	}
	end, alt := r.attributes(to)
	if end == 0 {
		return 0
	}
	if (name == "script" || name == "style" || name == "pre" || name == "textarea") && from == i+1 {
		if closing := min(r.next("</"+name+">", end), r.next("</"+strings.ToUpper(name)+">", end)); closing < r.limit {
			code := Span{i, closing + len("</>") + len(name)}
			if r.addCode(code); name == "script" || name == "style" {
				end = code.End
			}
		}
	}
	if !inline {
		r.out = append(r.out, ' ')
	}
	if alt != "" {
		r.out = append(append(r.out, alt...), ' ')
	}
	r.hiddenTo = end
	return end
}

// opensHTMLBlock reports whether a line may make raw HTML of those that follow.
func opensHTMLBlock(line []byte) bool {
	return len(line) > 1 && line[0] == '<' && (isLetter(line[1]) || line[1] == '/')
}

// attributes reads a tag from after its name. The end is 0 if it is no tag, as
// in "if a<b and c>d".
func (r *reader) attributes(i int) (end int, alt string) {
	bare, valued := 0, false
	for i < r.blockEnd {
		switch c := r.src[i]; {
		case c == '>':
			if bare > 1 && !valued {
				return 0, ""
			}
			return i + 1, alt
		case c == '<':
			return 0, ""
		case c == '=':
			valued = true
			value := i + 1 + blankWidth(r.src[i+1:r.blockEnd])
			if value < r.blockEnd && (r.src[value] == '"' || r.src[value] == '\'') {
				length := bytes.IndexByte(r.src[value+1:r.blockEnd], r.src[value])
				if length < 0 {
					return 0, ""
				}
				if bytes.HasSuffix(r.src[:i], []byte(" alt")) {
					alt = altText(OneLine(html.UnescapeString(string(r.src[value+1:][:length]))))
				}
				i = value + 1 + length
			}
		case !isSpace(c) && c != '/' && isSpace(r.src[i-1]):
			bare++
		}
		i++
	}
	return 0, ""
}

// element reports whether name is an HTML element, and whether it may stand
// inside a word.
func element(name string) (known, inline bool) {
	switch name {
	case "a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "q", "s",
		"samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr":
		return true, true
	case "article", "aside", "audio", "blockquote", "body", "br", "button", "canvas", "caption", "center", "circle",
		"col", "colgroup", "dd", "defs", "details", "div", "dl", "dt", "embed", "figcaption", "figure", "footer",
		"form", "g", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hr", "html", "iframe", "img", "input",
		"label", "li", "line", "link", "main", "meta", "nav", "noscript", "object", "ol", "option", "p", "path",
		"picture", "polygon", "polyline", "pre", "progress", "rect", "rp", "rt", "ruby", "script", "section", "select",
		"source", "style", "summary", "svg", "table", "tbody", "td", "textarea", "tfoot", "th", "thead", "time",
		"title", "tr", "ul", "video":
		return true, false
	}
	return false, false
}

func (r *reader) readEntity(i int) int {
	end := i + 1
	for isAlnum(r.at(end)) || end == i+1 && r.at(end) == '#' {
		end++
	}
	if r.at(end) != ';' {
		return 0
	}
	decoded := html.UnescapeString(string(r.src[i : end+1]))
	if strings.TrimSpace(decoded) == "" {
		decoded = " "
	}
	r.out = append(r.out, decoded...)
	return end + 1
}

// readAddress drops the bare address whose "://" is at i.
func (r *reader) readAddress(i int) int {
	if r.at(i+1) != '/' || r.at(i+2) != '/' {
		return 0
	}
	scheme := 0
	for scheme < len(r.out) && isLetter(r.at(i-1-scheme)) && r.out[len(r.out)-1-scheme] == r.src[i-1-scheme] {
		scheme++
	}
	if scheme == 0 {
		return 0
	}
	r.out = r.out[:len(r.out)-scheme]
	end, depth := i, 0
	for end < r.row.End {
		c, size := utf8.DecodeRune(r.rest(end))
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		// Chinese and Japanese go on after an address without a blank.
		if depth < 0 || c >= '\u2e80' || unicode.IsSpace(c) || strings.ContainsRune("<>[]\"`|", c) || c == '%' && r.at(end+1) == '%' {
			break
		}
		end += size
	}
	for end > i+3 && strings.IndexByte(".,;:!?*_~'", r.src[end-1]) >= 0 {
		end--
	}
	return end
}
