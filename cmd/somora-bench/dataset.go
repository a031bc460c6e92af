package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// inTemp runs do in a temporary folder, which it then removes.
func inTemp(do func(dir string) error) error {
	dir, err := os.MkdirTemp("", "somora-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return do(dir)
}

// unpack gives the folder of a set: source itself, or the archive's content below work.
func unpack(ctx context.Context, source, work string) (string, error) {
	info, err := os.Stat(source)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		return source, nil
	}
	dir := filepath.Join(work, "unpacked")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	if out, err := exec.CommandContext(ctx, "tar", "-xf", source, "-C", dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: give a folder or a tar archive: %w\n%s", source, err, out)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) == 1 && entries[0].IsDir() {
		dir = filepath.Join(dir, entries[0].Name())
	}
	return dir, err
}

// vaultOf finds the notes of a set, which are in vault/ unless the folder is itself a vault.
func vaultOf(set string) string {
	if exists(filepath.Join(set, "vault")) && !exists(filepath.Join(set, ".obsidian")) {
		return filepath.Join(set, "vault")
	}
	return set
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// setName names a set after its folder or archive.
func setName(source string) string {
	name, _, _ := strings.Cut(filepath.Base(source), ".tar")
	return name
}

// vaultCopy is a vault that somora may write to, and what its files held at first.
type vaultCopy struct {
	dir   string
	sums  map[string][sha256.Size]byte
	notes []string // the markdown files, sorted
	bytes int      // their size
}

// copyVault copies regular files only, so that no link leads back to the
// original. A positive limit keeps that many, evenly spread over the vault.
func copyVault(from, to string, limit int) (*vaultCopy, error) {
	source := os.DirFS(from)
	var paths []string
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("copy %s: %w", from, err)
	}
	v := &vaultCopy{dir: to, sums: map[string][sha256.Size]byte{}}
	for _, path := range spread(paths, limit) {
		if err := v.add(source, path); err != nil {
			return nil, fmt.Errorf("copy %s: %w", from, err)
		}
	}
	return v, nil
}

func (v *vaultCopy) add(source fs.FS, path string) error {
	info, err := fs.Stat(source, path)
	if err != nil {
		return err
	}
	data, err := fs.ReadFile(source, path)
	if err != nil {
		return err
	}
	if err := writeFile(v.abs(path), data); err != nil {
		return err
	}
	v.sums[path] = sha256.Sum256(data)
	if strings.HasSuffix(path, ".md") && !strings.Contains("/"+path, "/.") {
		v.notes = append(v.notes, path)
		v.bytes += len(data)
	}
	return os.Chtimes(v.abs(path), info.ModTime(), info.ModTime())
}

func (v *vaultCopy) abs(path string) string { return filepath.Join(v.dir, filepath.FromSlash(path)) }

// verify fails if a file of the user's is gone or differs by a byte.
func (v *vaultCopy) verify() error {
	var changed []string
	for _, path := range slices.Sorted(maps.Keys(v.sums)) {
		data, err := os.ReadFile(v.abs(path))
		// A vault that somora has served before brings along a status note, which is somora's.
		if (err != nil || sha256.Sum256(data) != v.sums[path]) && path != "agents/Status.md" {
			changed = append(changed, path)
		}
	}
	if len(changed) > 0 {
		return fmt.Errorf("%d of the user's files changed, among them %q", len(changed), spread(changed, 10))
	}
	return nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// spread picks n items at even distances; all of them if n is not positive.
func spread[T any](items []T, n int) []T {
	if n <= 0 || n >= len(items) {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}
