package notes

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/vault"
)

// align finds each line of before in now, or gives -1 for it, and returns the
// hunks between those that it found. Blank lines are alike by chance, so they
// only follow their neighbours, or pair off where a gap has as many on each side.
func align(before, now []string, gist func(string) string) (found []int, hunks []vault.Hunk) {
	worded := func(lines []string) (texts []string, at []int) {
		for i, line := range lines {
			if !blank(line) {
				texts, at = append(texts, gist(line)), append(at, i)
			}
		}
		return texts, at
	}
	a, inBefore := worded(before)
	b, inNow := worded(now)
	found = slices.Repeat([]int{-1}, len(before))
	taken := make([]bool, len(now))
	i, j := 0, 0
	for _, h := range append(vault.Hunks(a, b), vault.Hunk{Start: len(a), End: len(a)}) {
		for ; i < h.Start; i, j = i+1, j+1 {
			found[inBefore[i]], taken[inNow[j]] = inNow[j], true
		}
		i, j = h.End, j+len(h.Lines)
	}
	follow := func(i, j int) {
		if found[i] < 0 && blank(before[i]) && j >= 0 && j < len(now) && !taken[j] && blank(now[j]) {
			found[i], taken[j] = j, true
		}
	}
	for i := range before {
		if i == 0 {
			follow(0, 0)
		} else if found[i-1] >= 0 {
			follow(i, found[i-1]+1)
		}
	}
	for i := len(before) - 2; i >= 0; i-- {
		follow(i, found[i+1]-1)
	}
	gaps(found, len(now), func(i, end, j, to int) {
		if a, b := blanks(before, i, end), blanks(now, j, to); len(a) == len(b) {
			for k, line := range a {
				found[line] = b[k]
			}
		}
	})
	gaps(found, len(now), func(i, end, j, to int) { hunks = append(hunks, vault.Hunk{Start: i, End: end, Lines: now[j:to]}) })
	return found, hunks
}

// gaps visits the ranges of both texts that lie between the lines found.
func gaps(found []int, lines int, visit func(i, end, j, to int)) {
	i, j := 0, 0
	for end, to := range append(slices.Clone(found), lines) {
		if to < 0 {
			continue
		}
		if i < end || j < to {
			visit(i, end, j, to)
		}
		i, j = end+1, to+1
	}
}

func blanks(lines []string, from, to int) (at []int) {
	for i := from; i < to; i++ {
		if blank(lines[i]) {
			at = append(at, i)
		}
	}
	return at
}

// seen reduces a line to what a reader of the diff can see of it, and a linter leaves alone.
func seen(line string) string {
	return norm.NFC.String(strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t"))
}

// asWritten returns the passage of text that a model means by old: it types a
// plain space for a no-break one, and straight quotes for curly ones.
func asWritten(text, old string) string {
	if strings.Contains(text, old) {
		return old
	}
	pattern := strings.NewReplacer(" ", `[ \x{a0}\x{202f}]`, "'", "['‘’‚]", `"`, `["“”„]`).Replace(regexp.QuoteMeta(old))
	if alike, err := regexp.Compile(pattern); err == nil {
		if found := alike.FindAllString(text, 2); len(found) == 1 {
			return found[0]
		}
	}
	return old
}
