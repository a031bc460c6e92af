package hosting

import (
	"net"
	"os"
	"syscall"
	"time"
)

// lock takes a name that is the same for all processes on the machine. It gives
// no unlock if that fails; taken says that another somora has the name.
//
// The name is an abstract socket's: a file would outlast a killed process, and
// keep the vault's drive from being unmounted or lie in a folder that all share.
func lock(name, root string) (unlock func() error, taken bool) {
	address := &net.UnixAddr{Net: "unix", Name: "@" + name}
	for range 20 { // its holder may be just starting, or just ending
		if l, err := net.ListenUnix("unix", address); err == nil {
			go func() {
				for asker, err := l.Accept(); err == nil; asker, err = l.Accept() {
					_ = asker.Close()
				}
			}()
			return l.Close, false
		}
		if holder, err := net.DialUnix("unix", nil, address); err == nil {
			defer func() { _ = holder.Close() }()
			return nil, mayServe(holder, root)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil, false
}

// mayServe reports whether the holder of a name is this user, root or the
// vault's owner. Any other user must not be able to stop the service.
func mayServe(holder *net.UnixConn, root string) (may bool) {
	raw, err := holder.SyscallConn()
	info, statErr := os.Stat(root)
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
		may = err == nil && (peer.Uid == 0 || int(peer.Uid) == os.Getuid() || statErr == nil && peer.Uid == info.Sys().(*syscall.Stat_t).Uid)
	})
	return may
}
