package keyword

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
)

// checkedDirectory ends each file with a checksum and verifies it on loading.
// bluge trusts its segments, and panics or misreads when one is damaged.
type checkedDirectory struct {
	*index.FileSystemDirectory
	mapped *mappings
}

func (d checkedDirectory) Persist(kind string, id uint64, w index.WriterTo, closing chan struct{}) error {
	return d.FileSystemDirectory.Persist(kind, id, summed{w}, closing)
}

func (d checkedDirectory) Load(kind string, id uint64) (*segment.Data, io.Closer, error) {
	data, closer, err := d.FileSystemDirectory.Load(kind, id)
	if err != nil {
		return nil, nil, err
	}
	all, err := data.Read(0, data.Len())
	if size := len(all) - crc32.Size; err == nil && size >= 0 {
		sum := crc32.NewIEEE()
		sum.Write(all[:size])
		if bytes.Equal(sum.Sum(nil), all[size:]) {
			return data.Slice(0, size), d.mapped.add(all, closer), nil
		}
	}
	_ = closer.Close()
	return nil, nil, fmt.Errorf("file %012x%s is damaged", id, kind)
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
