package vault

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func inodeAndChange(info fs.FileInfo) (uint64, int64) {
	st := info.Sys().(*syscall.Stat_t)
	return st.Ino, st.Ctim.Nano()
}

func inCloud(fs.FileInfo) bool { return false }

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// Linux has no call that sets a creation time.
func copyCreationTime(string, *syscall.Stat_t) {}

// writers asks the kernel, which grants a read lease only on a file that nobody
// has open for writing.
func writers(f *os.File) writerState {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing f would release it too
		return noWriter
	}
	// Shares also refuse when the server has not delegated the file.
	var st unix.Statfs_t
	if !errors.Is(err, unix.EAGAIN) || unix.Fstatfs(int(f.Fd()), &st) != nil {
		return writersUnknown
	}
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return writersUnknown
	}
	return hasWriter
}

// syncMany syncs whole file systems where that is cheaper than going file by file.
func syncMany(paths map[string]bool) error {
	const many = 32
	if len(paths) < many {
		return syncEach(paths)
	}
	rest, synced := map[string]bool{}, map[uint64]bool{}
	for abs := range paths {
		var st unix.Stat_t
		if unix.Stat(abs, &st) != nil {
			continue
		}
		device := uint64(st.Dev) //nolint:unconvert // narrower on some processors
		if _, tried := synced[device]; !tried {
			synced[device] = syncFileSystem(abs)
		}
		if !synced[device] {
			rest[abs] = true
		}
	}
	return syncEach(rest)
}

// syncFileSystem trusts only local disks: FUSE reports success and does nothing.
func syncFileSystem(abs string) bool {
	f, err := os.Open(abs)
	if err != nil {
		return false
	}
	defer discard(f)
	var st unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return unix.Syncfs(int(f.Fd())) == nil
	}
	return false
}
