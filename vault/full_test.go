//go:build unix

package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files stops a write part of the way, as a full disk
// does. As it grows, each step of a write is the one that fails in turn.
func TestWriteThatDoesNotFitChangesNothing(t *testing.T) {
	if os.Getenv("SOMORA_TEST_LIMITED") == "" { // the limit holds for a whole process
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SOMORA_TEST_LIMITED=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var free unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &free))
	text := strings.Repeat("some words\n", 60)
	for name, write := range map[string]func(*Vault) error{
		"edit":   func(v *Vault) error { return v.Edit(NewRun("r"), "a.md", replace("some", "other")) },
		"create": func(v *Vault) error { return v.Create(NewRun("r"), "b.md", []byte(text)) },
		"move":   func(v *Vault) error { return v.Move(NewRun("r"), "a.md", "b.md") },
		"remove": func(v *Vault) error { return v.Remove(NewRun("r"), "a.md", []byte(text)) },
		"append": func(v *Vault) error { return v.Append("q.jsonl", 2, text) },
		"record": func(v *Vault) error { return WriteRecord(v.Abs("q.jsonl"), []byte(text), 0o600) },
	} {
		before := tree{"a.md": text, "q.jsonl": "1\n"}
		v := newVault(t, before)
		for limit := (unix.Rlimit{Max: free.Max}); ; limit.Cur += 61 {
			must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
			err := write(v)
			must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &free))
			if err == nil && limit.Cur > 0 {
				break
			}
			fails(t, err, unix.EFBIG)
			runs, _ := v.History(0)
			unfinished, _ := readNames(v.writingDir())
			if equal(t, onDisk(t, v.root), before); len(runs)+len(unfinished) > 0 {
				t.Fatalf("%s, stopped at %d bytes, left %v and %v", name, limit.Cur, runs, unfinished)
			}
		}
	}
}

func TestRefusalsOfTheSystemNameARemedy(t *testing.T) {
	for cause, remedy := range map[syscall.Errno]string{unix.ENOSPC: "free some space", unix.EROFS: "writable", unix.EACCES: "permissions of"} {
		err := withRemedy(withRemedy(fmt.Errorf("edit: %w", &fs.PathError{Op: "write", Path: "a.md", Err: cause})))
		if !errors.Is(err, cause) || strings.Count(err.Error(), remedy) != 1 {
			t.Errorf("got %v", err)
		}
	}
}
