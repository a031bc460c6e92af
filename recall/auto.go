package recall

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

const (
	// historyBytes is how much of each earlier message shapes the query.
	historyBytes = 800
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
	q := Query{Agent: turn.Agent, PublicOnly: turn.PublicOnly, Limit: min(config.MaxResults, MaxLimit)}
	if turn.Search {
		q.Text = turn.Text
	}
	s, err := x.newSearch(q)
	if err != nil {
		return nil, err
	}
	if !turn.Search {
		s.parsed = query.ParseProse(clip(turn.Text, maxQueryBytes), s.now)
	}
	if config.MaxResults <= 0 || s.parsed.Text == "" && len(s.parsed.Filters) == 0 {
		return []Hit{}, nil
	}
	s.exceptFile, s.exceptAsk, s.minScore = turn.Session, questionHash(turn.Text), config.MinScore
	if s.parsed.Text != "" {
		s.model, s.vector = x.embedQuery(ctx, s.parsed.Text, turn.Private)
	}
	if s.vector != nil {
		s.blendHistory(ctx, turn, config.QueryTurns-1)
	}
	hits, err := s.run()
	if config.SkipRepeats {
		hits = slices.DeleteFunc(hits, func(h Hit) bool { return slices.Contains(turn.Shown, h.Key()) })
	}
	return withinBudget(hits, config.MaxTokens), err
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

// blendHistory moves the query's vector towards the last messages.
func (s *search) blendHistory(ctx context.Context, turn Turn, messages int) {
	var recent []string
	for _, text := range turn.History[max(0, len(turn.History)-max(0, messages)):] {
		recent = append(recent, clip(text, historyBytes))
	}
	if len(recent) == 0 {
		return
	}
	m, before := s.embedQuery(ctx, strings.Join(recent, "\n"), turn.Private)
	if m != s.model {
		return
	}
	for i := range s.vector {
		s.vector[i] += 0.4 * before[i]
	}
	s.vector = vector.Normalize(s.vector)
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
