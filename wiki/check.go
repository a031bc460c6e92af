package wiki

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// The kinds of [Finding], most pressing first.
const (
	DeadLink       = "dead_ref"
	DuplicatePage  = "duplicate_page"
	MisfiledPage   = "misfiled_page"
	OversizedPage  = "oversized_page"
	NotMigrated    = "not_migrated"
	WantedPage     = "wanted_page"
	LinkSuggestion = "link_suggestion"
)

// A Finding is a fault that code can see.
type Finding struct {
	Kind   string   `json:"kind"`
	Key    string   `json:"key"`   // the same from run to run, for dismissals
	Pages  []string `json:"pages"` // slugs
	Target string   `json:"target,omitempty"`
	Reason string   `json:"reason"`
	Fix    *Fix     `json:"fix,omitempty"`
}

const (
	usualMaxChars = 50_000
	wantedBy      = 3 // pages must link to a missing one
)

// Check runs the exact checks. A page of over maxChars is oversized; zero means
// the default. For a remote model, call it on [Snapshot.Public].
func (s *Snapshot) Check(maxChars int) []Finding {
	dead, wanted := s.deadLinks(wantedBy)
	misplaced := slices.Concat(s.misfiled(), s.oversized(cmp.Or(maxChars, usualMaxChars)))
	if s.Structure.TemplateVersion == 0 && len(s.Pages) > 0 {
		misplaced = []Finding{{Kind: NotMigrated, Reason: "The wiki is not on the folder template: `somora wiki migrate` shows what that would change."}}
	}
	all := slices.Concat(dead, s.duplicates(), misplaced, wanted, s.suggestions())
	for i, f := range all {
		if all[i].Key = f.Kind + ":" + note.Fold(f.Target); f.Kind != WantedPage {
			all[i].Key += ":" + strings.Join(f.Pages, ",")
		}
	}
	return all
}

