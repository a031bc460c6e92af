package inbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

// An arrival is a file in an inbox that may not be whole yet.
type arrival struct {
	file  vault.File // as last seen
	since time.Time  // when it was first seen so
	typed bool       // it changes as a note does that someone is typing
}

// partial holds the endings that browsers, sync services and editors give to
// files that they will rename or remove.
var partial = []string{
	".part", ".partial", ".download", ".opdownload", ".filepart",
	".tmp", ".temp", ".swp", ".!sync", ".!ut", ".!qb", ".aria2",
}

func isPartial(p string) bool {
	name := strings.ToLower(path.Base(p))
	return strings.HasPrefix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		name == "thumbs.db" || name == "desktop.ini" ||
		slices.ContainsFunc(partial, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// whole reports whether a file has finished arriving. If only time can tell, it
// asks for another look.
func (d *dropDoor) whole(p string) (bool, error) {
	wait := func(reason string) { d.notices.ignore(p, Notice{Path: p, Reason: reason}) }
	if isPartial(p) {
		wait("its name is that of an unfinished download or a temporary file: if it is whole, rename it")
		return false, nil
	}
	// The listing may be older than the file.
	info, err := os.Stat(d.vault.Abs(p))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	quiet := time.Duration(d.cfg.DropQuietMs) * time.Millisecond
	a := d.observe(vault.File{Path: p, Size: info.Size(), ModTime: info.ModTime()}, quiet)
	still := time.Since(a.since)
	if still < quiet {
		d.due.after(quiet-still, p)
		return false, nil
	}
	if beingWritten(d.vault.Abs(p)) {
		wait("another program still has it open for writing")
		d.due.after(min(still/2, time.Minute), p) // closing a file sends no event
		return false, nil
	}
	file, err := d.read(p)
	if err != nil {
		return false, err
	}
	text := strings.TrimSpace(file.text)
	if text == "" && file.refused == nil {
		wait("it is empty")
		return false, nil
	}
	sent := slices.ContainsFunc(d.cfg.allMarks(), func(mark string) bool { return strings.HasSuffix(text, mark) })
	if pause := time.Duration(d.cfg.TypingQuietMs) * time.Millisecond; a.typed && !sent && still < pause {
		wait("it is being typed: it is taken after " + pause.String() + " without a change, or when it ends with >>")
		d.due.after(pause-still, p)
		return false, nil
	}
	return true, nil
}

// observe follows a file's changes. A copy grows without a pause, whereas a
// note is saved, rests and is saved again.
func (d *dropDoor) observe(file vault.File, quiet time.Duration) *arrival {
	a := d.arrivals[file.Path]
	if a == nil {
		a = &arrival{}
		d.arrivals[file.Path] = a
	}
	if a.since.IsZero() || a.file.Size != file.Size || !a.file.ModTime.Equal(file.ModTime) {
		rested := !a.since.IsZero() && time.Since(a.since) >= quiet/2
		a.typed = a.typed || rested && vault.IsMarkdown(file.Path) && !beingWritten(d.vault.Abs(file.Path))
		a.file, a.since = file, time.Now()
	}
	return a
}

// followRenames keeps what is known of a note that is given its title while it
// is being typed.
func (d *dropDoor) followRenames(paths []string) {
	for _, old := range paths {
		if _, listed := d.files.get(old); listed || d.arrivals[old] == nil || !vault.IsMarkdown(old) {
			continue
		}
		was := d.arrivals[old]
		for _, p := range paths {
			file, listed := d.files.get(p)
			if listed && d.arrivals[p] == nil && file.Size == was.file.Size && file.ModTime.Equal(was.file.ModTime) {
				d.arrivals[p] = &arrival{file: file, since: time.Now(), typed: was.typed || file.Size == 0}
				break
			}
		}
	}
}
