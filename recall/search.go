package recall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

const (
	defaultLimit = 10
	// MaxLimit is the most hits that one search returns.
	MaxLimit = 1000
	// maxQueryBytes is how much of a query is read.
	maxQueryBytes = 8 << 10
	// embedWait is how long a search waits for its vector before it goes by keywords.
	embedWait = 5 * time.Second
)

// The values of Query.Mode besides the empty one, which uses both.
const (
	ModeKeywords = "keywords"
	ModeVectors  = "vectors"
)

// Query is a search.
type Query struct {
	Text   string // words and filters; filters alone list notes, the newest first
	Like   string // a note, by ref, path or name, whose relatives are wanted
	Agent  string // whose memory and sessions are searched too
	Source string // one of the sources; empty or "all" for every one
	Mode   string
	Limit  int

	AllPassages bool     // more than one hit for a note
	Explain     bool     // fill in Hit.Explain
	PublicOnly  bool     // leave out what only local providers may see
	Private     bool     // Text is itself only for local providers
	Without     []string // names of signals to rank without, to measure their worth
}

func (q *Query) check() error {
	sources := []string{"", "all", SourceWiki, SourceVault, SourceMemory, SourceSession}
	switch {
	case !slices.Contains(sources, q.Source):
		return fmt.Errorf("%w: there is no source %q; use one of %s", ErrBadQuery, q.Source, strings.Join(sources[1:], ", "))
	case !slices.Contains([]string{"", "both", "hybrid", ModeKeywords, ModeVectors}, q.Mode):
		return fmt.Errorf("%w: there is no mode %q; use %s or %s, or none for both", ErrBadQuery, q.Mode, ModeKeywords, ModeVectors)
	case q.Limit < 0 || q.Limit > MaxLimit:
		return fmt.Errorf("%w: the limit must be between 1 and %d", ErrBadQuery, MaxLimit)
	case q.Limit == 0:
		q.Limit = defaultLimit
	}
	for _, name := range q.Without {
		if !slices.Contains(SignalNames(), name) {
			return fmt.Errorf("%w: there is no signal %q; use one of %s", ErrBadQuery, name, strings.Join(SignalNames(), ", "))
		}
	}
	return nil
}

// Search returns the best hits for q, the best first. It answers from what is
// indexed so far.
func (x *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	if strings.TrimSpace(q.Text+q.Like) == "" {
		return nil, fmt.Errorf("%w: the query is empty; give words, or a filter such as tag:house", ErrBadQuery)
	}
	s, err := x.newSearch(q)
	if err != nil {
		return nil, err
	}
	if s.parsed.Text != "" && q.Mode != ModeKeywords {
		s.model, s.vector = x.embedQuery(ctx, s.parsed.Text, q.Private)
	}
	return s.run()
}

// A search is one query on its way through the index.
type search struct {
	*Index
	*scratch
	stemmer
	Query
	parsed query.Query
	now    time.Time

	model  *model
	vector []float32 // nil: rank by keywords alone

	// Automatic recall narrows a search with these.
	exceptFile string
	exceptAsk  uint32
	minScore   float64
	shown      []string
	// earlier is what was said before the query, and counts for a part of it.
	earlier     string
	earlierPart float32

	gauge gauge

	terms []term
	stats stats
	ideal float32 // the summed weight of the terms
	// perWords and perNote put the scores of passages and of notes on the scale of a signal.
	perWords, perNote float32

	wanted [lang.Count]*wanted
	buffer []lang.Word
	probe  vector.Probe
}

func (x *Index) newSearch(q Query) (*search, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	s := &search{Index: x, Query: q, now: time.Now()}
	var err error
	if s.parsed, err = query.Parse(clip(q.Text, maxQueryBytes), s.now); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	return s, nil
}

// embedQuery returns the vector of text and the model that made it, or nothing
// if there is none to be had. A private text goes to no remote model.
func (x *Index) embedQuery(ctx context.Context, text string, private bool) (*model, []float32) {
	x.mu.RLock()
	m := x.model
	x.mu.RUnlock()
	if m == nil || private && m.info.Remote {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, embedWait)
	defer cancel()
	v, err := m.Query(ctx, text)
	if err != nil {
		x.Log.Warn("searching by keywords alone", "cause", err)
		return nil, nil
	}
	return m, v
}

func (s *search) run() ([]Hit, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.view == nil {
		return nil, errClosed
	}
	if s.model != s.Index.model {
		s.vector = nil // the model has just been replaced
	}
	s.scratch = newScratch(len(s.passages.items), len(s.files.items))
	defer scratches.Put(s.scratch)
	if s.Like != "" {
		if err := s.imitate(); err != nil {
			return nil, err
		}
	} else {
		s.terms = s.queryTerms(s.parsed.Text)
	}
	if err := s.addEarlierTerms(); err != nil {
		return nil, err
	}
	if s.vector != nil && s.earlier == "" && s.Like == "" {
		s.gauge.chatty = s.model.chattiness(s.vector)
	}
	if err := s.admit(); err != nil {
		return nil, err
	}
	if s.parsed.Text == "" && s.Like == "" {
		return s.hits(s.newest())
	}
	ranked, err := s.rank()
	if err != nil {
		return nil, err
	}
	return s.hits(ranked)
}
