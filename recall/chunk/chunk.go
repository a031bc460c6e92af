// Package chunk cuts a note into the passages that recall indexes and shows.
//
// A chunk never crosses a heading. A section that is too long is cut between
// paragraphs if it can be, else between lines, sentences or words. Which of the
// possible places is taken depends on the text that follows it, not on its
// distance from the start, so an edit changes only the chunks around it.
package chunk

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// Sizes are in bytes, which track a model's tokens fairly well in every script.
const (
	MaxBytes     = 1100
	minBytes     = 300
	headingBytes = 200
)

// A Chunk is a passage of plain text.
type Chunk struct {
	Headings      []string // those it stands under, outermost first
	Opens         bool     // it is the first chunk of its section
	Line, EndLine int
	Text          string // empty for a heading with nothing beneath it
}

// Lines cuts the lines of a note into chunks.
func Lines(lines []note.Line) []Chunk {
	var (
		chunks []Chunk
		path   []note.Line
	)
	for len(lines) > 0 {
		if lines[0].Kind == note.Heading {
			for len(path) > 0 && path[len(path)-1].Level >= lines[0].Level {
				path = path[:len(path)-1]
			}
			path, lines = append(path, lines[0]), lines[1:]
		}
		end := 0
		for end < len(lines) && lines[end].Kind != note.Heading {
			end++
		}
		section := cut(nil, pieces(lines[:end]))
		lines = lines[end:]
		if len(section) == 0 {
			heading := path[len(path)-1]
			if len(lines) > 0 && lines[0].Level > heading.Level {
				continue // its subsections carry it
			}
			section = []Chunk{{Line: heading.No, EndLine: heading.No}}
		}
		section[0].Opens = true
		headings := make([]string, len(path))
		for i, heading := range path {
			headings[i] = note.Prefix(heading.Text, headingBytes)
		}
		for _, c := range section {
			c.Headings = headings
			chunks = append(chunks, c)
		}
	}
	return chunks
}

// Text cuts plain text into chunks that all lie on the given line.
func Text(text string, line int) []Chunk {
	var lines []note.Line
	block := 0
	for row := range strings.Lines(text) {
		if row = strings.TrimSpace(row); row == "" {
			block++
		} else {
			lines = append(lines, note.Line{No: line, Text: row, Block: block})
		}
	}
	return cut(nil, pieces(lines))
}

// A seam is how good a place the start of a piece is for a cut.
type seam uint8

const (
	inSentence seam = iota
	sentenceStart
	lineStart
	blockStart
)

type piece struct {
	text string
	line int
	seam seam
	rank uint64 // the seam, then a hash of the text: the highest is cut first
}

func pieces(lines []note.Line) []piece {
	all := make([]piece, 0, len(lines))
	for i, line := range lines {
		next := lineStart
		if i == 0 || line.Block != lines[i-1].Block {
			next = blockStart
		}
		for text := line.Text; text != ""; {
			p := piece{line: line.No, seam: next}
			end := len(text)
			if end > minBytes {
				end, next = firstSentence(text)
			}
			p.text, text = text[:end], text[end:]
			hash := fnv.New32a()
			hash.Write([]byte(p.text[:min(len(p.text), 32)]))
			p.rank = uint64(p.seam)<<32 | uint64(hash.Sum32())
			all = append(all, p)
		}
	}
	return all
}

// firstSentence returns where the first sentence of text ends or, if that is
// not within minBytes, the last word or character that is.
func firstSentence(text string) (end int, next seam) {
	for i, r := range text[:minBytes] {
		switch r {
		case '。', '！', '？', '।':
			return i + utf8.RuneLen(r), sentenceStart
		case ' ':
			if end = i + 1; i > 0 && strings.IndexByte(".!?", text[i-1]) >= 0 {
				return end, sentenceStart
			}
		}
	}
	if end == 0 {
		for end = minBytes; end > minBytes-utf8.UTFMax && !utf8.RuneStart(text[end]); {
			end--
		}
	}
	return end, inSentence
}

// cut appends the chunks of ps to dst, splitting at the best seam that leaves
// enough on both sides until every part fits.
func cut(dst []Chunk, ps []piece) []Chunk {
	total := 0
	for _, p := range ps {
		total += len(p.text) + 1
	}
	switch {
	case total == 0:
		return dst
	case total <= MaxBytes:
		return append(dst, join(ps))
	}
	best, bestSide, before := 0, 0, 0
	for i, p := range ps {
		side := min(before, total-before)
		before += len(p.text) + 1
		// Equal ranks come from repeated text, which is cut in the middle.
		if side >= minBytes && (best == 0 || p.rank > ps[best].rank || p.rank == ps[best].rank && side > bestSide) {
			best, bestSide = i, side
		}
	}
	return cut(cut(dst, ps[:best]), ps[best:])
}

func join(ps []piece) Chunk {
	var b strings.Builder
	for i, p := range ps {
		if i > 0 && p.seam >= lineStart {
			b.WriteByte('\n')
		}
		b.WriteString(p.text)
	}
	return Chunk{Line: ps[0].line, EndLine: ps[len(ps)-1].line, Text: strings.TrimSpace(b.String())}
}
