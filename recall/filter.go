package recall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault/note"
)

// stats describe the passages and files that a search may see.
type stats struct {
	passages, files, terms int
}

// admit marks the passages that may be hits. It runs before anything is cut, so
// a filter never loses a match.
func (s *search) admit() error {
	// A plain search sees nearly all, so it is quicker to strike the rest out.
	wide := len(s.parsed.Filters) == 0 && (s.Source == "" || s.Source == "all")
	if wide {
		copy(s.rowsOf, s.rows)
		fill(s.admitted, true)
		for _, number := range s.passages.free {
			s.mark(number, false)
		}
	} else {
		fill(s.rowsOf, vector.None)
	}
	for _, f := range s.files.items {
		if f == nil {
			continue
		}
		seen := s.sees(f)
		if seen {
			s.stats.files++
			s.stats.passages += len(f.passages)
			s.stats.terms += int(f.length)
		}
		matches := seen && s.fileMatches(f)
		if matches && f.Source == SourceSession {
			s.admitMessages(f)
		} else if matches = matches && s.timeMatches(f.when()); matches != wide {
			for _, number := range f.passages {
				s.mark(number, matches)
			}
		}
	}
	for _, filter := range s.parsed.Filters {
		if filter.Kind == query.Phrase || filter.Kind == query.Word {
			if err := s.filterText(filter); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) sees(f *file) bool {
	return (f.Agent == "" || s.AllAgents || strings.EqualFold(f.Agent, s.Agent)) &&
		(s.Source == "" || s.Source == "all" || s.Source == f.Source) &&
		(!s.PublicOnly || !f.private) && f.Path != s.exceptFile
}

func (s *search) admitMessages(f *file) {
	for _, number := range f.passages {
		p := &s.passages.items[number]
		hidden := s.PublicOnly && p.flags&isPrivate != 0 || s.exceptAsk != 0 && p.asked == s.exceptAsk
		s.mark(number, !hidden && s.timeMatches(p.time))
	}
}

func (s *search) mark(number int32, admitted bool) {
	if s.admitted[number], s.rowsOf[number] = admitted, vector.None; admitted {
		s.rowsOf[number] = s.rows[number]
	}
}

// fill sets every item, by copies that double in size.
func fill[T any](items []T, value T) {
	for n := copy(items, []T{value}); n < len(items); n *= 2 {
		copy(items[n:], items[:n])
	}
}

// when is the file's own date if it has one, else when it was last changed.
func (r *record) when() int64 { return cmp.Or(r.Date, r.Modified) }

func (s *search) fileMatches(f *file) bool {
	for _, filter := range s.parsed.Filters {
		var holds bool
		switch filter.Kind {
		case query.Tag:
			holds = hasTag(f.Tags, filter.Value)
		case query.Path:
			holds = strings.Contains(note.Fold(f.Path), note.Fold(filter.Value))
		case query.File:
			holds = strings.Contains(note.Fold(path.Base(f.Path)), note.Fold(filter.Value))
		case query.Property:
			key, value := note.Fold(filter.Key), note.Fold(filter.Value)
			holds = slices.ContainsFunc(f.Props, func(p [2]string) bool { return p[0] == key && (value == "" || hasValue(p[1], value)) })
		default:
			continue
		}
		if holds == filter.Not {
			return false
		}
	}
	return true
}

// hasValue reports whether want stands in value at the start of a word, so that
// [status:done] does not find "undone", and, if it is a number, as a whole one.
func hasValue(value, want string) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for from := 0; ; {
		i := strings.Index(value[from:], want)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(want)
		inWord := start > 0 && (isDigit(value[start-1]) || 'a' <= value[start-1] && value[start-1] <= 'z')
		inNumber := end < len(value) && isDigit(value[end-1]) && isDigit(value[end])
		if !inWord && !inNumber {
			return true
		}
		from = start + 1
	}
}

func (s *search) timeMatches(seconds int64) bool {
	for _, filter := range s.parsed.Filters {
		if filter.Kind == query.Before || filter.Kind == query.After {
			if holds := (seconds < filter.Time.Unix()) == (filter.Kind == query.Before); holds == filter.Not {
				return false
			}
		}
	}
	return true
}

// A unit is what a hit stands for: a file or, in a session, one message.
type unit struct{ file, line int32 }

func (p *passage) unit() unit {
	if p.flags&isMessage != 0 {
		return unit{p.file, p.line}
	}
	return unit{file: p.file}
}

// newest lists what was admitted, one passage for each note or message.
func (s *search) newest() []*candidate {
	var numbers []int32
	for _, f := range s.files.items {
		if f == nil {
			continue
		}
		for i, number := range f.passages {
			p := &s.passages.items[number]
			if s.admitted[number] && (i == 0 || p.unit() != s.passages.items[f.passages[i-1]].unit()) {
				numbers = append(numbers, number)
			}
		}
	}
	slices.SortFunc(numbers, func(a, b int32) int {
		p, q := &s.passages.items[a], &s.passages.items[b]
		f, g := s.files.items[p.file], s.files.items[q.file]
		if order := cmp.Compare(cmp.Or(q.time, g.when()), cmp.Or(p.time, f.when())); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(f.Path, g.Path), cmp.Compare(p.place, q.place))
	})
	list := make([]*candidate, min(len(numbers), s.Limit))
	for i := range list {
		list[i] = s.candidate(numbers[i])
		list[i].score = 1
	}
	return list
}
