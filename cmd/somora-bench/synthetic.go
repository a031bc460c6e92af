package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	topics     = 256
	topicWords = 200
	topicShare = 0.15    // of a note's words come from its topic
	zipfRanks  = 300_000 // those beyond the vocabulary are compounds of two words
	folders    = 16

	// A section of this length is one chunk on both sides: somora does not cut
	// it, and the baseline cannot pack two into its 1,600 characters.
	minSection, maxSection = 810, 1040
	minShortNote           = 150
)

// vocabulary gives the whole words of a WordPiece tokenizer. Their ids follow
// their frequency in English, so the commonest come first.
func vocabulary(tokenizerFile string) ([]string, error) {
	data, err := os.ReadFile(tokenizerFile)
	if err != nil {
		return nil, err
	}
	var tokenizer struct {
		Model struct{ Vocab map[string]int }
	}
	if err := json.Unmarshal(data, &tokenizer); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	ids := tokenizer.Model.Vocab
	maps.DeleteFunc(ids, func(word string, _ int) bool {
		return len(word) < 2 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
	})
	return slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] }), nil
}

// author writes synthetic notes: the same ones on every run.
type author struct {
	rand        *rand.Rand
	words       []string
	common, own *rand.Zipf
}

func newAuthor(words []string) *author {
	r := rand.New(rand.NewPCG(1, 1))
	return &author{r, words, rand.NewZipf(r, 1.1, 2.7, zipfRanks-1), rand.NewZipf(r, 1.1, 2.7, topicWords-1)}
}

// writeVault writes notes of that many sections in all, and gives their paths.
func (a *author) writeVault(dir string, sections int) ([]string, error) {
	var paths []string
	for sections > 0 {
		// Log-normal: half of the notes have four sections or fewer, a few have a hundred.
		n := min(1+int(math.Exp(1.4+1.1*a.rand.NormFloat64())), 100, sections)
		sections -= n
		topic := a.rand.IntN(topics)
		path := fmt.Sprintf("Area %d/%s %d/%s %d.md", topic%folders, a.topicWord(topic, 0), topic, a.title(topic), len(paths))
		if err := writeFile(filepath.Join(dir, path), []byte(a.note(topic, n))); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (a *author) note(topic, sections int) string {
	var b strings.Builder
	least := minSection
	if sections == 1 {
		least = minShortNote
	}
	fmt.Fprintf(&b, "---\ntags: [%s]\n---\n", a.topicWord(topic, 0))
	for range sections {
		fmt.Fprintf(&b, "\n## %s\n%s\n", a.title(topic), a.prose(topic, least+a.rand.IntN(maxSection-least)))
	}
	return b.String()
}

func (a *author) title(topic int) string {
	return capitalise(a.topicWord(topic, int(a.own.Uint64()))) + " " + a.word(topic)
}

// prose gives sentences of at least size bytes, and at most a word more.
func (a *author) prose(topic, size int) string {
	var sentences []string
	for size > 0 {
		var words []string
		for n := 6 + a.rand.IntN(20); n > 0 && size > 0; n-- {
			words = append(words, a.word(topic))
			size -= len(words[len(words)-1]) + 1
		}
		sentences = append(sentences, capitalise(strings.Join(words, " "))+".")
		size--
	}
	return strings.Join(sentences, " ")
}

func (a *author) word(topic int) string {
	if a.rand.Float64() < topicShare {
		return a.topicWord(topic, int(a.own.Uint64()))
	}
	rank, n := int(a.common.Uint64()), len(a.words)
	if rank < n {
		return a.words[rank]
	}
	return a.words[rank%n] + a.words[(rank/n*97)%n]
}

// topicWord picks from all but the commonest twentieth of the vocabulary.
func (a *author) topicWord(topic, rank int) string {
	rare := a.words[len(a.words)/20:]
	return rare[(topic*topicWords+rank)*7919%len(rare)]
}

func capitalise(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
