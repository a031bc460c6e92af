package wiki

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// The operations of a [Fix].
const (
	FixRetarget = "retarget" // point the dead links to Text at the page To
	FixUnlink   = "unlink"   // turn the dead links to Text into plain words
	FixLink     = "link"     // make the first mention of Text a link to To
	FixMove     = "move"     // move Page to To
	FixFold     = "fold"     // unite Page with To
)

// A Fix mends a finding. It holds no offsets, so it can wait in a review note
// while the page is edited.
type Fix struct {
	Op   string `json:"op"`
	Page string `json:"page"`
	Text string `json:"text,omitempty"`
	To   string `json:"to,omitempty"`
}

// Fix applies a fix; one that is no longer needed changes nothing. A move or
// fold changes links outside the wiki only if outside is set.
func (w *Wiki) Fix(run vault.Run, f Fix, outside bool) (err error) {
	switch f.Op {
	case FixMove:
		_, err = w.Move(run, f.Page, f.To, outside)
	case FixFold:
		_, err = w.Fold(run, f.Page, f.To, outside)
	default:
		_, err = w.edit(run, f.Page, func(s *Snapshot, p *Page, old []byte) ([]byte, error) {
			return s.fixed(parsePage(s.Dir, p.Path, old, s.options.Private), f)
		})
	}
	return err
}

// PreviewFix returns what a fix would make of its page, or for a fold of the
// page that remains. For the links that a move changes, see [Snapshot.Plan].
func (s *Snapshot) PreviewFix(f Fix) (Result, error) {
	p, err := s.Page(f.Page)
	if err != nil {
		return Result{}, err
	}
	r := Result{p.Slug, p.Path, p.Source, p.Source}
	switch f.Op {
	case FixMove:
	case FixFold:
		into, err := s.Page(f.To)
		if err != nil {
			return Result{}, err
		}
		after, err := s.Unite(into, into.Source, p)
		return Result{into.Slug, into.Path, into.Source, after}, err
	default:
		r.After, err = s.fixed(p, f)
	}
	return r, err
}

func (s *Snapshot) fixed(p *Page, f Fix) ([]byte, error) {
	to, err := s.Page(f.To)
	switch {
	case !slices.Contains([]string{FixRetarget, FixUnlink, FixLink}, f.Op):
		return nil, fmt.Errorf("%q is not a kind of fix", f.Op)
	case f.Op != FixUnlink && err != nil:
		return nil, err
	case f.Op == FixLink:
		return s.linked(p, f.Text, to)
	}
	var edits []links.Edit
	related := p.Note.Strings("related")
	for _, ref := range p.refs {
		if _, alive := s.resolver.Follow(ref, p.Path, s.Dir); alive || note.Fold(ref.Target) != note.Fold(f.Text) {
			continue
		}
		shown := cmp.Or(ref.Label, cleanSlug(path.Base(ref.Target)))
		switch inBody := !p.Note.Frontmatter.Contains(ref.Span.Start); {
		case f.Op == FixRetarget:
			target, fits := s.target(to)
			edits = append(edits, ref.Retarget(p.Source, target))
			if fits && inBody && ref.Form == links.Wiki && ref.Label == "" && !ref.Embed && !strings.Contains(ref.Target, "/") {
				end := note.Span{Start: ref.Span.End - 2, End: ref.Span.End - 2} // the reader keeps seeing the same words
				edits = append(edits, links.Edit{Span: end, New: pipe(p.Note, ref.Span.Start) + ref.Target})
			}
		case ref.Form == links.Bare:
			related = slices.DeleteFunc(related, func(value string) bool { return value == ref.Target })
		case ref.Span != ref.TargetSpan && (len(edits) == 0 || edits[len(edits)-1].Span.End <= ref.Span.Start):
			edits = append(edits, links.Edit{Span: ref.Span, New: shown})
		}
	}
	src := links.Apply(p.Source, edits)
	if len(related) < len(p.Note.Strings("related")) {
		return note.SetProperty(src, "related", related)
	}
	return src, nil
}

// linked returns the page with a link around the first mention of text.
func (s *Snapshot) linked(p *Page, text string, to *Page) ([]byte, error) {
	target, fits := s.target(to)
	if !fits || !linkable(text) {
		return nil, errors.New("a link cannot hold that name")
	}
	src := p.Source
	if slices.ContainsFunc(s.Links(p), func(l Link) bool { return l.File == to.Path }) {
		return src, nil
	}
	mentions(p, map[string][]phrase{opening(text): {{text, to}}}, func(at int, _ phrase) bool {
		link := "[[" + target + pipe(p.Note, at) + text + "]]"
		src = links.Apply(src, []links.Edit{{Span: note.Span{Start: at, End: at + len(text)}, New: link}})
		return false
	})
	return src, nil
}

// pipe returns what sets off a link's label at an offset: in a table it is escaped.
func pipe(n *note.Note, at int) string {
	if slices.ContainsFunc(n.Lines, func(l note.Line) bool { return l.Kind == note.Table && l.No == n.LineAt(at) }) {
		return `\|`
	}
	return "|"
}
