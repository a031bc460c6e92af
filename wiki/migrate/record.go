package migrate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

const (
	recordsDir = "wiki-migration"
	timeLayout = "20060102-150405"
)

// A Phase says how far a migration has come.
type Phase string

// The phases.
const (
	Planned  Phase = "planned"
	Judged   Phase = "judged"
	Running  Phase = "running" // or cut off, if nothing is at work
	Migrated Phase = "migrated"
	Undoing  Phase = "undoing" // likewise
	Undone   Phase = "undone"
)

// A mark is a row of journal.jsonl: the phase that begins. The steps of a run
// are in the history of its [vault.Run]. Like all records here, it only gains fields.
type mark struct {
	Phase Phase  `json:"phase"`
	Time  string `json:"time"`
	Run   string `json:"run,omitempty"`
	// Stamp is the time in the names of a run's backup and report, or of an undo's folder.
	Stamp string `json:"stamp,omitempty"`
	// Groups are the approvals that have been acted on, as they stood then.
	Groups []Group `json:"groups,omitempty"`
}

// A record is the folder of one migration.
type record struct {
	id, dir string
	phase   Phase
	run     mark // the last that began one
	last    mark
	now     func() time.Time
}

// IDs lists the migrations of a home, the newest first.
func IDs(home string) (ids []string) {
	root := filepath.Join(home, recordsDir)
	entries, _ := os.ReadDir(root) // there is none before the first plan
	for _, entry := range slices.Backward(entries) {
		if _, err := os.Stat(filepath.Join(root, entry.Name(), "plan.json")); err == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func (m *Migrator) recordOf(id string) *record {
	return &record{id: id, dir: filepath.Join(m.Vault.Home(), recordsDir, id), phase: Planned, now: m.Now}
}

func (m *Migrator) load(id string) (*record, error) {
	switch ids := IDs(m.Vault.Home()); {
	case len(ids) == 0:
		return nil, fmt.Errorf("%w: start one with `somora wiki migrate`", ErrUnknown)
	case id == "" || id == "latest":
		id = ids[0]
	case !slices.Contains(ids, id):
		return nil, fmt.Errorf("%w: %q; the newest is %s", ErrUnknown, id, ids[0])
	}
	r := m.recordOf(id)
	marks, err := vault.ReadRows[mark](r.path("journal.jsonl"))
	for _, row := range marks {
		r.take(row)
	}
	if r.phase == Migrated && m.Vault.Undone(r.run.Run) { // by `somora undo`
		r.phase = Undone
	}
	return r, err
}

func (r *record) take(row mark) {
	if r.phase, r.last = row.Phase, row; row.Phase == Running {
		r.run = row
	} else if row.Groups != nil {
		r.run.Groups = row.Groups
	}
}

func (r *record) enter(row mark) error {
	row.Time = r.now().Format(time.RFC3339)
	r.take(row)
	return vault.AppendRecord(r.path("journal.jsonl"), row)
}

func (r *record) path(name string) string { return filepath.Join(r.dir, name) }

func (r *record) vaultRun() vault.Run {
	return vault.Run{ID: r.run.Run, Title: "Wiki migration " + r.id, Keep: true}
}

// save writes NAME.json and, if there is text, NAME.md before it.
func (r *record) save(name string, value any, text string) error {
	data, err := json.Marshal(value)
	if err == nil && text != "" {
		err = vault.WriteRecord(r.path(name+".md"), []byte(text), 0o600)
	}
	if err != nil {
		return err
	}
	return vault.WriteRecord(r.path(name+".json"), data, 0o600)
}

func (r *record) read(name string, into any) error {
	data, err := os.ReadFile(r.path(name + ".json"))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", r.path(name+".json"), err)
	}
	return nil
}

// clock returns the time, or if the clock was set back, one after all plans and
// runs: their stamps say which is the newest.
func (m *Migrator) clock() time.Time {
	now := m.Now()
	for _, id := range IDs(m.Vault.Home()) {
		marks, _ := vault.ReadRows[struct{ Stamp string }](m.recordOf(id).path("journal.jsonl")) // its own commands report a failure
		for _, row := range append(marks, struct{ Stamp string }{id}) {
			if at, err := time.ParseInLocation(timeLayout, row.Stamp, time.UTC); err == nil && row.Stamp >= now.Format(timeLayout) {
				now = at.Add(time.Second)
			}
		}
	}
	return now
}

// freeStamp returns the time, or the first second after it, whose path is not taken.
func freeStamp(now time.Time, path func(stamp string) string) string {
	for ; ; now = now.Add(time.Second) {
		if _, err := os.Lstat(path(now.Format(timeLayout))); err != nil {
			return now.Format(timeLayout)
		}
	}
}

// expect refuses a step that the phase does not allow, and says what does.
func (r *record) expect(phases ...Phase) error {
	if slices.Contains(phases, r.phase) {
		return nil
	}
	return refuse(map[Phase]string{
		Planned:  "migration %[1]s is not judged yet: use `somora wiki migrate judge %[1]s`",
		Judged:   "migration %[1]s has not run, so the wiki is as it was",
		Running:  "the run of migration %[1]s was cut off: `somora wiki migrate` finishes or undoes it",
		Migrated: "migration %[1]s has run: plan a new one for what is left, or use `somora wiki migrate undo %[1]s`",
		Undoing:  "the undo of migration %[1]s was cut off: finish it with `somora wiki migrate undo %[1]s`",
		Undone:   "migration %[1]s has been undone",
	}[r.phase], r.id)
}

// Unfinished returns the migration whose run or undo has begun and not ended, or "".
func (m *Migrator) Unfinished() (id string, phase Phase) {
	for _, id := range IDs(m.Vault.Home()) {
		marks, _ := vault.ReadRows[struct{ Phase Phase }](m.recordOf(id).path("journal.jsonl")) // its own commands report a failure
		if n := len(marks) - 1; n >= 0 && (marks[n].Phase == Running || marks[n].Phase == Undoing) {
			return id, marks[n].Phase
		}
	}
	return "", ""
}

// alone refuses work on a wiki that another migration has left half done.
func (m *Migrator) alone(id string) error {
	if other, phase := m.Unfinished(); other != "" && other != id {
		if m.Progress().ID == other {
			return ErrBusy
		}
		return (&record{id: other, phase: phase}).expect()
	}
	return nil
}
