package vault

import (
	"fmt"
	"strings"
)

// diffContext is how many unchanged lines a diff shows on each side of a change.
const diffContext = 3

// Diff returns the hunks of a unified diff, with no file header, or "" if no
// line differs. It is for people to read, so line endings are not compared.
func Diff(before, after []byte) string {
	a := bareLines(before)
	hunks := diff(a, bareLines(after))
	var out strings.Builder
	for shift := 0; len(hunks) > 0; {
		n := 1
		for n < len(hunks) && hunks[n].start-hunks[n-1].end <= 2*diffContext {
			n++
		}
		start, end := max(0, hunks[0].start-diffContext), min(len(a), hunks[n-1].end+diffContext)
		var body strings.Builder
		write := func(mark string, lines []string) {
			for _, line := range lines {
				body.WriteString(mark + line + "\n")
			}
		}
		at, growth := start, 0
		for _, h := range hunks[:n] {
			write(" ", a[at:h.start])
			write("-", a[h.start:h.end])
			write("+", h.lines)
			at, growth = h.end, growth+len(h.lines)-(h.end-h.start)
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
}

// Hunks returns, in order, what turns the lines a into b. They are those that [Diff] shows.
func Hunks(a, b []string) []Hunk {
	var hunks []Hunk
	for _, h := range diff(a, b) {
		hunks = append(hunks, Hunk{h.start, h.end, h.lines})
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
