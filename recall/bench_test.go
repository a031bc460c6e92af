package recall

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// prose returns n words, of which a few are as common as in real text.
func prose(words *rand.Zipf, n int) string {
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, "w%xa ", words.Uint64())
	}
	return text.String()
}

func newWords() *rand.Zipf { return rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 10, 50_000) }

func BenchmarkSearch(b *testing.B) {
	for _, passages := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(passages), func(b *testing.B) {
			words, notes := newWords(), files{}
			for i := range passages {
				notes[fmt.Sprint(i/10, ".md")] += "## " + prose(words, 2) + "\n\n" + prose(words, 80) + "\n\n"
			}
			f := newFixture(b, notes)
			for b.Loop() {
				f.search(Query{Text: prose(words, 6)})
			}
		})
	}
}

// The cost of a new row must not grow with the session.
func BenchmarkAppendToSession(b *testing.B) {
	for _, rows := range []int{10, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			words, messages := newWords(), make([]string, rows)
			for i := range messages {
				messages[i] = prose(words, 20)
			}
			f := newFixture(b, files{mainSession: talk(messages...)}, keywordsOnly)
			file, err := os.OpenFile(f.abs(mainSession), os.O_APPEND|os.O_WRONLY, 0)
			f.must(err)
			for b.Loop() {
				_, err := file.WriteString(talk(prose(words, 20)))
				f.must(err)
				f.sync()
			}
			f.must(file.Close())
		})
	}
}
