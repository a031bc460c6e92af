package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func pages(n int) tree {
	files := tree{}
	for i := range n {
		files[fmt.Sprintf("somora/%d/%d.md", i%40, i)] = fmt.Sprintf("# %d\n[[old]]\n%s", i, strings.Repeat("Some words.\n", 200))
	}
	return files
}

func TestBatchKeepsOrderAndIsUndone(t *testing.T) {
	before, after := pages(100), tree{}
	v, run := newVault(t, before), NewRun("batch")
	b, calls := v.Batch(run), 0
	for p, text := range before {
		b.Edit(p, func(old []byte) ([]byte, error) {
			calls++ // unguarded on purpose
			return replace("old", "new")(old)
		})
		b.Move(p, "moved/"+p)
		b.Create(p, []byte("the same stub"))
		after[p], after["all/"+p] = "the same stub", strings.Replace(text, "old", "new", 1)
	}
	b.Move("moved", "all")
	must(t, errors.Join(b.Commit()...))
	equal(t, calls, len(before))
	equal(t, onDisk(t, v.root), after)
	equal(t, undo(t, v, run).Skipped, nil)
	v.Close()
	equal(t, onDisk(t, v.root), before)
	equal(t, onDisk(t, v.writingDir()), tree{})
}

func TestBatchStopsOnlyWhatDependsOnAFailure(t *testing.T) {
	v := newVault(t, tree{"a.md": "a", "b.md": "b", "c.md": "c"})
	b := v.Batch(NewRun("batch"))
	b.Move("a.md", "b.md")
	b.Edit("b.md", replace("b", "meant for a"))
	b.Remove("c.md", []byte("c"))
	errs := b.Commit()
	fails(t, errs[0], fs.ErrExist)
	equal(t, []bool{errs[1] != nil, errs[2] != nil}, []bool{true, false})
	equal(t, onDisk(t, v.root), tree{"a.md": "a", "b.md": "b"})
}

// BenchmarkRewrite changes 6,000 pages in a batch, and in a plain loop that
// copies each, then writes, syncs and renames a temporary.
func BenchmarkRewrite(b *testing.B) {
	files := pages(6000)
	rewrite := func(old []byte) ([]byte, error) { return append(old, '.'), nil }
	b.Run("batch", func(b *testing.B) {
		v := newVault(b, files)
		for b.Loop() {
			batch := v.Batch(NewRun("bench"))
			for p := range files {
				batch.Edit(p, rewrite)
			}
			must(b, errors.Join(batch.Commit()...))
		}
	})
	b.Run("plain", func(b *testing.B) {
		v := newVault(b, files)
		for b.Loop() {
			backup := b.TempDir()
			for p := range files {
				old := []byte(read(b, v, p))
				must(b, os.WriteFile(filepath.Join(backup, filepath.Base(p)), old, 0o600))
				text, _ := rewrite(old)
				temp := v.Abs(p + "~")
				must(b, errors.Join(os.WriteFile(temp, text, 0o666), syncPath(temp), os.Rename(temp, v.Abs(p))))
			}
		}
	})
}
