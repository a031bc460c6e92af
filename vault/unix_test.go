//go:build unix

package vault

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEditKeepsModeAndAttributes(t *testing.T) {
	v := newVault(t, tree{"a.md": "old"})
	abs := v.Abs("a.md")
	must(t, os.Chmod(abs, 0o640))
	if err := unix.Setxattr(abs, "user.colour", []byte("red"), 0); err != nil {
		t.Skipf("this file system keeps no attributes: %v", err)
	}
	must(t, v.Edit(NewRun("edit"), "a.md", replace("old", "new")))
	info, err := os.Stat(abs)
	must(t, err)
	equal(t, info.Mode(), 0o640)
	equal(t, string(sized(func(buf []byte) (int, error) { return unix.Getxattr(abs, "user.colour", buf) })), "red")

	run := NewRun("remove")
	must(t, v.Remove(run, "a.md", []byte("new")))
	undo(t, v, run)
	info, err = os.Stat(abs)
	must(t, err)
	equal(t, info.Mode(), 0o640)

	must(t, os.Chmod(abs, 0o444))
	fails(t, v.Edit(Run{}, "a.md", replace("new", "newer")), fs.ErrPermission)
}

func TestLinks(t *testing.T) {
	v, outside := newVault(t, tree{"d/a.md": "a"}), t.TempDir()
	put(t, outside, tree{"notes/b.md": "b", "c.md": "c", "key": "secret"})
	for name, target := range map[string]string{
		"shared": filepath.Join(outside, "notes"), "twice": filepath.Join(outside, "notes"), "c.md": filepath.Join(outside, "c.md"),
		"key.md": filepath.Join(outside, "key"), "home": v.home, "d/loop": v.root, "away": filepath.Join(outside, "absent"),
	} {
		must(t, os.Symlink(target, v.Abs(name)))
	}
	must(t, unix.Mkfifo(v.Abs("pipe.md"), 0o600))
	equal(t, listed(t, v), []string{"c.md", "d/a.md", "shared/b.md"})
	l, err := v.Scan()
	must(t, err)
	equal(t, l.Gone("away/x.md"), false)

	must(t, v.Edit(Run{}, "c.md", replace("c", "edited")))
	fails(t, v.Edit(Run{}, "key.md", replace("secret", "x")), ErrOutside)
	fails(t, v.Create(Run{}, "home/config.yaml", nil), ErrOutside)
	equal(t, v.Edit(Run{}, "pipe.md", replace("", "x")) != nil, true)
	equal(t, v.Remove(Run{}, "c.md", []byte("edited")) != nil, true)
	v.Close()
	equal(t, onDisk(t, outside), tree{"notes/b.md": "b", "c.md": "edited", "key": "secret"})
}

func TestUnreadableFolderIsNotGone(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read every folder")
	}
	v := newVault(t, tree{"d/a.md": "a"})
	must(t, os.Chmod(v.Abs("d"), 0))
	defer func() { must(t, os.Chmod(v.Abs("d"), 0o700)) }()
	l, err := v.Scan()
	must(t, err)
	equal(t, l.Gone("d/a.md"), false)
}

func TestLateSaveIsMergedAfterWritesAreStopped(t *testing.T) {
	v := newVault(t, tree{"a.md": "one\n"})
	editor, err := os.OpenFile(v.Abs("a.md"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	must(t, v.Edit(Run{}, "a.md", replace("one", "two")))
	v.SetReadOnly(ErrReadOnly)
	_, err = editor.WriteString("late\n")
	must(t, err)
	must(t, editor.Close())
	v.Close()
	equal(t, read(t, v, "a.md"), "two\nlate\n")
}
