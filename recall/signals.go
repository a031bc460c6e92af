package recall

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

// A signal is one kind of evidence that a passage answers a query. Most lie
// between 0 and 1. A passage's evidence is their weighted sum.
type signal int

const (
	byMeaning    signal = iota // its vector is like the query's
	byWords                    // it holds the query's words
	byNote                     // its whole note or session does
	byTitle                    // its note's name or an alias does
	byLead                     // its note opens on the subject
	byFeedback                 // it is like the best passages
	byProximity                // the words stand close together
	byDate                     // it is from the time that the query names
	byNeighbours               // the messages around it match
	bySubstance                // it is a message that tells, not one that asks or nods
	signalCount
)

var signals = [signalCount]struct {
	name   string
	weight float32
}{
	{"meaning", 8},
	{"words", 2.6},
	{"note", 1.8},
	{"title", 6},
	{"lead", 2},
	{"feedback", 2.5},
	{"proximity", 1.7},
	{"date", 4.5},
	{"neighbours", 2},
	{"substance", 1.1},
}

// compounds widens the query's words instead of being summed.
const compounds = "compounds"

// SignalNames lists what [Query.Without] may name.
func SignalNames() []string {
	names := []string{compounds}
	for _, s := range signals[byNote:] { // Query.Mode turns the first two off
		names = append(names, s.name)
	}
	return names
}

func (s *search) uses(name string) bool { return !slices.Contains(s.Without, name) }

// set records one signal of c, in place of its last value.
func (s *search) set(c *candidate, which signal, value float32) {
	if s.uses(signals[which].name) {
		value *= signals[which].weight
		c.evidence += value - c.signals[which]
		c.signals[which] = value
	}
}

// weigh records the signals that need neither the text nor a first ranking.
func (s *search) weigh(candidates []*candidate) {
	// A word score counts partly against the best one found, and partly against
	// one that would match every word.
	var words, notes, nearest float32
	for _, c := range candidates {
		words, notes = max(words, s.words.score[c.number]), max(notes, s.notes.score[c.file])
		nearest = max(nearest, s.like(c.number))
	}
	s.perWords, s.perNote = perMean(words, s.ideal), perMean(notes, s.ideal)
	strongest := map[int32]float32{} // by session
	for _, c := range candidates {
		if c.flags&isMessage != 0 {
			strongest[c.file] = max(strongest[c.file], s.words.score[c.number])
		}
	}
	period, dated := query.Mentioned(s.parsed.Text, s.now)
	for _, c := range candidates {
		f := s.files.items[c.file]
		meaning, opening := s.like(c.number), s.like(f.passages[0])
		switch {
		case s.rowsOf[c.number] != vector.None:
		case c.key == vector.Key{}:
			meaning = opening // properties have no vector of their own
		case words > 0:
			meaning = nearest * s.words.score[c.number] / words // a guess, until it has been embedded
		}
		s.set(c, byMeaning, meaning)
		s.set(c, byWords, s.words.score[c.number]*s.perWords)
		whole := s.notes.score[c.file] * s.perNote
		if c.flags&isMessage != 0 {
			// A session is long and rambles, so its best message tells as much as its sum.
			s.set(c, byNote, 1.3*whole+strongest[c.file]*s.perWords-0.7)
			s.weighMessage(c)
		} else {
			s.set(c, byNote, whole)
			if !s.isForm(f) {
				s.set(c, byTitle, s.share(s.titles[c.file]))
			}
			if s.rowsOf[c.number] != vector.None && s.rowsOf[f.passages[0]] != vector.None {
				s.set(c, byLead, opening-meaning)
			}
		}
		if when := max(c.time, f.Date); dated && when != 0 {
			s.set(c, byDate, closeness(period, time.Unix(when, 0)))
		}
	}
}

// perMean returns one over the geometric mean of a and b, or zero.
func perMean(a, b float32) float32 {
	if a*b <= 0 {
		return 0
	}
	return 1 / float32(math.Sqrt(float64(a*b)))
}

