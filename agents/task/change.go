package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	maxNameBytes = 120
	maxTextBytes = 64 << 10
)

// A Change makes or changes a task. What is left out stays as it is.
type Change struct {
	Name      string   `json:"name"`
	Text      string   `json:"text,omitempty"` // is added to its note
	Owner     string   `json:"owner,omitempty"`
	Status    string   `json:"status,omitempty"`
	DependsOn []string `json:"dependsOn,omitzero"`
}

// fileName makes a title fit for a file and a link.
func fileName(title string) string {
	words := strings.FieldsFunc(title, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`#|^:%[]\/*"<>?~$`+"`", r)
	})
	return strings.Trim(clip.Text(strings.Join(words, " "), 0, maxNameBytes), ". ")
}

// Create writes a new task for a caller; the zero Caller is the user.
func (l *List) Create(ctx context.Context, run vault.Run, from team.Caller, c Change) (Task, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, err := l.look()
	if err != nil {
		return Task{}, err
	}
	name := fileName(c.Name)
	file := path.Join(l.dir, name+".md")
	if place := l.opts.Vault.Classify(file); name == "" || place.Conflict || place.Zone == vault.Hidden {
		return Task{}, fmt.Errorf("%w: a task needs a name of a few plain words", tool.ErrRefused)
	}
	taken := fmt.Errorf("%w: there is a task %q already; choose another name", tool.ErrRefused, name)
	if b.named(name) != nil {
		return Task{}, taken
	}
	e := &entry{page: parse(l.dir, file, nil)}
	c.Status = cmp.Or(c.Status, Todo)
	edit, err := l.prepare(b, e, from, c)
	if err != nil {
		return Task{}, err
	}
	data, err := edit(nil)
	if err == nil {
		err = l.opts.Vault.MkdirAll(l.dir)
	}
	if err == nil {
		err = l.opts.Vault.Create(run, file, data)
	}
	if errors.Is(err, fs.ErrExist) {
		err = taken
	}
	if err != nil {
		return Task{}, errors.Join(err, l.book.Delete(e.rec.ID))
	}
	return l.wrote(ctx, e, from, data)
}

// Update changes a task. An agent can give it an owner only while it has none,
// so of all who claim it at once, one gets it.
func (l *List) Update(ctx context.Context, run vault.Run, from team.Caller, c Change) (Task, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, e, err := l.find(c.Name)
	if err != nil {
		return Task{}, err
	}
	if e.status() == Doing && e.behind() && (c.Owner != "" || c.Status != "" && statusOf(c.Status) != Cancelled) {
		return Task{}, fmt.Errorf("%w: %s is at work on it, and its answer ends the task; it can only be cancelled", ErrClaimed, e.rec.Owner)
	}
	if err := e.claimable(from, c.Owner); err != nil {
		return Task{}, err
	}
	edit, err := l.prepare(b, e, from, c)
	if err != nil {
		return Task{}, err
	}
	var data []byte
	err = l.opts.Vault.Edit(run, e.Path, func(src []byte) (_ []byte, err error) {
		if err := parse(l.dir, e.Path, src).claimable(from, c.Owner); err != nil {
			return nil, err
		}
		data, err = edit(src)
		return data, err
	})
	if err != nil {
		return Task{}, err
	}
	return l.wrote(ctx, e, from, data)
}

func (p *page) claimable(from team.Caller, owner string) error {
	if from.Agent != "" && owner != "" && p.Owner != "" && fold(owner) != fold(p.Owner) {
		return fmt.Errorf("%w: its owner is %s", ErrClaimed, p.Owner)
	}
	return nil
}

