//go:build unix

package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func openShared(abs string) (*os.File, error) { return os.Open(abs) }

func folderID(abs string) (fileID, error) {
	info, err := os.Stat(abs)
	if err != nil {
		return fileID{}, err
	}
	if !info.IsDir() {
		return fileID{}, fmt.Errorf("%s is not a folder", abs)
	}
	st := info.Sys().(*syscall.Stat_t)
	return fileID{Device: uint64(st.Dev), Inode: st.Ino}, nil //nolint:unconvert // Dev is narrower on macOS
}

// swap puts temp in target's place and says where the displaced file is.
func swap(temp, target, aside string) (string, error) {
	err := exchange(temp, target)
	if unsupported(err) {
		return swapInSteps(temp, target, aside)
	}
	if err != nil {
		return "", &fs.PathError{Op: "replace", Path: target, Err: err}
	}
	return temp, nil
}

// renameNew renames without ever replacing a file.
func renameNew(from, to string) error {
	err := renameExclusive(from, to)
	if !unsupported(err) {
		return err
	}
	if os.Link(from, to) == nil {
		return os.Remove(from)
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}

func crossDevice(err error) bool { return errors.Is(err, unix.EXDEV) }

func diskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func diskReadOnly(err error) bool { return errors.Is(err, unix.EROFS) }

// inUse reports whether a failure will pass once another program closes the file.
func inUse(err error) bool { return errors.Is(err, unix.EBUSY) }

// copyMetadata gives the file to what from has beside its bytes, as far as this
// user and file system allow.
func copyMetadata(from, to string, info fs.FileInfo) {
	st := info.Sys().(*syscall.Stat_t)
	if os.Chown(to, int(st.Uid), int(st.Gid)) != nil {
		_ = os.Chown(to, -1, int(st.Gid))
	}
	names := sized(func(buf []byte) (int, error) { return unix.Listxattr(from, buf) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name != "" {
			value := sized(func(buf []byte) (int, error) { return unix.Getxattr(from, name, buf) })
			_ = unix.Setxattr(to, name, value, 0)
		}
	}
	_ = os.Chmod(to, info.Mode())
	copyCreationTime(to, st)
}

// sized makes a system call twice: for the size of its result, then for the result.
func sized(call func([]byte) (int, error)) []byte {
	n, err := call(nil)
	if err != nil {
		return nil
	}
	buf := make([]byte, n)
	if n, err = call(buf); err != nil {
		return nil
	}
	return buf[:min(n, len(buf))]
}
