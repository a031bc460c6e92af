package service

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// In a route, @ stands for a segment, and $ for a value in the query or the body.
const fuzzedRoutes = `GET /agents/@
GET /agents/writer/persona/@
GET /agents/writer/prompt-preview?session=$
GET /agents/writer/file?path=$
GET /agents/writer/file/raw?path=$&session=$
GET /agents/writer/memory/search?q=$
GET /agents/writer/memory/search?like=$
GET /agents/writer/memory/list?q=$&limit=1
GET /agents/writer/memory/get?ref=$
GET /agents/writer/memory/backlinks?ref=$
GET /agents/@/memory/notes
GET /agents/writer/sessions/@
GET /agents/writer/sessions/@/export
GET /agents/writer/sessions/@/role
GET /agents/writer/sessions/@/messages
GET /agents/writer/sessions/@/builder
GET /sessions?offset=$&limit=$
GET /chat/history?session=$&before=$
GET /attachments/@
GET /models?model=$
GET /reviews/@
GET /tasks/@
GET /traces/@
GET /spawn-result?task_id=$
GET /spend?days=$
GET /wiki/page?slug=$
GET /wiki/graph?slug=$
GET /wiki/migration/plans/@
GET /web/note?path=$
GET /web/file?path=$
GET /web/wiki?slug=$
GET /web/chat?session=$
GET /web/search?q=$
POST /undo {"run":$}
POST /reviews/@/apply {"text":$}
POST /dream/@/start {}
POST /agents/writer/sessions {"slug":$}
POST /agents {"name":$,"prompt":$}
POST /tasks {"name":$,"status":"draft"}
DELETE /chat/queue/@`

// No name that a caller gives is our failure, reaches outside, or becomes HTML.
func FuzzRouteParameters(f *testing.F) {
	const secret = "c4n4ry"
	root := f.TempDir()
	files := fstest.MapFS{
		"home/config.yaml":       {Data: []byte("obsidian: {vault: ../vault}\nserver: {port: 0}\nmemory: {embedding: {model: none}}\n")},
		"vault/somora/Boiler.md": {Data: []byte("The boiler.")},
	}
	for _, name := range []string{"outside", "outside.md", "outside.jsonl", "vault/.hidden/outside.md"} {
		files[name] = &fstest.MapFile{Data: fmt.Appendf(nil, `{"kind":"user_message","text":%q}`+"\n", secret)}
	}
	opts := Options{Home: config.Home(filepath.Join(root, "home")), Log: slog.New(slog.DiscardHandler)}
	if err := os.CopyFS(root, files); err != nil {
		f.Fatal(err)
	}
	cfg, err := config.Load(opts.Home)
	if err != nil {
		f.Fatal(err)
	}
	h, err := Serve(f.Context(), opts, cfg, func() {})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = h.Wait(f.Context()) }) // which has ended by then
	for _, seed := range []string{
		"Boiler", "..", "../../../../outside", "../outside.md", filepath.Join(root, "outside"), ".hidden/outside.md", `..\outside`,
		"a\x00b", "\xff", "<xss>", "-1", "99999999999999999999", " ", strings.Repeat("a", 300),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || strings.Contains(name, secret) {
			t.Skip()
		}
		quoted, _ := json.Marshal(name)
		for route := range strings.SplitSeq(fuzzedRoutes, "\n") {
			words := append(strings.Fields(route), "")
			address := strings.NewReplacer("/@", client.Path(name), "$", url.QueryEscape(name)).Replace(words[1])
			w := httptest.NewRecorder()
			h.serve(w, httptest.NewRequestWithContext(context.WithoutCancel(t.Context()), words[0], address, strings.NewReader(strings.ReplaceAll(words[2], "$", string(quoted)))))
			body, page := w.Body.String(), strings.HasPrefix(w.Header().Get("Content-Type"), "text/html")
			if w.Code >= http.StatusInternalServerError || strings.Contains(body, secret) || page && strings.Contains(body, "<xss") ||
				w.Code >= http.StatusBadRequest && !page && !strings.HasPrefix(body, `{"error":"`) {
				t.Errorf("%s with %q gave %d: %.300s", route, name, w.Code, body)
			}
		}
		if entries, _ := os.ReadDir(root); len(entries) != 5 {
			t.Errorf("beside the vault and the home are %v", entries)
		}
	})
}
