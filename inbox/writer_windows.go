package inbox

import (
	"errors"

	"golang.org/x/sys/windows"
)

// beingWritten reports whether a program has the file open for writing, which
// makes an open that does not share writing fail.
func beingWritten(name string) bool {
	p, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return false
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_DELETE
	h, err := windows.CreateFile(p, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err == nil {
		_ = windows.CloseHandle(h) // nothing was written
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
