package recall

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/vault/note"
)

const (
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
	return mending(x, func() ([]Hit, error) { return x.recall(ctx, turn) })
}

func (x *Index) recall(ctx context.Context, turn Turn) ([]Hit, error) {
	config := x.Config.AutoInject
	alone, err := x.searchFor(turn)
	if err != nil || config.MaxResults <= 0 || alone.parsed.Text == "" && len(alone.parsed.Filters) == 0 {
		return []Hit{}, err
	}
	said, hits := readMessage(alone.parsed.Text, x.fallback), []Hit{}
	if turn.Search || said.topics > 0 || len(alone.parsed.Filters) > 0 {
		if !turn.Search {
			alone.gauge.doubt = said.doubt()
		}
		alone.embed(ctx)
		if hits, err = alone.run(); err != nil {
			return nil, err
		}
	}
	// A message is searched for both as it stands and in the light of what was
	// said before, so that neither a follow-up nor a change of subject is missed.
	if !turn.Search && said.mayFollowUp() && alone.gauge.chatty < isChat {
		more, err := alone.followUp(ctx, turn, said)
		if err != nil {
			return nil, err
		}
		hits = merge(hits, more)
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
		s.parsed = query.ParseProse(note.Prefix(turn.Text, maxQueryBytes), s.now)
	}
	if config.SkipRepeats {
		s.shown = turn.Shown
	}
	return s, nil
}

// awaitFirstUse waits for the first scan, and briefly for a model that is on
// disk, so that a question gets the same answer just after a start as later.
func (x *Index) awaitFirstUse(ctx context.Context) error {
	if err := x.await(ctx, func() bool { return x.scanned || x.view == nil }); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, modelWait)
	defer cancel()
	_ = x.await(brief, func() bool { return x.modelSettled() || x.download != nil }) // keywords serve meanwhile
	return ctx.Err()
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
