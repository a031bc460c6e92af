package wiki

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// maxFoldChain is how often a page may be folded on into another.
const maxFoldChain = 8

// A Move gives a page another slug. An attachment moves too, named by its path
// inside the wiki.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Into is the page that takes over the links to From, by its slug before or
	// after the moves. To is then the place in the archive; see [Snapshot.Archive].
	Into string `json:"into,omitempty"`
}

// A Plan is the exact effect of some moves on the vault.
type Plan struct {
	Moves   []FileMove `json:"moves"` // in an order in which they can be made
	Inside  []FileEdit `json:"inside"`
	Outside []FileEdit `json:"outside"` // in files outside the wiki
	Skipped []Skipped  `json:"skipped,omitempty"`
	// Unreadable names the files whose links could not be looked at.
	Unreadable []string `json:"unreadable,omitempty"`

	snapshot *Snapshot
	rewriter links.Rewriter
	stems    stemSet // of the paths that come and go
	relink   bool
}

// A FileMove is a [Move] in vault paths.
type FileMove struct {
	From string `json:"from"`
	To   string `json:"to"`
	Into string `json:"into,omitempty"` // after the moves
}

// A FileEdit lists the changes to the bytes of one file.
type FileEdit struct {
	Path    string       `json:"path"`
	NewPath string       `json:"newPath"` // the same unless the file moves
	Edits   []links.Edit `json:"edits"`
	Before  []byte       `json:"-"`
}

// After returns the file with its edits.
func (e FileEdit) After() []byte { return links.Apply(e.Before, e.Edits) }

// Skipped is a move that a plan leaves out.
type Skipped struct {
	Move   Move   `json:"move"`
	Reason string `json:"reason"`
}

// Archive returns the slug that a page gets when it is folded into another.
func (s *Snapshot) Archive(slug string) string {
	name := strings.ReplaceAll(slug, "/", "--")
	if portable(name) != nil {
		name = Slug(name)
	}
	free := name
	for n := 2; s.resolver.Rivals(free+".md") > 0; n++ {
		free = fmt.Sprint(name, "-", n)
	}
	return s.Wording.Reports + "/" + free
}

// Plan works out one move or thousands, and writes nothing. A move that cannot
// be made is skipped with its reason, and the others go ahead.
func (s *Snapshot) Plan(moves ...Move) *Plan {
	p := &Plan{snapshot: s}
	p.choose(moves)
	moved, after := p.lead(), map[string]bool{}
	for from := range moved {
		after[from] = false
	}
	for _, to := range moved {
		after[to] = true
	}
	p.rewriter.Before, p.rewriter.After = s.resolver, s.resolver.With(after)
	p.findEdits(moved)
	return p
}

// PlanRelink plans the edits for moves that have been made already: for files
// outside the wiki that were left alone then, and for links inside it that are
// dead now. Once it is applied, the same call plans nothing.
func (s *Snapshot) PlanRelink(made []FileMove) *Plan {
	p := &Plan{snapshot: s, relink: true}
	before := vault.NewPathSet(s.files)
	for _, m := range made {
		if before[m.To] {
			p.Moves = append(p.Moves, m)
		}
	}
	for _, m := range slices.Backward(p.Moves) {
		delete(before, m.To)
		before[m.From] = true
	}
	p.lead()
	p.Moves = nil
	p.rewriter.Before, p.rewriter.After = links.NewResolver(slices.Collect(maps.Keys(before))), s.resolver
	p.findEdits(nil)
	return p
}

// lead tells the rewriter where links go, and returns where files go.
func (p *Plan) lead() (moved map[string]string) {
	moved, p.stems = make(map[string]string, len(p.Moves)), stemSet{}
	p.rewriter.Vault = filepath.Base(p.snapshot.vault.Root())
	p.rewriter.Base, p.rewriter.Leads = p.snapshot.Dir, make(map[string]string, len(p.Moves))
	for _, m := range p.Moves {
		moved[m.From], p.rewriter.Leads[m.From] = m.To, cmp.Or(m.Into, m.To)
		p.stems[p.snapshot.memo.stem(m.From)], p.stems[p.snapshot.memo.stem(m.To)] = true, true
	}
	return moved
}

