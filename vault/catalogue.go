package vault

import (
	"os"
	"slices"
	"sync"
	"time"
)

// A catalogue lists the runs of the history, so that a look at the latest ones,
// or at those of one file, need not visit them all. The folder is listed once,
// because only the home's owner writes to it. What a run did is still read from its file.
type catalogue struct {
	mu    sync.Mutex
	runs  []*listedRun         // by the time of their last write; replaced, never changed
	since map[string]time.Time // the runs written to since that was made; nil until it is
}

type listedRun struct {
	id      string
	written time.Time
	paths   func() []string // that it wrote to or moved; read when first wanted
}

func (v *Vault) listRun(id string, written time.Time) *listedRun {
	return &listedRun{id, written, sync.OnceValue(func() (paths []string) {
		steps, _ := v.steps(id)
		for _, s := range steps {
			if !s.ofFolder() {
				paths = append(paths, s.Path)
			}
			if s.Op == opMove {
				paths = append(paths, s.To)
			}
		}
		return paths
	})}
}

func (v *Vault) catalogue() ([]*listedRun, error) {
	c := &v.runs
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since == nil {
		ids, err := v.runIDs()
		if err != nil {
			return nil, err
		}
		c.runs, c.since = nil, make(map[string]time.Time, len(ids))
		for _, id := range ids {
			if info, err := os.Stat(v.runFile(id, "run.jsonl")); err == nil {
				c.since[id] = info.ModTime()
			}
		}
	}
	if len(c.since) > 0 {
		c.runs = slices.DeleteFunc(slices.Clone(c.runs), func(r *listedRun) bool { return !c.since[r.id].IsZero() })
		for id, written := range c.since {
			c.runs = append(c.runs, v.listRun(id, written))
		}
		slices.SortFunc(c.runs, func(a, b *listedRun) int { return a.written.Compare(b.written) })
		c.since = map[string]time.Time{}
	}
	return c.runs, nil
}

// wroteRun is called after each row that is added to a run.
func (v *Vault) wroteRun(id string) {
	defer v.edition.Add(1)
	c := &v.runs
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since != nil {
		c.since[id] = time.Now().Round(0)
	}
}

func (c *catalogue) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = nil
}
