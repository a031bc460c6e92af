// Package mate keeps teammates: named sub-agents that outlive the turn that
// spawned them.
//
// A teammate is a record in the home and a session of its lead. It has no worker
// of its own: each message or task is a job of the inbox, with the rights that
// the lead had when it spawned it. So an idle one costs nothing, and a restart
// loses nothing. It works only for its lead, its fellow teammates and the user.
package mate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault/book"
)

// The states of a teammate.
const (
	Idle     = "idle"
	Working  = "working"
	Planning = "planning"          // it may only read
	Awaiting = "awaiting approval" // of its plan
	Shutdown = "shutdown"
)

const (
	sessionPrefix = offer.SubPrefix + "mate-"
	maxMates      = 16
	maxShutdown   = 64 // that are remembered
)

// A Mate is a teammate as others see it.
type Mate struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Agent   string `json:"agent"` // its lead
	Session string `json:"session"`
	State   string `json:"state"`
	Plan    string `json:"plan,omitempty"`
	Reason  string `json:"reason,omitempty"` // for which it was shut down
}

type record struct {
	Mate
	Lead team.Caller `json:"lead"`
}

// Options are what teammates need.
type Options struct {
	Home  string
	Team  *agents.Team
	Crew  *team.Crew
	Inbox *inbox.Inbox
	Idle  time.Duration // after which one shuts down
	// Stopped is told that one has shut down. It must not block.
	Stopped func()
}

// Mates are the teammates of a home. They are safe for concurrent use.
type Mates struct {
	opts Options
	news alarm.Bell

	mu   sync.Mutex
	book book.Book[record]
	// active holds when each last had work. Time in which somora was not running does not count.
	active map[string]time.Time
}

// New adds teammates to a team.
func New(o Options) *Mates {
	m := &Mates{opts: o, news: alarm.NewBell(), book: book.Book[record]{Path: filepath.Join(o.Home, "teammates.jsonl")}, active: map[string]time.Time{}}
	m.extend()
	return m
}

// Own returns the name of the teammate whose session this is, or "".
func Own(session string) string {
	if name, ok := strings.CutPrefix(session, sessionPrefix); ok {
		return name
	}
	return ""
}

// List returns all teammates, by name.
func (m *Mates) List() ([]Mate, error) { return m.list(func(record) bool { return true }) }

func (m *Mates) list(shown func(record) bool) ([]Mate, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all, err := m.book.All()
	mates := []Mate{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if r := all[name]; shown(r) {
			if r.State == Idle && m.busy(r) {
				r.State = Working
			}
			mates = append(mates, r.Mate)
		}
	}
	return mates, err
}

func (m *Mates) busy(r record) bool { return len(m.opts.Inbox.Work(r.Agent, r.Session)) > 0 }

// serves reports whether all who are behind a caller are the teammate's lead.
func (r record) serves(from team.Caller) bool {
	return !slices.ContainsFunc(from.Rights.For, func(agent string) bool { return agent != r.Agent })
}

// Has reports whether a teammate of this name has not shut down.
func (m *Mates) Has(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, err := m.find(team.Caller{}, name)
	return err == nil
}

// Free names a teammate that can take a caller's task now: the one wished for,
// or any if the wish is empty. It returns "" if there is none.
func (m *Mates) Free(from team.Caller, wish string) string {
	free, _ := m.list(func(r record) bool { return strings.EqualFold(wish, r.Name) || wish == "" && r.serves(from) }) // List reports the error
	for _, mate := range free {
		if mate.State == Idle {
			return mate.Name
		}
	}
	return ""
}

func (m *Mates) find(from team.Caller, name string) (record, error) {
	all, err := m.book.All()
	r, ok := all[strings.ToLower(name)]
	switch {
	case err != nil:
	case !ok:
		err = fmt.Errorf("%w: there is no teammate %.70q", tool.ErrRefused, name)
	case !r.serves(from):
		err = fmt.Errorf("%w: %s works only for %s and the user", tool.ErrRefused, r.Name, r.Agent)
	case r.State == Shutdown:
		err = fmt.Errorf("%w: %s has shut down (%s); spawn it again", tool.ErrRefused, r.Name, r.Reason)
	}
	return r, err
}

