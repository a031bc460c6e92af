package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

// Restored says what an undo did.
type Restored struct {
	ID    string `json:"id"`
	Files int    `json:"files"` // of the wiki, all as in the backup
	// Later are the files that were written after the backup. They are in the
	// vault's folder Aside now, under these names.
	Later []string `json:"later,omitempty"`
	Aside string   `json:"aside,omitempty"`
	// Skipped are notes outside the wiki whose links could not be put back.
	Skipped []vault.Skipped `json:"skipped,omitempty"`
	Earlier bool            `json:"earlier,omitempty"` // it had been undone before this call
}

// Undo makes the wiki what it was before the run, to the byte, and puts back the
// links outside it. Files that were written since move to a folder beside the wiki.
// Only those do: a whole second wiki would make every short link ambiguous.
func (m *Migrator) Undo(ctx context.Context, id string) (*Restored, error) {
	return work(ctx, m, id, func(r *record) (*Restored, error) { return m.undo(ctx, r) })
}

func (m *Migrator) undo(ctx context.Context, r *record) (*Restored, error) {
	switch r.phase {
	case Undone:
		return &Restored{ID: r.id, Earlier: true}, nil
	case Planned, Judged:
		return nil, refuse("migration %s has not run, so there is nothing to undo", r.id)
	}
	if err := cmp.Or(m.alone(r.id), m.newest(r)); err != nil {
		return nil, err
	}
	m.report(Progress{ID: r.id, Stage: "Checking the backup"})
	var backup vault.Backup
	if err := cmp.Or(r.read("backup-"+r.run.Stamp, &backup), m.Vault.CheckBackup(&backup)); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w; `somora undo %s` takes the run back from the history instead", err, r.run.Run)
	}
	known, err := m.versions(r, &backup)
	if err != nil {
		return nil, err
	}
	release, err := m.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	aside := func(stamp string) string { return backup.Dir + vault.BeforeUndo + stamp }
	if r.phase != Undoing {
		stamp := freeStamp(m.Now(), func(stamp string) string { return m.Vault.Abs(aside(stamp)) })
		if err := r.enter(mark{Phase: Undoing, Stamp: stamp}); err != nil {
			return nil, err
		}
	}
	done := &Restored{ID: r.id, Files: len(backup.Files)}
	if err := m.restore(r, &backup, known, aside(r.last.Stamp), done); err != nil {
		return nil, err
	}
	return done, cmp.Or(m.withdraw(r), r.enter(mark{Phase: Undone}), m.Wiki.Refresh())
}

// restore is safe to repeat at any point.
func (m *Migrator) restore(r *record, backup *vault.Backup, known map[string][]string, aside string, done *Restored) error {
	m.report(Progress{ID: r.id, Stage: "Setting later edits aside"})
	if err := m.clear(backup, known, aside, false); err != nil {
		return err
	}
	// The history moves the very files back, with their attributes; the backup fills the gaps.
	m.report(Progress{ID: r.id, Stage: "Taking back the steps"})
	skipped, err := m.takeBack(r)
	if err != nil {
		return err
	}
	done.Skipped = slices.DeleteFunc(skipped, func(s vault.Skipped) bool { return vault.Within(s.Path, backup.Dir) })
	m.report(Progress{ID: r.id, Stage: "Comparing with the backup"})
	if err := m.clear(backup, known, aside, true); err != nil {
		return err
	}
	if _, err := m.Vault.RemoveEmptyFolders(vault.Run{}, backup.Dir); err != nil {
		return err
	}
	m.report(Progress{ID: r.id, Stage: "Copying from the backup"})
	if err := m.Vault.Restore(vault.Run{}, backup); err != nil {
		return err
	}
	later, err := m.Vault.Scan(aside)
	if err != nil {
		return err
	}
	for _, f := range later.Files {
		done.Aside, done.Later = aside, append(done.Later, strings.TrimPrefix(f.Path, aside+"/"))
	}
	return nil
}

// newest refuses to undo a run that another has followed.
func (m *Migrator) newest(r *record) error {
	for _, id := range IDs(m.Vault.Home()) {
		if other, err := m.load(id); err == nil && id != r.id && other.phase == Migrated &&
			cmp.Or(cmp.Compare(other.run.Stamp, r.run.Stamp), cmp.Compare(id, r.id)) > 0 {
			return refuse("migration %s ran after this one: undo that first", id)
		}
	}
	return nil
}

// versions returns, for each path, the hashes of what the backup or the run
// put there. Any other content is somebody's later work.
func (m *Migrator) versions(r *record, backup *vault.Backup) (map[string][]string, error) {
	known := make(map[string][]string, len(backup.Files))
	for file, sum := range backup.Files {
		known[file] = []string{sum}
	}
	changes, err := m.Vault.Changes(r.run.Run)
	if err != nil && !errors.Is(err, vault.ErrUnknownRun) {
		return nil, err
	}
	for _, c := range changes {
		if c.Op == "move" {
			known[c.To] = append(known[c.To], known[c.Path]...)
		} else if c.Op == "create" || slices.Contains(known[c.Path], vault.Hash(c.Before)) {
			known[c.Path] = append(known[c.Path], vault.Hash(c.After))
		}
	}
	return known, nil
}

// clear moves later work aside. With leftovers, it also removes what the run
// wrote and the history could not take back.
func (m *Migrator) clear(backup *vault.Backup, known map[string][]string, aside string, leftovers bool) error {
	now, _, err := m.Vault.Hashes(backup.Dir)
	if err != nil {
		return err
	}
	taken, _, err := m.Vault.Hashes(aside)
	if err != nil {
		return err
	}
	batch := m.Vault.Batch(vault.Run{})
	for _, file := range slices.Sorted(maps.Keys(now)) {
		switch sum := now[file]; {
		case sum == backup.Files[file]:
		case !slices.Contains(known[file], sum):
			name := strings.TrimPrefix(file, backup.Dir)
			to := aside + name
			for n := 2; taken[to] != ""; n++ { // written again since an undo that was cut off
				to = fmt.Sprint(aside, "/", n, name)
			}
			batch.Move(file, to)
		case leftovers:
			data, err := m.Vault.Read(file)
			if err != nil || vault.Hash(data) != sum {
				return fmt.Errorf("%s is being changed; undo again in a moment", file)
			}
			batch.Remove(file, data)
		}
	}
	return errors.Join(batch.Commit()...)
}

// withdraw closes what a run has left open in the review note.
func (m *Migrator) withdraw(r *record) error {
	var f refined
	if err := r.read("refined", &f); err != nil {
		return err
	}
	var ids []string
	for _, g := range f.Groups {
		if g.Acts() {
			ids = append(ids, g.Finding)
		}
	}
	if err := m.Review.Settle(review.Withdrawn, "", ids...); !errors.Is(err, review.ErrUnknown) {
		return err
	}
	return nil
}
