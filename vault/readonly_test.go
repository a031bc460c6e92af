package vault

import (
	"errors"
	"testing"
)

func TestAReadOnlyVaultRefusesEveryWrite(t *testing.T) {
	v, err := Open(Config{Root: t.TempDir(), Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	run, text := NewRun("first"), []byte("text")
	if err := errors.Join(v.Create(run, "a.md", text), v.MkdirAll("empty")); err != nil {
		t.Fatal(err)
	}
	v.SetReadOnly(ErrReadOnly)
	batch := v.Batch(run)
	batch.Create("b.md", text)
	_, undo := v.Undo(run.ID)
	_, folders := v.RemoveEmptyFolders(run, "empty")
	for name, err := range map[string]error{
		"create": v.Create(run, "b.md", text),
		"edit":   v.Edit(run, "a.md", func([]byte) ([]byte, error) { return nil, nil }),
		"move":   v.Move(run, "a.md", "b.md"),
		"remove": v.Remove(run, "a.md", text),
		"append": v.Append("c.jsonl", 1),
		"mkdir":  v.MkdirAll("new"),
		"batch":  batch.Commit()[0], "undo": undo, "folders": folders,
	} {
		if !errors.Is(err, ErrReadOnly) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if names, _ := readNames(v.root); len(names) != 2 || v.Check() != nil {
		t.Errorf("the vault holds %q", names)
	}
}
