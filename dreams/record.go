package dreams

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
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
		data, err := os.ReadFile(r.path)
		if !errors.Is(err, fs.ErrNotExist) {
			r.err = err
		}
		for _, row := range vault.Rows[row](bytes.NewReader(data)) {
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
	var file bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(r.rows)) {
		if err := json.NewEncoder(&file).Encode(r.rows[name]); err != nil {
			return err
		}
	}
	return vault.WriteRecord(r.path, file.Bytes(), 0o600)
}
