package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

const saves = 21

// The benchmark types only into notes of its own, in this folder of the copy.
const scratch = "Benchmark/"

// timeSaves writes in place, as Obsidian does, and times each save until its
// effect shows. The uneven pause keeps saves out of step with any timer.
func timeSaves(ctx context.Context, ours *server, what string, next func(i int) (file, text string, shows func() (bool, error))) (time.Duration, error) {
	var times []time.Duration
	for i := range saves {
		if err := pause(ctx, time.Duration(400+i*137%300)*time.Millisecond); err != nil {
			return 0, err
		}
		file, text, shows := next(i)
		begun := time.Now()
		if err := writeFile(file, []byte(text)); err != nil {
			return 0, err
		}
		if err := ours.await(what, time.Minute, shows); err != nil {
			return 0, err
		}
		times = append(times, time.Since(begun))
	}
	return median(times), nil
}

// save adds a line with a new word to a note, and waits until a search for the word finds it.
func (s *speed) save(ctx context.Context, ours *server, vault *vaultCopy) error {
	const path = scratch + "Journal.md"
	r := rand.New(rand.NewPCG(4, 4))
	text := "# Journal\n\n" + strings.Repeat("An ordinary day, with a walk before lunch and some reading after it.\n\n", 30)
	took, err := timeSaves(ctx, ours, "a saved word is searchable", func(int) (string, string, func() (bool, error)) {
		word := newWord(r)
		text += "The word of the day is " + word + ".\n\n"
		return vault.abs(path), text, func() (bool, error) {
			// By keyword, because vectors could bring up the note before it holds the word.
			hits, err := ours.search(ctx, defaultAgent, word, "keywords")
			return slices.ContainsFunc(hits, func(h hit) bool { return h.Path == path }), err
		}
	})
	if err == nil {
		s.times("Save until searchable, median", took, 0, target{within: 150 * time.Millisecond})
	}
	return err
}

// request saves a request in a new note, and waits for an answer that cites the right note.
func (s *speed) request(ctx context.Context, ours *server, vault *vaultCopy) error {
	const source = scratch + "Boiler"
	decision := "# Decision\n\nWe decided to replace the boiler before winter. The plumber's quote was 4,200 €.\n"
	if err := writeFile(vault.abs(source+".md"), []byte(decision)); err != nil {
		return err
	}
	took, err := timeSaves(ctx, ours, "a request is answered", func(i int) (string, string, func() (bool, error)) {
		file := vault.abs(fmt.Sprintf("%sQuestion %d.md", scratch, i))
		return file, fmt.Sprintf("@somora what did we decide about the boiler in flat %d? >>\n", i), func() (bool, error) {
			data, err := os.ReadFile(file)
			_, answer, _ := strings.Cut(string(data), "> [!somora]")
			return strings.Contains(answer, "[["+source), err
		}
	})
	if err == nil {
		s.times("Save of a request until the answer is in the note, median", took, 0, target{within: 500 * time.Millisecond})
	}
	return err
}

// newWord gives a word that no vault holds.
func newWord(r *rand.Rand) string {
	word := make([]byte, 12)
	for i := range word {
		word[i] = byte('a' + r.IntN(26))
	}
	return string(word)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
