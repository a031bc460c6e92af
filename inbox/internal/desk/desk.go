// Package desk is for tests: a vault and a home on the real disk and a fake
// clock, and a user who works with their files.
package desk

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/vault"
)

// A Desk ends its test at the first check that fails.
type Desk struct {
	*testing.T
	Root, Home string
	Vault      *vault.Vault
	// Stop ends what the test has started.
	Stop func()
}

// Run calls test in parallel with others. Its clock starts at midnight UTC on
// Saturday, 1 January 2000.
func Run(t *testing.T, test func(*Desk)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := &Desk{T: t, Root: t.TempDir(), Home: t.TempDir(), Stop: func() {}}
		defer func() {
			d.Stop()
			time.Sleep(time.Hour) // for the vault to let go of displaced files
		}()
		test(d)
	})
}

// Must ends the test on an error.
func (d *Desk) Must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// Equal checks a value.
func (d *Desk) Equal(what string, got, want any) {
	d.Helper()
	if !reflect.DeepEqual(got, want) {
		d.Fatalf("%s is %#v, want %#v", what, got, want)
	}
}

// OpenVault opens the vault as a new process would.
func (d *Desk) OpenVault() {
	var err error
	d.Vault, err = vault.Open(vault.Config{Root: d.Root, Home: d.Home})
	d.Must(err)
}

// Scan lists the whole vault.
func (d *Desk) Scan() *vault.Listing {
	l, err := d.Vault.Scan()
	d.Must(err)
	return l
}

// Crash stops, and goes on with copies of the vault and of one record of the
// home as a kill would have left them.
func (d *Desk) Crash(record string) {
	root, home := d.TempDir(), d.TempDir()
	d.Must(os.CopyFS(root, os.DirFS(d.Root)))
	data, err := vault.ReadRecord(filepath.Join(d.Home, record))
	d.Must(err)
	d.Must(vault.WriteRecord(filepath.Join(home, record), data, 0o600))
	d.Stop()
	d.Root, d.Home = root, home
}

// Abs returns where a path of the vault is on the disk.
func (d *Desk) Abs(path string) string { return filepath.Join(d.Root, filepath.FromSlash(path)) }

// Put writes a file. Each write has a time of its own, however coarse the file
// system's clock.
func (d *Desk) Put(path, text string) {
	d.Helper()
	d.Must(os.MkdirAll(filepath.Dir(d.Abs(path)), 0o700))
	d.Must(os.WriteFile(d.Abs(path), []byte(text), 0o600))
	time.Sleep(time.Millisecond)
	d.Must(os.Chtimes(d.Abs(path), time.Now(), time.Now()))
}

// Rename moves a file or a folder.
func (d *Desk) Rename(from, to string) {
	d.Helper()
	d.Must(os.MkdirAll(filepath.Dir(d.Abs(to)), 0o700))
	d.Must(os.Rename(d.Abs(from), d.Abs(to)))
}

// Read returns a file.
func (d *Desk) Read(path string) string {
	d.Helper()
	data, err := os.ReadFile(d.Abs(path))
	d.Must(err)
	return string(data)
}

// Is checks all that a file holds.
func (d *Desk) Is(path, want string) {
	d.Helper()
	d.Equal(path, d.Read(path), want)
}

// Has checks that a file holds each part.
func (d *Desk) Has(path string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if got := d.Read(path); !strings.Contains(got, part) {
			d.Fatalf("%s lacks %q:\n%s", path, part, got)
		}
	}
}

// Lacks checks that a file does not hold part.
func (d *Desk) Lacks(path, part string) {
	d.Helper()
	if got := d.Read(path); strings.Contains(got, part) {
		d.Fatalf("%s holds %q:\n%s", path, part, got)
	}
}

// Lists checks the names of the files in a folder.
func (d *Desk) Lists(dir string, want ...string) {
	d.Helper()
	entries, _ := os.ReadDir(d.Abs(dir)) // a missing folder holds nothing
	var got []string
	for _, e := range entries {
		if !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			got = append(got, e.Name())
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		d.Fatalf("%s holds %q, want %q", dir, got, want)
	}
}
