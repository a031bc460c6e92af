package migrate

import (
	"cmp"
	"slices"

	"github.com/somora/somora/vault"
)

// Status is all that is known of a migration.
type Status struct {
	ID       string   `json:"id"`
	Dir      string   `json:"dir"` // of its records
	Phase    Phase    `json:"phase"`
	Summary  *Plan    `json:"summary"`
	Progress Progress `json:"progress"`
	Verdicts int      `json:"verdicts"` // that a model has given
	Groups   []Group  `json:"groups"`
	// Approvals has the status of each group that needs one, by its key.
	Approvals map[string]string `json:"approvals"`
	Folders   map[string]int    `json:"folders,omitempty"` // with their numbers of pages, when judged
	Outside   Links             `json:"outside"`           // that need the relink group if all others run
	ByRules   bool              `json:"byRules,omitempty"`
	Note      string            `json:"note,omitempty"`    // the review note, in the vault
	Problem   string            `json:"problem,omitempty"` // why its ticks cannot be read
}

// Status reads a migration's records and its review note.
func (m *Migrator) Status(id string) (*Status, error) {
	r, err := m.load(id)
	if err != nil {
		return nil, err
	}
	st, err := m.status(r)
	if now := m.Progress(); err == nil && now.ID == r.id {
		st.Progress = now
	}
	return st, err
}

func (m *Migrator) status(r *record) (*Status, error) {
	a, err := m.approvals(r)
	if err != nil {
		return nil, err
	}
	st := &Status{
		ID: r.id, Dir: r.dir, Phase: r.phase, Groups: append([]Group{}, a.Groups...), Approvals: map[string]string{},
		Folders: a.Folders, Outside: a.Outside, ByRules: a.ByRules, Note: a.note, Problem: a.problem,
	}
	for _, g := range a.Groups {
		if g.Acts() {
			st.Approvals[g.Key] = g.Status
		}
	}
	verdicts, err := vault.ReadRows[struct{}](r.path("verdicts.jsonl"))
	st.Verdicts = len(verdicts)
	return st, cmp.Or(err, r.read("plan", &st.Summary))
}

// Approved reports whether a run would have anything to do.
func (st *Status) Approved() bool { return slices.ContainsFunc(st.Groups, movesPages) }

func movesPages(g Group) bool {
	return g.Status == Approved && g.Action != Relink && len(g.Active()) > 0
}
