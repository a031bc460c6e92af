//go:build unix

package files

import "golang.org/x/sys/unix"

// changed returns when a file was last written, copied or moved, in Unix
// nanoseconds; 0 if it is gone.
func changed(abs string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(abs, &stat) != nil {
		return 0
	}
	return stat.Ctim.Nano()
}
