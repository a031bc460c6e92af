package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

const (
	// historyBytes is how much of each earlier message shapes the query.
	historyBytes = 800
	// earlierTerms is how many of their words join the query.
	earlierTerms = 4
	// modelWait is how long a turn waits for a model that is being loaded.
	modelWait = 2 * time.Second
	// bytesPerToken estimates what a hit costs of the budget.
	bytesPerToken = 4
)

// Turn is what automatic recall knows of a conversation.
type Turn struct {
	Agent   string
	Text    string   // the new message
	History []string // the messages before it, the oldest first
	Shown   []string // the keys of hits that the conversation has already seen
	Session string   // the path of its own file, which is not searched

	Search     bool // Text is a search, in which "phrases", -words and [properties] are filters
	PublicOnly bool // leave out what only local providers may see
	Private    bool // Text and History are themselves only for local providers
}

// Recall returns the passages that a turn should be shown, within the budget of
// AutoInject, and none when nothing is relevant. It waits for the first scan.
func (x *Index) Recall(ctx context.Context, turn Turn) ([]Hit, error) {
	if err := x.awaitFirstUse(ctx); err != nil {
		return nil, err
	}
	config := x.Config.AutoInject
	alone, err := x.searchFor(turn)
	if err != nil || config.MaxResults <= 0 || alone.parsed.Text == "" && len(alone.parsed.Filters) == 0 {
		return []Hit{}, err
	}
	followUp := *alone
	alone.embed(ctx)
	hits, err := alone.run()
	if err != nil {
		return nil, err
	}
	// A message is searched for both as it stands and in the light of what was
	// said before, so that neither a follow-up nor a change of subject is missed.
	if followUp.earlier = lastMessages(turn.History, config.QueryTurns-1); followUp.earlier != "" && !turn.Search {
		if followUp.earlierPart = alone.dependence(); followUp.earlierPart > 0 {
			followUp.gauge.chatty = alone.gauge.chatty
			followUp.blend(ctx, alone)
			more, err := followUp.run()
			if err != nil {
				return nil, err
			}
			hits = merge(hits, more)
		}
	}
	return withinBudget(hits[:min(len(hits), alone.Limit)], config.MaxTokens), nil
}

func (x *Index) searchFor(turn Turn) (*search, error) {
	config := x.Config.AutoInject
	q := Query{Agent: turn.Agent, PublicOnly: turn.PublicOnly, Private: turn.Private, Limit: min(max(config.MaxResults, 0), MaxLimit)}
	if turn.Search {
		q.Text = turn.Text
	}
	s, err := x.newSearch(q)
	if err != nil {
		return nil, err
	}
	s.exceptFile, s.exceptAsk, s.minScore = turn.Session, questionHash(turn.Text), config.MinScore
	if turn.Search {
		s.minScore /= 2 // who searches would rather see a doubtful hit than none
	} else {
		s.parsed = query.ParseProse(clip(turn.Text, maxQueryBytes), s.now)
	}
	if config.SkipRepeats {
		s.shown = turn.Shown
	}
	return s, nil
}

// awaitFirstUse waits for the first scan, and briefly for a model that is on
// disk, so that a question gets the same answer just after a start as later.
func (x *Index) awaitFirstUse(ctx context.Context) error {
	if err := x.await(ctx, func() bool { return x.scanned }); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, modelWait)
	defer cancel()
	_ = x.await(brief, func() bool { return x.modelSettled() || x.download != nil }) // keywords serve meanwhile
	return ctx.Err()
}

func lastMessages(history []string, n int) string {
	var recent []string
	for _, text := range history[max(0, len(history)-max(0, n)):] {
		recent = append(recent, clip(text, historyBytes))
	}
	return strings.TrimSpace(strings.Join(recent, "\n"))
}

// dependence says which part of a message's subject lies in the messages before
// it. It is much for "and how much was it?", and none for small talk, for a
// message that says enough itself, or for one in words that the vault never uses.
func (s *search) dependence() float32 {
	const mayBeChat = 0.45
	var terms float32
	for _, t := range s.terms {
		if !isFiller(t.word) {
			terms += t.weight * t.weight // a Chinese word makes about four pieces
		}
	}
	known := s.gauge.known * s.gauge.known
	switch {
	case s.gauge.chatty >= mayBeChat, terms == 0 && !asks(s.parsed.Text), terms > 5, terms > 0 && known < 0.5:
		return 0
	case terms == 0:
		return 0.8
	case terms <= 2:
		return 0.45 * known
	}
	return 0.3 * known
}

// blend gives s the vector of the message alone, moved towards that of the earlier ones.
func (s *search) blend(ctx context.Context, alone *search) {
	if alone.vector == nil {
		return
	}
	mixed := s.vectorOf(ctx, alone.model, s.earlier)
	for i := range mixed {
		mixed[i] = s.earlierPart*mixed[i] + (1-s.earlierPart)*alone.vector[i]
	}
	s.model, s.vector = alone.model, vector.Normalize(mixed)
}

// addEarlierTerms adds the most telling words of the earlier messages.
func (s *search) addEarlierTerms() error {
	if s.earlier == "" {
		return nil
	}
	words := slices.DeleteFunc(lang.Words(nil, s.earlier), isFiller)
	language, _ := lang.Detect(words, s.fallback)
	words, err := s.telling(words, language, 1)
	s.terms = slices.DeleteFunc(s.terms, func(t term) bool { return isFiller(t.word) })
	for _, t := range s.termsOf(words[:min(len(words), earlierTerms)], s.meaningfulIn) {
		t.weight *= s.earlierPart / (1 - s.earlierPart) / earlierTerms
		s.terms = addTerm(s.terms, t)
	}
	return err
}

// merge keeps the better hit for each note or message, the best first.
func merge(a, b []Hit) []Hit {
	all, merged := slices.Concat(a, b), []Hit{}
	slices.SortStableFunc(all, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	for _, h := range all {
		if !slices.ContainsFunc(merged, func(m Hit) bool { return m.Path == h.Path && (h.Source != SourceSession || m.Line == h.Line) }) {
			merged = append(merged, h)
		}
	}
	return merged
}

func withinBudget(hits []Hit, tokens int) []Hit {
	left := tokens * bytesPerToken
	for i := range hits {
		if len(hits[i].Text) > left && i > 0 {
			return hits[:i]
		}
		left -= len(hits[i].Text)
	}
	return hits
}
