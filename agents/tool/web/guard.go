package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

var errNotPublic = errors.New("it is on this machine or a private network, where web_fetch never goes")

// A guard connects to public addresses only. It dials the very address that it
// has checked, so neither a redirect nor a second DNS answer gets past it.
type guard struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

func (g guard) connect(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.lookup(ctx, "ip", host)
	if err != nil || len(addrs) == 0 {
		return nil, fmt.Errorf("the host %s cannot be found; check the address", host)
	}
	if slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !public(a) }) {
		return nil, errNotPublic
	}
	// IPv4 first: a broken IPv6 route is the more common fault.
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	for _, addr := range addrs {
		if conn, err = g.dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// reserved holds the special-purpose ranges that [netip.Addr] has no test for.
var reserved = sync.OnceValue(func() (all []netip.Prefix) {
	for prefix := range strings.FieldsSeq(`0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 168.63.129.16/32
		::/96 64:ff9b:1::/48 100::/64 2001::/32 2002::/16 fec0::/10`) {
		all = append(all, netip.MustParsePrefix(prefix))
	}
	return all
})

func public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64 stands for the IPv4 address at its end
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(addr) })
}
