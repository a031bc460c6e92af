package web

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestSocketUser(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 7F00007F:0050 7F00007F:1000 01 00000000:00000000 00:00000000 00000000  1000        0 11
   1: 7F00007F:1000 7F00007F:0050 01 00000000:00000000 00:00000000 00000000  1001        0 12
   2: 7F00007F:1001 7F00007F:0050 05 00000000:00000000 03:00000000 00000000     0        0 0
`
	at := func(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.127"), port) }
	for port, want := range map[uint16]string{0x1000: "1001", 0x1001: "", 0x1002: ""} {
		if got := socketUser(table, at(port), at(0x50)); got != want {
			t.Errorf("port %x is of user %q", port, got)
		}
	}
}

func TestTheLinkInACommandLineIsOfNoUseToOthers(t *testing.T) {
	door := Door("key", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	site := httptest.NewServer(door)
	defer site.Close()
	stranger := func(method, address, key string) *httptest.ResponseRecorder { // who has no socket here
		r, w := httptest.NewRequestWithContext(t.Context(), method, address, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+key)
		door.ServeHTTP(w, r)
		return w
	}
	var link Link
	if err := json.NewDecoder(stranger("POST", site.URL+LinkPath, "key").Body).Decode(&link); err != nil || strings.HasPrefix(link.Local, link.Site()) {
		t.Fatalf("%+v, %v", link, err)
	}
	_, token, _ := strings.Cut(link.Local, "?")
	for _, address := range []string{link.Local, link.Site() + "signin?" + token} {
		if w := stranger("GET", address, ""); w.Code != http.StatusUnauthorized {
			t.Errorf("%s gave a stranger %d", address, w.Code)
		}
	}
	for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
		jar, _ := cookiejar.New(nil)
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link.Local, nil)
		reply, err := (&http.Client{Jar: jar, Transport: site.Client().Transport}).Do(r)
		if err != nil || reply.Body.Close() != nil || reply.StatusCode != want {
			t.Fatalf("the user got %v, %v; want %d", reply, err, want)
		}
	}
}
