package vault

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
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
	Copy    string            `json:"copy"`  // relative to the home: a zip archive, or a folder
	Files   map[string]string `json:"files"` // the [Hash] of each, by its vault path
	Folders []string          `json:"folders"`
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// hashFile passes a file of any size to out, and returns its [Hash].
func hashFile(abs string, out io.Writer) (string, error) {
	f, err := openShared(abs)
	if err != nil {
		return "", err
	}
	defer discard(f)
	return hashAll(f, out)
}

func hashAll(in io.Reader, out io.Writer) (string, error) {
	sum, buffer := sha256.New(), copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(io.MultiWriter(sum, out), struct{ io.Reader }{in}, buffer[:]) // a file would bring a buffer of its own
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

// BackUp copies all that a scan of dir lists to a new zip archive, named relative
// to the home. That appears only once each file has been read back and is on disk.
func (v *Vault) BackUp(dir, to string) (*Backup, error) {
	b, final := &Backup{Dir: dir, Copy: filepath.Join(filepath.Dir(to), "partial-backup")}, filepath.Join(v.home, to)
	partial := filepath.Join(v.home, b.Copy)
	err := errors.Join(os.RemoveAll(partial), os.MkdirAll(filepath.Dir(partial), 0o700))
	if err == nil {
		err = v.pack(b, partial)
	}
	if err == nil {
		err = v.CheckBackup(b)
	}
	if err == nil {
		err = patiently(os.Rename, partial, final)
	}
	if b.Copy = to; err != nil {
		return nil, errors.Join(withRemedy(fmt.Errorf("back up %s: %w", dir, err)), os.RemoveAll(partial))
	}
	return b, syncPath(filepath.Dir(final))
}

// pack writes the archive. It is not compressed, so damage to one part spoils no other.
func (v *Vault) pack(b *Backup, abs string) error {
	f, err := os.OpenFile(abs, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var turn sync.Mutex
	archive := zip.NewWriter(bufio.NewWriterSize(f, 1<<20))
	b.Files, b.Folders, err = v.digest(b.Dir, func(file string) (string, error) {
		info, err := os.Stat(v.Abs(file))
		if err != nil {
			return "", err
		}
		header := &zip.FileHeader{Name: file, Modified: info.ModTime()}
		header.SetMode(info.Mode().Perm())
		turn.Lock()
		defer turn.Unlock()
		out, err := archive.CreateHeader(header)
		if err != nil {
			return "", err
		}
		return hashFile(v.Abs(file), out)
	})
	return cmp.Or(err, archive.Close(), f.Sync(), f.Close())
}

// A backupReader opens the files of a backup by their vault paths.
type backupReader struct {
	open  func(file string) (io.ReadCloser, fs.FileMode, error)
	close func() error
}

func (v *Vault) readBackup(b *Backup) (backupReader, error) {
	abs := filepath.Join(v.home, b.Copy)
	if info, err := os.Stat(abs); err == nil && info.IsDir() {
		return backupReader{close: func() error { return nil }, open: func(file string) (io.ReadCloser, fs.FileMode, error) {
			path := filepath.Join(abs, filepath.FromSlash(strings.TrimPrefix(file, b.Dir)))
			info, err := os.Stat(path)
			if err != nil {
				return nil, 0, err
			}
			f, err := os.Open(path)
			return f, info.Mode().Perm(), err
		}}, nil
	}
	archive, err := zip.OpenReader(abs)
	if err != nil {
		return backupReader{}, fmt.Errorf("the backup %s is missing or damaged", abs)
	}
	// By name, and not as an fs.FS, which refuses some names that a disk takes.
	byName := make(map[string]*zip.File, len(archive.File))
	for _, f := range archive.File {
		byName[f.Name] = f
	}
	return backupReader{close: archive.Close, open: func(file string) (io.ReadCloser, fs.FileMode, error) {
		if byName[file] == nil {
			return nil, 0, fs.ErrNotExist
		}
		in, err := byName[file].Open()
		return in, byName[file].Mode().Perm(), err
	}}, nil
}

// copy passes a file of the backup to out, and fails unless it has its hash.
func (r backupReader) copy(b *Backup, file string, out io.Writer) (fs.FileMode, error) {
	if in, mode, err := r.open(file); err == nil {
		if sum, err := hashAll(in, out); errors.Join(err, in.Close()) == nil && sum == b.Files[file] {
			return mode, nil
		}
	}
	return 0, fmt.Errorf("in the backup %s, %s is missing or damaged", b.Copy, file)
}

// CheckBackup fails if a file of the backup is missing or has changed.
func (v *Vault) CheckBackup(b *Backup) error {
	r, err := v.readBackup(b)
	if err != nil {
		return err
	}
	for file := range b.Files {
		if _, err = r.copy(b, file, io.Discard); err != nil {
			break
		}
	}
	return errors.Join(err, r.close())
}

// Restore brings back the files and folders of a backup that the vault lacks.
// It overwrites nothing.
func (v *Vault) Restore(run Run, b *Backup) error {
	r, err := v.readBackup(b)
	if err != nil {
		return err
	}
	batch := v.Batch(run)
	for file := range b.Files {
		if exists(v.Abs(file)) {
			continue
		}
		batch.add(func(w writer) error {
			var data bytes.Buffer
			mode, err := r.copy(b, file, &data)
			if err != nil {
				return err
			}
			return w.create(file, data.Bytes(), mode)
		}, file)
	}
	err = errors.Join(append(batch.Commit(), r.close())...)
	for _, folder := range b.Folders {
		err = errors.Join(err, v.MkdirAll(folder))
	}
	return err
}
