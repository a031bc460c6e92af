package vault

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// diffContext is how many unchanged lines a diff shows on each side of a change.
const diffContext = 3

// Diff returns the hunks of a unified diff, with no file header, or "" if no
// line differs. It is for people to read, so line endings are not compared.
func Diff(before, after []byte) string {
	a := bareLines(before)
	hunks := Hunks(a, bareLines(after))
	var out strings.Builder
	for shift := 0; len(hunks) > 0; {
		n := 1
		for n < len(hunks) && hunks[n].Start-hunks[n-1].End <= 2*diffContext {
			n++
		}
		start, end := max(0, hunks[0].Start-diffContext), min(len(a), hunks[n-1].End+diffContext)
		var body strings.Builder
		write := func(mark string, lines []string) {
			for _, line := range lines {
				body.WriteString(mark + line + "\n")
			}
		}
		at, growth := start, 0
		for _, h := range hunks[:n] {
			write(" ", a[at:h.Start])
			write("-", a[h.Start:h.End])
			write("+", h.Lines)
			at, growth = h.End, growth+len(h.Lines)-(h.End-h.Start)
		}
		write(" ", a[at:end])
		fmt.Fprintf(&out, "@@ -%s +%s @@\n%s", lineRange(start, end-start), lineRange(start+shift, end-start+growth), &body)
		hunks, shift = hunks[n:], shift+growth
	}
	return out.String()
}

// A Hunk replaces the lines from Start up to End.
type Hunk struct {
	Start, End int
	Lines      []string

	ours bool // in a merge: part of the change to apply, as opposed to what is there now
}

// Hunks returns, in order, what turns the lines a into b. The library compares
// runes, so each distinct line gets one.
func Hunks(a, b []string) []Hunk {
	const first = 0xE000 // above the surrogates
	codes := map[string]rune{}
	encode := func(lines []string) []rune {
		runes := make([]rune, len(lines))
		for i, line := range lines {
			if codes[line] == 0 {
				codes[line] = first + rune(len(codes))
			}
			runes[i] = codes[line]
		}
		return runes
	}
	ra, rb := encode(a), encode(b)
	if first+len(codes) > unicode.MaxRune {
		return []Hunk{{End: len(a), Lines: b}}
	}
	var hunks []Hunk
	i, j, open := 0, 0, false
	for _, d := range diffmatchpatch.New().DiffMainRunes(ra, rb, false) {
		n := utf8.RuneCountInString(d.Text)
		if d.Type == diffmatchpatch.DiffEqual {
			i, j, open = i+n, j+n, open && n == 0
			continue
		}
		if !open {
			hunks, open = append(hunks, Hunk{Start: i, End: i}), true
		}
		if h := &hunks[len(hunks)-1]; d.Type == diffmatchpatch.DiffDelete {
			i += n
			h.End = i
		} else {
			h.Lines = append(h.Lines, b[j:j+n]...)
			j += n
		}
	}
	return hunks
}

func lineRange(start, count int) string { return fmt.Sprintf("%d,%d", start+min(count, 1), count) }

func bareLines(text []byte) []string {
	all := lines(text)
	for i, line := range all {
		all[i] = strings.TrimRight(line, "\r\n")
	}
	return all
}