// deadLinks reports each missing target of each page once. One that many pages
// link to, and that is not just a page under another name, is wanted instead.
func (s *Snapshot) deadLinks(wantedBy int) (dead, wanted []Finding) {
	g, referrers := s.graph(), map[string][]Finding{}
	for _, p := range s.Pages {
		seen := map[string]bool{}
		for _, link := range g.links[p] {
			if link.File != "" || seen[note.Fold(link.Target)] {
				continue
			}
			seen[note.Fold(link.Target)] = true
			key := Slug(cleanSlug(path.Base(link.Target)))
			f := Finding{Kind: DeadLink, Pages: []string{p.Slug}, Target: link.Target}
			f.Reason = fmt.Sprintf("%s links to %q, which does not exist.", p.Slug, link.Target)
			switch likely := s.named()[key]; {
			case len(likely) == 1 && (p.Private || !likely[0].Private):
				f.Fix = &Fix{Op: FixRetarget, Page: p.Slug, Text: link.Target, To: likely[0].Slug}
				dead = append(dead, f)
			case link.Embed || len(likely) > 0: // a file may yet arrive by sync; twins need a choice
				dead = append(dead, f)
			default:
				f.Fix = &Fix{Op: FixUnlink, Page: p.Slug, Text: link.Target}
				referrers[key] = append(referrers[key], f)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(referrers)) {
		f := Finding{Kind: WantedPage, Target: referrers[key][0].Target}
		for _, referrer := range referrers[key] {
			f.Pages = append(f.Pages, referrer.Pages...)
		}
		if f.Pages = slices.Compact(f.Pages); len(f.Pages) < wantedBy {
			dead = append(dead, referrers[key]...)
			continue
		}
		f.Reason = fmt.Sprintf("%d pages link to %q, which does not exist yet.", len(f.Pages), f.Target)
		wanted = append(wanted, f)
	}
	slices.SortStableFunc(wanted, func(a, b Finding) int { return len(b.Pages) - len(a.Pages) })
	return dead, wanted
}

// byAnyName files the pages under the slugs of their names, titles and aliases.
func (s *Snapshot) byAnyName() map[string][]*Page {
	named := make(map[string][]*Page, len(s.Pages))
	for _, p := range s.Pages {
		for _, name := range append([]string{p.key, p.Title}, p.Note.Aliases...) {
			if key := Slug(name); !slices.Contains(named[key], p) {
				named[key] = append(named[key], p)
			}
		}
	}
	return named
}

// Survivor returns the twin to keep: one in a template folder, else the largest.
func (s *Snapshot) Survivor(twins []*Page) *Page {
	rank := func(p *Page) int {
		if _, ok := s.Wording.Template(p.Folder()); ok {
			return vault.MaxEditSize + len(p.Source)
		}
		return len(p.Source)
	}
	return slices.MaxFunc(twins, func(a, b *Page) int { return rank(a) - rank(b) })
}

func (s *Snapshot) duplicates() (findings []Finding) {
	for _, twins := range s.TwinGroups() {
		keep := s.Survivor(twins)
		for _, p := range twins {
			if p == keep {
				continue
			}
			f := Finding{Kind: DuplicatePage, Pages: []string{p.Slug, keep.Slug}, Reason: fmt.Sprintf("%s and %s have the same name.", p.Slug, keep.Slug)}
			if p.Private == keep.Private {
				f.Fix = &Fix{Op: FixFold, Page: p.Slug, To: keep.Slug}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// misfiled finds the pages outside every described folder, and those whose type
// belongs in another of the template's folders.
func (s *Snapshot) misfiled() (findings []Finding) {
	described, byType := map[string]Folder{}, map[string]string{}
	for _, f := range s.Folders() {
		described[note.Fold(f.Path)] = f
	}
	for _, t := range s.Wording.Folders {
		byType[t.Type] = described[t.Path].Path
	}
	delete(byType, "")
	for _, p := range s.Pages {
		folder, home := described[note.Fold(p.Folder())], byType[note.Fold(p.Type)]
		top, _, _ := strings.Cut(note.Fold(p.Folder()), "/")
		f := Finding{Kind: MisfiledPage, Pages: []string{p.Slug}}
		switch t, _ := s.Wording.Template(folder.Path); {
		case reserved(p.Folder()):
			continue
		case folder.Purpose == "":
			if f.Reason = p.Slug + " is in no folder that has a purpose."; home == "" && top == note.Fold(p.Folder()) {
				home, _ = s.Wording.Proposal(top)
			}
		case home != "" && t.Type != "" && folder.Purpose == t.Purpose && !strings.HasPrefix(note.Fold(home), top) && p.Type != s.Wording.Types[2]:
			f.Reason = fmt.Sprintf("%s has the type %q, which belongs in %s.", p.Slug, p.Type, home)
		default:
			continue
		}
		if home != "" && len(s.byKey[p.key]) == 1 {
			f.Fix = &Fix{Op: FixMove, Page: p.Slug, To: home + "/" + p.Name()}
		}
		findings = append(findings, f)
	}
	return findings
}

func (s *Snapshot) oversized(limit int) (findings []Finding) {
	for _, p := range s.Pages {
		if len(p.Source) <= limit {
			continue
		}
		if chars := utf8.RuneCountInString(p.Text()); chars > limit {
			reason := fmt.Sprintf("%s has %d characters, more than %d: split it.", p.Slug, chars, limit)
			findings = append(findings, Finding{Kind: OversizedPage, Pages: []string{p.Slug}, Reason: reason})
		}
	}
	return findings
}

// target returns what stands between the brackets of a link to p, if a wikilink can hold it.
func (s *Snapshot) target(p *Page) (string, bool) {
	if refs := links.Refs("", []byte(s.Link(p))); len(refs) == 1 {
		return refs[0].Target, refs[0].Form == links.Wiki
	}
	return p.Path, false
}
