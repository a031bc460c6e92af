package note

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// A reader holds the state of one Parse.
type reader struct {
	*Note
	drawing    bool // the note is an Excalidraw file
	base       int  // the offset of the part that goldmark saw
	limit      int  // and its end
	mayRestart bool
	block      int
	hiddenTo   int // the end of the last comment, tag or script, which may be lines away
	scratch    []Span
	found      map[string]int  // see next
	defined    map[string]bool // link references; nil until one is needed

	// Of the block being read:
	out      []byte // its text so far; markup found out later is overwritten with erased
	blockEnd int
	kind     LineKind
	mathTo   int
	brackets []bracket
	emphasis [4][]Span // open runs of each of emphasisMarks, as places in out

	// Of the line being read:
	row       Span
	lastTicks map[int]int // where the last run of so many backticks starts; nil until a search fails
}

const (
	erased        = 0
	emphasisMarks = "*_~="
)

var special = [256]bool{
	'\\': true, '`': true, '%': true, '<': true, '[': true, ']': true, '!': true, '#': true, '&': true,
	':': true, '$': true, '^': true, '|': true, '*': true, '_': true, '~': true, '=': true,
}

func newReader(n *Note) *reader {
	return &reader{Note: n, limit: len(n.src), found: map[string]int{}, out: make([]byte, 0, 512)}
}

// next returns the offset of the first mark at or after from, or the length of
// the note. Calls only move forward, so remembering the answer keeps a thousand
// unclosed marks from each searching the rest of the note.
func (r *reader) next(mark string, from int) int {
	at, ok := r.found[mark]
	if !ok || at < from {
		at = len(r.src)
		if i := bytes.Index(r.src[from:], []byte(mark)); i >= 0 {
			at = from + i
		}
		r.found[mark] = at
	}
	return at
}

func (r *reader) startBlock(end int, kind LineKind) {
	r.out, r.blockEnd, r.kind, r.brackets = r.out[:0], end, kind, r.brackets[:0]
	for i := range r.emphasis {
		r.emphasis[i] = r.emphasis[i][:0]
	}
}

// readText reads the lines of one block, which follow each other in the file.
func (r *reader) readText(lines []Span, kind LineKind, level int) {
	if len(lines) == 0 || lines[len(lines)-1].End <= r.hiddenTo {
		return
	}
	r.startBlock(lines[len(lines)-1].End, kind)
	for _, line := range lines {
		if line.Start >= r.hiddenTo {
			line.Start += r.unseenWidth(r.bytes(line))
		}
		r.readLine(line)
		r.out = append(r.out, '\n')
	}
	no := r.LineAt(lines[0].Start)
	for raw := range bytes.Lines(r.out) {
		if text := plain(raw, kind); text != "" {
			r.Lines = append(r.Lines, Line{No: no, Text: text, Kind: kind, Level: level, Block: r.block})
		}
		no++
	}
}

// unseenWidth measures the start of a line that no reader sees.
func (r *reader) unseenWidth(line []byte) int {
	if r.kind == Table && isTableRule(line) || r.drawing && isDrawingFrame(line) {
		return len(line)
	}
	const fileID = 40 // a hash, before each embedded file
	if r.drawing && bytes.IndexAny(line, " :") == fileID && line[fileID] == ':' {
		return fileID + 1
	}
	return definitionWidth(line)
}

func isDrawingFrame(line []byte) bool {
	switch strings.ToLower(string(line)) {
	case "%%", "excalidraw data", "text elements", "element links", "embedded files", "drawing":
		return true
	}
	return bytes.Contains(line, []byte("Switch to EXCALIDRAW VIEW"))
}

func (r *reader) readLine(line Span) {
	r.row, r.lastTicks = line, nil
	for i := max(line.Start, r.hiddenTo); i < line.End; {
		from := i
		for i < line.End && !special[r.src[i]] {
			i++
		}
		r.out = append(r.out, r.src[from:i]...)
		if i == line.End {
			break
		}
		if end := r.readMarkup(i); end > i {
			i = end
		} else {
			r.out = append(r.out, r.src[i])
			i++
		}
	}
}

