package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDoor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const key, origin = "the-key", "http://127.0.0.1:1234"
		var reached []string
		door := Door(key, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reached = append(reached, r.URL.Path)
			fmt.Fprint(w, r.URL.EscapedPath())
		}))
		expect := func(status int, method, address string, headers ...string) *httptest.ResponseRecorder {
			t.Helper()
			r, w := httptest.NewRequestWithContext(t.Context(), method, address, nil), httptest.NewRecorder()
			for i := 0; i < len(headers); i += 2 {
				r.Header.Set(headers[i], headers[i+1])
			}
			if door.ServeHTTP(w, r); w.Code != status {
				t.Fatalf("%s %s %q gave %d, not %d: %s", method, address, headers, w.Code, status, w.Body)
			}
			return w
		}
		newLink := func() (link Link) {
			if err := json.NewDecoder(expect(200, "POST", origin+LinkPath, "Authorization", "Bearer "+key).Body).Decode(&link); err != nil {
				t.Fatal(err)
			}
			return link
		}
		expect(401, "POST", origin+LinkPath)
		link, late := newLink(), newLink()
		if len(reached) != 2 || reached[0] != LinkPath {
			t.Errorf("the pages must hear of each link that is made, and heard %q", reached)
		}
		site := link.Site()
		expect(401, "GET", site+"wiki")
		cookie, _, _ := strings.Cut(expect(303, "GET", link.URL).Header().Get("Set-Cookie"), ";")
		expect(401, "GET", link.URL)
		if strings.Contains(link.URL+cookie, key) {
			t.Error("the key has reached the browser")
		}
		if page := expect(401, "GET", origin+"/", "Accept", "text/html"); strings.Contains(page.Body.String(), strings.TrimPrefix(site, origin)) {
			t.Error("the secret path is given away")
		}

		for address, want := range map[string]string{"wiki": "/web/wiki", "api/reviews/a%2Fb": "/reviews/a%2Fb"} {
			if got := expect(200, "GET", site+address, "Cookie", cookie).Body.String(); got != want {
				t.Errorf("%s led to %s, not %s", address, got, want)
			}
		}
		expect(200, "POST", site+"api/undo", "Cookie", cookie, "Origin", origin)
		expect(403, "POST", site+"api/undo", "Cookie", cookie)
		expect(403, "POST", site+"api/undo", "Cookie", cookie, "Origin", "http://127.0.0.1:4321")
		expect(403, "GET", site+"wiki", "Cookie", cookie, "Sec-Fetch-Site", "same-site")
		expect(403, "GET", strings.Replace(site, "127.0.0.1", "rebound.example", 1), "Cookie", cookie)
		expect(401, "GET", strings.Replace(site, ":1234", ":4321", 1), "Cookie", cookie)
		expect(401, "GET", site, "Cookie", strings.Replace(cookie, "=", "=9", 1))
		expect(401, "GET", origin+"/status", "Cookie", cookie)

		time.Sleep(linkLife)
		expect(401, "GET", late.URL)
		time.Sleep(cookieLife)
		expect(401, "GET", site, "Cookie", cookie)
	})
}
