package keyword

import "golang.org/x/sys/unix"

// releasePages may only be given a mapped file, whose pages are read again when needed.
func releasePages(mapped []byte) {
	_ = unix.Madvise(mapped, unix.MADV_DONTNEED) // it is only advice
}