// readMarkup reads what starts at i and returns its end, or 0 if it is text.
func (r *reader) readMarkup(i int) int {
	c := r.src[i]
	if i < r.mathTo && c != '$' {
		return 0
	}
	switch c {
	case '\\':
		return r.readEscape(i)
	case '`':
		return r.readCodeSpan(i)
	case '%':
		return r.readComment(i, "%%", "%%")
	case '<':
		return r.readAngle(i)
	case '!', '[':
		return r.openBracket(i)
	case ']':
		return r.closeBracket(i)
	case '#':
		return r.readTag(i)
	case '&':
		return r.readEntity(i)
	case ':':
		return r.readAddress(i)
	case '$':
		return r.readMath(i)
	case '^':
		return r.readCaret(i)
	case '|':
		if r.kind == Table {
			r.out = append(r.out, " | "...)
			return i + 1
		}
		return 0
	}
	return r.readEmphasis(i)
}

// at returns the byte at i, or a blank outside the line being read.
func (r *reader) at(i int) byte {
	if r.row.Contains(i) {
		return r.src[i]
	}
	return ' '
}

func (r *reader) rest(i int) []byte { return r.src[i:r.row.End] }

func (r *reader) runEnd(i int) int {
	end := i + 1
	for r.at(end) == r.src[i] {
		end++
	}
	return end
}

func (r *reader) readEscape(i int) int {
	if i+1 == r.row.End && i+1 < r.blockEnd {
		return i + 1 // a line break
	}
	if !util.IsPunct(r.at(i + 1)) {
		return 0
	}
	r.out = append(r.out, r.src[i+1])
	return i + 2
}

func (r *reader) readCodeSpan(i int) int {
	start := r.runEnd(i)
	width := start - i
	if r.lastTicks == nil || r.lastTicks[width] > i {
		for j := start; j < r.row.End; j++ {
			if r.src[j] != '`' {
				continue
			}
			end := r.runEnd(j)
			if end-j == width {
				r.out = append(r.out, r.src[start:j]...)
				r.addCode(Span{i, end})
				return end
			}
			j = end
		}
		r.lastTicks = map[int]int{}
		for j := start; j < r.row.End; j++ {
			if r.src[j] == '`' {
				end := r.runEnd(j)
				r.lastTicks[end-j], j = j, end
			}
		}
	}
	r.out = append(r.out, r.src[i:start]...)
	return start
}

// readComment hides a comment. As in Obsidian, one that is never closed hides
// the rest of the note only if it opens its line.
func (r *reader) readComment(i int, opening, closing string) int {
	if !bytes.HasPrefix(r.rest(i), []byte(opening)) {
		return 0
	}
	end := r.next(closing, i+2) + len(closing)
	if end > r.blockEnd && isAlnum(r.at(i-1)) { // "100%% sure"
		return 0
	}
	if end > r.limit {
		if i > r.row.Start {
			return 0
		}
		end = r.limit
	}
	r.Comments = append(r.Comments, Span{i, end})
	r.hiddenTo = end
	return end
}

// readComments adds the links and tags in %% comments. People put them there to
// hide them from the page and have them count nonetheless.
func (n *Note) readComments() {
	inside := &Note{src: n.src, starts: n.starts}
	r := newReader(inside)
	for _, comment := range n.Comments {
		if n.src[comment.Start] != '%' || !bytes.ContainsAny(n.bytes(comment), "#[") {
			continue
		}
		text := bytes.TrimSuffix(n.bytes(comment)[2:], []byte("%%"))
		at, fenced := comment.Start+2, false
		r.limit = at + len(text)
		for line := range bytes.Lines(text) {
			if fenced = fenced != opensFence(line); !fenced {
				row := n.trimEnd(Span{at, at + len(line)})
				r.startBlock(row.End, Prose)
				r.readLine(row)
			}
			at += len(line)
		}
	}
	n.Tags = append(n.Tags, inside.Tags...)
	n.Links = append(n.Links, inside.Links...)
	slices.SortStableFunc(n.Links, func(a, b Link) int { return a.Span.Start - b.Span.Start })
}

