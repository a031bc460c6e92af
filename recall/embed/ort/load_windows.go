package ort

import (
	"fmt"
	"path/filepath"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// SystemPaths lists where a copy installed for the whole system may be.
func SystemPaths() []string {
	dir, err := windows.GetSystemDirectory()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(dir, "onnxruntime.dll")}
}

func lookup(path, symbol string) (uintptr, error) {
	library, err := syscall.LoadLibrary(path)
	if err != nil {
		return 0, fmt.Errorf("load %s (it needs Microsoft's Visual C++ Redistributable): %w", path, err)
	}
	return syscall.GetProcAddress(library, symbol)
}

func cPath(path string) unsafe.Pointer {
	return unsafe.Pointer(&utf16.Encode([]rune(path + "\x00"))[0])
}

// trimHeap has nothing to do: Windows releases large blocks as they are freed.
func trimHeap() {}
