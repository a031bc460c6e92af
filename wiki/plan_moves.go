package wiki

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// choose fills in Moves and Skipped.
func (p *Plan) choose(moves []Move) {
	s := p.snapshot
	taken, spelling := make(map[string]string, len(s.files)), map[string]string{}
	for _, file := range s.files {
		if vault.Within(file, s.Dir) {
			taken[note.Fold(file)] = file
		}
	}
	for _, folder := range s.folders {
		spelling[note.Fold(folder)] = folder
	}
	var waiting []candidate
	seen := map[string]bool{}
	for _, m := range moves {
		fm, err := s.locate(m, spelling)
		if err == nil && seen[fm.From] {
			err = errors.New("the page is moved twice")
		}
		if err != nil {
			p.Skipped = append(p.Skipped, Skipped{m, err.Error()})
		} else if seen[fm.From] = true; fm.From != fm.To {
			waiting = append(waiting, candidate{m, fm})
		}
	}
	// A fold that is dropped keeps its place, which may block other moves in turn.
	for {
		ready, blocked := inOrder(waiting, maps.Clone(taken))
		failed := p.followFolds(ready)
		if len(failed) == 0 {
			for _, c := range blocked {
				p.Skipped = append(p.Skipped, Skipped{c.move, slugOf(s.Dir, c.To) + " exists already"})
			}
			return
		}
		waiting = slices.DeleteFunc(waiting, func(c candidate) bool { return failed[c.From] })
	}
}

type candidate struct {
	move Move
	FileMove
}

// inOrder puts each move after the one that frees its place.
func inOrder(waiting []candidate, taken map[string]string) (ready, blocked []candidate) {
	for progress := true; progress; waiting = blocked {
		progress, blocked = false, nil
		for _, c := range waiting {
			if holder := taken[note.Fold(c.To)]; holder != "" && holder != c.From {
				blocked = append(blocked, c)
				continue
			}
			delete(taken, note.Fold(c.From))
			taken[note.Fold(c.To)], ready, progress = c.To+"\x00", append(ready, c), true
		}
	}
	return ready, blocked
}

// followFolds sets Moves, with each fold led to the page that remains. It
// skips and returns the folds that lead nowhere.
func (p *Plan) followFolds(ready []candidate) (failed map[string]bool) {
	s := p.snapshot
	byFrom, byTo := map[string]candidate{}, map[string]candidate{}
	for _, c := range ready {
		byFrom[c.From], byTo[note.Fold(slugOf(s.Dir, c.To))] = c, c
	}
	p.Moves, failed = nil, map[string]bool{}
	for _, c := range ready {
		for into, hops := c.move.Into, 0; into != "" && hops < maxFoldChain; hops++ {
			next, moves := byTo[note.Fold(cleanSlug(into))]
			if page, err := s.Page(into); err == nil {
				if next, moves = byFrom[page.Path]; !moves {
					c.Into = page.Path
				}
			}
			if into = next.move.Into; moves && into == "" {
				c.Into = next.To
			}
		}
		if c.move.Into != "" && c.Into == "" {
			failed[c.From] = true
			p.Skipped = append(p.Skipped, Skipped{c.move, fmt.Sprintf("%s is no page, or the folds run in a circle", c.move.Into)})
		}
		p.Moves = append(p.Moves, c.FileMove)
	}
	return failed
}

// locate checks a move and returns its paths. A folder keeps the spelling that
// it has, because some disks cannot tell two apart.
func (s *Snapshot) locate(m Move, spelling map[string]string) (FileMove, error) {
	from, to := "", cleanSlug(m.To)
	page, err := s.Page(m.From)
	if err == nil {
		from = page.Path
	} else if from, _ = s.resolver.Resolve("/"+s.Dir+"/"+m.From, ""); from == "" || vault.IsMarkdown(from) {
		return FileMove{}, err
	}
	if err := confined(to); err != nil {
		return FileMove{}, err
	}
	folder := ""
	for part := range strings.SplitSeq(vault.Parent(to), "/") {
		folder = path.Join(folder, part)
		if err := portable(part); err != nil && spelling[note.Fold(folder)] == "" {
			return FileMove{}, err
		}
		folder = cmp.Or(spelling[note.Fold(folder)], folder)
		spelling[note.Fold(folder)] = folder
	}
	if name := path.Base(to); name != cleanSlug(path.Base(from)) {
		if err := portable(name); err != nil {
			return FileMove{}, err
		}
	}
	if to = path.Join(folder, path.Base(to)); page == nil {
		return FileMove{From: from, To: s.Dir + "/" + to}, nil
	}
	to += path.Ext(from)
	switch file := s.Dir + "/" + to; {
	case m.Into == "" && !IsPage(to), s.vault.Classify(file) != vault.Place{Zone: vault.Wiki}:
		return FileMove{}, refuse("%s is no place for a page", m.To)
	case page.Private && !s.options.Private(file, page.Note):
		return FileMove{}, refuse("%s is private, and would not be at %s: give it the property `somora: local` first", page.Slug, m.To)
	default:
		return FileMove{From: from, To: file}, nil
	}
}
