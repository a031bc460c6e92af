package review

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/vault"
)

// A finding beneath a request is a note of one finding, which lives as a callout
// in one of the user's:
//
//	> [!somora] Proposed change
//	> its body
//	>
//	> - [ ] its title %%k3f9x-1%%
//	> - [ ] Dismiss %%k3f9x-rest-1%%
//
// Whoever answers the request puts the callout there, and tells the board where
// it has seen one. The board then keeps it as it keeps any review note.

const calloutMark = "[!somora]"

// A Request is one that was written in a note.
type Request struct {
	Job  string `json:"job"`
	Path string `json:"path"`
}

// A Block is a finding as it is first written beneath a request.
type Block struct {
	Title, Body string
	Tag         string // a note that holds this has the block
	Open        bool
	New         bool // it has not been seen in a note yet
}

func (s *sheet) inline() bool { return s.Series.Beneath.Job != "" }

// OnBlock has tell called with the job of each new block. It must not block.
func (b *Board) OnBlock(tell func(job string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tell = tell
}

// Blocks returns what belongs beneath a job's request, oldest first: the open
// findings, and those whose changes an older note would have lost.
func (b *Board) Blocks(job string) []Block {
	defer b.lock()()
	var sheets []*sheet
	for _, s := range b.record.order {
		if s.Series.Beneath.Job == job && len(s.entries) > 0 && (s.open() || b.losable(s.entries[0])) {
			sheets = append(sheets, s)
		}
	}
	blocks := make([]Block, len(sheets))
	for i, s := range sheets {
		e, refuse := s.entries[0], b.words.dismiss
		if b.permit(e) {
			refuse = b.words.refuse
		}
		body := inert(strings.TrimSpace(e.Body)) + "\n\n- [ ] " + oneLine(e.Title) + tag(e.id()) + "\n- [ ] " + refuse + tag(s.ID+"-rest-1")
		blocks[i] = Block{Title: oneLine(s.Series.Name), Body: body, Tag: "%%" + s.ID + "-", Open: s.open(), New: !s.Written}
	}
	return blocks
}

// Saw tells the board of a note that may hold blocks.
func (b *Board) Saw(file string, src []byte) {
	if bytes.Contains(src, []byte(calloutMark)) && tagPattern().Match(src) {
		b.hints.add(file)
	}
}

// lookInline is look for one of the user's notes.
func (b *Board) lookInline(file string) error {
	src, err := b.vault.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A note gathers blocks over time, and most need no more than a glance.
	due := map[string]bool{}
	for _, found := range tagPattern().FindAllSubmatch(src, -1) {
		id := string(found[1])
		if _, seen := due[id]; !seen {
			due[id] = true
		}
		if s := b.record.sheets[id]; s != nil && (!s.inline() || s.Path == file && s.settledBy(string(found[0]))) {
			due[id] = false
		}
	}
	for _, id := range slices.Sorted(maps.Keys(due)) {
		if due[id] {
			err = errors.Join(err, b.lookFor(file, id))
		}
	}
	return err
}

// settledBy reports whether a tag is that of an outcome which no tick can change.
func (s *sheet) settledBy(found string) bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool {
		return (e.State == Applied || e.State == Withdrawn) && " "+found == tag(e.id()+"="+strconv.Itoa(e.Outcomes))
	})
}

// follow records that a block has moved to file. A mere copy takes over only by
// a tick, since a change to "this note" then means the copy.
func (b *Board) follow(s *sheet, file string, ticked bool) error {
	if file != s.Path && !ticked {
		if src, err := b.vault.Read(s.Path); err == nil && s.parse(src).id == s.ID {
			return nil
		}
	}
	return b.record.place(s, file)
}

func (b *Board) permit(e *entry) bool { return b.kinds[e.Kind] != nil && b.kinds[e.Kind].Permit }

func (b *Board) losable(e *entry) bool {
	k := b.kinds[e.Kind]
	return k != nil && k.Lacks != nil && e.State == Applied && e.Wrote && !b.vault.Undone(e.Run.ID)
}

// reopened returns a block's finding as open again, if the note has gone back to
// before its change. An editor's undo and a stale save look the same, so only
// the user can say whether the change is still wanted.
func (b *Board) reopened(p *page, s *sheet, file string, src []byte) []entry {
	e := s.entries[0]
	// The box that dismisses goes when the outcome is written.
	older := p.findings[e.Seq].mark != missing && p.rest.mark != missing && !p.shows(e)
	if !older || file != s.Path || !b.losable(e) || !b.kinds[e.Kind].Lacks(e.tick(file), src) {
		return nil
	}
	next := e.with(Pending, b.words.wentBack)
	next.Wrote = false
	return []entry{next}
}

// renderInline is render for a block. Once it is decided, its title says how,
// and it is folded unless there is more to read.
func (b *Board) renderInline(p *page, s *sheet) []byte {
	e := s.entries[0]
	own := p.findings[e.Seq]
	if own.mark == missing || p.shows(e) || e.Outcomes == 0 || e.State == Ticked || e.State == Applying {
		return p.bytes()
	}
	if old := p.outcomes[e.Seq]; old.mark != missing {
		p.lines[old.line] = ""
	}
	p.set(own, markFor(e.State))
	p.insert(own.line+1, p.under(own)+strings.TrimPrefix(b.outcome(e), "\t"))
	if p.rest.mark != missing && e.State.Closed() {
		p.lines[p.rest.line] = ""
	}
	title := " " + oneLine(s.Series.Name)
	if e.State.Closed() {
		title += " · " + b.state(e)
		if e.Outcome == "" || e.State != Applied {
			title = "-" + title
		}
	}
	p.retitle(own.line, oneLine(s.Series.Name), title)
	return p.bytes()
}

// retitle gives a title to the callout that holds a line, unless the user has.
// Its first one is name.
func (p *page) retitle(line int, name, title string) {
	for ; line >= 0 && strings.HasPrefix(strings.TrimLeft(p.lines[line], " \t"), ">"); line-- {
		lead, old, _ := strings.Cut(p.lines[line], calloutMark)
		if strings.Trim(lead, "> \t") != "" || old == "" {
			continue
		}
		if old = strings.TrimSpace(strings.TrimLeft(old, "+-")); old == name || strings.HasPrefix(old, name+" · ") {
			p.lines[line] = lead + calloutMark + title + p.eol
		}
		return
	}
}

// holds reports whether the page shows a body as it was written, whatever an
// editor has done to its blanks.
func (p *page) holds(body string) bool {
	gist := func(lines []string) string {
		var out strings.Builder
		for _, line := range lines {
			out.WriteString(strings.Join(strings.FieldsFunc(strings.TrimLeft(line, "> \t\u00a0"), unicode.IsSpace), ""))
		}
		return norm.NFC.String(out.String())
	}
	return strings.Contains(gist(p.lines), gist(strings.Split(inert(strings.TrimSpace(body)), "\n")))
}

// mayHost reports whether a block in a file outside the review folder counts.
func (b *Board) mayHost(file string) bool {
	place := b.vault.Classify(file)
	return !place.Conflict && !place.Template &&
		(place.Zone == vault.UserNote || place.Agent != "" && vault.Within(file, b.vault.AgentsDir()+"/"+place.Agent+"/outbox"))
}
