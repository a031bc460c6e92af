package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var replaceFile = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReplaceFileW")

// A folder listing on Windows has no file number or change time; the creation
// time tells most replaced files apart.
func inodeAndChange(info fs.FileInfo) (uint64, int64) {
	return 0, info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
}

// inCloud reports whether reading the file would first download it.
func inCloud(info fs.FileInfo) bool {
	const remote = windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS | windows.FILE_ATTRIBUTE_OFFLINE
	return info.Sys().(*syscall.Win32FileAttributeData).FileAttributes&remote != 0
}

// openShared is [os.Open], but leaves others free to rename or delete the file.
func openShared(abs string) (*os.File, error) {
	names, err := wide(abs)
	var handle windows.Handle
	if err == nil {
		const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		handle, err = windows.CreateFile(names[0], windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: abs, Err: err}
	}
	return os.NewFile(uintptr(handle), abs), nil
}

func folderID(abs string) (fileID, error) {
	f, err := openShared(abs)
	if err != nil {
		return fileID{}, err
	}
	defer discard(f)
	var d windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &d); err != nil {
		return fileID{}, fmt.Errorf("%s: %w", abs, err)
	}
	if d.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY == 0 {
		return fileID{}, fmt.Errorf("%s is not a folder", abs)
	}
	return fileID{Device: uint64(d.VolumeSerialNumber), Inode: uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)}, nil
}

// swap puts temp in target's place and says where the displaced file is.
// ReplaceFile carries over the creation time, access list and named streams.
func swap(temp, target, aside string) (string, error) {
	names, err := wide(target, temp, aside)
	if err != nil {
		return "", err
	}
	const ignoreMergeErrors = 2
	ok, _, err := replaceFile.Call(uintptr(unsafe.Pointer(names[0])), uintptr(unsafe.Pointer(names[1])),
		uintptr(unsafe.Pointer(names[2])), ignoreMergeErrors, 0, 0)
	if ok != 0 {
		return aside, nil
	}
	if _, err := os.Lstat(aside); err == nil {
		return aside, renameNew(temp, target) // it got half-way
	}
	if inUse(err) {
		return "", &fs.PathError{Op: "replace", Path: target, Err: err}
	}
	return swapInSteps(temp, target, aside) // not every share has ReplaceFile
}

// renameNew renames without ever replacing a file.
func renameNew(from, to string) error {
	names, err := wide(from, to)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(names[0], names[1], windows.MOVEFILE_WRITE_THROUGH)
}

// wide converts absolute paths to the form that has no length limit.
func wide(paths ...string) ([]*uint16, error) {
	var names []*uint16
	for _, p := range paths {
		if p = filepath.Clean(p); p[1] == ':' {
			p = `\\?\` + p
		} else if share, ok := strings.CutPrefix(p, `\\`); ok && share[0] != '?' {
			p = `\\?\UNC\` + share
		}
		name, err := windows.UTF16PtrFromString(p)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

func crossDevice(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

func diskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

func diskReadOnly(err error) bool { return errors.Is(err, windows.ERROR_WRITE_PROTECT) }

// inUse reports whether a failure will pass once another program closes the file.
func inUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_UNABLE_TO_REMOVE_REPLACED)
}

// copyMetadata has nothing to do: swap carries it over.
func copyMetadata(string, string, fs.FileInfo) {}

func writers(*os.File) writerState { return writersUnknown }

func syncMany(paths map[string]bool) error { return syncEach(paths) }
