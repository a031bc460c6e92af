package recall

import "math"

// Evidence orders the candidates of one query, but does not say whether even
// the first is any good. That is judged here, as the logarithm of the odds that
// the vault holds an answer, from measures that mean the same for every query
// and every model. The weights are those of a logistic regression on judged
// queries, off-topic questions and small talk; docs/benchmarks.md has the result.

// A gauge is what the judgement rests on. Shares are of the query's words, by
// their worth.
type gauge struct {
	likeness float32 // of the query and the best passages
	covered  float32 // the share that these passages hold
	titled   float32 // the share that their notes' names hold
	known    float32 // the share that the vault holds anywhere
	filler   float32 // the share, by count, that small talk is made of
	chatty   float32 // the likeness of the query and small talk
	doubt    float32 // what the form of a message takes from the odds
}

const (
	// slope turns a lead in evidence into one in odds.
	slope = 0.8
	// surest bounds the odds, so that a perfect hit does not lift weak ones with it.
	surest = 3.5
	// even puts a query that is as likely to have an answer as not at the default MinScore.
	even = -0.62
	// isChat is the likeness to small talk from which a message is taken for it.
	isChat = 0.6
)

// score gives each candidate its source's boost, and a score from 0 to 1. A boost
// changes which hit is first, not how good the first one is.
func (s *search) score(ranked []*candidate) {
	s.measure(ranked)
	for _, c := range ranked {
		c.evidence += s.boost(s.files.items[c.file])
	}
	s.sort(ranked)
	if s.odds = even + surest*math.Tanh(float64(s.judge())/surest); s.subject != nil {
		s.odds = s.subject.odds
	}
	for _, c := range ranked {
		c.score = 1 / (1 + math.Exp(slope*float64(ranked[0].evidence-c.evidence)-s.odds))
		if s.found != nil && c.score >= s.minScore/4 {
			s.found[s.files.items[c.file].Path] = true
		}
	}
}

// speaks reports whether the first hit has the least score that is shown.
func (s *search) speaks() bool { return 1/(1+math.Exp(-s.odds)) >= s.minScore }

func (s *search) judge() float32 {
	g := s.gauge
	// The larger the vault, the better its best match for anything at all.
	size := func(least int) float32 {
		return float32(math.Sqrt(math.Log(float64(min(max(s.stats.passages, least), 30_000)))))
	}
	odds := 8.8 + 13.6*g.likeness + 4.7*g.known + 10.3*g.titled - 7.8*g.chatty - 2.7*g.filler - 5.8*size(128)
	if s.vector == nil || g.likeness == 0 {
		terms := float32(math.Log1p(float64(min(len(s.terms), 12))))
		odds = 8.9 + 2.4*g.covered*g.covered + 5.3*g.known + 9.2*g.titled + 4*terms - 4.1*g.filler - 7.3*size(64)
		// If most of the words are new to the vault, the rest match by chance, unless they name a note.
		odds -= 10 * max(0, 0.6-g.known-g.titled)
	}
	// A passage that holds every word of the query is a hit, whatever the model thinks.
	if g.covered > 0.9 && g.known > 0.99 && g.filler == 0 && g.doubt == 0 && g.chatty < isChat {
		return max(odds, 1)
	}
	return odds - g.doubt
}

// measure fills in the gauge from the terms and the best candidates.
func (s *search) measure(ranked []*candidate) {
	const judged = 3
	g := &s.gauge
	if s.vector != nil && s.Like == "" {
		g.chatty = s.model.chattiness(s.vector)
	}
	for _, c := range ranked[:min(len(ranked), judged)] {
		g.likeness = max(g.likeness, s.like(c.number))
		g.covered = max(g.covered, min(1, s.share(s.words.score[c.number])))
		g.titled = max(g.titled, s.share(s.titles[c.file]))
	}
	for _, t := range s.terms {
		if t.held {
			g.known += s.share(t.worth())
		}
		if isFiller(t.word) {
			g.filler += 1 / float32(len(s.terms))
		}
	}
}

// share returns which part of the query's words a sum of their worth is.
func (s *search) share(worth float32) float32 {
	if s.ideal == 0 {
		return 0
	}
	return worth / s.ideal
}
