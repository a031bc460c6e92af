package vault

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// BeforeUndo follows the wiki's name, and precedes a time, in the folder that
// keeps what was written between a migration and its undo. That folder is [Hidden].
const BeforeUndo = ".before-undo-"

// A Backup is a verified copy of a folder of the vault, in the home.
type Backup struct {
	Dir     string            `json:"dir"`   // the vault path of what was copied
	Copy    string            `json:"copy"`  // relative to the home
	Files   map[string]string `json:"files"` // the [Hash] of each, by its vault path
	Folders []string          `json:"folders"`
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// hashFile passes a file of any size to out, and returns its [Hash].
func hashFile(abs string, out io.Writer) (string, error) {
	f, err := os.Open(abs)
	if err != nil {
		return "", err
	}
	defer discard(f)
	sum, buffer := sha256.New(), copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err = io.CopyBuffer(io.MultiWriter(sum, out), struct{ io.Reader }{f}, buffer[:]) // a file would bring a buffer of its own
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Hashes returns the [Hash] of each file that a scan of dir lists, and its folders.
func (v *Vault) Hashes(dir string) (files map[string]string, folders []string, err error) {
	return v.digest(dir, func(file string) (string, error) { return hashFile(v.Abs(file), io.Discard) })
}

func (v *Vault) digest(dir string, hash func(file string) (string, error)) (files map[string]string, folders []string, err error) {
	listing, err := v.Scan(dir)
	if err != nil {
		return nil, nil, err
	}
	if len(listing.Unsure) > 0 {
		return nil, nil, fmt.Errorf("%s cannot be read just now; check its permissions, or let the sync service download it", listing.Unsure[0])
	}
	sums := make([]string, len(listing.Files))
	var group errgroup.Group
	group.SetLimit(scanWorkers)
	for i, f := range listing.Files {
		group.Go(func() (err error) { sums[i], err = hash(f.Path); return err })
	}
	err = group.Wait()
	files = make(map[string]string, len(sums))
	for i, f := range listing.Files {
		files[f.Path] = sums[i]
	}
	for _, f := range listing.Folders {
		folders = append(folders, f.Path)
	}
	return files, folders, err
}

// BackUp copies all that a scan of dir lists to a new folder, named relative to
// the home. That appears only once each copy has been read back and is on disk.
func (v *Vault) BackUp(dir, to string) (*Backup, error) {
	b, final := &Backup{Dir: dir, Copy: to}, filepath.Join(v.home, to)
	partial := filepath.Join(filepath.Dir(final), "partial-backup")
	err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o700))
	if err == nil {
		b.Files, b.Folders, err = v.digest(dir, func(file string) (string, error) { return copyChecked(v.Abs(file), b.in(partial, file)) })
	}
	written := map[string]bool{}
	for file := range b.Files {
		written[b.in(partial, file)], written[b.in(partial, Parent(file))] = true, true
	}
	if err == nil {
		err = syncMany(written)
	}
	if err == nil {
		err = patiently(os.Rename, partial, final)
	}
	if err != nil {
		return nil, errors.Join(withRemedy(fmt.Errorf("back up %s: %w", dir, err)), os.RemoveAll(partial))
	}
	return b, syncPath(filepath.Dir(final))
}

func (b *Backup) in(root, file string) string {
	return filepath.Join(root, filepath.FromSlash(strings.TrimPrefix(file, b.Dir)))
}

func copyChecked(from, to string) (string, error) {
	info, err := os.Stat(from)
	if err != nil {
		return "", err
	}
	create := func() (*os.File, error) {
		return os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	}
	out, err := create()
	if missing(err) {
		if err = os.MkdirAll(filepath.Dir(to), 0o700); err == nil {
			out, err = create()
		}
	}
	if err != nil {
		return "", err
	}
	sum, err := hashFile(from, out)
	if err = errors.Join(err, out.Close()); err != nil {
		return "", err
	}
	if copied, err := hashFile(to, io.Discard); err != nil || copied != sum {
		return "", fmt.Errorf("the copy of %s does not read back the same; check the disk", from)
	}
	return sum, nil
}

// CheckBackup fails if a file of the backup is missing or has changed.
func (v *Vault) CheckBackup(b *Backup) error {
	var group errgroup.Group
	group.SetLimit(scanWorkers)
	for file, want := range b.Files {
		group.Go(func() error {
			abs := b.in(filepath.Join(v.home, b.Copy), file)
			if sum, err := hashFile(abs, io.Discard); err != nil || sum != want {
				return fmt.Errorf("the backup's %s is missing or damaged", abs)
			}
			return nil
		})
	}
	return group.Wait()
}

// Restore brings back the files and folders of a backup that the vault lacks.
// It overwrites nothing.
func (v *Vault) Restore(run Run, b *Backup) (err error) {
	batch := v.Batch(run)
	for file := range b.Files {
		if exists(v.Abs(file)) {
			continue
		}
		batch.add(func(w writer) error {
			abs := b.in(filepath.Join(v.home, b.Copy), file)
			var info fs.FileInfo
			data, err := os.ReadFile(abs)
			if err == nil {
				info, err = os.Stat(abs)
			}
			if err != nil {
				return err
			}
			return w.create(file, data, info.Mode().Perm())
		}, file)
	}
	err = errors.Join(batch.Commit()...)
	for _, folder := range b.Folders {
		err = errors.Join(err, v.MkdirAll(folder))
	}
	return err
}
