package recall

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/somora/somora/recall/embed"
)

// The values of Status.Vectors.
const (
	VectorsReady   = "ready"
	VectorsFilling = "filling"
	VectorsOff     = "off"
)

// maxSkippedListed bounds Status.Skipped.
const maxSkippedListed = 100

// Status is the state of the index.
type Status struct {
	Files   int    `json:"files"`
	Pending int    `json:"pending"` // files not yet searchable by keyword; not zero before the first scan ends
	Vectors string `json:"vectors"`

	Chunks     int             `json:"chunks"`
	Embedded   int             `json:"embedded"`   // chunks that have their vector
	Unembedded int             `json:"unembedded"` // chunks that wait for it
	Tokens     int64           `json:"tokens"`     // embedded since the model was loaded
	Model      string          `json:"model,omitempty"`
	Runtime    string          `json:"runtime,omitempty"`
	Reason     string          `json:"reason,omitempty"` // why vectors are off, stalled or slow
	Download   *embed.Progress `json:"download,omitempty"`
	Skipped    []Skipped       `json:"skipped,omitempty"`
}

// Skipped names a file whose text is not indexed.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Status returns the state of the index.
func (x *Index) Status() Status {
	x.Load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	s := Status{
		Files: len(x.byPath), Pending: x.pending(), Vectors: x.vectorState(), Chunks: x.passages.live(),
		Embedded: x.embedded, Unembedded: len(x.todo) + x.embedding, Model: x.wanted, Reason: x.trouble, Download: x.download,
	}
	if m := x.model; m != nil {
		s.Model, s.Runtime, s.Tokens = m.info.Name, m.info.Runtime, m.Tokens()
		if s.Reason == "" {
			s.Reason = m.info.Note
		}
	} else if x.wanted == noModel {
		s.Model, s.Reason = "", "memory.embedding.model is none"
	}
	for path, reason := range x.skipped {
		s.Skipped = append(s.Skipped, Skipped{path, reason})
	}
	slices.SortFunc(s.Skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	s.Skipped = s.Skipped[:min(len(s.Skipped), maxSkippedListed)]
	return s
}

func (x *Index) pending() int {
	n := x.unread + len(x.slow)
	if !x.scanned {
		return max(n, 1)
	}
	return n
}

func (x *Index) vectorState() string {
	switch {
	case x.wanted == noModel || x.model == nil && x.trouble != "":
		return VectorsOff
	case x.pending() > 0 || !x.modelSettled() || len(x.todo)+x.embedding > 0:
		return VectorsFilling
	}
	return VectorsReady
}

func (x *Index) modelSettled() bool {
	return x.wanted == noModel || x.trouble != "" || x.model != nil && x.model.name == x.wanted
}

// WaitKeywords returns once every file is searchable by keyword.
func (x *Index) WaitKeywords(ctx context.Context) error {
	return x.await(ctx, func() bool { return x.pending() == 0 })
}

// WaitModel returns once the model has been loaded, or has failed to load.
func (x *Index) WaitModel(ctx context.Context) error {
	return x.await(ctx, x.modelSettled)
}

// WaitVectors returns once keywords are complete and vectors are complete or
// off. If embedding has stalled, the error says why.
func (x *Index) WaitVectors(ctx context.Context) error {
	var stalled error
	err := x.await(ctx, func() bool {
		filling := x.vectorState() == VectorsFilling
		if stalled = nil; filling && x.trouble != "" {
			stalled = errors.New(x.trouble)
		}
		return x.pending() == 0 && (!filling || stalled != nil)
	})
	return errors.Join(err, stalled)
}