// prepare checks a change, records who makes it, and returns the edit of the note.
func (l *List) prepare(b *board, e *entry, from team.Caller, c Change) (func([]byte) ([]byte, error), error) {
	e.rec.From = join(e.rec.From, from)
	pairs, err := l.properties(b, e, from, c)
	if err != nil {
		return nil, err
	}
	if from.Agent != "" {
		c.Text = note.Inert(c.Text)
	}
	if e.rec.Attempts == 0 {
		e.rec.Digest = parse(l.dir, e.Path, []byte(strings.TrimSpace(e.Text+"\n\n"+c.Text))).digest
	}
	if err := l.save(e); err != nil {
		return nil, err
	}
	if pairs = append(pairs, propID, e.rec.ID); e.rec.From.Private {
		pairs = append(pairs, "somora", "local")
	}
	return func(src []byte) ([]byte, error) {
		src, err := set(src, pairs...)
		if text, ending := strings.TrimSpace(c.Text), note.LineEnding(src); text != "" {
			src = append(src, ending+strings.ReplaceAll(text, "\n", ending)+ending...)
		}
		return src, err
	}, nil
}

func (l *List) properties(b *board, e *entry, from team.Caller, c Change) (pairs []any, err error) {
	if len(c.Text) > maxTextBytes {
		return nil, fmt.Errorf("%w: the text is over %d KB; put it in a file, and name that", tool.ErrRefused, maxTextBytes>>10)
	}
	if c.Owner != "" {
		owner, err := l.owner(e, from, strings.TrimPrefix(c.Owner, "@"))
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, propOwner, owner)
	} else if e.hash == vault.Hash(nil) {
		pairs = append(pairs, propOwner, nil)
	}
	switch status := statusOf(c.Status); {
	case c.Status == "":
	case status == "" || status == Doing:
		return nil, fmt.Errorf("%w: the status is todo, draft, done, failed or cancelled; to start a task, give it an owner", tool.ErrRefused)
	case from.Agent != "" && e.Status == Draft && status == Todo:
		return nil, fmt.Errorf("%w: only the user can release a draft", tool.ErrRefused)
	case e.rec.Attempts > 0 && e.rec.Outcome != Doing:
		pairs = append(pairs, propStatus, status, propAttempts, e.rec.Attempts)
	default:
		pairs = append(pairs, propStatus, status)
	}
	if c.DependsOn == nil {
		return pairs, nil
	}
	links := []string{}
	for _, name := range c.DependsOn {
		dep := cmp.Or(b.named(targets(name)[0]), b.named(fileName(name)))
		if dep == nil {
			return nil, fmt.Errorf("%w %.100q to depend on; create that first", ErrUnknown, name)
		}
		if b.needs(dep, e, map[*entry]bool{}) {
			return nil, fmt.Errorf("%w: %s depends on this task, so neither could start", tool.ErrRefused, dep.Name)
		}
		links = append(links, "[["+dep.Name+"]]")
	}
	return append(pairs, propDepends, links), nil
}

func (b *board) needs(e, other *entry, seen map[*entry]bool) bool {
	if e == nil || e == other || seen[e] {
		return e == other
	}
	seen[e] = true
	for _, name := range e.DependsOn {
		if b.needs(b.named(name), other, seen) {
			return true
		}
	}
	return false
}

// owner spells an owner. The user may name anyone, such as themselves.
func (l *List) owner(e *entry, from team.Caller, name string) (string, error) {
	agent, isAgent := l.opts.Team.Resolve(name)
	switch {
	case isAgent && from.Rights.Depth > 0 && agent == from.Agent:
		return "", fmt.Errorf("%w: a teammate cannot set its lead a task; send a message", tool.ErrRefused)
	case isAgent:
		return agent, l.opts.Crew.Accepts(e.from(), agent)
	case from.Agent == "" || l.opts.Mates.Has(name):
		return name, nil
	}
	return "", fmt.Errorf("%w: no agent or teammate is called %.70q", tool.ErrRefused, name)
}

// wrote acts on a note at once: nobody is still typing what somora has written.
func (l *List) wrote(ctx context.Context, e *entry, from team.Caller, data []byte) (Task, error) {
	written := &page{hash: vault.Hash(data)}
	if from.Agent != "" {
		l.mine[e.rec.ID], written.changed = true, e.changed // unless the user was at it just before
	}
	l.pages[e.Path] = written
	l.tally.Store(nil)
	if l.opts.Serving || from.Agent != "" {
		l.advance(ctx)
		l.news.Ring()
	}
	return l.get(e.Name)
}