func (r *reader) readTag(i int) int {
	if before, _ := utf8.DecodeLastRune(r.src[r.row.Start:i]); i > r.row.Start &&
		!unicode.IsSpace(before) && !strings.ContainsRune("*_~=|>", before) {
		return 0
	}
	name := r.rest(i + 1)
	if end := bytes.IndexFunc(name, endsTag); end >= 0 {
		name = name[:end]
	}
	if len(bytes.TrimLeft(name, "0123456789")) == 0 {
		return 0
	}
	r.Tags = append(r.Tags, Fold(string(name)))
	r.out = append(append(r.out, '#'), name...)
	return i + 1 + len(name)
}

func endsTag(c rune) bool {
	if c < utf8.RuneSelf {
		return !isAlnum(byte(c)) && c != '_' && c != '-' && c != '/'
	}
	return unicode.IsSpace(c) || unicode.IsPunct(c) || c == utf8.RuneError
}

// readMath drops the marks of a formula and keeps what is between them as it
// is. "$5 and $6" is no formula.
func (r *reader) readMath(i int) int {
	end := r.runEnd(i)
	if i < r.mathTo {
		return min(end, r.mathTo)
	}
	if end-i == 2 {
		if closing := r.next("$$", end); closing < r.blockEnd {
			r.mathTo = closing + 2
			return end
		}
	} else if closing := r.next("$", end); end-i == 1 && closing < r.row.End && !isSpace(r.at(end)) &&
		!isSpace(r.src[closing-1]) && !isDigit(r.at(closing+1)) && !bytes.ContainsAny(r.src[end:closing], "`") &&
		r.next("[[", end) > closing && r.next("](", end) > closing && r.next("%%", end) > closing {
		r.mathTo = closing + 1
		return end
	}
	r.out = append(r.out, r.src[i:end]...)
	return end
}

// readCaret drops a block id and the mark of an inline footnote.
func (r *reader) readCaret(i int) int {
	if r.at(i+1) == '[' {
		r.out = append(r.out, ' ')
		return i + 1
	}
	end := i + 1
	for isAlnum(r.at(end)) || r.at(end) == '-' {
		end++
	}
	if end == r.row.End && end > i+1 && (isSpace(r.at(i-1)) || r.at(i-1) == ']') {
		return end
	}
	return 0
}

// readEmphasis erases a run of *, _, ~~ or == once its partner is found.
func (r *reader) readEmphasis(i int) int {
	c, end := r.src[i], r.runEnd(i)
	before, after := r.at(i-1), r.at(end)
	opens, closes := !isSpace(after), !isSpace(before)
	switch {
	case (c == '~' || c == '=') && end-i != 2, isDigit(before) && isDigit(after):
		opens, closes = false, false
	case c == '_':
		last, _ := utf8.DecodeLastRune(r.src[r.row.Start:i])
		first, _ := utf8.DecodeRune(r.rest(end))
		opens, closes = opens && !isWordRune(last), closes && !isWordRune(first)
	}
	open := &r.emphasis[strings.IndexByte(emphasisMarks, c)]
	width := end - i
	// In "**a*b*c**" the single star opens: it cannot close the double one.
	for closes && width > 0 && len(*open) > 0 {
		top := &(*open)[len(*open)-1]
		if opens && width+top.End-top.Start == 3 {
			break
		}
		used := min(width, top.End-top.Start)
		clear(r.out[top.End-used : top.End])
		width -= used
		if top.End -= used; top.Empty() {
			*open = (*open)[:len(*open)-1]
		}
	}
	if opens && width > 0 {
		*open = append(*open, Span{len(r.out), len(r.out) + width})
	}
	r.out = append(r.out, r.src[i:i+width]...)
	return end
}

func isWordRune(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
