package dreams

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

// A row of dreams.jsonl is the state of one phase. The format only gains fields.
type row struct {
	Phase    string    `json:"phase"`
	Since    time.Time `json:"since,omitzero"` // the last whole run, or when the schedule began
	Failures int       `json:"failures,omitempty"`
	Retry    time.Time `json:"retry,omitzero"`
	Last     *Report   `json:"last,omitempty"`
}

// A record is read when it is first needed. The lock of its Dreams guards it.
type record struct {
	path string
	rows map[string]row
	err  error // of reading; the file is then left alone
}

func (r *record) get(phase string) row {
	if r.rows == nil {
		r.rows = map[string]row{}
		var rows []row
		rows, r.err = vault.ReadRows[row](r.path)
		for _, row := range rows {
			r.rows[row.Phase] = row
		}
	}
	state := r.rows[phase]
	state.Phase = phase
	return state
}

// put keeps a state in memory even if it cannot be written, or a full disk would
// have a phase run without end.
func (r *record) put(state row) error {
	if r.rows[state.Phase] = state; r.err != nil {
		return r.err
	}
	return vault.ReplaceRecord(r.path, slices.SortedFunc(maps.Values(r.rows), func(a, b row) int { return cmp.Compare(a.Phase, b.Phase) }))
}
