package recall

import (
	"context"
	"slices"
	"strings"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault/note"
)

const (
	// historyBytes is how much of each earlier message is read for the subject.
	historyBytes = 400
	// subjectTerms is how many of their words are searched for.
	subjectTerms = 16
	// subjectWorth is how many of a follow-up's own words these count for, together.
	subjectWorth = 2
)

// A subject is what the vault has on the messages before a follow-up.
type subject struct {
	terms []term
	paths map[string]bool // the files that may be about it
	odds  float64         // that there is one
	// shared says that the follow-up does not refer to it, so only the files that
	// also hold the follow-up's words count.
	shared bool
}

// followUp searches for the earlier messages, and then among their notes for
// what the new one asks. s is the search for that one alone.
func (s *search) followUp(ctx context.Context, turn Turn, said message) ([]Hit, error) {
	earlier := lastMessages(turn.History, s.Config.AutoInject.QueryTurns-1)
	if readMessage(earlier, s.fallback).topics == 0 {
		return nil, nil
	}
	before, err := s.searchFor(turn)
	if err != nil {
		return nil, err
	}
	both := *before
	before.parsed.Text, before.mostTerms, before.found = earlier, subjectTerms, map[string]bool{}
	before.embed(ctx)
	hits, err := before.run()
	if err != nil || said.topics == 0 || !before.speaks() {
		return hits, err
	}
	// Its hits explain the message better than those for its words alone.
	const lead = 0.1
	both.subject = &subject{terms: before.terms, paths: before.found, odds: max(before.odds, s.odds) + lead}
	both.subject.shared = !said.refers
	if s.vector != nil && before.vector != nil && s.model == before.model {
		mixed := slices.Clone(s.vector)
		for i, v := range before.vector {
			mixed[i] += v
		}
		both.model, both.vector = s.model, vector.Normalize(mixed)
	}
	return both.run()
}

func lastMessages(history []string, n int) string {
	var recent []string
	for _, text := range history[max(0, len(history)-max(0, n)):] {
		recent = append(recent, note.Prefix(text, historyBytes))
	}
	return strings.TrimSpace(strings.Join(recent, "\n"))
}

// addSubject adds the subject's words to those of a follow-up, and puts the
// files aside that are not about it.
func (s *search) addSubject() error {
	if s.subject == nil {
		return nil
	}
	s.terms = slices.DeleteFunc(s.terms, func(t term) bool { return roles()[t.word.Text] != 0 })
	held := map[int32]int{} // by file: how many of the follow-up's words
	for _, t := range s.terms {
		passages, err := s.holding([]lang.Word{t.word})
		if err != nil {
			return err
		}
		var holders []int32
		for number, holds := range passages {
			if holds != 0 {
				holders = append(holders, s.passages.items[number].file)
			}
		}
		slices.Sort(holders)
		for _, file := range slices.Compact(holders) {
			held[file]++
		}
	}
	var kept []int32
	for path := range s.subject.paths {
		if f := s.byPath[path]; f != nil && (!s.subject.shared || held[f.number] >= len(s.terms)) {
			kept = append(kept, f.passages...)
		}
	}
	kept = slices.DeleteFunc(kept, func(number int32) bool { return !s.admitted[number] })
	clear(s.admitted)
	fill(s.rowsOf, vector.None)
	for _, number := range kept {
		s.mark(number, true)
	}
	for _, t := range s.subject.terms {
		t.weight *= min(1, subjectWorth/float32(len(s.subject.terms)))
		s.terms = addTerm(s.terms, t)
	}
	return nil
}
