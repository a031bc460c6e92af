package files

import (
	"os"
	"syscall"
)

// changed returns when a file was last written or copied, in Unix nanoseconds;
// 0 if it is gone.
func changed(abs string) int64 {
	info, err := os.Lstat(abs)
	if err != nil {
		return 0
	}
	return max(info.ModTime().UnixNano(), info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}
