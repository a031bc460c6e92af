package hosting

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

const conflictCopy = "agents/Host.sync-conflict-20260912-101500-ABCDEFG.md"

type machine struct {
	*Seat
	t *testing.T
}

// start serves a vault folder from a home, as the service does.
func start(t *testing.T, root, home string) machine {
	t.Helper()
	v, err := vault.Open(vault.Config{Root: root, Home: home})
	if err != nil {
		t.Fatal(err)
	}
	m := machine{Open(v, true), t}
	t.Cleanup(func() { m.must(m.Close()); v.Close() })
	m.acts()
	return m
}

func fresh(t *testing.T) machine { return start(t, t.TempDir(), t.TempDir()) }

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) acts() bool {
	m.t.Helper()
	if err := m.Look(); err != nil {
		if !errors.Is(err, vault.ErrReadOnly) {
			m.t.Fatal(err)
		}
		return false
	}
	m.must(m.Mend())
	return true
}

func (m machine) text() string {
	data, _ := m.vault.Read(m.file)
	return string(data)
}

func (m machine) gets(file, text string) {
	m.t.Helper()
	m.must(os.WriteFile(m.vault.Abs(file), []byte(text), 0o600))
}

// two returns a host, and a machine that started later without knowing of it.
func two(t *testing.T) (first, second machine) {
	first, second = fresh(t), fresh(t)
	if second.Host().beats(first.Host()) { // within one millisecond
		return second, first
	}
	return first, second
}

func TestFirstStartsAgreeHoweverTheFilesMeet(t *testing.T) {
	for name, meet := range map[string]func(m machine, first, second string){
		"the first wins the conflict":  func(m machine, a, b string) { m.gets(m.file, a); m.gets(conflictCopy, b) },
		"the second wins the conflict": func(m machine, a, b string) { m.gets(m.file, b); m.gets(conflictCopy, a) },
		"the second overwrites":        func(m machine, _, b string) { m.gets(m.file, b) },
	} {
		t.Run(name, func(t *testing.T) {
			first, second := two(t)
			a, b := first.text(), second.text()
			meet(first, a, b)
			if !first.acts() || first.text() != a || len(first.vault.ConflictCopies(first.file)) > 0 {
				t.Fatalf("the first should act and tidy up; Host.md is\n%s", first.text())
			}
			if second.gets(second.file, first.text()); second.acts() {
				t.Error("both act")
			}
		})
	}
}

func TestOnlyATakeoverChangesTheHost(t *testing.T) {
	old, next := two(t)
	stale := old.text()
	next.gets(next.file, stale)
	next.must(next.TakeOver())
	claim := next.text()
	if old.gets(old.file, "\ufeff"+strings.ReplaceAll(claim, "\n", "\r\n")); old.acts() {
		t.Fatal("the former host acts")
	}
	for name, harm := range map[string]func(machine){
		"deleted":  func(m machine) { m.must(os.RemoveAll(m.vault.Abs(m.file))) },
		"outdated": func(m machine) { m.gets(m.file, stale) },
		"emptied":  func(m machine) { m.gets(m.file, "") },
	} {
		harm(old)
		harm(next)
		before := old.text()
		old.must(old.Close())
		if old = start(t, old.vault.Root(), old.vault.Home()); old.acts() || old.text() != before {
			t.Errorf("%s: the former host acts or writes", name)
		}
		if !next.acts() || next.text() != claim {
			t.Errorf("%s: the host should bring the note back, but it is\n%s", name, next.text())
		}
	}
}

func TestANewHomeOnTheSameMachineActsButNeverBesideTheOld(t *testing.T) {
	old := fresh(t)
	claim := old.text()
	next := start(t, old.vault.Root(), t.TempDir())
	if err := next.Look(); !errors.Is(err, ErrTwin) {
		t.Fatalf("beside the old home: %v", err)
	}
	if old.must(old.Close()); !next.acts() || next.text() != claim {
		t.Error("the new home should act, and leave the note alone")
	}
}

func TestAHomeCopiedToAnotherMachineDoesNotAct(t *testing.T) {
	host, other := two(t)
	if host.place().machine == "" {
		t.Skip("this machine has no id")
	}
	memory, err := os.ReadFile(filepath.Join(host.vault.Home(), RecordFile))
	host.must(err)
	home := t.TempDir()
	host.must(os.WriteFile(filepath.Join(home, RecordFile), bytes.Replace(memory, []byte(host.place().machine), []byte("elsewhere"), 1), 0o600))
	if other.must(other.Close()); start(t, other.vault.Root(), home).acts() {
		t.Error("both act")
	}
}

func TestAMovedVaultKeepsItsHost(t *testing.T) {
	m := fresh(t)
	m.must(m.Close())
	moved := t.TempDir() + "/moved"
	m.must(os.Rename(m.vault.Root(), moved))
	if !start(t, moved, m.vault.Home()).acts() {
		t.Error("it no longer acts")
	}
}

// copied returns a new folder with the Host.md of m, and further folders in it.
func (m machine) copied(folders ...string) string {
	root := m.t.TempDir()
	for _, name := range append(folders, "agents") {
		m.must(os.Mkdir(filepath.Join(root, name), 0o750))
	}
	m.must(os.WriteFile(filepath.Join(root, m.file), []byte(m.text()), 0o600))
	return root
}

func TestACopyOnTheSameMachineActsUnlessItIsSynced(t *testing.T) {
	host := fresh(t)
	host.must(host.TakeOver()) // so that its claim beats any first start
	if m := start(t, host.copied(".stfolder"), t.TempDir()); m.acts() || m.text() != host.text() {
		t.Error("a folder of Syncthing's acts or writes")
	}
	m := start(t, host.copied(), t.TempDir())
	m.must(m.Close())
	if m = start(t, m.vault.Root(), m.vault.Home()); !m.acts() || m.text() == host.text() {
		t.Fatalf("the copy should act, under a claim of its own:\n%s", m.text())
	}
	// Something keeps the two in step after all.
	host.gets(host.file, m.text())
	if !host.acts() {
		t.Error("the copy has displaced the host")
	}
	if m.gets(m.file, host.text()); m.acts() {
		t.Error("both act")
	}
}

func TestANamesakeOnAnotherMachineDoesNotAct(t *testing.T) {
	host := fresh(t)
	host.gets(host.file, strings.Replace(host.text(), host.Host().ID[:16], "0123456789abcdef", 1))
	if start(t, host.copied(), t.TempDir()).acts() {
		t.Error("both act")
	}
}

func TestANoteThatIsNoClaimIsKeptUntilATakeover(t *testing.T) {
	m := fresh(t)
	m.must(m.Close())
	m.gets(m.file, "How to be a good host\n")
	next := start(t, m.vault.Root(), t.TempDir())
	if err := next.Look(); err == nil || !strings.Contains(err.Error(), "takeover") || next.text() != "How to be a good host\n" {
		t.Fatalf("Look = %v, and the note is %q", err, next.text())
	}
	next.must(next.TakeOver())
	if versions, _ := next.vault.Versions(next.file); !next.acts() || len(versions) != 1 {
		t.Errorf("it should act, with the user's text in the history: %v", versions)
	}
}
