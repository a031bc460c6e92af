package recall

import (
	"cmp"
	"slices"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
)

const (
	// likePassages is how much of a note stands for it.
	likePassages = 20
	// likeTerms is how many of its most telling words are searched for.
	likeTerms = 20
)

// imitate makes the query out of the note that Like names: the mean of its
// vectors, and the words that are frequent in it and rare elsewhere.
func (s *search) imitate() error {
	source := s.Source
	s.Source = "" // the note itself may be of another source
	f, err := s.find(s.Like)
	if s.Source = source; err != nil {
		return err
	}
	s.exceptFile = f.Path
	s.awaitVector()
	if s.model = s.Index.model; s.model != nil && s.Mode != ModeKeywords && s.vector == nil {
		s.vector = make([]float32, s.model.info.Dims)
	}
	words := lang.Words(nil, f.title())
	for _, number := range f.passages[:min(len(f.passages), likePassages)] {
		if s.PublicOnly && s.isPrivate(&s.passages.items[number]) {
			continue
		}
		c, err := s.content(number)
		if err != nil {
			return err
		}
		words = lang.Words(words, c.heading()+"\n"+c.text)
		if row := s.rows[number]; s.vector != nil && row != vector.None {
			s.model.store.AddTo(s.vector, row, 1)
		}
	}
	s.vector = vector.Normalize(s.vector)
	words, err = s.telling(words, f.Lang, 2) // the note itself is one holder
	s.terms = s.termsOf(append(lang.Words(nil, s.parsed.Text), words[:min(len(words), likeTerms)]...), s.meaningfulIn)
	return err
}

// telling returns the different words that at least so many passages hold, with
// those first that are frequent among words and rare in the vault.
func (s *search) telling(words []lang.Word, l lang.Lang, atLeast int) ([]lang.Word, error) {
	worth := map[string]float32{}
	words = slices.DeleteFunc(words, func(w lang.Word) bool {
		worth[s.stem(l, w)]++
		return worth[s.stem(l, w)] > 1 || lang.StopIn(w.Text).Has(l)
	})
	text := s.view.Field(fieldText)
	for _, w := range words {
		stem := s.stem(l, w)
		holders := text.Count(stem)
		worth[stem] = saturate(worth[stem], 1, passageK1, 0) * idf(min(holders, s.passages.live()), s.passages.live())
		if holders < atLeast {
			worth[stem] = 0
		}
	}
	words = slices.DeleteFunc(words, func(w lang.Word) bool { return worth[s.stem(l, w)] == 0 })
	slices.SortStableFunc(words, func(a, b lang.Word) int { return cmp.Compare(worth[s.stem(l, b)], worth[s.stem(l, a)]) })
	return words, text.Err()
}
