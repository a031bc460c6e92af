package keyword

import (
	"hash/crc32"
	"io"

	"github.com/blugelabs/bluge/index"
)

// directory ends each file with a checksum, which mappings verify. bluge trusts
// its segments, and panics or misreads when one is damaged.
type directory struct{ *index.FileSystemDirectory }

func newDirectory(dir string, mapped *mappings) directory {
	d := directory{index.NewFileSystemDirectory(dir)}
	d.SetLoadMMapFunc(mapped.open)
	return d
}

// Lock leaves out bluge's own lock, whose file could not be written on a full disk.
func (directory) Lock() error { return nil }

func (directory) Unlock() error { return nil }

func (d directory) Persist(kind string, id uint64, w index.WriterTo, closing chan struct{}) error {
	return d.FileSystemDirectory.Persist(kind, id, summed{w}, closing)
}

type summed struct{ index.WriterTo }

func (s summed) WriteTo(w io.Writer, closing chan struct{}) (int64, error) {
	sum := crc32.NewIEEE()
	n, err := s.WriterTo.WriteTo(io.MultiWriter(w, sum), closing)
	if err != nil {
		return n, err
	}
	_, err = w.Write(sum.Sum(nil))
	return n + crc32.Size, err
}
