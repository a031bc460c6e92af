package routine

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

// A state is a routine's row in routines.jsonl. The format only ever gains fields.
type state struct {
	Path string `json:"path"`
	Sum  string `json:"sum"` // of the note, to notice an edit or a rename
	// Armed is the trigger that Last and Seen belong to; empty while it is off.
	Armed string `json:"armed,omitempty"`
	// Last is the time up to which the schedule has been dealt with.
	Last   time.Time `json:"last,omitzero"`
	Missed time.Time `json:"missed,omitzero"` // the last run, if it was left out
	// Ran holds the times of the latest runs, each in the zone that it had.
	Ran []time.Time `json:"ran,omitempty"`
	// Seen holds the notes for which a watch has fired, or that it began with.
	Seen map[string]sighting `json:"seen,omitempty"`

	Fired    time.Time `json:"fired,omitzero"`
	Count    int       `json:"count,omitempty"` // on the day of Fired
	Open     *firing   `json:"open,omitempty"`
	Failures int       `json:"failures,omitempty"`
	Paused   string    `json:"paused,omitempty"` // why; editing the note ends it

	edited time.Time // when the note was last seen to change
	look   time.Time // when a watch next looks for notes
	retry  time.Time // after a step has failed
}

// A firing is a job that has not been answered in the outbox yet.
type firing struct {
	Job     string    `json:"job"`
	Session string    `json:"session"`
	Due     time.Time `json:"due"`
	Note    string    `json:"note,omitempty"`
	// Chain counts the firings before it that may each have set off the next.
	Chain int `json:"chain,omitempty"`
}

// A sighting is a note as a watch last saw it.
type sighting struct {
	Stamp string `json:"stamp"`         // its size and time, which a rename keeps
	Sum   string `json:"sum,omitempty"` // of the text that was dealt with, if the watch repeats
	Stale bool   `json:"stale,omitempty"`
}

// today counts the firings on the day of now.
func (s *state) today(now time.Time) int {
	if s.Fired.In(now.Location()).Format(time.DateOnly) == now.Format(time.DateOnly) {
		return s.Count
	}
	return 0
}

func (r *Runner) recordPath() string { return filepath.Join(r.Vault.Home(), "routines.jsonl") }

func (r *Runner) load() (err error) {
	if r.states != nil {
		return nil
	}
	if r.saved, err = vault.ReadRecord(r.recordPath()); err != nil {
		return err
	}
	r.states = map[string]*state{}
	for _, s := range vault.Rows[state](bytes.NewReader(r.saved)) {
		r.states[s.Path] = &s
	}
	return nil
}

// save writes the record if it has changed.
func (r *Runner) save() error {
	var rows bytes.Buffer
	for _, p := range slices.Sorted(maps.Keys(r.states)) {
		if err := json.NewEncoder(&rows).Encode(r.states[p]); err != nil {
			return err
		}
	}
	if bytes.Equal(rows.Bytes(), r.saved) {
		return nil
	}
	if err := vault.WriteRecord(r.recordPath(), rows.Bytes(), 0o600); err != nil {
		return err
	}
	r.saved = rows.Bytes()
	r.Changed()
	return nil
}
