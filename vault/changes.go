package vault

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Change is one thing that a run did to a file.
type Change struct {
	Run    string    `json:"run"`
	Title  string    `json:"title"` // of the run
	Time   time.Time `json:"time"`
	Op     string    `json:"op"` // "edit", "create", "move" or "remove"
	Path   string    `json:"path"`
	To     string    `json:"to,omitempty"` // of a move
	Before []byte    `json:"-"`            // empty for a create or a move
	After  []byte    `json:"-"`            // empty for a remove or a move
	Undone bool      `json:"undone,omitempty"`
}

// Changes returns what a run did, in order. The start of its id will do.
func (v *Vault) Changes(runID string) ([]Change, error) {
	id, steps, err := v.findRun(runID)
	if err != nil {
		return nil, err
	}
	return v.withContent(describeSteps(id, steps, v.Undone(id)))
}

// Versions returns what the runs in the history did to a file, newest first,
// also under the names that they moved it from.
func (v *Vault) Versions(path string) ([]Change, error) {
	known, err := v.catalogue()
	if err != nil {
		return nil, err
	}
	var all, found []storedChange
	sought, read := PathSet{}, map[string]bool{}
	for name := path; name != ""; {
		for _, run := range known {
			if !read[run.id] && slices.ContainsFunc(run.paths(), func(p string) bool { return Within(name, p) }) {
				steps, undoneBy := v.steps(run.id)
				all, read[run.id] = append(all, describeSteps(run.id, steps, v.anyStands(undoneBy))...), true
			}
		}
		sought[name], name, found = true, "", follow(all, path)
		if i := slices.IndexFunc(found, func(c storedChange) bool { return !sought[c.Path] }); i >= 0 {
			name = found[i].Path // an earlier one
		}
	}
	return v.withContent(found)
}

// follow picks the changes to a file, newest first, back through its moves.
func follow(all []storedChange, path string) (found []storedChange) {
	slices.SortStableFunc(all, func(a, b storedChange) int { return a.Time.Compare(b.Time) })
	for _, c := range slices.Backward(all) {
		switch {
		case c.Op == opMove && Within(path, c.To):
			c.Path, c.To = c.Path+path[len(c.To):], path
			found, path = append(found, c), c.Path
		case c.Op == opMove && Within(path, c.Path) && len(found) > 0:
			return found // until then the name was another file's
		case c.Path == path:
			found = append(found, c)
		}
	}
	return found
}

// A storedChange names its versions, which are read only when wanted.
type storedChange struct {
	Change
	before, after string
}

func describeSteps(run string, steps []step, undone bool) []storedChange {
	var changes []storedChange
	for _, s := range steps {
		if !s.ofFolder() {
			c := Change{Run: run, Title: s.Title, Time: time.UnixMicro(s.TS), Op: s.Op, Path: s.Path, To: s.To, Undone: undone}
			changes = append(changes, storedChange{c, s.Before, s.After})
		}
	}
	return changes
}

func (v *Vault) withContent(stored []storedChange) ([]Change, error) {
	changes := make([]Change, len(stored))
	for i, c := range stored {
		var errBefore, errAfter error
		c.Before, errBefore = v.kept(c.Run, c.before)
		c.After, errAfter = v.kept(c.Run, c.after)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, fmt.Errorf("history of %s: %w", c.Path, err)
		}
		changes[i] = c.Change
	}
	return changes, nil
}
