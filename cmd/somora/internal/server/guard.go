package server

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// Guard admits only requests that carry the key and that no web page made.
// The Host check stops DNS rebinding; the Origin check stops other sites,
// those served from this machine included.
func Guard(key string, next http.Handler) http.Handler {
	want := []byte(key)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		origin := r.Header.Get("Origin")
		switch {
		case !IsLoopback(r.Host):
			Fail(w, errorf(http.StatusForbidden, "the Host header must be 127.0.0.1 or localhost"))
		case origin != "" && origin != "http://"+r.Host:
			Fail(w, errorf(http.StatusForbidden, "requests from other web pages are refused"))
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), want) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			Fail(w, errorf(http.StatusUnauthorized, "send `Authorization: Bearer KEY`, with the key from server.key in somora's home"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// IsLoopback reports whether a Host header names this machine.
func IsLoopback(hostport string) bool {
	host, _, err := net.SplitHostPort(hostport)
	if err != nil {
		host = strings.Trim(hostport, "[]")
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}
