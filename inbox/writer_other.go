//go:build !linux && !windows

package inbox

// beingWritten cannot be known here, so the quiet time alone decides.
func beingWritten(string) bool { return false }
