package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
)

const (
	// Root is where the pages lie in the service's own handler.
	Root = "/web/"
	// LinkPath is the route that makes a [Link], for a caller with the key.
	LinkPath = Root + "link"

	openPath   = Root + "open"
	cookieName = "somora"
	linkLife   = 10 * time.Minute
	cookieLife = 30 * 24 * time.Hour

	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// dataPolicy keeps a file from running or loading anything when it is opened.
	dataPolicy = "sandbox; default-src 'none'; frame-ancestors 'none'"
)

// A Link signs one browser in, once.
type Link struct {
	URL string `json:"url"`
	// Local, on Linux, is a second link that may stand in a command line, which
	// all users can read: it works only for this user's programs, and does not
	// hold the secret path.
	Local string `json:"local,omitempty"`
}

type door struct {
	key []byte
	// base is the path under which a browser finds everything. Browsers send a
	// cookie to every port of its host, so the cookie is limited to this path,
	// which no other program on the machine can guess.
	base        string
	next, keyed http.Handler

	mu     sync.Mutex
	tokens map[string]time.Time // the ends of unused links, by their path and token
}

// Door admits to next both a browser that has signed in, and whoever passes
// [server.Guard] with the key.
func Door(key string, next http.Handler) http.Handler {
	d := &door{key: []byte(key), next: next, tokens: map[string]time.Time{}}
	d.base = Root + d.sign("path")[:20] + "/"
	d.keyed = server.Guard(key, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == LinkPath {
			next.ServeHTTP(&recorder{header: http.Header{}}, r) // so that the pages get ready
			d.makeLink(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	return d
}

func (d *door) sign(parts ...string) string {
	mac := hmac.New(sha256.New, d.key)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(mac.Sum(nil))
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	maps.Copy(w.Header(), http.Header{
		"Content-Security-Policy":      {dataPolicy},
		"Cross-Origin-Opener-Policy":   {"same-origin"},
		"Cross-Origin-Resource-Policy": {"same-origin"},
		"Referrer-Policy":              {"same-origin"},
		"X-Content-Type-Options":       {"nosniff"},
		"Cache-Control":                {"no-store"},
	})
	path := r.URL.EscapedPath()
	inside := len(path) >= len(d.base) && hmac.Equal([]byte(path[:len(d.base)]), []byte(d.base))
	wantsPage := strings.Contains(r.Header.Get("Accept"), "text/html") && r.Header.Get("Authorization") == ""
	switch {
	case !server.IsLoopback(r.Host):
		d.keyed.ServeHTTP(w, r) // which refuses it
	case strings.HasPrefix(path, staticPath):
		serveStatic(w, r)
	case path == openPath && fromOwnPage(r) && fromOwnUser(r):
		d.signIn(w, r)
	case !inside && wantsPage:
		turnAway(w, r, http.StatusUnauthorized, "Sign in from the terminal", "This browser is not signed in here.")
	case !inside:
		d.keyed.ServeHTTP(w, r)
	case !fromOwnPage(r):
		turnAway(w, r, http.StatusForbidden, "Another page sent you here", "somora answers only its own pages.")
	case path == d.base+"signin":
		d.signIn(w, r)
	case !d.signedIn(r):
		turnAway(w, r, http.StatusUnauthorized, "Sign in from the terminal", "This browser is not signed in.")
	default:
		// The handler sees api/x as /x, and the page x as /web/x.
		prefix := d.base[:len(d.base)-1]
		if strings.HasPrefix(path, d.base+"api/") {
			http.StripPrefix(prefix+"/api", d.next).ServeHTTP(w, r)
			return
		}
		page := r.Clone(r.Context())
		page.URL.Path, page.URL.RawPath = Root+strings.TrimPrefix(r.URL.Path, d.base), ""
		d.next.ServeHTTP(w, page)
	}
}

// fromOwnPage reports whether our own page made the request, or the user did.
// SameSite is no help here: all ports of a host are one site.
func fromOwnPage(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return false
	}
	origin := r.Header.Get("Origin")
	return origin == "http://"+r.Host || origin == "" && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

func (d *door) makeLink(w http.ResponseWriter, r *http.Request) {
	link := Link{URL: "http://" + r.Host + d.issue(d.base+"signin")}
	if runtime.GOOS == "linux" {
		link.Local = "http://" + r.Host + d.issue(openPath)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(link) // fails only when the caller has gone
}

// issue adds a token to a path, which is good there alone.
func (d *door) issue(path string) string {
	link, now := path+"?token="+rand.Text(), time.Now().Round(0) // by the wall clock, which goes on while a laptop sleeps
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.tokens, func(_ string, end time.Time) bool { return now.After(end) })
	d.tokens[link] = now.Add(linkLife)
	return link
}

func (d *door) signIn(w http.ResponseWriter, r *http.Request) {
	link := r.URL.Path + "?token=" + r.URL.Query().Get("token")
	d.mu.Lock()
	end := d.tokens[link]
	delete(d.tokens, link)
	d.mu.Unlock()
	if time.Now().Before(end) {
		expires := strconv.FormatInt(time.Now().Add(cookieLife).Unix(), 10)
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: expires + "." + d.sign("cookie", r.Host, expires), Path: d.base,
			MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
	} else if !d.signedIn(r) {
		turnAway(w, r, http.StatusUnauthorized, "This link no longer works", "A link signs in once, within ten minutes.")
		return
	}
	http.Redirect(w, r, d.base, http.StatusSeeOther)
}

func (d *door) signedIn(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		expires, signature, _ := strings.Cut(cookie.Value, ".")
		end, err := strconv.ParseInt(expires, 10, 64)
		if err == nil && time.Now().Unix() < end && hmac.Equal([]byte(signature), []byte(d.sign("cookie", r.Host, expires))) {
			return true
		}
	}
	return false
}

func turnAway(w http.ResponseWriter, r *http.Request, status int, title, cause string) {
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		render(w, status, view{Name: "signin", Title: title, Data: cause, Bare: true})
		return
	}
	server.Fail(w, &server.Error{Status: status, Message: cause + " Run `somora web` for a new link."})
}

// Site returns the part of the link that stays the same while one owner listens.
func (l Link) Site() string {
	site, _, _ := strings.Cut(l.URL, "signin?")
	return site
}
