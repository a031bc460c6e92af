package vault

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// mergeCleanly applies the change from base to changed to now, which also
// descends from base. It is not clean if both changed the same words.
func mergeCleanly(base, changed, now []byte) (merged []byte, clean bool) {
	m := merger{}
	return m.merge(base, changed, now), !m.conflict
}

// mergeKeepingBoth is mergeCleanly for text that must not be lost: where both
// changed the same words it keeps both versions. If continued, now may be a later
// save by the same editor, and a line that it has typed further counts as there.
func mergeKeepingBoth(base, changed, now []byte, continued bool) []byte {
	m := merger{continued: continued}
	return m.merge(base, changed, now)
}

type merger struct {
	base                []string
	continued, conflict bool
	out                 []byte
	newline             string
}

func (m *merger) merge(base, changed, now []byte) []byte {
	switch {
	case bytes.Equal(base, now):
		return changed
	case bytes.Equal(base, changed), bytes.Equal(changed, now):
		return now
	}
	// An editor may have converted every line ending since.
	if m.newline = newlineOf(now); bytes.ContainsRune(now, '\n') && newlineOf(base) != m.newline {
		base, changed = withNewline(base, m.newline), withNewline(changed, m.newline)
	}
	// Whether the text ends in a line break is merged apart from the lines, or
	// adding one after the last would count as a change to that.
	open := unended(now)
	if open == unended(base) {
		open = unended(changed)
	}
	m.mergeLines(m.ended(base), m.ended(changed), m.ended(now))
	if open {
		return bytes.TrimSuffix(bytes.TrimSuffix(m.out, []byte("\n")), []byte("\r"))
	}
	return m.out
}

func unended(text []byte) bool { return len(text) > 0 && text[len(text)-1] != '\n' }

func (m *merger) ended(text []byte) []byte {
	if unended(text) {
		return slices.Concat(text, []byte(m.newline))
	}
	return text
}

func (m *merger) mergeLines(base, changed, now []byte) {
	m.base = lines(base)
	theirs := Hunks(m.base, lines(now))
	hunks := slices.Clone(theirs)
	for _, h := range Hunks(m.base, lines(changed)) {
		if h, needed := m.stillNeeded(h, theirs); needed {
			hunks = append(hunks, h)
		}
	}
	slices.SortStableFunc(hunks, func(a, b Hunk) int { return cmp.Or(a.Start-b.Start, a.End-b.End, a.order()-b.order()) })
	at := 0
	for len(hunks) > 0 {
		start, end, n := hunks[0].Start, hunks[0].End, 1
		for ; n < len(hunks) && hunks[n].Start < end; n++ {
			end = max(end, hunks[n].End)
		}
		m.emit(m.base[at:start])
		if n == 1 {
			m.emit(hunks[0].Lines)
		} else {
			m.overlap(start, end, hunks[:n])
		}
		at, hunks = end, hunks[n:]
	}
	m.emit(m.base[at:])
}

// order puts the change first where both insert at one place: it is the older text.
func (h Hunk) order() int {
	if h.ours {
		return 0
	}
	return 1
}

// stillNeeded cuts from h what the neighbouring hunks of theirs already did, so
// that merging the same change twice does no harm.
func (m *merger) stillNeeded(h Hunk, theirs []Hunk) (Hunk, bool) {
	h.ours = true
	first, _ := slices.BinarySearchFunc(theirs, h.Start, func(t Hunk, start int) int { return t.End - start })
	for _, t := range theirs[first:] {
		if t.Start > h.End {
			break
		}
		n := 0
		for _, line := range t.Lines {
			if n < len(h.Lines) && m.same(h.Lines[n], line) {
				n++
			}
		}
		if n == len(h.Lines) && t.Start <= h.Start && h.End <= t.End && (n > 0 || len(t.Lines) == 0) {
			return h, false
		}
		// Blank lines and fences are alike by chance.
		if strings.ContainsFunc(strings.Join(h.Lines[:n], ""), wordy) {
			h.Lines = h.Lines[n:]
		}
	}
	return h, true
}

