// Package fetch downloads models and ONNX Runtime into the user's cache folder.
//
// An entry of the cache is a folder that appears whole or not at all. One
// process fills it while others wait, and it is checked against its checksum
// whenever it is used, so a damaged one is fetched again. Downloads stop when
// their context ends, and are compared with the hash that is pinned here or
// that their source publishes.
package fetch

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// sealName is the file in an entry that holds its version and checksum.
const sealName = ".seal"

// Entry is a folder in the cache.
type Entry struct {
	Name    string // slash-separated, below the cache folder
	Version string // an entry of another version is made again
}

func (e Entry) dir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache folder: %w", err)
	}
	return filepath.Join(cache, "somora", filepath.FromSlash(e.Name)), nil
}

// Find returns the entry's folder, and whether that is there and intact.
func (e Entry) Find() (dir string, ok bool) {
	dir, err := e.dir()
	if err != nil {
		return "", false
	}
	stored, err := os.ReadFile(filepath.Join(dir, sealName))
	if err != nil {
		return dir, false
	}
	seal, err := e.seal(dir)
	return dir, err == nil && seal == string(stored)
}

// Ensure returns the entry's folder. If need be, it has fill write the content
// into an empty folder first.
func (e Entry) Ensure(ctx context.Context, fill func(dir string) error) (string, error) {
	if dir, ok := e.Find(); ok {
		return dir, nil
	}
	dir, err := e.dir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", fmt.Errorf("the cache folder must be writable: %w", err)
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock the cache: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if _, ok := e.Find(); ok { // the lock's last holder made it
		return dir, nil
	}
	part := dir + ".part"
	if err := os.RemoveAll(part); err != nil { // left by a crash
		return "", err
	}
	if err := os.Mkdir(part, 0o755); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(part) }()
	if err := fill(part); err != nil {
		return "", err
	}
	// Nothing is synced: after a power cut, the seal shows what was lost.
	seal, err := e.seal(part)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(part, sealName), []byte(seal), 0o644); err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Rename(part, dir)
}

func (e Entry) seal(dir string) (string, error) {
	var files []string
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && d.Name()[0] != '.' { // the seal, and what a file manager leaves
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	sum, err := Checksum(files...)
	return fmt.Sprintf("%s\n%s\n", e.Version, sum), err
}

// Checksum tells apart the contents of files, at the speed of reading them. It
// notices change and damage, not forgery.
func Checksum(paths ...string) (string, error) {
	sum, size := crc32.NewIEEE(), int64(0)
	for _, path := range paths {
		n, err := readInto(sum, path)
		if err != nil {
			return "", err
		}
		size += n
	}
	return fmt.Sprintf("%x-%x", sum.Sum(nil), size), nil
}

func readInto(w io.Writer, path string) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	return io.Copy(w, f)
}
