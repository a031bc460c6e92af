package watch

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// silentFileSystem names the file system at abs if it can change without events.
func silentFileSystem(abs string) string {
	var st unix.Statfs_t
	if unix.Statfs(abs, &st) != nil {
		return ""
	}
	return silentKind(uint32(st.Type))
}

func silentKind(magic uint32) string {
	const virtualBox = 0x786f4256
	switch magic {
	case unix.NFS_SUPER_MAGIC:
		return "NFS"
	case unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC:
		return "an SMB share"
	case unix.FUSE_SUPER_MAGIC:
		return "a FUSE file system"
	case unix.V9FS_MAGIC, virtualBox:
		return "a folder shared with the host"
	case unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.CODA_SUPER_MAGIC:
		return "a network file system"
	}
	return ""
}

// onMountChange calls changed after each mount or unmount until it is stopped,
// and costs nothing in between. Without /proc it never calls.
func onMountChange(changed func()) (stop func()) {
	mounts, err := unix.Open("/proc/self/mounts", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	var pipe [2]int
	if unix.Pipe2(pipe[:], unix.O_CLOEXEC) != nil {
		_ = unix.Close(mounts)
		return func() {}
	}
	go func() {
		defer func() { _, _ = unix.Close(mounts), unix.Close(pipe[0]) }()
		for {
			fds := []unix.PollFd{{Fd: int32(mounts), Events: unix.POLLPRI}, {Fd: int32(pipe[0]), Events: unix.POLLIN}}
			_, err := unix.Poll(fds, -1)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil || fds[1].Revents != 0 {
				return
			}
			time.Sleep(100 * time.Millisecond) // the kernel drops the watches a moment later
			changed()
		}
	}()
	return func() { _ = unix.Close(pipe[1]) }
}
