package vault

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
