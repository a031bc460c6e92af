// Package note reads Obsidian markdown: its properties, the text a reader
// sees, links, tags, callouts, tasks and the requests that a user makes of
// agents. It also writes the answer under a request and makes a model's text
// inert.
//
// The package does no I/O. Parsing never fails, takes time in proportion to the
// input, and reports every place as an offset or a line of the original bytes,
// so that callers can edit a note without serialising it again. goldmark finds
// the blocks. The text inside them is read here in a single pass, because
// goldmark keeps no byte spans for links and knows neither wikilinks nor
// comments that run across blocks.
package note

import (
	"bytes"
	"slices"
	"sort"
	"strings"
)

// A Span is a range of the original bytes; End is exclusive.
type Span struct{ Start, End int }

// Empty reports whether the span holds no bytes.
func (s Span) Empty() bool { return s.End <= s.Start }

// Contains reports whether the byte at offset lies in the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset < s.End }

// A Note is a parsed file. It is safe for concurrent reading.
type Note struct {
	// Props holds the properties; nested maps have string keys. If the
	// frontmatter is broken or unclosed, PropsErr says why, its text is in
	// Lines, and Props holds the properties that can be read one by one.
	Props    map[string]any
	PropsErr error
	// Frontmatter runs from the opening fence through the line ending of the
	// closing one. It is empty if there is none or it is never closed.
	Frontmatter Span

	Tags    []string // from properties and text: lower case, without '#'
	Aliases []string

	Lines    []Line
	Links    []Link // in order; as in Obsidian, also those in properties and %% comments
	Callouts []Callout
	Tasks    []Task
	Comments []Span // %% and HTML comments with their marks, in order
	Code     []Span // code blocks with their fences, and code spans, in order

	original []byte
	src      []byte  // see withLineFeeds
	starts   []int   // where each line begins
	places   []place // by line number
	written  func() map[string]written
}

// LineKind says what sort of block a line belongs to.
type LineKind int

// The kinds of line.
const (
	Prose LineKind = iota
	Heading
	Code
	Table
)

// A Line is what a reader sees of one line of the file: no markup, comments,
// addresses, block ids or encoded data. Lines left empty are not reported.
type Line struct {
	No    int // from 1
	Text  string
	Kind  LineKind
	Level int // of a heading
	Block int // the same for lines of one paragraph, item, table or code block
}

// A Link points into the vault.
type Link struct {
	Target   string // decoded; empty for a place in the same note
	Anchor   string // what follows the first '#': "A", "A#B" or "^id"
	Label    string
	Embed    bool
	Markdown bool // written [label](target), not [[target]]
	Line     int
	Span     Span // the whole link, with the '!' of an embed
	// TargetSpan is the target as written, without anchor or angle brackets.
	TargetSpan Span
}

// A Callout is a quote that opens with "[!type] Title". One of the type
// "somora" holds only lines with a '>' of their own, never what the user typed
// directly beneath it.
type Callout struct {
	Type          string // lower case
	Title         string // as written
	Line, EndLine int
	Span          Span // from its '>' to the end of its last line
}

// A Task is a list item with a box.
type Task struct {
	State rune   // ' ' while open
	Text  string // the rest of the line, as written
	Line  int
	Box   Span // the character between the brackets
}

const bom = "\ufeff"

// Parse reads a note. The caller must not change src afterwards.
func Parse(src []byte) *Note {
	n := &Note{original: src, src: withLineFeeds(src)}
	n.findLines()
	r := newReader(n)
	body := n.readFrontmatter(r)
	r.drawing = len(n.Strings("excalidraw-plugin")) > 0
	r.readBlocks(Span{body, len(src)})
	n.readComments()
	n.Tags = unique(append(n.propertyTags(), n.Tags...))
	n.Aliases = unique(append(n.Strings("aliases"), n.Strings("alias")...))
	return n
}

// withLineFeeds returns src with every line ending in a line feed and every
// offset unchanged: CRLF becomes a blank and a line feed.
func withLineFeeds(src []byte) []byte {
	if bytes.IndexByte(src, '\r') < 0 {
		return src
	}
	out := bytes.ReplaceAll(src, []byte("\r\n"), []byte(" \n"))
	for i, c := range out {
		if c == '\r' {
			out[i] = '\n'
		}
	}
	return out
}

func (n *Note) findLines() {
	n.starts = make([]int, 1, bytes.Count(n.src, []byte{'\n'})+1)
	if bytes.HasPrefix(n.src, []byte(bom)) {
		n.starts[0] = len(bom)
	}
	for at := 0; ; {
		i := bytes.IndexByte(n.src[at:], '\n')
		if i < 0 {
			break
		}
		at += i + 1
		n.starts = append(n.starts, at)
	}
	n.places = make([]place, len(n.starts)+2)
}

// LineAt returns the number of the line that holds the byte at offset.
func (n *Note) LineAt(offset int) int {
	return max(1, sort.SearchInts(n.starts, offset+1))
}

// InCode reports whether the byte at offset lies in a code block or span.
func (n *Note) InCode(offset int) bool { return within(n.Code, offset) }

// line returns a line without its trailing blanks and ending.
func (n *Note) line(no int) Span {
	if no > len(n.starts) {
		return Span{len(n.src), len(n.src)}
	}
	return n.trimEnd(Span{n.starts[no-1], n.lineStart(no + 1)})
}

func (n *Note) lineStart(no int) int {
	if no > len(n.starts) {
		return len(n.src)
	}
	return n.starts[no-1]
}

func (n *Note) trimEnd(s Span) Span {
	for s.End > s.Start && isSpace(n.src[s.End-1]) {
		s.End--
	}
	return s
}

func (n *Note) bytes(s Span) []byte { return n.src[s.Start:s.End] }

// within reports whether offset lies in one of the ordered spans.
func within(spans []Span, offset int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
	return i < len(spans) && spans[i].Contains(offset)
}

func unique(texts []string) []string {
	seen := make(map[string]bool)
	return slices.DeleteFunc(texts, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated || strings.TrimSpace(s) == ""
	})
}

func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\n' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
