package recall

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/somora/somora/recall/vector"
)

const (
	// minPool is how many passages the words and the vectors each put forward.
	minPool = 80
	// reread is how many of the best are read for the places of their words.
	reread = 24
	// logBoost holds the wiki's monthly logs back, which name every subject.
	logBoost = 0.5
	// formBoost holds blank forms back.
	formBoost = 0.1
)

// A candidate is a passage that may become a hit.
type candidate struct {
	*passage
	number   int32
	signals  [signalCount]float32 // weighted
	evidence float32              // their sum, and the boost of its source
	score    float64

	content *content // nil until read
	matches []match
}

func (s *search) candidate(number int32) *candidate {
	return &candidate{passage: &s.passages.items[number], number: number}
}

func (s *search) read(c *candidate) error {
	if c.content != nil {
		return nil
	}
	text, err := s.content(c.number)
	c.content, c.matches = &text, s.matches(text.text, c.lang)
	return err
}

// rank returns the scored candidates, the best first.
func (s *search) rank() ([]*candidate, error) {
	if s.Mode != ModeVectors {
		if err := s.scoreWords(); err != nil {
			return nil, err
		}
	}
	ranked, err := s.gather()
	if err != nil {
		return nil, err
	}
	s.weigh(ranked)
	s.sort(ranked)
	s.weighFeedback(ranked)
	if len(s.terms) > 1 && s.Mode != ModeVectors {
		s.sort(ranked)
		for _, c := range ranked[:min(len(ranked), reread)] {
			if err := s.read(c); err != nil {
				return nil, err
			}
			s.weighProximity(c)
		}
	}
	s.sort(ranked)
	s.score(ranked)
	return ranked, nil
}

func (s *search) sort(candidates []*candidate) {
	slices.SortFunc(candidates, func(a, b *candidate) int {
		if a.evidence != b.evidence {
			return cmp.Compare(b.evidence, a.evidence)
		}
		return cmp.Or(strings.Compare(s.files.items[a.file].Path, s.files.items[b.file].Path), cmp.Compare(a.place, b.place))
	})
}

// boost is the evidence that a file has for its source alone. The configured
// boosts multiply the odds of a hit, against those of one of the user's notes.
func (s *search) boost(f *file) float32 {
	const least = 0.001
	boosts := s.Config.Boosts
	boost := boosts.Vault
	switch f.Source {
	case SourceVault:
		if s.isForm(f) {
			boost *= formBoost
		}
	case SourceMemory:
		boost = boosts.Memory
	case SourceSession:
		boost = boosts.Session
	case SourceWiki:
		if boost = boosts.Wiki; strings.HasPrefix(s.inWiki(f.Path), "logs/") {
			boost = min(boosts.Wiki, boosts.Vault) * logBoost
		}
	}
	return float32(math.Log(max(boost, least)/max(boosts.Vault, least))) / slope
}

// isForm reports whether a file is a template that the query does not ask for. It
// is named for what the notes made from it are about, and says nothing of that.
func (s *search) isForm(f *file) bool {
	return f.Template && !slices.ContainsFunc(s.terms, func(t term) bool {
		return strings.Contains(t.word.Text, "templat") || strings.Contains(t.word.Text, "vorlage")
	})
}

// gather returns the passages that are best by words, by whole notes or by vector.
func (s *search) gather() (candidates []*candidate, err error) {
	add := func(number int32) {
		if s.admitted[number] && !s.chosen[number] {
			s.chosen[number] = true
			candidates = append(candidates, s.candidate(number))
		}
	}
	pool := max(minPool, 2*s.Limit)
	for _, number := range best(s.words.scored, s.words.score, pool) {
		add(number)
	}
	// These keep one long note from filling the pool, and find a note by its name alone.
	for _, number := range best(s.notes.scored, s.notes.score, pool/2) {
		add(slices.MaxFunc(s.files.items[number].passages, func(a, b int32) int { return cmp.Compare(s.words.score[a], s.words.score[b]) }))
	}
	// The best of these are likely to be read anyway, and waiting is time lost.
	for i := 0; i < min(len(candidates), reread) && s.coming != nil && len(s.coming) == 0; i++ {
		if err := s.read(candidates[i]); err != nil {
			return nil, err
		}
	}
	if s.awaitVector(); s.vector != nil {
		s.gatherNearest(pool, add)
	}
	for _, c := range candidates {
		for _, step := range []int32{-1, 1} {
			if number, ok := s.beside(c, step); ok && c.flags&isMessage != 0 && s.uses(signals[byNeighbours].name) {
				add(number)
			}
		}
	}
	return candidates, nil
}

func (s *search) gatherNearest(pool int, add func(int32)) {
	s.probe = s.model.store.Probe(s.vector)
	// The more vectors there are, the more of them a rough comparison mistakes for near.
	exact := 8*pool + s.stats.passages/100
	shortlist := make([]int32, 0, 2*exact)
	s.probe.Shortlist(s.rowsOf, s.distances, exact, func(i int) {
		s.like(int32(i))
		shortlist = append(shortlist, int32(i))
	})
	units := map[unit]bool{}
	for i, number := range best(shortlist, s.cosines, 4*pool) {
		if u := s.passages.items[number].unit(); i < pool || !units[u] && len(units) < pool/2 {
			units[u] = true
			add(number)
		}
	}
}

// best returns the n numbers with the highest scores, the highest first.
func best(numbers []int32, scores []float32, n int) []int32 {
	kept, floor := make([]int32, 0, min(len(numbers), 2*n)), float32(math.Inf(-1))
	trim := func() {
		slices.SortFunc(kept, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
		if len(kept) > n {
			kept, floor = kept[:n], scores[kept[n-1]]
		}
	}
	for _, number := range numbers {
		if scores[number] > floor {
			if kept = append(kept, number); len(kept) == 2*n {
				trim()
			}
		}
	}
	trim()
	return kept
}

// like returns how like the query a passage is, or zero if it has no vector.
func (s *search) like(number int32) float32 {
	if s.cosines[number] == 0 && s.vector != nil && s.rowsOf[number] != vector.None {
		s.cosines[number] = s.model.likeness(s.probe.Dot(s.rowsOf[number]))
	}
	return s.cosines[number]
}

// beside returns the passage that is step places after c in its file.
func (s *search) beside(c *candidate, step int32) (number int32, ok bool) {
	passages := s.files.items[c.file].passages
	if i := int(c.place + step); i >= 0 && i < len(passages) {
		return passages[i], true
	}
	return 0, false
}
