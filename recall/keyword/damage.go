package keyword

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime/debug"
	"slices"

	segment "github.com/blugelabs/bluge_segment_api"
)

// ErrDamaged says that a file has changed under the index, which must be built again.
var ErrDamaged = errors.New("the keyword index is damaged")

const sumBytes = crc32.Size

// verify compares the file with its checksum.
func (one *mapping) verify() error {
	stamp, err := one.file.Stat()
	size, sound := len(one.bytes)-sumBytes, false
	if err != nil || size < 0 || attempt(func() {
		sound = crc32.ChecksumIEEE(one.bytes[:size]) == binary.BigEndian.Uint32(one.bytes[size:])
	}) != nil || !sound {
		return fmt.Errorf("%w: %s", ErrDamaged, one.file.Name())
	}
	one.stamp = stamp
	return nil
}

func (one *mapping) touched() bool {
	now, err := one.file.Stat()
	return err != nil || now.Size() != one.stamp.Size() || !now.ModTime().Equal(one.stamp.ModTime())
}

// check verifies the files that are suspect. Damage, once seen, is final.
func (m *mappings) check(suspect func(*mapping) bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.damaged.Load() {
		return ErrDamaged
	}
	for _, one := range m.all {
		if !suspect(one) {
			continue
		}
		if err := one.verify(); err != nil {
			m.damaged.Store(true)
			return err
		}
	}
	return nil
}

// guard calls read, which may read the mapped files. If one of them is written
// to before read has ended, the error is ErrDamaged, whatever read has made of it.
func (m *mappings) guard(read func() error) (err error) {
	if err := m.check((*mapping).touched); err != nil {
		return err
	}
	cause := attempt(func() { err = read() })
	if _, fault := cause.(interface{ Addr() uintptr }); fault {
		m.damaged.Store(true)
	}
	if damage := m.check(func(one *mapping) bool { return cause != nil || one.touched() }); damage != nil {
		return damage
	}
	if cause != nil {
		panic(cause) // the files are sound, so this is a bug
	}
	return err
}

// attempt returns what do panics with. A page that is gone from a mapped file
// would otherwise end the process.
func attempt(do func()) (cause any) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { cause = recover() }()
	do()
	return nil
}

// A merger verifies its sources in full: a failing disk changes no file's time,
// and its damage would get a new, right checksum.
type merger struct {
	segment.Merger
	mapped *mappings
	from   []segment.Segment
}

func (m merger) WriteTo(w io.Writer, closing chan struct{}) (n int64, err error) {
	if err := m.mapped.check(func(one *mapping) bool { return slices.Contains(m.from, one.segment) }); err != nil {
		return 0, err
	}
	err = m.mapped.guard(func() (err error) {
		n, err = m.Merger.WriteTo(w, closing)
		return err
	})
	return n, err
}
