//go:build !linux

package keyword

// releasePages leaves it to the system.
func releasePages([]byte) {}
