package recall

import (
	"cmp"
	"math"
	"slices"
)

// BM25's parameters for a passage, and for a whole note.
const (
	passageK1, passageB = 1.2, 0.6
	noteK1, noteB       = 1.5, 0.75
)

// What one occurrence of a word counts, by where it stands; in the text it is 1.
const (
	propertyCount = 0.5
	headingCount  = 1
	folderCount   = 1
	nameCount     = 3
)

// idf is the weight of a term that holders of total documents hold.
func idf(holders, total int) float32 {
	return float32(math.Log(1 + (float64(total-holders)+0.5)/(float64(holders)+0.5)))
}

// saturate is BM25's worth of count occurrences in a document that is relative
// times as long as the average.
func saturate(count, relative, k1, b float32) float32 {
	return count * (k1 + 1) / (count + k1*(1-b+b*relative))
}

// scoreWords sums BM25 over the terms, for each passage and each whole file.
func (s *search) scoreWords() error {
	text, headings, endings := s.view.Field(fieldText), s.view.Field(fieldHeading), s.view.Field(fieldEnding)
	names, folders := s.view.Field(fieldName), s.view.Field(fieldFolder)
	for i := range s.terms {
		t := &s.terms[i]
		var named []int32
		for _, v := range t.spellings {
			inText := func(number int32, count int) {
				if p := &s.passages.items[number]; s.admitted[number] && v.langs.Has(p.lang) {
					worth := v.share * float32(count)
					if p.flags&isProperties != 0 {
						worth *= propertyCount
					}
					s.words.add(number, worth)
					s.notes.add(p.file, worth)
				}
			}
			if v.ending {
				endings.Postings(v.text, inText)
				continue
			}
			text.Postings(v.text, inText)
			if !s.uses(signals[byTitle].name) {
				continue
			}
			headings.Postings(v.text, func(number int32, _ int) {
				if s.admitted[number] && v.langs.Has(s.passages.items[number].lang) {
					s.words.add(number, v.share*headingCount)
				}
			})
			inName := func(worth float32) func(int32, int) {
				return func(number int32, _ int) {
					if f := s.files.items[^number]; v.langs.Has(f.Lang) && len(f.passages) > 0 && s.admitted[f.passages[0]] {
						s.notes.add(f.number, v.share*worth)
						if v.share == 1 && worth == nameCount {
							named = append(named, f.number)
						}
					}
				}
			}
			names.Postings(v.text, inName(nameCount))
			folders.Postings(v.text, inName(folderCount))
		}
		s.addTermScores(t)
		slices.Sort(named)
		for _, number := range slices.Compact(named) {
			s.titles[number] += t.worth()
		}
	}
	return cmp.Or(text.Err(), headings.Err(), endings.Err(), names.Err(), folders.Err())
}

// addTermScores turns the counts of one term into scores.
func (s *search) addTermScores(t *term) {
	t.idf, t.held = idf(len(s.words.holders), s.stats.passages), len(s.words.holders) > 0
	s.ideal += t.worth()
	perPassage := float32(s.stats.passages) / float32(max(1, s.stats.terms))
	s.words.settle(t.worth(), passageK1, passageB, func(number int32) float32 {
		p := &s.passages.items[number]
		if p.flags&isProperties != 0 { // short by nature, not because they are to the point
			return max(1, float32(p.length)*perPassage)
		}
		return float32(p.length) * perPassage
	})
	perFile := float32(s.stats.files) / float32(max(1, s.stats.terms))
	s.notes.settle(t.weight*idf(len(s.notes.holders), s.stats.files), noteK1, noteB, func(number int32) float32 {
		return float32(s.files.items[number].length) * perFile
	})
}

// settle adds the present term's counts to the scores, and clears them.
func (t *tally) settle(weight, k1, b float32, relativeLength func(int32) float32) {
	for _, number := range t.holders {
		if t.score[number] == 0 {
			t.scored = append(t.scored, number)
		}
		t.score[number] += weight * saturate(t.count[number], relativeLength(number), k1, b)
		t.count[number] = 0
	}
	t.holders = t.holders[:0]
}
