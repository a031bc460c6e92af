package work

import (
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
)

// taken holds the key of every queue row that became a job. A key must outlast
// its job, so each rewrite of the record moves the new ones to a file of their
// own, which is read only once a program queues a row.
type taken struct {
	path     string
	recent   map[string]bool
	archived map[string]bool // nil until it is read
}

func newTaken(record string) taken {
	return taken{path: strings.TrimSuffix(record, ".jsonl") + ".taken.jsonl", recent: map[string]bool{}}
}

func (t *taken) add(keys ...string) {
	for _, key := range keys {
		t.recent[key] = true
	}
}

func (t *taken) read() error {
	if t.archived != nil {
		return nil
	}
	rows, err := vault.ReadRows[[]string](t.path)
	if err != nil {
		return err
	}
	t.archived = map[string]bool{}
	for _, keys := range rows {
		for _, key := range keys {
			t.archived[key] = true
		}
	}
	return nil
}

func (t *taken) has(key string) (bool, error) {
	err := t.read()
	return t.recent[key] || t.archived[key], err
}

func (t *taken) archive() error {
	if len(t.recent) == 0 {
		return nil
	}
	if err := t.read(); err != nil {
		return err
	}
	if keys := slices.DeleteFunc(slices.Sorted(maps.Keys(t.recent)), func(key string) bool { return t.archived[key] }); len(keys) > 0 {
		if err := vault.AppendRecord(t.path, keys); err != nil {
			return err
		}
	}
	maps.Copy(t.archived, t.recent)
	clear(t.recent)
	return nil
}
