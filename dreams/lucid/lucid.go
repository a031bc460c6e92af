// Package lucid looks for faults in the wiki, and proposes them for review.
//
// Code finds dead links, twins, misfiled and oversized pages, wanted pages and
// missing links. A model judges only whether two passages contradict each other.
// The package promises:
//
//   - Without a tick, it changes nothing but to link a page's name, and that once.
//   - A passage is judged once, so an unchanged wiki costs no call.
//   - A contradiction is shown only with two quotes that are on the pages.
//   - Private pages go only to local models, and their findings to a private note.
//
// What has been judged and linked is in the home's lucid.jsonl.
package lucid

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/book"
	"github.com/somora/somora/wiki"
)

// Kind is that of Lucid's findings on the review board.
const Kind = "lucid"

// Options are what Lucid needs.
type Options struct {
	Vault  *vault.Vault
	Wiki   *wiki.Wiki
	Index  dreams.Searcher
	Board  *review.Board
	Config dreams.LucidConfig
}

// Phase returns Lucid, and tells the board what a tick on its findings does.
func Phase(o Options) dreams.Phase {
	o.Board.Register(Kind, review.Kind{Apply: o.apply, Repeatable: true})
	return dreams.Phase{Name: "lucid", Title: "Lucid", Every: o.Config.Every(), Run: func(ctx context.Context, r *dreams.Run) error {
		return (&run{Options: o, Run: r}).all(ctx)
	}}
}

// A mark says that something is done with. Its key is the digest of a passage
// that was judged, or of a pair of them, or the key of a link that was made.
type mark struct{}

type run struct {
	Options
	*dreams.Run
	record  *book.Book[*mark]
	decided map[string]bool // keys of findings that are not to be proposed
	summary []string
}

func (r *run) all(ctx context.Context) (err error) {
	if r.record, err = book.Open[*mark](filepath.Join(r.Vault.Home(), "lucid.jsonl"), r.DryRun); err != nil {
		return err
	}
	s, err := r.Wiki.Fresh()
	if err != nil {
		return err
	}
	defer func() { r.Summarise("%s", strings.Join(r.summary, ", ")) }()
	for _, file := range s.Unreadable {
		r.Fail(file, errors.New("it cannot be read, so it was not checked"))
	}
	if err := r.exact(ctx, s); err != nil {
		return err
	}
	worker, err := r.Worker(r.Config.Models)
	if errors.Is(err, gate.ErrNoModel) {
		r.Say("No model is configured, so contradictions were not looked for.")
		return nil
	} else if err != nil {
		return err
	}
	if s, err = r.Wiki.Snapshot(); err != nil {
		return err
	}
	return r.contradictions(ctx, s, worker)
}

func (r *run) count(n int, one, many string) {
	if n == 1 {
		r.summary = append(r.summary, "1 "+one)
	} else if n > 1 {
		r.summary = append(r.summary, fmt.Sprint(n, " ", many))
	}
}

func (r *run) done(key string) bool { return r.record.Records[key] != nil }

func (r *run) markDone(keys ...string) error {
	for _, key := range keys {
		r.record.Records[key] = &mark{}
	}
	return r.record.Save(keys...)
}
