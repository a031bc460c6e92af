package inbox

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"path/filepath"
	"slices"
	"time"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// A start would have to read every note before it could answer one. So it leaves
// in the home's index/ the stamps of those in which there was nothing to do, and
// the next start passes over each that still has its stamp.

// coarsest is the step of the coarsest file clock, within which a second change
// may keep a stamp.
const coarsest = 2 * time.Second

// placeStamp also changes when a folder above the file is renamed.
func placeStamp(f vault.File) uint64 { return f.Stamp ^ uint64(crc32.ChecksumIEEE([]byte(f.Path))) }

func (d *noteDoor) quietFile() (name string, heading []byte) {
	return filepath.Join(d.vault.Home(), "index", "quiet-notes"), []byte("1 " + d.cfg.SendMark + "\n")
}

// readQuiet returns the stamps, in order. Without them, every note is read.
func (d *noteDoor) readQuiet() []uint64 {
	name, heading := d.quietFile()
	data, _ := vault.ReadRecord(name)
	data, ok := bytes.CutPrefix(data, heading)
	stamps := make([]uint64, len(data)/8)
	if _, err := binary.Decode(data, binary.LittleEndian, stamps); !ok || err != nil {
		return nil
	}
	return stamps
}

func (d *noteDoor) writeQuiet(batch []*sighting) {
	var stamps []uint64
	for _, s := range batch {
		if s.quiet && d.notices.failures(s.path) == 0 {
			stamps = append(stamps, placeStamp(s.file))
		}
	}
	if slices.Sort(stamps); !slices.Equal(stamps, d.quiet) {
		name, heading := d.quietFile()
		data, _ := binary.Append(heading, binary.LittleEndian, stamps) // numbers cannot fail
		_ = vault.WriteRecord(name, data, 0o600)                       // the next start then reads more
	}
}

// wasQuiet reports whether a note needs no reading at this start.
func (d *noteDoor) wasQuiet(s *sighting) bool {
	if _, found := slices.BinarySearch(d.quiet, placeStamp(s.file)); !found || s.file.Touched {
		return false
	}
	id := d.byPath[s.path]
	return id == nil || id.Gone == 0 && !slices.ContainsFunc(d.work.Of(id.ID), func(j work.Job) bool { return j.State != work.Delivered || j.Left != "" })
}

// isQuiet reports whether a note holds no mark, and no callout with a tag.
func isQuiet(s *sighting) bool {
	tagged := bytes.Contains(s.Src, []byte(page.CalloutMark)) && bytes.Contains(s.Src, []byte("%%"))
	return !tagged && !slices.ContainsFunc(s.Lines, (*page.Line).Marked) && time.Since(s.file.ModTime).Abs() > coarsest
}
