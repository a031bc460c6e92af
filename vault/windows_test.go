//go:build windows

package vault

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestNamesThatWindowsCannotHoldAreRefused(t *testing.T) {
	v := newVault(t, tree{"a.md": "a"})
	for _, name := range []string{"NUL", "d/con", "a.md:stream", "why?.md", "end.", "dir./b.md", "dir /b.md", `..\b.md`, "A.MD"} {
		if v.Create(Run{}, name, nil) == nil {
			t.Errorf("%s was created", name)
		}
	}
	long := strings.Repeat(strings.Repeat("d", 100)+"/", 3) + "b.md"
	must(t, v.Create(Run{}, long, []byte("b")))
	must(t, v.Edit(Run{}, long, replace("b", "c")))
	equal(t, onDisk(t, v.root), tree{"a.md": "a", long: "c"})
}

func TestReadersHoldNobodyUpForLong(t *testing.T) {
	v := newVault(t, tree{"a.md": "a"})
	ours, err := v.Open("a.md")
	must(t, err)
	must(t, os.Rename(v.Abs("a.md"), v.Abs("b.md")))
	discard(ours)
	scanner, err := os.Open(v.Abs("b.md"))
	must(t, err)
	time.AfterFunc(100*time.Millisecond, func() { discard(scanner) })
	must(t, v.Move(Run{}, "b.md", "c.md"))
}
