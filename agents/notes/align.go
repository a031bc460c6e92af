package notes

import (
	"slices"

	"github.com/somora/somora/vault"
)

// align finds each line of before in now, or gives -1 for it, and returns the
// hunks between those that it found. Blank lines are alike by chance, so they
// only follow their neighbours.
func align(before, now []string) (found []int, hunks []vault.Hunk) {
	worded := func(lines []string) (texts []string, at []int) {
		for i, line := range lines {
			if !blank(line) {
				texts, at = append(texts, line), append(at, i)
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

	i, j = 0, 0
	for end, to := range append(slices.Clone(found), len(now)) {
		if to < 0 {
			continue
		}
		if i < end || j < to {
			hunks = append(hunks, vault.Hunk{Start: i, End: end, Lines: now[j:to]})
		}
		i, j = end+1, to+1
	}
	return found, hunks
}
