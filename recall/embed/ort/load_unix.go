//go:build !windows

package ort

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// SystemPaths lists where a copy installed for the whole system may be.
func SystemPaths() []string {
	if runtime.GOOS == "darwin" {
		// A bare name would be looked up in the working folder too.
		return []string{"/opt/homebrew/lib/libonnxruntime.dylib", "/usr/local/lib/libonnxruntime.dylib"}
	}
	return []string{"libonnxruntime.so.1", "libonnxruntime.so"}
}

func lookup(path, symbol string) (uintptr, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(library, symbol)
}

func cPath(path string) unsafe.Pointer { return unsafe.Pointer(cString(path)) }

// trimHeap hands freed C memory back to the system. Loading a model frees
// several times its size, which glibc would otherwise keep resident.
func trimHeap() {
	if trim, err := purego.Dlsym(purego.RTLD_DEFAULT, "malloc_trim"); err == nil {
		call(trim, 0)
	}
}
