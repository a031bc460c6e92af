// Package migrate moves a grown wiki onto the folder template, and takes that back.
//
// A migration is planned, judged, approved in groups, tried in a dry run and
// run. Its records are in the home's wiki-migration/<id>/, and its approvals in
// a review note. The package promises:
//
//   - Nothing moves but what the user has approved, and only after [Phrase].
//   - A run starts with a verified backup and records each step before taking it.
//     One that was cut off can be finished or undone.
//   - A link that reached a page reaches it, or the page it was folded into, afterwards.
//   - A page that has changed since it was judged stays where it is.
//   - No private page is shown or named to a judge that is not local, and no path
//     from a judge is used unchecked.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// Phrase is what the user says to start a run.
const Phrase = "move my wiki"

// The errors that are the caller's to correct.
var (
	ErrUnknown = errors.New("no such migration")
	ErrRefused = errors.New("refused")
	ErrBusy    = errors.New("a migration is at work; wait for it to end")
)

// ErrUndecided is a judge's error for one question that got no usable answer.
// Any other error ends the work, which can be taken up again.
var ErrUndecided = errors.New("the model gave no usable answer")

type refusal string

func (r refusal) Error() string { return string(r) }
func (r refusal) Unwrap() error { return ErrRefused }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// A Judge is a model that answers in JSON.
type Judge interface {
	// Decide decodes the answer, which follows the question's schema, into out.
	Decide(ctx context.Context, q Question, out any) error
	// Local reports whether it may see private pages.
	Local() bool
	// Window is the number of tokens that a question and its answer may have.
	Window() int
	// Price says what so many calls, with these totals of tokens, would cost.
	Price(calls, in, out int) string
}

// A Question is one call to a [Judge].
type Question struct {
	System, Prompt string
	Schema         any
	Private        bool
}

// Options are what migrations need. The functions are optional.
type Options struct {
	Vault  *vault.Vault
	Wiki   *wiki.Wiki
	Review *review.Board
	// Judge returns the model of the moment, or says why there is none.
	Judge func() (Judge, error)
	// Similar returns the vault paths of the wiki pages most like one, best first.
	Similar func(ctx context.Context, path string, publicOnly bool) []string
	// Hold keeps dreams from writing to the wiki until release is called.
	Hold func(ctx context.Context) (release func(), err error)
	// OnProgress hears of each stage before it begins, and of each advance.
	OnProgress func(Progress)
	Now        func() time.Time
}

// Progress says what is being done. It is zero while nothing is.
type Progress struct {
	ID    string `json:"id,omitempty"`
	Stage string `json:"stage,omitempty"`
	Done  int    `json:"done,omitempty"` // pages
	Total int    `json:"total,omitempty"`
}

// A Migrator keeps the migrations of one wiki. It is safe for concurrent use.
// Wherever it takes an id, "" and "latest" mean the newest.
type Migrator struct {
	Options
	working  chan struct{} // holds a token while records or the wiki are written
	planning sync.Mutex    // so that two plans never get one id
	progress atomic.Pointer[Progress]
}

// New registers the kind of finding that approvals are. It reads nothing.
func New(o Options) *Migrator {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Judge == nil {
		o.Judge = func() (Judge, error) { return nil, errors.New("no model is configured") }
	}
	if o.Similar == nil {
		o.Similar = func(context.Context, string, bool) []string { return nil }
	}
	if o.Hold == nil {
		o.Hold = func(context.Context) (func(), error) { return func() {}, nil }
	}
	o.Review.Register(findingKind, review.Kind{})
	m := &Migrator{Options: o, working: make(chan struct{}, 1)}
	m.progress.Store(&Progress{})
	return m
}

// Progress returns what is being done just now.
func (m *Migrator) Progress() Progress { return *m.progress.Load() }

func (m *Migrator) report(p Progress) {
	if m.progress.Store(&p); m.OnProgress != nil {
		m.OnProgress(p)
	}
}

// The stages of [Progress] in which a model is waited for.
const (
	stageJudge = "Judging"
	stageWrite = "Writing the folds"
)

// work calls do with a migration's record and nothing else under way. It waits
// for other work, but not for a model.
func work[T any](ctx context.Context, m *Migrator, id string, do func(*record) (T, error)) (result T, err error) {
	if stage := m.Progress().Stage; stage == stageJudge || stage == stageWrite {
		return result, ErrBusy
	}
	select {
	case m.working <- struct{}{}:
	case <-ctx.Done():
		return result, ctx.Err()
	}
	defer func() {
		m.report(Progress{})
		<-m.working
	}()
	r, err := m.load(id)
	if err != nil {
		return result, err
	}
	return do(r)
}
