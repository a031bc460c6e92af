package web

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// fromOwnUser reports whether a program of this user, or of root, holds the other
// end of the connection. Root can read the key anyway, and WSL relays as root.
func fromOwnUser(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if err != nil || !ok {
		return false
	}
	table, _ := os.ReadFile("/proc/net/tcp") // without it, nobody is known
	user := socketUser(string(table), peer, local.AddrPort())
	return user == "0" || user == strconv.Itoa(os.Geteuid())
}

// socketUser finds the id of a socket's user in the kernel's table, or "".
func socketUser(table string, from, to netip.AddrPort) string {
	spell := func(a netip.AddrPort) string {
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(a.Addr().Unmap().AsSlice()), a.Port())
	}
	const established = "01" // one that is closing can be listed as root's
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 7 && f[1] == spell(from) && f[2] == spell(to) && f[3] == established {
			return f[7]
		}
	}
	return ""
}
