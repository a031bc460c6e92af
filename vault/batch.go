package vault

import (
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
)

// batchWorkers changes are under way at once, and so wait for the disk together.
const batchWorkers = 256

// A writer makes the changes of one run.
type writer struct {
	*Vault
	run    Run
	shared *shared // nil for a change on its own
	// finishing says that it completes an earlier write, which SetReadOnly does not stop.
	finishing bool
}

// shared is what the changes of one batch have in common.
type shared struct {
	bounds  bounds
	folders realFolders
	syncs   syncGroup
	journal *journal
}

func (v *Vault) writer(run Run) writer { return writer{Vault: v, run: run} }

func (w writer) syncer() *syncer {
	if w.shared == nil {
		return &syncer{}
	}
	return &syncer{group: &w.shared.syncs}
}

// A Batch collects changes and makes them together, each as safely as the
// method of [Vault] with its name, but with far fewer waits for the disk. It is
// not a transaction: each change succeeds or fails by itself.
//
// Changes to the same path, or to a folder and what it holds, are made in the
// order given, and once one fails the later ones are not tried. All others are
// made in any order, so put a change that must follow them in a second batch.
type Batch struct {
	vault   *Vault
	run     Run
	tasks   []task
	editing sync.Mutex
}

type task struct {
	paths []string
	do    func(writer) error
}

// Batch starts an empty batch, which is for one goroutine to fill and commit.
func (v *Vault) Batch(run Run) *Batch { return &Batch{vault: v, run: run} }

func (b *Batch) add(do func(writer) error, paths ...string) {
	b.tasks = append(b.tasks, task{paths, do})
}

// Edit adds a [Vault.Edit]. No two functions of a batch run at the same time.
func (b *Batch) Edit(path string, edit func(old []byte) ([]byte, error)) {
	b.add(func(w writer) error {
		return w.edit(path, func(old []byte) ([]byte, error) {
			b.editing.Lock()
			defer b.editing.Unlock()
			return edit(old)
		})
	}, path)
}

// Create adds a [Vault.Create].
func (b *Batch) Create(path string, data []byte) {
	b.add(func(w writer) error { return w.create(path, data, 0o666) }, path)
}

// Move adds a [Vault.Move].
func (b *Batch) Move(from, to string) {
	b.add(func(w writer) error { return w.move(from, to) }, from, to)
}

// Remove adds a [Vault.Remove].
func (b *Batch) Remove(path string, expected []byte) {
	b.add(func(w writer) error { return w.remove(path, expected) }, path)
}

// Commit makes the changes and empties the batch. It returns one error, nil on
// success, for each change in the order added; [errors.Join] makes them one.
func (b *Batch) Commit() []error {
	tasks := b.tasks
	b.tasks = nil
	errs, failed := make([]error, len(tasks)), PathSet{}
	b.vault.inWaves(b.run, tasks, func(w writer, wave []int) {
		together(wave, func(i int) {
			for _, p := range tasks[i].paths {
				if failed.Covers(p) {
					errs[i] = fmt.Errorf("%s was left alone, because an earlier change to it failed", p)
					return
				}
			}
			errs[i] = tasks[i].do(w)
		})
		for _, i := range wave {
			for _, p := range tasks[i].paths {
				failed[p] = failed[p] || errs[i] != nil && p != ""
			}
		}
	})
	return errs
}

// inWaves calls do with the indexes of tasks that do not depend on each other.
// A task comes one wave after the last earlier one that touches its paths.
func (v *Vault) inWaves(run Run, tasks []task, do func(w writer, wave []int)) {
	var waves [][]int
	at, under := map[string]int{}, map[string]int{} // the first wave that is free
	for i, t := range tasks {
		keys, n := make([]string, len(t.paths)), 0
		for k, p := range t.paths {
			keys[k] = folded(p)
			n = max(n, under[keys[k]])
			for dir := keys[k]; dir != ""; dir = Parent(dir) {
				n = max(n, at[dir])
			}
		}
		for _, key := range keys {
			at[key] = n + 1
			for dir := Parent(key); dir != ""; dir = Parent(dir) {
				under[dir] = max(under[dir], n+1)
			}
		}
		if n == len(waves) {
			waves = append(waves, nil)
		}
		waves[n] = append(waves[n], i)
	}
	w := writer{Vault: v, run: run, shared: &shared{bounds: v.bounds(), journal: v.newJournal(newID())}}
	defer w.shared.journal.leave(true)
	for _, wave := range waves {
		w.shared.folders.known.Clear() // the last wave may have moved one
		do(w, wave)
	}
}

func together(wave []int, do func(int)) {
	var g errgroup.Group
	g.SetLimit(batchWorkers)
	for _, i := range wave {
		g.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = g.Wait() // do reports for itself
}
