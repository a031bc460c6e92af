package recall

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault/note"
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
	AllAgents   bool     // the memory and sessions of every agent, for the user's own eyes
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
	if q.Mode == ModeVectors {
		if status := x.Status(); status.Vectors == VectorsOff {
			return nil, fmt.Errorf("%w: there are no vectors to search (%s); leave the mode out", ErrBadQuery, status.Reason)
		}
	}
	return mending(x, func() ([]Hit, error) {
		s, err := x.newSearch(q)
		if err != nil {
			return nil, err
		}
		if asks(q.Text) && q.Source != SourceSession { // having asked it before is no answer
			s.exceptAsk = questionHash(q.Text)
		}
		s.embed(ctx)
		return s.run()
	})
}

// A search is one query on its way through the index.
type search struct {
	*Index
	*scratch
	Query
	parsed query.Query
	now    time.Time

	model  *model
	coming chan []float32
	vector []float32 // nil: rank by keywords alone

	// Automatic recall narrows a search with these.
	exceptFile string
	exceptAsk  uint32
	minScore   float64
	shown      []string
	mostTerms  int
	subject    *subject        // of a follow-up
	found      map[string]bool // if not nil, gets the paths of all that come near to being hits

	gauge gauge
	odds  float64 // their logarithm, that the first hit is one

	terms []term
	stats stats
	ideal float32 // the summed weight of the terms
	// perWords and perNote put the scores of passages and of notes on the scale of a signal.
	perWords, perNote float32

	wanted [lang.Count]*wanted
	probe  vector.Probe
}

func (x *Index) newSearch(q Query) (*search, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	s := &search{Index: x, Query: q, now: time.Now(), mostTerms: maxTerms, odds: math.Inf(-1)}
	var err error
	if s.parsed, err = query.Parse(note.Prefix(q.Text, maxQueryBytes), s.now); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuery, err)
	}
	return s, nil
}

// embed starts to make the query's vector, which rank waits for once it has
// scored the words. A private text goes to no remote model.
func (s *search) embed(ctx context.Context) {
	s.Load()
	s.mu.RLock()
	m := s.Index.model
	s.mu.RUnlock()
	if m == nil || s.parsed.Text == "" || s.Mode == ModeKeywords || s.Private && m.info.Remote {
		return
	}
	s.model, s.coming = m, make(chan []float32, 1)
	work := func() { s.coming <- s.vectorOf(ctx, m, s.parsed.Text) }
	if m.info.Runtime == "onnxruntime" {
		go work()
	} else {
		work() // too slow to wait for with the index locked
	}
}

// awaitVector takes what embed has made.
func (s *search) awaitVector() {
	if s.coming != nil && s.vector == nil {
		s.vector = <-s.coming
	}
	if s.coming = nil; s.model != s.Index.model {
		s.vector = nil // the model has just been replaced
	}
}

func (x *Index) vectorOf(ctx context.Context, m *model, text string) []float32 {
	ctx, cancel := context.WithTimeout(ctx, embedWait)
	defer cancel()
	v, err := m.Query(ctx, text)
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			x.Log.Warn("searching by keywords alone", "cause", err)
		}
		return nil
	}
	return v
}

func (s *search) run() ([]Hit, error) { return reading(s.Index, s.answer) }

func (s *search) answer() ([]Hit, error) {
	s.scratch = newScratch(len(s.passages.items), len(s.files.items))
	defer scratches.Put(s.scratch)
	if s.Like != "" {
		if err := s.imitate(); err != nil {
			return nil, err
		}
	} else {
		s.terms = s.queryTerms(s.parsed.Text)
	}
	if err := s.admit(); err != nil {
		return nil, err
	}
	if err := s.addSubject(); err != nil {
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