// closeness is 1 within the period, and fades over the weeks after it, when
// people still write about it.
func closeness(period query.Period, t time.Time) float32 {
	const afterwards, fadeDays = 0.6, 7
	switch period = period.Around(t); {
	case t.Before(period.From):
		return 0
	case t.Before(period.To):
		return 1
	}
	return afterwards * float32(math.Exp(-t.Sub(period.To).Hours()/24/fadeDays))
}

// weighMessage reads a message in its conversation, where an answer seldom
// repeats the words of its question.
func (s *search) weighMessage(c *candidate) {
	const (
		answering, nearby = 1.5, 0.7
		usual, ample      = 25, 80 // lengths, in terms
		asking            = 0.7
	)
	var around float32
	if before, ok := s.beside(c, -1); ok {
		if s.rowsOf[before] != vector.None && s.rowsOf[c.number] != vector.None {
			around = s.like(before) - s.like(c.number)
		}
		if s.passages.items[before].flags&isQuestion != 0 {
			around += answering * s.words.score[before] * s.perWords
		}
	}
	for _, step := range []int32{-2, 2} { // the same speaker
		if other, ok := s.beside(c, step); ok {
			around += nearby * s.words.score[other] * s.perWords
		}
	}
	s.set(c, byNeighbours, around)

	substance := float32(math.Log(float64(1+min(c.length, ample)) / usual))
	if c.flags&isQuestion != 0 {
		substance -= asking
	}
	s.set(c, bySubstance, substance)
}

// weighFeedback favours the notes that are like the best few.
func (s *search) weighFeedback(ranked []*candidate) {
	const (
		examples = 3
		usual    = 0.7 // what a good hit gets, so that notes gain nothing on messages
	)
	if s.vector == nil {
		return
	}
	sum := make([]float32, len(s.vector))
	for _, c := range ranked[:min(len(ranked), examples)] {
		if row := s.rowsOf[c.number]; row != vector.None {
			s.model.store.AddTo(sum, row, 1)
		}
	}
	if vector.Normalize(sum) == nil {
		return
	}
	probe := s.model.store.Probe(sum)
	for _, c := range ranked {
		if row := s.rowsOf[c.number]; row != vector.None && c.flags&isMessage == 0 {
			s.set(c, byFeedback, s.model.likeness(probe.Dot(row))-usual)
		}
	}
}

// weighProximity sums, over pairs of terms, how close they come to each other.
func (s *search) weighProximity(c *candidate) {
	var sum float32
	closest := map[[2]int]float32{}
	for i := 1; i < len(c.matches); i++ {
		a, b := c.matches[i-1], c.matches[i]
		pair, near := [2]int{min(a.term, b.term), max(a.term, b.term)}, 1/float32(max(1, b.at-a.at))
		if a.term != b.term && near > closest[pair] {
			sum += (near - closest[pair]) * min(s.terms[a.term].worth(), s.terms[b.term].worth())
			closest[pair] = near
		}
	}
	s.set(c, byProximity, sum*s.perWords)
}

// Signal is one reason for a hit's rank. A hit's values add up to its evidence.
type Signal struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Detail string  `json:"detail,omitempty"`
}

func (s *search) explain(c *candidate) (all []Signal) {
	add := func(name string, value float32, detail string) {
		if rounded := math.Round(float64(value)*100) / 100; rounded != 0 {
			all = append(all, Signal{name, rounded, detail})
		}
	}
	for which, value := range c.signals {
		add(signals[which].name, value, s.detail(c, signal(which)))
	}
	add("source", s.boost(s.files.items[c.file]), s.files.items[c.file].Source)
	slices.SortStableFunc(all, func(a, b Signal) int { return int(100 * (b.Value - a.Value)) })
	return all
}

func (s *search) detail(c *candidate, which signal) string {
	switch which {
	case byMeaning:
		return fmt.Sprintf("likeness %.2f", c.signals[byMeaning]/signals[byMeaning].weight)
	case byWords:
		var words []string
		for _, m := range c.matches {
			if word := strings.ToLower(c.content.text[m.start:m.end]); !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
		return strings.Join(words, ", ")
	case byTitle:
		return s.files.items[c.file].title()
	case byDate:
		return time.Unix(max(c.time, s.files.items[c.file].Date), 0).Format(time.DateOnly)
	}
	return ""
}
