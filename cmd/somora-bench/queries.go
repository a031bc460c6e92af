package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/somora/somora/vault/note"
)

// queryShapes take turns. Each takes a run of words from a note, common words and all.
var queryShapes = []struct {
	format      string
	least, most int
}{
	{"%s", 1, 2},
	{"%s", 2, 4},
	{"%s", 3, 6},
	{"%s", 7, 16},
	{"what did we decide about %s?", 2, 4},
	{"where are my notes on %s?", 2, 5},
	{"how do I use %s?", 2, 6},
	{"is there anything in the vault that explains why %s?", 5, 12},
}

// probeShape is the longest plain run, which a sound index is sure to find.
const probeShape = 3

// drawQueries makes n distinct queries from the prose of the notes: the same ones on every run.
func drawQueries(dir string, notes []string, n int) ([]string, error) {
	r := rand.New(rand.NewPCG(3, 3))
	var queries []string
	seen := map[string]bool{}
	for tries := 0; len(queries) < n; tries++ {
		if len(notes) == 0 || tries > 100*n {
			return nil, fmt.Errorf("the vault has too little prose for %d distinct queries; give a larger one, or lower --queries", n)
		}
		data, err := os.ReadFile(filepath.Join(dir, notes[r.IntN(len(notes))]))
		if err != nil {
			return nil, err
		}
		shape := queryShapes[len(queries)%len(queryShapes)]
		run := drawRun(r, note.Parse(data).Lines, shape.least+r.IntN(shape.most-shape.least+1))
		if run != "" && !seen[run] {
			seen[run] = true
			queries = append(queries, fmt.Sprintf(shape.format, run))
		}
	}
	return queries, nil
}

// drawRun gives consecutive words of a line of prose, or "" if the draw is no
// good. Punctuation is left out, since somora would read some of it as filters.
func drawRun(r *rand.Rand, lines []note.Line, length int) string {
	if len(lines) == 0 {
		return ""
	}
	line := lines[r.IntN(len(lines))]
	words := strings.FieldsFunc(strings.ToLower(line.Text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	if line.Kind != note.Prose || len(words) < length {
		return ""
	}
	words = words[r.IntN(len(words)-length+1):][:length]
	if !slices.ContainsFunc(words, func(w string) bool { return len(w) >= 5 }) {
		return "" // nobody searches for "of the"
	}
	return strings.Join(words, " ")
}
