package review

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

// A row of reviews.jsonl is the whole of a note or a finding, and the last one
// for each wins. The format only ever gains fields.
type row struct {
	Note    *sheet `json:"note,omitempty"`
	Finding *entry `json:"finding,omitempty"`
	// Muted holds the keys of dismissed findings whose notes are forgotten.
	Muted []string `json:"muted,omitempty"`
}

// A sheet is the record of a note.
type sheet struct {
	ID      string    `json:"id"`
	Path    string    `json:"path"`
	Series  Series    `json:"series"`
	Created time.Time `json:"created"`
	Written bool      `json:"written,omitempty"` // the file has been there

	entries []*entry // by Seq
}

// An entry is the record of a finding.
type entry struct {
	Finding
	Note    string    `json:"note"`
	Seq     int       `json:"seq"` // from 1, as proposed
	State   State     `json:"state"`
	Changed time.Time `json:"changed"`
	// Outcomes counts those that the note has been owed. A box counts only in a
	// version of the note that shows the latest.
	Outcomes int    `json:"outcomes,omitempty"`
	Outcome  string `json:"outcome,omitempty"`

	// The latest tick.
	Edit   string    `json:"edit,omitempty"`   // Text, if the user changed it
	Struck []int     `json:"struck,omitempty"` // indexes of Members, ascending
	Run    vault.Run `json:"run,omitzero"`
	Wrote  bool      `json:"wrote,omitempty"`  // Run has something to undo
	Undone bool      `json:"undone,omitempty"` // and that has been done
}

func (e *entry) id() string { return e.Note + "-" + strconv.Itoa(e.Seq) }

func keyOf(f Finding) string { return f.Kind + "/" + f.Key }

// with returns the entry with a new outcome.
func (e *entry) with(state State, outcome string) entry {
	next := *e
	next.State, next.Outcome, next.Outcomes = state, outcome, e.Outcomes+1
	return next
}

// ranked returns the findings of a note, best first.
func (s *sheet) ranked() []*entry {
	return slices.SortedStableFunc(slices.Values(s.entries), func(a, b *entry) int { return cmp.Compare(b.Rank, a.Rank) })
}

func (s *sheet) open() bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return !e.State.Closed() })
}

type record struct {
	path   string
	sheets map[string]*sheet // nil until the file is read
	order  []*sheet          // as they were proposed
	muted  map[string]bool
	rows   int   // in the file
	broken error // why it could not be read
}

func openRecord(path string) (*record, error) {
	return &record{path: path}, vault.CheckRecord(path)
}

func (r *record) load() {
	if r.sheets != nil {
		return
	}
	r.sheets, r.muted = map[string]*sheet{}, map[string]bool{}
	var data []byte
	data, r.broken = vault.ReadRecord(r.path)
	for _, row := range vault.Rows[row](bytes.NewReader(data)) {
		r.apply(row)
	}
}

func (r *record) apply(row row) {
	r.rows++
	for _, key := range row.Muted {
		r.muted[key] = true
	}
	if s := row.Note; s != nil && r.sheets[s.ID] == nil {
		r.sheets[s.ID], r.order = s, append(r.order, s)
	} else if s != nil {
		r.sheets[s.ID].Path, r.sheets[s.ID].Written = s.Path, s.Written
	}
	if e := row.Finding; e != nil && r.sheets[e.Note] != nil {
		s := r.sheets[e.Note]
		if i, found := s.find(e.Seq); found {
			*s.entries[i] = *e
		} else {
			s.entries = slices.Insert(s.entries, i, e)
		}
	}
}

func (s *sheet) find(seq int) (int, bool) {
	return slices.BinarySearchFunc(s.entries, seq, func(e *entry, seq int) int { return e.Seq - seq })
}

// last returns the highest number of the note's findings.
func (s *sheet) last() int {
	if len(s.entries) == 0 {
		return 0
	}
	return s.entries[len(s.entries)-1].Seq
}

func (r *record) write(rows ...row) error {
	if r.broken != nil {
		return r.broken
	}
	if err := vault.AppendRecord(r.path, rows...); err != nil {
		return fmt.Errorf("record the review: %w", err)
	}
	for _, row := range rows {
		r.apply(row)
	}
	return nil
}

// place records where a note's file is.
func (r *record) place(s *sheet, path string) error {
	if s.Path == path && s.Written {
		return nil
	}
	moved := *s
	moved.Path, moved.Written = path, true
	return r.write(row{Note: &moved})
}

// all returns the notes, oldest first.
func (r *record) all() []*sheet { return slices.Clone(r.order) }

// lookUp finds a note by its id, or a finding and its note.
func (r *record) lookUp(id string) (*sheet, *entry, error) {
	name, number, isFinding := strings.Cut(strings.ToLower(strings.TrimSpace(id)), "-")
	if s := r.sheets[name]; s != nil && !isFinding {
		return s, nil, nil
	} else if seq, err := strconv.Atoi(number); s != nil && err == nil {
		if i, found := s.find(seq); found {
			return s, s.entries[i], nil
		}
	}
	return nil, nil, fmt.Errorf("%w: %q; `somora review list` shows the ids", ErrUnknown, id)
}

// taken returns the keys that must not be proposed now.
func (r *record) taken(now time.Time) map[string]bool {
	keys := maps.Clone(r.muted)
	for _, s := range r.sheets {
		for _, e := range s.entries {
			if !e.State.Closed() || e.State == Dismissed || e.State == PutAway && now.Sub(e.Changed) < memory {
				keys[keyOf(e.Finding)] = true
			}
		}
	}
	return keys
}

// slack is how many superseded rows the file may gather.
const slack = 1000

// shorten forgets the notes that closed long ago, and rewrites the file once
// many of its rows are superseded.
func (r *record) shorten(now time.Time) error {
	live, expired := 0, vault.Expired(filepath.Dir(r.path), now, memory)
	r.order = slices.DeleteFunc(r.order, func(s *sheet) bool {
		if s.open() || slices.ContainsFunc(s.entries, func(e *entry) bool { return !expired(e.Changed) }) {
			live += 1 + len(s.entries)
			return false
		}
		for _, e := range s.entries {
			if e.State == Dismissed && e.Key != "" {
				r.muted[keyOf(e.Finding)] = true
			}
		}
		delete(r.sheets, s.ID)
		return true
	})
	if r.rows < live+max(slack, live/2) || r.broken != nil {
		return r.broken
	}
	rows := []row{{Muted: slices.Sorted(maps.Keys(r.muted))}}
	for _, s := range r.order {
		rows = append(rows, row{Note: s})
		for _, e := range s.entries {
			rows = append(rows, row{Finding: e})
		}
	}
	if err := vault.ReplaceRecord(r.path, rows); err != nil {
		return err
	}
	r.rows = len(rows)
	return nil
}
