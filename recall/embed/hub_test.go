package embed

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const hubModel = "owner/tiny"

// fakeHub serves the tiny model as the hub does: the weights by a redirect that
// carries their hash.
type fakeHub struct {
	*httptest.Server
	files              map[string]string
	token              string                                            // if set, it is required
	weights            func(w http.ResponseWriter, r *http.Request) bool // true if it has answered
	requests, sawToken atomic.Int32
}

func newFakeHub(t *testing.T) *fakeHub {
	isolate(t)
	h := &fakeHub{files: newTiny(1).files()}
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_ENDPOINT", h.URL+"/")
	return h
}

func (h *fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.requests.Add(1)
	shown := r.Header.Get("Authorization")
	if shown != "" {
		h.sawToken.Add(1)
	}
	switch file := strings.TrimPrefix(r.URL.Path, "/"+hubModel+"/resolve/abc/"); {
	case h.token != "" && shown != "Bearer "+h.token:
		w.WriteHeader(http.StatusUnauthorized)
	case file == "/api/models/"+hubModel+"/revision/main":
		var siblings []map[string]string
		for name := range h.files {
			siblings = append(siblings, map[string]string{"rfilename": name})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"sha": "abc", "siblings": siblings})
	case file == checkpointFile:
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(h.files[file]))))
		http.Redirect(w, r, "/storage", http.StatusFound)
	case file == "/storage":
		if h.weights == nil || !h.weights(w, r) {
			w.Header().Set("ETag", `"`+strings.Repeat("0", 64)+`"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(h.files[checkpointFile]))
		}
	case h.files[file] != "":
		fmt.Fprint(w, h.files[file])
	default:
		http.NotFound(w, r)
	}
}

func openFromHub(ctx context.Context, progress func(Progress)) error {
	e, err := Open(ctx, Config{Model: hubModel, Runtime: noRuntime}, progress)
	if err != nil {
		return err
	}
	return e.Close()
}

func TestDownloadsOnceAndMendsDamage(t *testing.T) {
	h := newFakeHub(t)
	t.Setenv("HF_TOKEN", "unasked")
	var last Progress
	must(t, openFromHub(t.Context(), func(p Progress) { last = p }))
	if size := int64(len(h.files[checkpointFile])); last != (Progress{"tiny/" + checkpointFile, size, size}) {
		t.Errorf("the last progress was %+v", last)
	}
	once := h.requests.Load()
	graph := mustOpen(t, Config{Model: hubModel, Runtime: noRuntime}).Info().ModelFile
	if h.requests.Load() != once || !OnDisk(hubModel) || h.sawToken.Load() > 0 {
		t.Errorf("%d requests, then %d, %d with the token", once, h.requests.Load(), h.sawToken.Load())
	}

	must(t, os.WriteFile(graph, []byte("damaged"), 0o644))
	if OnDisk(hubModel) {
		t.Error("a damaged model counts as on disk")
	}
	// The lock is held by an open file, so goroutines contend as processes do.
	var wg sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		wg.Go(func() { errs[i] = openFromHub(t.Context(), nil) })
	}
	wg.Wait()
	must(t, errors.Join(errs...))
	if h.requests.Load() != 2*once {
		t.Errorf("four at once made %d requests, and one alone %d", h.requests.Load()-once, once)
	}
}

// cutWriter breaks the connection after some bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (c *cutWriter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; c.left == 0 {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestCutDownloads(t *testing.T) {
	h := newFakeHub(t)
	var resumable atomic.Bool
	h.weights = func(w http.ResponseWriter, r *http.Request) bool {
		if !resumable.Load() {
			r.Header.Del("Range")
		}
		http.ServeContent(&cutWriter{w, 1001}, r, "", time.Time{}, strings.NewReader(h.files[checkpointFile]))
		return true
	}
	wantError(t, openFromHub(t.Context(), nil), checkpointFile, "check the connection")
	if OnDisk(hubModel) {
		t.Error("half a model counts as on disk")
	}
	resumable.Store(true)
	must(t, openFromHub(t.Context(), nil))
}

func TestFailedDownloads(t *testing.T) {
	answer := func(f http.HandlerFunc) func(*testing.T, *fakeHub) {
		return func(_ *testing.T, h *fakeHub) {
			h.weights = func(w http.ResponseWriter, r *http.Request) bool { f(w, r); return true }
		}
	}
	for want, spoil := range map[string]func(*testing.T, *fakeHub){
		"damaged or altered":  answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") }),
		"try again later":     answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }),
		"limit of 8 GiB":      answer(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99999999999") }),
		"set HF_ENDPOINT":     func(_ *testing.T, h *fakeHub) { h.Close() },
		"HF_HUB_OFFLINE":      func(t *testing.T, _ *fakeHub) { t.Setenv("HF_HUB_OFFLINE", "true") },
		"HF_TOKEN":            func(_ *testing.T, h *fakeHub) { h.token = "secret" },
		"no " + tokenizerFile: func(_ *testing.T, h *fakeHub) { delete(h.files, tokenizerFile) },
		"sent nothing for": func(t *testing.T, h *fakeHub) {
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.2")
			answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })(t, h)
		},
	} {
		t.Run(want, func(t *testing.T) {
			spoil(t, newFakeHub(t))
			wantError(t, openFromHub(t.Context(), nil), hubModel, want)
			if OnDisk(hubModel) {
				t.Error("the model counts as on disk")
			}
		})
	}
}

func TestCancelStopsADownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	newFakeHub(t).weights = func(_ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	}
	if err := openFromHub(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPrivateModel(t *testing.T) {
	newFakeHub(t).token = "secret"
	t.Setenv("HF_HOME", writeFiles(t, t.TempDir(), map[string]string{"token": "secret\n"}))
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
	wantError(t, openFromHub(t.Context(), nil), "401")
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")
	t.Setenv("HF_TOKEN", "outranks the file")
	wantError(t, openFromHub(t.Context(), nil), "401")
	t.Setenv("HF_TOKEN", "")
	must(t, openFromHub(t.Context(), nil))
}

func TestUsesTheCacheOfOtherTools(t *testing.T) {
	for offline, requests := range map[string]int32{"1": 0, "0": 1} {
		h, cache := newFakeHub(t), t.TempDir()
		repo := writeFiles(t, filepath.Join(cache, "models--owner--tiny"), map[string]string{"refs/main": "abc"})
		writeFiles(t, filepath.Join(repo, "snapshots", "abc"), h.files)
		t.Setenv("HF_HUB_CACHE", cache)
		t.Setenv("HF_HUB_OFFLINE", offline)
		must(t, openFromHub(t.Context(), nil))
		if h.requests.Load() != requests {
			t.Errorf("HF_HUB_OFFLINE=%s: %d requests, want %d", offline, h.requests.Load(), requests)
		}
	}
}
