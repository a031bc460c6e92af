package vault

import (
	"encoding/binary"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func inodeAndChange(info fs.FileInfo) (uint64, int64) {
	st := info.Sys().(*syscall.Stat_t)
	return st.Ino, st.Ctimespec.Nano()
}

// inCloud reports whether reading the file would first download it.
func inCloud(info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Flags&unix.SF_DATALESS != 0
}

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func copyCreationTime(to string, st *syscall.Stat_t) {
	if value, err := binary.Append(nil, binary.NativeEndian, st.Birthtimespec); err == nil {
		attrs := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_CRTIME}
		_ = unix.Setattrlist(to, &attrs, value, 0)
	}
}

func writers(*os.File) writerState { return writersUnknown }

// syncMany hands every file to its drive, and then has each drive empty its
// cache once, which is the slow part of [os.File.Sync].
func syncMany(paths map[string]bool) error {
	rest, onePerDrive := map[string]bool{}, map[int32]string{}
	for abs := range paths {
		f, err := os.Open(abs)
		if err != nil {
			continue
		}
		var st unix.Stat_t
		if unix.Fstat(int(f.Fd()), &st) == nil && unix.Fsync(int(f.Fd())) == nil {
			onePerDrive[st.Dev] = abs
		} else {
			rest[abs] = true
		}
		discard(f)
	}
	for _, abs := range onePerDrive {
		rest[abs] = true
	}
	return syncEach(rest)
}
