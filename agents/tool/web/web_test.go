package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/tooltest"
)

type args = tooltest.Args

// newSite fakes both DNS and the dialler: only the test's own server is ever reached.
func newSite(t *testing.T) tooltest.Kit {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.URL, r.Header), "SECRET") {
			t.Errorf("the server was told %v", r.Header)
		}
		switch r.URL.Path {
		case "/to":
			http.Redirect(w, r, r.URL.Query().Get("url"), http.StatusFound)
		case "/latin":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<p>Gr\xfc\xdfe</p>")
		case "/binary":
			fmt.Fprint(w, "\x00\x01\x02")
		case "/huge":
			fmt.Fprint(w, strings.Repeat("a", maxBytes+1))
		case "/gone":
			http.NotFound(w, r)
		default:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<nav>menu</nav><script>run()</script>`+strings.Repeat(" ", 2000)+`<h1>Käse</h1><a href="latin">next</a>`)
		}
	}))
	t.Cleanup(server.Close)
	names := map[string][]string{"site.test": {"203.0.113.1"}, "inner.test": {"10.0.0.1"}, "mixed.test": {"203.0.113.1", "::1"}}
	return tooltest.Kit{T: t, Source: tool.List{newFetch(guard{
		lookup: func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
			for _, text := range append(names[host], host) {
				if addr, err := netip.ParseAddr(text); err == nil {
					addrs = append(addrs, addr)
				}
			}
			return addrs, nil
		},
		dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != "203.0.113.1:80" {
				t.Errorf("would dial %s", address)
			}
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		},
	})}}
}

func TestPublic(t *testing.T) {
	for text := range strings.FieldsSeq("127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 " +
		":: ::1 ::ffff:10.0.0.1 fe80::1%eth0 fd00::1 64:ff9b::a00:1 2002:a00:1::1 ::10.0.0.1") {
		if public(netip.MustParseAddr(text)) {
			t.Errorf("%s counts as public", text)
		}
	}
	for text := range strings.FieldsSeq("203.0.113.1 2001:db8::1 64:ff9b::cb00:7101") {
		if !public(netip.MustParseAddr(text)) {
			t.Errorf("%s counts as private", text)
		}
	}
}

func TestFetch(t *testing.T) {
	kit := newSite(t)
	for address, want := range map[string]string{
		"http://inner.test": "private network", "http://mixed.test": "private network", "http://[::1]:81": "private network",
		"http://site.test/to?url=http://inner.test/": "private network", "http://site.test/to?url=http://10.0.0.1/": "private network",
		"file:///notes": "not an http", "http://none.test": "cannot be found", "http://site.test/gone": "404 Not Found",
		"http://site.test/binary": "neither text", "http://site.test/huge": "larger than",
	} {
		kit.Fails(new(tool.Turn), "web_fetch", args{"url": address}, want)
	}
	turn := new(tool.Turn)
	kit.Gives(turn, "web_fetch", args{"url": "http://site.test/a/"}, "/a/\n\n# Käse\n\n[next](http://site.test/a/latin)")
	kit.Gives(turn, "web_fetch", args{"url": "http://site.test/a/latin"}, "Käse")
	kit.Gives(turn, "web_fetch", args{"url": "http://site.test/a/"}, "Käse")
	kit.Fails(turn, "web_fetch", args{"url": "http://site.test/a/latin?note=text"}, "only addresses")
	turn = &tool.Turn{Local: true}
	turn.Mark(true, false)
	turn.See("read http://site.test/latin, please")
	turn.See("http://site.test/to?url=/latin")
	kit.Gives(turn, "web_fetch", args{"url": "http://site.test/to?url=/latin#SECRET"}, "Grüße")
	kit.Fails(turn, "web_fetch", args{"url": "http://site.test/other"}, "only addresses")
	kit.Gives(turn, "web_fetch", args{"url": "http://site.test/latin"}, "Grüße")
}

func TestSearch(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch q := r.URL.Query(); {
		case q.Get("q") == "down":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["one","timeout"]]}`)
		case q.Get("q") != "a&b":
			t.Errorf("asked for %q", q)
		case r.URL.Path == "/search" && q.Get("format") == "json":
			fmt.Fprint(w, `{"query":"a&b","results":[{"title":"A & B","url":"https://example.com/1","content":"First."}]}`)
		case r.URL.Path == "/web/search" && r.Header.Get("X-Subscription-Token") == "right":
			fmt.Fprint(w, `{"query":{"original":"a&b"},"web":{"results":[{"title":"A &amp; B","url":"https://example.com/1","description":"First."}]}}`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	kit := func(provider, path, key string) tooltest.Kit {
		return tooltest.Kit{T: t, Source: tool.List{newSearch(tool.Search{Provider: provider, BaseURL: server.URL + path, APIKey: key})}}
	}
	kit("searxng", "", "").Fails(new(tool.Turn), "web_search", args{"query": "down"}, "did not answer")
	kit("brave", "", "right").Fails(new(tool.Turn), "web_search", args{"query": strings.Repeat("a ", 51)}, "50 words")
	for _, provider := range []string{"searxng", "brave"} {
		turn := &tool.Turn{Local: true}
		kit(provider, "/", "right").Gives(turn, "web_search", args{"query": "a&b"}, "A & B\nhttps://example.com/1\nFirst.")
		if !turn.Untrusted() || !turn.Saw("https://example.com/1") {
			t.Errorf("%s leaves the turn unmarked", provider)
		}
		turn.Mark(true, false)
		kit(provider, "", "right").Fails(turn, "web_search", args{"query": "private"}, "private notes")
	}
	kit("brave", "", "wrong").Fails(new(tool.Turn), "web_search", args{"query": "a&b"}, "web.search.apiKey")
	kit("searxng", "/html-only", "").Fails(new(tool.Turn), "web_search", args{"query": "a&b"}, "search.formats")
}
