package web

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"hash/crc32"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/somora/somora/cmd/somora/internal/server"
)

//go:embed views static
var embedded embed.FS

// staticPath is open to all: it holds nothing of the user's.
const staticPath = Root + "static/"

// A view is a page to show.
type view struct {
	// Name is that of the template in views/, which defines "main", and of the
	// script and the stylesheet in static/, if there are any.
	Name  string
	Title string
	Nav   string // the current entry of the navigation, if that is not Name
	Data  any    // what "main" gets
	// Redirect, if set, is the relative address to show instead.
	Redirect string

	Bare        bool // without navigation
	OpenReviews int
}

// Asset returns the address of the view's own file with that ending, if it has one.
func (v view) Asset(ending string) string {
	if _, err := fs.Stat(embedded, "static/"+v.Name+ending); err != nil {
		return ""
	}
	return staticPath + v.Name + ending
}

type navEntry struct {
	Href, Label string
	Current     bool
}

// Navigation lists the views.
func (v view) Navigation() (entries []navEntry) {
	for _, label := range []string{"Wiki", "Search", "Chat", "Agents", "Reviews", "Traces", "Status"} {
		href := strings.ToLower(label)
		entries = append(entries, navEntry{href, label, href == cmp.Or(v.Nav, v.Name)})
	}
	return entries
}

var templates sync.Map // by name; each is parsed when it is first shown

func parsed(name string) (*template.Template, error) {
	if known, ok := templates.Load(name); ok {
		return known.(*template.Template), nil
	}
	t, err := template.New("layout.html").Funcs(template.FuncMap{
		"href": href, "icon": icon, "count": count, "number": number, "when": when, "sentence": sentence,
	}).ParseFS(embedded, "views/layout.html", "views/parts.html", "views/"+name+".html")
	if err == nil {
		templates.Store(name, t)
	}
	return t, err
}

func render(w http.ResponseWriter, status int, v view) {
	var page bytes.Buffer
	t, err := parsed(v.Name)
	if err == nil {
		err = t.Execute(&page, v)
	}
	if err != nil {
		server.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // fails only when the caller has gone
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	data, err := embedded.ReadFile(strings.TrimPrefix(r.URL.Path, Root))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// The system's table of types is not asked: on Windows it may call a script plain text.
	types := map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", cmp.Or(types[path.Ext(r.URL.Path)], "text/plain; charset=utf-8"))
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(data)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// href returns a page's address with pairs of keys and values; empty values are left out.
func href(page string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(page+"?"+strings.ReplaceAll(query.Encode(), "%2F", "/"), "?")
}

// icon shows a symbol of views/parts.html.
func icon(name string) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#i-` + template.HTMLEscapeString(name) + `"/></svg>`)
}

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string { return number(n) + " " + english.PluralWord(n, noun, "") }

// when shows a [time.Time] or epoch milliseconds.
func when(moment any) string {
	t, _ := moment.(time.Time)
	if ms, ok := moment.(int64); ok {
		t = time.UnixMilli(ms)
	}
	return t.Local().Format("2 Jan 2006, 15:04")
}

// sentence shows a message of the service, with its `commands` as code.
func sentence(message string) template.HTML {
	var b strings.Builder
	pieces := strings.Split(message, "`")
	for i, piece := range pieces {
		if piece = template.HTMLEscapeString(piece); i%2 == 1 && i < len(pieces)-1 {
			piece = "<code>" + piece + "</code>"
		} else if i%2 == 1 {
			piece = "`" + piece
		}
		b.WriteString(piece)
	}
	return template.HTML(b.String())
}
