package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ErrUnavailable means that the vault's folder is away, as when its drive is
// unmounted. It says nothing about any single file.
var ErrUnavailable = errors.New("the vault is unavailable")

// A fileID tells a folder from another that later has the same path.
type fileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

type rootRow struct {
	Root string `json:"root"`
	fileID
}

// Check returns [ErrUnavailable] while the vault's folder is missing, or an
// empty one stands in its place, as a mount point does. A vault that starts
// empty, or that the user empties, is still the same folder and is available.
func (v *Vault) Check() error { return v.check(false) }

// Adopt accepts the folder now at the vault's path as the vault, even if it is
// empty. Call it only when the user has asked to set that folder up.
func (v *Vault) Adopt() error { return v.check(true) }

func (v *Vault) check(adopt bool) error {
	id, err := folderID(v.root)
	if err != nil {
		// The cause is not wrapped: callers must not take it for a missing note.
		return fmt.Errorf("%w: %s; connect its drive, or correct obsidian.vault", ErrUnavailable, err.Error())
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if id == v.rootID {
		return nil
	}
	if v.rootID != (fileID{}) && !adopt {
		// Obsidian and file managers leave dot-files in a bare mount point.
		names, _ := readNames(v.root)
		if !slices.ContainsFunc(names, func(name string) bool { return !hidden(name) }) {
			return fmt.Errorf("%w: an empty folder has taken the place of %s; connect its drive, or put a note in it to start afresh", ErrUnavailable, v.root)
		}
	}
	v.rootID = id
	// A home that cannot be written must not stop reading; every write reports it.
	_ = ReplaceRecord(v.rootRecord(), []rootRow{{v.root, id}})
	return nil
}

func (v *Vault) rootRecord() string { return filepath.Join(v.home, "vault.jsonl") }

func (v *Vault) recordedRoot() fileID {
	rows, _ := ReadRows[rootRow](v.rootRecord())
	if len(rows) == 0 || rows[0].Root != v.root {
		return fileID{}
	}
	return rows[0].fileID
}

// explain keeps an absent drive from passing for a deleted file.
func (v *Vault) explain(err error) error {
	if err != nil {
		if away := v.Check(); away != nil {
			return away
		}
	}
	return withRemedy(err)
}

// Halts reports whether an error would meet the next write too: the vault is
// away, or a disk is full or read-only.
func Halts(err error) bool { return Outage(err) != "" }

// Outage says in a few words why an error [Halts] work, if it does.
func Outage(err error) string {
	switch {
	case errors.Is(err, ErrUnavailable):
		return "the vault is away"
	case diskFull(err):
		return "a disk is full"
	case diskReadOnly(err):
		return "a disk is read-only"
	}
	return ""
}

// withRemedy adds what the user can do about a refusal of the system's.
func withRemedy(err error) error {
	var remedy string
	switch refusal, _ := errors.AsType[syscall.Errno](err); {
	case diskFull(refusal):
		remedy = "; free some space on that disk"
	case diskReadOnly(refusal):
		remedy = "; make that disk writable"
	case refusal.Is(fs.ErrPermission):
		remedy = "; check the permissions of the file and its folder"
	}
	if remedy == "" || strings.Contains(err.Error(), remedy) {
		return err
	}
	return fmt.Errorf("%w%s", err, remedy)
}

// explainRead also keeps a file that is only in the cloud from passing for one.
func (v *Vault) explainRead(path string, err error) error {
	if missing(err) && evicted(v.Abs(path)) {
		return errEvicted(path)
	}
	return v.explain(err)
}

func readNames(dir string) ([]string, error) {
	f, err := openShared(dir)
	if err != nil {
		return nil, err
	}
	defer discard(f)
	return f.Readdirnames(-1)
}

// discard closes a file whose closing cannot lose anything.
func discard(f *os.File) { _ = f.Close() }
