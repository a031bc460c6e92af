// Package notes lets a turn work with the user's notes, as one [agents.Extension]:
//
//   - What a request links or embeds reaches the model (linked.go).
//   - The links in an answer that goes to the vault lead somewhere (cite.go).
//   - note_propose drafts changes, which a tick applies (propose.go, apply.go).
//   - A risky call that nobody attends waits for a tick (permit.go).
//
// Nothing here writes a note before the user has ticked a box of package review.
// Files are read as the file tools read them, with the same marks and refusals.
package notes

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
)

// Options are what Notes needs.
type Options struct {
	Vault     *vault.Vault
	Review    *review.Board
	LocalOnly recall.LocalOnly
	Language  string // of somora's own words: "de", or else English
	SendMark  string
	// Watched says that ticks are noticed, so that a call can wait for one.
	Watched bool
	// Load reads a file for a turn, and returns its marks.
	Load func(turn *tool.Turn, name string) ([]byte, tool.Result, error)
	// Job finds a job of the inbox.
	Job func(id string) (inbox.Work, bool)
	Log *slog.Logger
}

// Notes is safe for concurrent use.
type Notes struct {
	Options
	words *words

	drafts  sync.Map // of each turn: *drafts, by *tool.Turn
	waiting sync.Map // the ids of the questions that a tick can still answer

	mu       sync.Mutex
	files    vault.Mirror
	resolver *links.Resolver // made when first needed
}

// New registers its kinds of finding with the board. It reads nothing.
func New(o Options) *Notes {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	n := &Notes{Options: o, words: &english}
	if o.Language == "de" {
		n.words = &german
	}
	o.Review.Register(changeKind, review.Kind{Apply: n.apply, Lacks: n.lacks, Repeatable: true, Exact: true})
	o.Review.Register(permitKind, review.Kind{Apply: n.allow, Repeatable: true, Exact: true, Alone: true, Permit: true})
	return n
}

// Extension returns what the team needs.
func (n *Notes) Extension() agents.Extension {
	return agents.Extension{
		Tools: tool.Lazy(n.tools), Prepare: n.gather, Approve: n.approve,
		Done: func(scene *agents.Scene, out *agents.Outcome) {
			n.cite(scene, out)
			n.offer(scene, out)
		},
	}
}

// Sync tells Notes of a listing, the first of which must be full.
func (n *Notes) Sync(l *vault.Listing) {
	n.mu.Lock()
	defer n.mu.Unlock()
	changed := n.files.Sync(l, nil)
	if n.resolver != nil {
		there := make(map[string]bool, len(changed))
		for _, file := range changed {
			_, there[file] = n.files.Get(file)
		}
		n.resolver = n.resolver.With(there)
	}
}

// resolve returns the file that a link's target means in the note at from.
func (n *Notes) resolve(target, from string) (string, bool) {
	n.mu.Lock()
	if n.resolver == nil {
		n.resolver = links.NewResolver(n.files.Paths())
	}
	resolver := n.resolver
	n.mu.Unlock()
	if file, ok := resolver.Resolve(target, from); ok {
		return file, true
	}
	// It may have been written too lately for a listing.
	for _, file := range []string{strings.TrimSpace(target) + ".md", strings.TrimSpace(target)} {
		if filepath.IsLocal(file) && n.Vault.Classify(file).Zone != vault.Hidden {
			if info, err := os.Stat(n.Vault.Abs(file)); err == nil && info.Mode().IsRegular() {
				return file, true
			}
		}
	}
	return "", false
}

// asker returns the job that a job was done for, which may be the job itself.
func (n *Notes) asker(id string) inbox.Work {
	job, _ := n.Job(id)
	if root, ok := n.Job(job.Job.Root); ok {
		return root
	}
	return job
}

// request returns the request in a note that still waits for a job, if any does.
func (n *Notes) request(id string) review.Request {
	asker := n.asker(id)
	if asker.Origin != inbox.OriginNote || asker.State != inbox.StateRunning && asker.State != inbox.StateWaiting {
		return review.Request{}
	}
	return review.Request{Job: asker.ID, Path: asker.Path}
}
