package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// editors save a whole note in each of the ways that programs do.
var editors = map[string]func(abs string, text []byte) error{
	"in place": func(abs string, text []byte) error { return os.WriteFile(abs, text, 0o666) },
	"rename": func(abs string, text []byte) error {
		return errors.Join(os.WriteFile(abs+"~", text, 0o666), patiently(os.Rename, abs+"~", abs))
	},
	"delete and create": func(abs string, text []byte) error {
		_ = os.Remove(abs)
		return os.WriteFile(abs, text, 0o666)
	},
}

var swaps = map[string]func(temp, target, aside string) (string, error){"atomic": swap, "in steps": swapInSteps}

func TestEditChangesOnlyWhatIsAsked(t *testing.T) {
	v := newVault(t, tree{"a.MD": "\ufeff---\r\nk: [\r\n\xff old"})
	must(t, v.Edit(NewRun("edit"), "a.MD", replace("old", "new")))
	must(t, v.Edit(NewRun("nothing"), "a.MD", replace("absent", "")))
	refusal := errors.New("no")
	fails(t, v.Edit(NewRun("refused"), "a.MD", func([]byte) ([]byte, error) { return nil, refusal }), refusal)
	fails(t, v.Edit(NewRun("missing"), "b.md", replace("", "x")), fs.ErrNotExist)
	v.Close()
	equal(t, onDisk(t, v.root), tree{"a.MD": "\ufeff---\r\nk: [\r\n\xff new"})
	equal(t, onDisk(t, v.writingDir()), tree{})
	equal(t, titles(t, v), []string{"edit"})
}

func TestSaveAtTheLastInstantSurvives(t *testing.T) {
	for editor, save := range editors {
		for kind, swap := range swaps {
			t.Run(editor+", "+kind, func(t *testing.T) {
				v, run := newVault(t, tree{"a.md": "question\n"}), NewRun("answer")
				typed := sync.OnceFunc(func() { must(t, save(v.Abs("a.md"), []byte("question\ntyped\n"))) })
				v.swap = func(temp, target, aside string) (string, error) {
					typed()
					return swap(temp, target, aside)
				}
				must(t, v.Edit(run, "a.md", replace("question\n", "question\nanswer\n")))
				equal(t, read(t, v, "a.md"), "question\nanswer\ntyped\n")
				undo(t, v, run)
				v.Close()
				equal(t, onDisk(t, v.root), tree{"a.md": "question\ntyped\n"})
			})
		}
	}
}

func TestWriteThroughAnOldHandleSurvives(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not replace an open file")
	}
	for name, c := range map[string]struct {
		write func(*Vault) error
		want  string
	}{
		"edit":   {func(v *Vault) error { return v.Edit(Run{}, "a.md", replace("one", "ONE")) }, "ONE\ntwo\nlate\n"},
		"remove": {func(v *Vault) error { return v.Remove(Run{}, "a.md", []byte("one\ntwo\n")) }, "one\ntwo\nlate\n"},
		"batch": {func(v *Vault) error {
			b := v.Batch(Run{})
			b.Edit("a.md", replace("one", "ONE"))
			return b.Commit()[0]
		}, "ONE\ntwo\nlate\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := newVault(t, tree{"a.md": "one\ntwo\n"})
			f, err := os.OpenFile(v.Abs("a.md"), os.O_WRONLY|os.O_APPEND, 0)
			must(t, err)
			must(t, c.write(v))
			_, err = f.WriteString("late\n")
			must(t, errors.Join(err, f.Close()))
			eventually(t, "the late line is in the vault", func() bool {
				for _, p := range listed(t, v) {
					if text, _ := v.Read(p); string(text) == c.want {
						return true
					}
				}
				return false
			})
		})
	}
}

// The editor saves its own buffer, which lacks our edits, so those may be
// overwritten. Its text must be there at the end, once and in order.
func TestTypistLosesNothing(t *testing.T) {
	for editor, save := range editors {
		for kind, swap := range swaps {
			t.Run(editor+", "+kind, func(t *testing.T) {
				t.Parallel()
				v := newVault(t, tree{"a.md": "# Note\n"})
				v.swap = swap
				buffer := "# Note\n"
				race(t, v, func(line string) error {
					buffer += line
					return save(v.Abs("a.md"), []byte(buffer))
				})
			})
		}
	}
}

func TestAppendsAreNeverLost(t *testing.T) {
	for kind, swap := range swaps {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			v := newVault(t, tree{"a.md": "# Note\n"})
			v.swap = swap
			edits := race(t, v, func(line string) error {
				f, err := os.OpenFile(v.Abs("a.md"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
				for inUse(err) { // Windows opens no file while it is being renamed
					f, err = os.OpenFile(v.Abs("a.md"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
				}
				if err != nil {
					return err
				}
				_, err = f.WriteString(line)
				return errors.Join(err, f.Close())
			})
			equal(t, strings.Count(read(t, v, "a.md"), "> answer "), edits)
		})
	}
}

// race edits a.md for as long as another program adds lines to it, checks that
// each of those is there once, and returns the number of edits.
func race(t *testing.T, v *Vault, add func(line string) error) (edits int) {
	count, done := 150**soak, make(chan error, 1)
	go func() {
		var err error
		for i := range count {
			err = errors.Join(err, add(fmt.Sprintf("typed %d.\n", i)))
			time.Sleep(rand.N(6 * time.Millisecond))
		}
		done <- err
	}()
	for len(done) == 0 {
		// A busy machine may hold an editor up between deleting and creating.
		if err := v.Edit(Run{}, "a.md", replace("# Note\n", fmt.Sprintf("# Note\n> answer %d.\n", edits))); !missing(err) {
			must(t, err)
			edits++
		}
	}
	must(t, <-done)
	v.Close()
	files := onDisk(t, v.root)
	equal(t, len(files), 1)
	for i := range count {
		if n := strings.Count(files["a.md"], fmt.Sprintf("typed %d.\n", i)); n != 1 {
			t.Fatalf("line %d is there %d times:\n%s", i, n, files["a.md"])
		}
	}
	t.Logf("%d saves against %d edits", count, edits)
	return edits
}

func TestCreateMoveAndRemoveNeverOverwrite(t *testing.T) {
	files := tree{"a.md": "a", "Cafe\u0301.md": "b", "d/e.md": "e"}
	v, run := newVault(t, files), NewRun("refused")
	fails(t, v.Create(run, "a.md", nil), fs.ErrExist)
	fails(t, v.Create(run, "Café.md", nil), fs.ErrExist)
	fails(t, v.Move(run, "a.md", "d/e.md"), fs.ErrExist)
	fails(t, v.Move(run, "absent.md", "new/x.md"), fs.ErrNotExist)
	fails(t, v.Remove(run, "a.md", []byte("older")), ErrChanged)
	equal(t, v.Move(run, "d", "d/sub/d") != nil, true)
	equal(t, onDisk(t, v.root), files)
	equal(t, titles(t, v), nil)
	must(t, v.Move(run, "Cafe\u0301.md", "Café.md"))
}
