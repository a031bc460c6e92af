package inbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

// MaxDrop is the size in bytes of the largest file or folder that can be dropped.
const MaxDrop = 100 << 20

// instructions is the note in an inbox that says what to do with its drops.
const instructions = "README.md"

// A parcel is a dropped file or folder as the disk has it.
type parcel struct {
	path   string
	folder bool
	files  []string // to read
	shape
	// unfinished is a file in it that is still being downloaded or synced.
	unfinished string
	linked     bool
}

// A shape changes for as long as a copy goes on.
type shape struct {
	count    int
	size     int64
	modified int64
}

// survey lists a drop without reading it. It leaves out hidden files, and stops
// once there are too many.
func (d *dropDoor) survey(p string) (parcel, error) {
	found, root := parcel{path: p}, d.vault.Abs(p)
	err := filepath.WalkDir(root, func(abs string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if abs != root && errors.Is(err, fs.ErrNotExist) {
			return nil // a temporary file has got its name
		} else if err != nil {
			return err
		}
		file, name := p+filepath.ToSlash(abs[len(root):]), entry.Name()
		hidden := strings.HasPrefix(name, ".") || name == "__MACOSX"
		if entry.IsDir() {
			if found.folder = true; hidden {
				return fs.SkipDir
			}
			return nil
		}
		found.count, found.modified = found.count+1, max(found.modified, info.ModTime().UnixNano())
		switch {
		case isUnfinished(name):
			found.unfinished = file
		case hidden || isLitter(name):
		case !info.Mode().IsRegular():
			found.linked = true
		default:
			found.files, found.size = append(found.files, file), found.size+info.Size()
		}
		if len(found.files) > extract.MaxPieces {
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		err = cmp.Or(d.vault.Check(), err) // what is on an absent drive only seems gone
	}
	return found, err
}

// oversized says why a drop is not read at all.
func (c parcel) oversized() error {
	switch {
	case len(c.files) > extract.MaxPieces:
		return work.Because(words.TooLarge, fmt.Errorf("the folder holds over %d files: split it into smaller ones", extract.MaxPieces))
	case c.size > MaxDrop:
		return work.Because(words.TooLarge, fmt.Errorf("it is larger than %d MiB: split it into smaller parts", MaxDrop>>20))
	}
	return nil
}

// sum returns the digest of a drop. If keep is set, it also returns the files.
func (d *dropDoor) sum(c parcel, keep bool) (string, []extract.File, error) {
	if c.oversized() != nil {
		return digest(fmt.Append(nil, c.shape)), nil, nil //nolint:nilerr // it is not read, and its turn says why
	}
	hash := sha256.New()
	var files []extract.File
	for _, p := range c.files {
		f, err := d.vault.Open(p)
		if err != nil {
			return "", nil, err
		}
		file, content := extract.File{Name: strings.TrimPrefix(p, path.Dir(c.path)+"/")}, io.LimitReader(f, MaxDrop)
		if hash.Write([]byte(file.Name + "\x00")); keep {
			file.Data, err = io.ReadAll(io.TeeReader(content, hash))
		} else {
			_, err = io.Copy(hash, content)
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return "", nil, err
		}
		files = append(files, file)
	}
	return digest(hash.Sum(nil)), files, nil
}

// attach reads a drop and the standing instructions into its job. One that was
// changed or taken out while it waited withdraws the job. It runs on the turn's
// goroutine.
func (d *dropDoor) attach(record *work.Job) (text string, err error) {
	var sum string
	var files []extract.File
	c, err := d.survey(record.Path)
	if err == nil {
		sum, files, err = d.sum(c, true)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && sum != record.Sum:
		return "", errWithdrawn
	case err != nil:
		return "", work.Because(words.Unreadable, err)
	case c.oversized() != nil:
		return "", c.oversized()
	}
	ctx, cancel := context.WithTimeoutCause(d.stopping, 5*time.Minute, errors.New("reading it took over five minutes: split it into smaller parts"))
	defer cancel()
	if record.Pieces, err = extract.Files(ctx, files...); ctx.Err() != nil {
		return "", work.Because(words.TooLarge, context.Cause(ctx))
	} else if errors.Is(err, extract.ErrLimit) || errors.Is(err, extract.ErrTooLarge) {
		return "", work.Because(words.TooLarge, err)
	} else if err != nil {
		return "", work.Because(words.Unreadable, err)
	}
	return extract.Join(record.Pieces), d.instruct(&record.Order)
}

// instruct makes the inbox's README the request, if there is one.
func (d *dropDoor) instruct(job *Job) error {
	dir := path.Dir(job.Path)
	entries, err := os.ReadDir(d.vault.Abs(dir))
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isInstructions(e.Name()) && e.Type().IsRegular() })
	if i < 0 {
		return err
	}
	p := path.Join(dir, entries[i].Name())
	var text string
	data, err := d.vault.Read(p)
	if err == nil {
		text, err = extract.Text(data)
	}
	if text = note.Parse([]byte(text)).Body(); err == nil && text != "" {
		job.Text, job.Sources = "Read what I dropped in your inbox, and follow my standing instructions:\n\n"+text, []string{p}
		err = check(job.Text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	return nil
}

func isInstructions(p string) bool { return strings.EqualFold(path.Base(p), instructions) }

// dropOf returns the drop that a file is, or lies in.
func (b *Inbox) dropOf(p string, place vault.Place) (drop string, ok bool) {
	inbox := path.Join(b.vault.AgentsDir(), place.Agent, "inbox") + "/"
	rest, inside := strings.CutPrefix(p, inbox)
	top, _, nested := strings.Cut(rest, "/")
	shelved := nested && (strings.EqualFold(top, doneDir) || strings.EqualFold(top, failedDir))
	return inbox + top, inside && place.Agent != "" && !shelved && !b.vault.Classify(inbox+top).Conflict
}
