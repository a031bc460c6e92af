package tool

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/somora/somora/vault/note"
)

const (
	pageLines = 2000
	pageBytes = 50_000
)

// A Page is a part of a text that a model asks for.
type Page struct {
	Line, Column int // where it starts, from 1; 0 is the start too
	Lines        int // at most; 0 for 2000
	Numbered     bool
}

// Of returns as much of the page as the turn's model can take, and says with
// which offset and column to go on.
func (p Page) Of(turn *Turn, text string) (string, error) {
	if text == "" {
		return "[empty]", nil
	}
	const notice = 120
	room := max(min(cmp.Or(turn.Room, MaxResult), pageBytes)-notice, notice)
	first, total := max(p.Line, 1), strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1
	if first > total {
		return "", fmt.Errorf("the offset is past the end: there are %d lines", total)
	}
	var out strings.Builder
	no := 0
	for line := range strings.Lines(text) {
		if no++; no < first {
			continue
		}
		line = strings.TrimRight(line, "\r\n")
		if no > first && (no-first >= cmp.Or(max(p.Lines, 0), pageLines) || out.Len()+len(line) > room) {
			return out.String() + fmt.Sprintf("[%d lines in all; go on with offset=%d]", total, no), nil
		}
		if p.Numbered {
			out.WriteString(strconv.Itoa(no) + "\t")
		}
		if no == first {
			from := len(note.Prefix(line, max(p.Column, 1)-1))
			if to := len(note.Prefix(line, from+room)); to < len(line) {
				return out.String() + line[from:to] + fmt.Sprintf("\n[the line is longer; go on with offset=%d, column=%d]", no, to+1), nil
			}
			line = line[from:]
		}
		out.WriteString(line + "\n")
	}
	return out.String(), nil
}
