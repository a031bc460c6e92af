package fetch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestPathsAreReadAsTheHubsClientReadsThem(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	t.Setenv("DISK", "disk")
	for _, c := range []struct{ hfHome, cache, legacy, want string }{
		{"~/hf", "", "", filepath.Join(home, "hf", "hub")},
		{"~/hf", "", "${DISK}/old", filepath.Join("disk", "old")},
		{"", "a$NOT_SET", "old", "a$NOT_SET"},
	} {
		t.Setenv("HF_HOME", c.hfHome)
		t.Setenv("HF_HUB_CACHE", c.cache)
		t.Setenv("HUGGINGFACE_HUB_CACHE", c.legacy)
		if got := hubCache("a/b"); got != filepath.Join(c.want, "models--a--b") {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `"got `+r.Header.Get("Authorization")+`"`)
	}))
	defer storage.Close()
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, storage.URL, http.StatusFound)
	}))
	defer hub.Close()
	var got string
	if err := (source{hub.URL, "secret"}).decode(t.Context(), &got); err != nil || got != "got " {
		t.Errorf("the storage server %s, %v", got, err)
	}
}
