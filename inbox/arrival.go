package inbox

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// folderQuiet is how many times longer a folder must rest than a file, since
// sync services pause between its files.
const folderQuiet = 5

// An arrival is a drop that may not be whole yet.
type arrival struct {
	shape           // as last seen
	since time.Time // when it was first seen so
	// fitful says that it changed after a rest, as a note does that is being
	// typed, or a folder that is being filled by hand.
	fitful bool
}

// isUnfinished knows the names that browsers and sync services give to files
// that they will rename.
func isUnfinished(name string) bool {
	return !isLitter(name) && slices.Contains([]string{
		".part", ".partial", ".download", ".crdownload", ".opdownload", ".filepart",
		".tmp", ".temp", ".!sync", ".!ut", ".!qb", ".aria2", ".icloud",
	}, strings.ToLower(path.Ext(name)))
}

// isLitter knows what editors and file managers leave beside people's files.
func isLitter(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "~") && !strings.HasPrefix(name, "~syncthing~") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") || path.Ext(name) == ".swp" || name == "thumbs.db" || name == "desktop.ini"
}

// arriving says why a drop is not whole yet, and when time alone may change
// that. With neither, it is whole.
func (d *dropDoor) arriving(c parcel) (reason string, again time.Duration) {
	quiet, pause := time.Duration(d.cfg.DropQuietMs)*time.Millisecond, time.Duration(d.cfg.TypingQuietMs)*time.Millisecond
	a := d.observe(c, quiet)
	if c.folder {
		quiet *= folderQuiet
	}
	switch still := time.Since(a.since); {
	case c.linked:
		return "it is or holds a link, which may lead out of the vault: drop a copy instead", 0
	case !c.folder && len(c.files) == 0:
		return "its name is that of an unfinished download or a temporary file: if it is whole, rename it", 0
	case c.unfinished != "": // if that is hidden, no listing tells of its end
		return path.Base(c.unfinished) + " in it is an unfinished download or a temporary file: wait, or delete that", max(still, quiet)
	case len(c.files) == 0:
		return "it is empty", 0
	case still < quiet:
		return "", quiet - still
	case d.open(c):
		return "another program still has it open for writing", min(still/2, time.Minute) // closing a file sends no event
	case !c.folder && vault.IsMarkdown(c.path):
		return d.typing(c, a.fitful && still < pause, pause, still)
	case (a.fitful || c.size == 0) && still < pause: // a browser first makes an empty file
		return "more of it may be on its way: it is taken after " + pause.String() + " without a change", pause - still
	case c.size == 0 && d.downloading(c.path):
		return "it is still being downloaded", time.Since(a.since)
	}
	return "", 0
}

// typing is arriving for a note. An empty one is open in Obsidian, and must not
// be moved from under its writer.
func (d *dropDoor) typing(c parcel, recently bool, pause, still time.Duration) (reason string, again time.Duration) {
	if c.size > extract.MaxText {
		return "", 0
	}
	data, err := d.vault.Read(c.path)
	text, binary := extract.Text(data)
	switch text = strings.TrimSpace(text); {
	case err != nil || binary != nil: // taking it tells more
	case text == "":
		return "it is empty", 0
	case recently && !slices.ContainsFunc(d.cfg.allMarks(), func(mark string) bool { return strings.HasSuffix(text, mark) }):
		return "it is being typed: it is taken after " + pause.String() + " without a change, or when it ends with >>", pause - still
	}
	return "", 0
}

func (d *dropDoor) open(c parcel) bool {
	return slices.ContainsFunc(c.files, func(p string) bool { return beingWritten(d.vault.Abs(p)) })
}

// downloading reports whether p only keeps the name for an unfinished file.
func (d *dropDoor) downloading(p string) bool {
	for other := range d.arrivals {
		if strings.HasPrefix(other, strings.TrimSuffix(p, path.Ext(p))) && isUnfinished(path.Base(other)) {
			return true
		}
	}
	return false
}

// observe follows a drop's changes. A copy grows without a pause, whereas a
// note is saved, rests and is saved again.
func (d *dropDoor) observe(c parcel, quiet time.Duration) *arrival {
	a := d.arrivals[c.path]
	if a == nil {
		a = &arrival{}
		d.arrivals[c.path] = a
	}
	if a.since.IsZero() || a.shape != c.shape {
		rested := !a.since.IsZero() && (c.folder && time.Since(a.since) >= quiet || vault.IsMarkdown(c.path) && time.Since(a.since) >= quiet/2)
		a.fitful = a.fitful || rested && !d.open(c)
		a.shape, a.since = c.shape, time.Now()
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
			if listed && d.arrivals[p] == nil && file.Size == was.size && file.ModTime.UnixNano() == was.modified {
				d.arrivals[p] = &arrival{shape: was.shape, since: time.Now(), fitful: was.fitful || file.Size == 0}
				break
			}
		}
	}
}
