package watch

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// A changeReader keeps one call of ReadDirectoryChangesW open on a folder.
type changeReader struct {
	folder  windows.Handle
	subtree bool
	call    windows.Overlapped
	buffer  []byte
}

// readChanges calls changed for each change in a folder until it is stopped, and
// tells h if it loses any. Without subtree it reports only the folders directly in it.
func readChanges(abs string, subtree bool, h *hints, changed func(name string, action uint32)) (stop func(), err error) {
	name, err := windows.UTF16PtrFromString(abs)
	if err != nil {
		return nil, err
	}
	r := &changeReader{subtree: subtree, buffer: make([]byte, 64<<10)}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OVERLAPPED
	if r.folder, err = windows.CreateFile(name, windows.FILE_LIST_DIRECTORY, share, nil, windows.OPEN_EXISTING, flags, 0); err != nil {
		return nil, os.NewSyscallError("CreateFile", err)
	}
	quit, quitErr := windows.CreateEvent(nil, 1, 0, nil)
	r.call.HEvent, err = windows.CreateEvent(nil, 1, 0, nil)
	release := func() {
		for _, handle := range []windows.Handle{r.folder, r.call.HEvent, quit} {
			_ = windows.CloseHandle(handle)
		}
	}
	if err = errors.Join(err, quitErr); err == nil {
		err = r.ask() // from here on the system keeps what happens between two calls
	}
	if err != nil {
		release()
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.run(quit, h, changed)
	}()
	return func() {
		_ = windows.SetEvent(quit)
		<-done
		release()
	}, nil
}

func (r *changeReader) ask() error {
	var filter uint32 = windows.FILE_NOTIFY_CHANGE_DIR_NAME
	if r.subtree {
		filter |= windows.FILE_NOTIFY_CHANGE_FILE_NAME | windows.FILE_NOTIFY_CHANGE_ATTRIBUTES |
			windows.FILE_NOTIFY_CHANGE_SIZE | windows.FILE_NOTIFY_CHANGE_LAST_WRITE
	}
	return windows.ReadDirectoryChanges(r.folder, &r.buffer[0], uint32(len(r.buffer)), r.subtree, filter, nil, &r.call, 0)
}

func (r *changeReader) run(quit windows.Handle, h *hints, changed func(string, uint32)) {
	for {
		var size uint32
		if which, err := windows.WaitForMultipleObjects([]windows.Handle{quit, r.call.HEvent}, false, windows.INFINITE); err != nil || which == 0 {
			_ = windows.CancelIoEx(r.folder, &r.call)
			_ = windows.GetOverlappedResult(r.folder, &r.call, &size, true) // until then the buffer is the system's
			return
		}
		err := windows.GetOverlappedResult(r.folder, &r.call, &size, false)
		if errors.Is(err, windows.ERROR_NOTIFY_ENUM_DIR) || err == nil && size == 0 {
			h.overflow()
			return
		}
		if err == nil {
			eachChange(r.buffer[:size], changed)
			err = r.ask()
		}
		if err != nil {
			h.restart()
			return
		}
	}
}

// eachChange reads FILE_NOTIFY_INFORMATION records: the distance to the next,
// the action, the length of the name, and the name.
func eachChange(records []byte, changed func(name string, action uint32)) {
	for order := binary.LittleEndian; ; {
		name := make([]uint16, order.Uint32(records[8:])/2)
		_, _ = binary.Decode(records[12:], order, name) // the system writes whole records
		changed(filepath.ToSlash(string(utf16.Decode(name))), order.Uint32(records[4:]))
		if order.Uint32(records) == 0 {
			return
		}
		records = records[order.Uint32(records):]
	}
}