// Send gives a teammate a turn. Its answer wakes the caller, unless the work is Apart.
func (m *Mates) Send(ctx context.Context, from team.Caller, name string, w team.Work) (id string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, err := m.find(from, name)
	if err != nil {
		return "", err
	}
	return m.send(ctx, from, r, w)
}

func (m *Mates) send(ctx context.Context, from team.Caller, r record, w team.Work) (string, error) {
	who, as := "the user", r.Lead
	if as.Job = from.Job; from.Agent != "" {
		who, as.Session, as.Rights.Mode = Sender(from), from.Session, as.Rights.Mode.Narrow(cmp.Or(from.Rights.Mode, tool.Ask))
	}
	as.Private, as.Untrusted = as.Private || from.Private, as.Untrusted || from.Untrusted
	w.Agent, w.Session, w.Sub, w.Apart = r.Agent, r.Session, true, w.Apart || from.Job == ""
	if from.Agent == "" {
		w.Frame = cmp.Or(w.Frame, "The user has sent this.")
	}
	w.Frame = cmp.Or(w.Frame, templates.Prompt("message", "from", who))
	m.touch(r.Name)
	return m.opts.Crew.Start(ctx, as, w)
}

// Sender names a caller as a message must, to reach it.
func Sender(from team.Caller) string { return cmp.Or(Own(from.Session), from.Agent+"/"+from.Session) }

func (m *Mates) touch(name string) {
	m.active[name] = time.Now()
	m.news.Ring()
}

// Judge approves a teammate's plan, or sends it back with a reason.
func (m *Mates) Judge(ctx context.Context, from team.Caller, name string, approve bool, words string) (job string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, err := m.find(from, name)
	if err != nil {
		return "", err
	}
	if r.State != Awaiting {
		return "", fmt.Errorf("%w: %s has no plan that waits for approval", tool.ErrRefused, r.Name)
	}
	next, text := r, "Your plan is not approved. Hand in another."
	if next.State = Planning; approve {
		next.State, text = Idle, "Your plan is approved. Carry it out."
	}
	if err := m.book.Put(r.Name, next); err != nil {
		return "", err
	}
	if job, err = m.send(ctx, from, next, team.Work{Text: strings.TrimSpace(text + " " + words)}); err != nil {
		return "", errors.Join(err, m.book.Put(r.Name, r))
	}
	return job, nil
}

// Stop shuts a teammate down. A turn that runs may finish; those that wait are taken back.
func (m *Mates) Stop(from team.Caller, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, err := m.find(from, name)
	if err != nil {
		return err
	}
	return m.stop(r, "asked by "+cmp.Or(from.Agent, "the user"))
}

func (m *Mates) stop(r record, reason string) error {
	if all, _ := m.book.All(); len(all) > maxMates+maxShutdown { // Put reports the error
		for name, other := range all {
			if other.State == Shutdown {
				_ = m.book.Delete(name) // failing that, it stays in the list
			}
		}
	}
	delete(m.active, r.Name)
	r.State, r.Reason = Shutdown, reason
	if err := m.book.Put(r.Name, r); err != nil {
		return err
	}
	for _, job := range m.opts.Inbox.Work(r.Agent, r.Session) {
		m.opts.Inbox.Dequeue(job.ID)
	}
	m.opts.Stopped()
	return nil
}

// Run shuts down teammates that have idled for too long. It holds a timer only
// while one is alive.
func (m *Mates) Run(ctx context.Context) error {
	for {
		var due <-chan time.Time
		if wait := m.expire(); wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-m.news:
		case <-due:
		}
	}
}

// expire returns how long it is until the next time-out, or zero.
func (m *Mates) expire() (wait time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all, _ := m.book.All() // List reports it
	for name, r := range all {
		if r.State == Shutdown || r.State == Awaiting {
			continue
		}
		if m.active[name].IsZero() || m.busy(r) {
			m.active[name] = time.Now()
		}
		left := m.opts.Idle - time.Since(m.active[name])
		if left <= 0 && m.stop(r, "idle for "+m.opts.Idle.String()) == nil {
			continue
		} else if left <= 0 {
			left = m.opts.Idle
		}
		wait = min(left, cmp.Or(wait, left))
	}
	return wait
}
