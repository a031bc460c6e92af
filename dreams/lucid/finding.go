package lucid

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/wiki"
)

const (
	contradiction = "contradiction"
	// requested is the kind of a move that was asked for in a review loop.
	requested = "requested"
	maxDiff   = 40 // lines
)

// A payload says what a tick does: Fix, or the replacing of Old on the first page.
type payload struct {
	Kind   string    `json:"kind"`
	Pages  []string  `json:"pages"`
	Fix    *wiki.Fix `json:"fix,omitempty"`
	Old    string    `json:"old,omitempty"`
	Quotes []string  `json:"quotes,omitempty"` // of a contradiction: the line of each page
}

func payloadOf(f review.Finding) (p payload) {
	if json.Unmarshal(f.Payload, &p) != nil || len(p.Quotes) > len(p.Pages) || p.Old != "" && len(p.Pages) < 2 {
		return payload{} // it was damaged, so a tick does nothing
	}
	return p
}

// stands reports whether a finding that no exact check makes still has its cause.
func (p payload) stands(s *wiki.Snapshot) bool {
	for i, quote := range p.Quotes {
		page, err := s.Page(p.Pages[i])
		if err != nil || !slices.ContainsFunc(page.Statements(), func(st wiki.Statement) bool { return st.Plain == quote }) {
			return false
		}
	}
	return p.Kind == contradiction || p.Kind == requested
}

type proposal struct {
	payload
	key, title, body, text string
}

// put adds findings to the board, and returns their ids; "" for one that was decided before.
func (o Options) put(s *wiki.Snapshot, list ...proposal) ([]string, error) {
	ids := make([]string, len(list))
	for _, private := range []bool{false, true} {
		var (
			findings []review.Finding
			places   []int
		)
		for i, p := range list {
			if p.private(s) != private {
				continue
			}
			data, err := json.Marshal(p.payload)
			if err != nil {
				return nil, err
			}
			rank := slices.Index([]string{wiki.LinkSuggestion, wiki.WantedPage, wiki.NotMigrated, wiki.OversizedPage, wiki.MisfiledPage, wiki.DuplicatePage, wiki.DeadLink, contradiction, requested}, p.Kind)
			findings = append(findings, review.Finding{Kind: Kind, Key: p.key, Title: p.title, Body: p.body, Text: p.text, Rank: float64(rank), Payload: data})
			places = append(places, i)
		}
		if len(findings) == 0 {
			continue
		}
		w := wordsFor(s)
		series := review.Series{Name: w.series, Private: private}
		if private {
			series.Name = w.privateSeries
		}
		made, err := o.Board.Propose(series, findings...)
		if err != nil {
			return nil, err
		}
		for i, id := range made {
			ids[places[i]] = id
		}
	}
	return ids, nil
}

func (r *run) propose(s *wiki.Snapshot, list ...proposal) (ids []string, err error) {
	if ids = make([]string, len(list)); !r.DryRun {
		if ids, err = r.put(s, list...); err != nil {
			return nil, err
		}
	}
	for i, p := range list {
		if r.decided[p.key] = true; p.private(s) {
			r.MarkPrivate()
		}
		if ids[i] != "" {
			r.Proposed(1)
			r.Say("%s: %s", ids[i], p.title)
		} else if r.DryRun {
			r.Say("%s", p.title)
		}
	}
	return ids, nil
}

func (p payload) private(s *wiki.Snapshot) bool {
	return isPrivate(s, p.Pages...) || p.Fix != nil && isPrivate(s, p.Fix.To)
}

func isPrivate(s *wiki.Snapshot, slugs ...string) bool {
	return slices.ContainsFunc(slugs, func(slug string) bool {
		p, err := s.Page(slug)
		return err == nil && p.Private
	})
}

func pageLinks(s *wiki.Snapshot, slugs []string) string {
	var list []string
	for _, slug := range slugs[:min(len(slugs), 10)] {
		if p, err := s.Page(slug); err == nil {
			list = append(list, s.Link(p))
		}
	}
	return strings.Join(list, " · ")
}

// diff shows the lines that change, or the start of a long change.
func diff(r wiki.Result) string {
	text := review.Diff(string(r.Before), string(r.After))
	lines := strings.Split(text, "\n")
	if len(lines) > maxDiff {
		lines = append(lines[:maxDiff-2], "…", lines[len(lines)-1])
	}
	for i := range lines {
		lines[i] = dreams.Clip(lines[i], 1000)
	}
	return strings.Join(lines, "\n")
}

// apply carries out a ticked finding. Doing so again changes nothing.
func (o Options) apply(_ context.Context, tick review.Tick) (string, error) {
	s, err := o.Wiki.Fresh()
	if err != nil {
		return "", err
	}
	p, w := payloadOf(tick.Finding), wordsFor(s)
	var slug string
	switch {
	case p.Fix != nil:
		slug = p.Fix.Page
		if p.Fix.Op == wiki.FixMove || p.Fix.Op == wiki.FixFold {
			_, errFrom := s.Page(slug)
			if _, errTo := s.Page(p.Fix.To); errFrom != nil && errTo == nil {
				return w.gone, nil
			}
			slug = p.Fix.To
		}
		err = o.Wiki.Fix(tick.Run, *p.Fix, true)
	case p.Old == "":
		return w.noted, nil
	case !p.stands(s):
		return w.gone, nil
	default:
		slug = p.Pages[0]
		change := wiki.Change{Edits: []wiki.Edit{{Op: wiki.OpReplace, Old: p.Old, Text: tick.Text}}, Source: wiki.Source{Agent: "Lucid"}}
		if other, err := s.Page(p.Pages[1]); err == nil && !other.Private && other.Slug != slug {
			change.Source.Note = other.Path
		}
		_, err = o.Wiki.Merge(tick.Run, slug, change)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(w.changed, slug), o.Wiki.Record(tick.Run, wiki.Entry{Slug: slug, Summary: cmp.Or(w.logged[p.Kind], p.Kind)})
}