func (m *merger) same(ours, theirs string) bool {
	ours, theirs = strings.TrimRight(ours, "\r\n"), strings.TrimRight(theirs, "\r\n")
	return ours == theirs || m.continued && ours != "" && strings.HasPrefix(theirs, ours)
}

// overlap emits the lines from start to end, which both sides changed.
func (m *merger) overlap(start, end int, hunks []Hunk) {
	side := func(ours bool) (text, added []string) {
		at := start
		for _, h := range hunks {
			if h.ours == ours {
				text = append(append(text, m.base[at:h.Start]...), h.Lines...)
				added, at = append(added, h.Lines...), h.End
			}
		}
		return append(text, m.base[at:end]...), added
	}
	ours, oursAdded := side(true)
	theirs, theirsAdded := side(false)
	if text, ok := mergeWords(strings.Join(m.base[start:end], ""), strings.Join(ours, ""), strings.Join(theirs, "")); ok {
		m.emit(lines([]byte(text)))
		return
	}
	m.conflict = m.conflict || len(oursAdded)+len(theirsAdded) > 0
	m.emit(oursAdded)
	m.emit(theirsAdded)
}

// emit never joins a line that ended its file to the next one.
func (m *merger) emit(lines []string) {
	for _, line := range lines {
		if len(m.out) > 0 && m.out[len(m.out)-1] != '\n' {
			m.out = append(m.out, m.newline...)
		}
		m.out = append(m.out, line...)
	}
}

// mergeWords merges two versions of a few lines if each changed one stretch of
// words, and the stretches lie apart or a line break divides them.
func mergeWords(base, a, b string) (string, bool) {
	aStart, aEnd, aText := stretch(base, a)
	bStart, bEnd, bText := stretch(base, b)
	if bEnd <= aStart {
		aStart, aEnd, aText, bStart, bEnd, bText = bStart, bEnd, bText, aStart, aEnd, aText
	}
	divided := strings.HasSuffix(aText, "\n") || strings.HasPrefix(strings.TrimPrefix(bText, "\r"), "\n")
	if aEnd > bStart || aEnd == bStart && !divided {
		return "", false
	}
	return base[:aStart] + aText + base[aEnd:bStart] + bText + base[bEnd:], true
}

// stretch returns the whole words of base that changed has replaced, and with what.
func stretch(base, changed string) (start, end int, text string) {
	for start < min(len(base), len(changed)) && base[start] == changed[start] {
		start++
	}
	for start > 0 && (insideWord(base, start) || insideWord(changed, start)) {
		start--
	}
	tail := 0
	for start+tail < min(len(base), len(changed)) && base[len(base)-1-tail] == changed[len(changed)-1-tail] {
		tail++
	}
	for tail > 0 && (insideWord(base, len(base)-tail) || insideWord(changed, len(changed)-tail)) {
		tail--
	}
	return start, len(base) - tail, changed[start : len(changed)-tail]
}

func insideWord(s string, i int) bool {
	return i > 0 && i < len(s) && (s[i-1] > ' ' && s[i] > ' ' || s[i-1] == '\r' && s[i] == '\n')
}

func wordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func lines(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// newlineOf returns the line ending that most of text has.
func newlineOf(text []byte) string {
	if 2*bytes.Count(text, []byte("\r\n")) > bytes.Count(text, []byte("\n")) {
		return "\r\n"
	}
	return "\n"
}

func withNewline(text []byte, newline string) []byte {
	return []byte(strings.NewReplacer("\r\n", newline, "\n", newline).Replace(string(text)))
}

// sharesLine reports whether two texts have a line of words in common.
func sharesLine(a, b []byte) bool {
	inA := map[string]bool{}
	for _, line := range lines(a) {
		inA[strings.TrimSpace(line)] = strings.ContainsFunc(line, wordy)
	}
	return slices.ContainsFunc(lines(b), func(line string) bool { return inA[strings.TrimSpace(line)] })
}

func joinLines(a, b []byte) []byte {
	m := merger{newline: newlineOf(a)}
	m.emit(lines(a))
	m.emit(lines(b))
	return m.out
}
