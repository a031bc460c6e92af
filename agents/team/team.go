// Package team lets agents hand work to each other.
//
// There is one mechanism: a job of the inbox with a parent, a [work.Brief] that
// holds its rights and names its budget, and a [work.Report]. A question to a
// colleague, a sub-agent's task, and the wake that tells of either are all such
// jobs. The package has no queue and no store of its own: what is owed to whom
// is read off the record of work, so a restart is no special case, and a wake
// has an id derived from its cause, so it is never queued twice.
//
// Some words. A tree is a request and all that descends from it. A job's line is
// its own turn and the later turns of its session that it has caused, such as
// wakes; they all have its rights. A job is settled when its line has ended and
// nothing that the line handed over is still owed.
//
// To hand work over, take the turn's [Crew.Caller], pass it to [Crew.Start], and
// either [Crew.Await] the result or let the asker be woken. Then:
//
//   - a sub-agent has no tool, skill or folder that its caller lacks;
//   - the permission mode and the private and untrusted marks travel down, and
//     the marks come back with the result;
//   - a tree takes no more steps than its budget, also across a crash;
//   - no wait is begun that would close a circle.
package team

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/builtin"
	"github.com/somora/somora/agents/team/chart"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// ErrRefused marks work that was not handed over. Its text says what to do instead.
var ErrRefused = errors.New("not handed over")

// Options are what a Crew needs.
type Options struct {
	Vault    *vault.Vault
	Team     *agents.Team
	Inbox    *inbox.Inbox
	Config   Config
	Ceiling  tool.Config
	LoadFile builtin.Loader // for pictures that go with a message
	Log      *slog.Logger
	// Serving makes it take up the trees that earlier processes left open.
	Serving bool
}

// A Crew is a team at work. It is safe for concurrent use.
type Crew struct {
	Chart *chart.File

	vault    *vault.Vault
	team     *agents.Team
	inbox    *inbox.Inbox
	ceiling  tool.Config
	loadFile builtin.Loader
	log      *slog.Logger
	serving  bool
	config   atomic.Pointer[Config]
	news     news

	// mu makes one step of each look at a tree and what is done about it.
	mu    sync.Mutex
	turns map[string]*turn // that are running, by job
	waits map[*wait]bool
	// kept holds the roots of the open trees that this process looks after.
	kept map[string]bool
}

// A turn is what is held of a running one.
type turn struct {
	scene  *agents.Scene
	owner  work.Job // whose line it belongs to
	rights Rights   // that were given to the owner
	report work.Report
	// refused is the budget's reason, if it has kept the turn from handing work over.
	refused error
	shared  bool // it is part of a tree, so its report goes on record at each step
}

// New joins a team and its inbox, before either runs a job. Call [Crew.Run] next.
func New(o Options) *Crew {
	c := &Crew{
		Chart: chart.Open(o.Vault),
		vault: o.Vault, team: o.Team, inbox: o.Inbox, ceiling: o.Ceiling,
		loadFile: o.LoadFile, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), serving: o.Serving,
		news:  news{trees: map[string]bool{}, next: make(chan struct{})},
		turns: map[string]*turn{}, waits: map[*wait]bool{}, kept: map[string]bool{},
	}
	c.Reload(o.Config)
	tools := tool.Lazy(func() tool.List { return append(c.askTools(), c.subTools()...) })
	o.Team.Extend(agents.Extension{
		Tools:    tools,
		Settings: []string{assignmentKey},
		Prepare:  c.prepare, Slot: agents.TeamSlot, Block: c.block, Frame: c.frame, Step: c.step, Done: c.done,
	})
	o.Inbox.Linger(c.lingers)
	o.Inbox.Subscribe(func(w inbox.Work) { c.news.post(rootOf(w.Job)) })
	return c
}

// Reload makes a valid config the one for later work.
func (c *Crew) Reload(config Config) { c.config.Store(new(config.withDefaults())) }

// prepare gives a turn the rights of its line.
func (c *Crew) prepare(_ context.Context, s *agents.Scene) error {
	job, queued := c.inbox.Record(s.Job.ID)
	if !queued || s.Dry {
		return nil
	}
	if job.Dropped {
		return inbox.ErrStopped
	}
	// A wake's words are somora's own, and would recall passages at random.
	s.NoRecall = s.NoRecall || job.Brief != nil && job.Origin == inbox.OriginWake
	t := &turn{scene: s, owner: job, shared: job.Brief != nil}
	c.mu.Lock()
	defer c.mu.Unlock()
	if job.Root != "" {
		tree := c.tree(job.Root)
		t.owner, t.shared = tree.owner(job), t.shared || tree.grown()
		s.Attendant = tree.attendant(job)
		if err := c.budget(tree, job).spent(); err != nil && job.HandedOver() {
			s.Report.Forced, s.Report.Why = budgetCode, err.Error()
			return err
		}
	}
	c.turns[job.ID] = t
	return c.narrow(t)
}

// done gives the job its report, so that its answer is recorded with its marks.
func (c *Crew) done(s *agents.Scene, out *agents.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.turns[s.Job.ID]
	delete(c.turns, s.Job.ID)
	if s.Job.Brief == nil && t == nil {
		return
	}
	if t != nil && t.refused != nil && s.Report.Forced == "" {
		s.Report.Forced, s.Report.Why = budgetCode, t.refused.Error()
	}
	c.inbox.Stage(func(j *work.Job) { j.Report = s.Report }, s.Job.ID)
	if t != nil && t.shared && t.owner.Parent == "" {
		c.sign(c.tree(t.owner.ID), s, out)
	}
}

// news tells waiters that a job has changed, and the keeper which trees to look at.
type news struct {
	mu    sync.Mutex
	trees map[string]bool
	next  chan struct{}
}

func (n *news) post(root string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.trees[root] = true
	close(n.next)
	n.next = make(chan struct{})
}

// changed closes at the next change.
func (n *news) changed() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.next
}

// take returns the trees that have changed since the last call.
func (n *news) take() (roots map[string]bool, next <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	roots, n.trees = n.trees, map[string]bool{}
	return roots, n.next
}