// findEdits reads every note, canvas and base that somora may have to change.
func (p *Plan) findEdits(moved map[string]string) {
	s := p.snapshot
	if len(p.rewriter.Leads) == 0 {
		return
	}
	files := slices.DeleteFunc(slices.Clone(s.files), func(file string) bool {
		if !vault.IsMarkdown(file) && !links.IsCanvas(file) && !links.IsBase(file) {
			return true
		}
		// A review note is a record, and a drop may still be arriving.
		place := s.vault.Classify(file)
		return place.Conflict && moved[file] == "" || place.Zone == vault.Drop || vault.Within(file, s.vault.AgentsDir()+"/_review")
	})
	slices.Sort(files)
	edits, errs := make([]FileEdit, len(files)), make([]error, len(files))
	parallel(len(files), func(i int) {
		e := FileEdit{Path: files[i], NewPath: cmp.Or(moved[files[i]], files[i])}
		if page := s.parsed[e.Path]; page != nil {
			e.Before = page.Source
		} else {
			e.Before, errs[i] = s.vault.Read(e.Path)
		}
		if e.Edits = p.edits(e.Path, e.NewPath, e.Before); len(e.Edits) > 0 {
			edits[i] = e
		}
	})
	for i, e := range edits {
		switch {
		case errs[i] != nil && !errors.Is(errs[i], fs.ErrNotExist):
			p.Unreadable = append(p.Unreadable, files[i])
		case e.Edits == nil:
		case vault.Within(e.Path, s.Dir):
			p.Inside = append(p.Inside, e)
		default:
			p.Outside = append(p.Outside, e)
		}
	}
}

// edits returns the changes to a file that holds src and moves from one path to another.
func (p *Plan) edits(from, to string, src []byte) []links.Edit {
	s := p.snapshot
	page := s.parsed[from]
	if page == nil {
		if from == to && !s.memo.any(p.stems, &p.rewriter, from, src) {
			return nil
		}
		return p.rewriter.Edits(src, links.Refs(from, src), from, to)
	}
	if !bytes.Equal(page.Source, src) {
		page = parsePage(s.Dir, from, src, s.options.Private)
	}
	refs := page.refs
	if p.relink {
		refs = slices.DeleteFunc(slices.Clone(refs), func(ref links.Ref) bool { _, ok := s.resolver.Follow(ref, from, s.Dir); return ok })
	}
	edits := p.rewriter.Edits(src, refs, from, to)
	if from == to || page.Property("slug") == "" {
		return edits
	}
	if changed, err := note.SetProperty(src, "slug", slugOf(s.Dir, to)); err == nil && !bytes.Equal(changed, src) {
		e := difference(src, changed)
		e.Line = page.Note.LineAt(e.Span.Start)
		edits = slices.DeleteFunc(edits, func(o links.Edit) bool { return o.Span.Start < e.Span.End && e.Span.Start < o.Span.End })
		edits = append(edits, e)
		slices.SortFunc(edits, func(a, b links.Edit) int { return a.Span.Start - b.Span.Start })
	}
	return edits
}

// difference returns the one edit, of whole words, that turns old into changed.
func difference(old, changed []byte) links.Edit {
	start, tail := 0, 0
	for start < min(len(old), len(changed)) && old[start] == changed[start] {
		start++
	}
	start = bytes.LastIndexAny(old[:start], " \n") + 1
	for tail < min(len(old), len(changed))-start && old[len(old)-1-tail] == changed[len(changed)-1-tail] {
		tail++
	}
	tail -= max(bytes.IndexAny(old[len(old)-tail:], " \r\n"), 0)
	span := note.Span{Start: start, End: len(old) - tail}
	return links.Edit{Span: span, Old: string(old[start:span.End]), New: string(changed[start : len(changed)-tail])}
}
