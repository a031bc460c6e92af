//go:build !windows

package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack gives an archive, of the kind that name says, with one member.
func pack(t *testing.T, name, member, content string) []byte {
	var b bytes.Buffer
	if path.Ext(name) == ".zip" {
		z := zip.NewWriter(&b)
		w, err := z.Create(member)
		must(t, err)
		fmt.Fprint(w, content)
		must(t, z.Close())
		return b.Bytes()
	}
	z := gzip.NewWriter(&b)
	w := tar.NewWriter(z)
	must(t, w.WriteHeader(&tar.Header{Name: member, Size: int64(len(content))}))
	fmt.Fprint(w, content)
	must(t, errors.Join(w.Close(), z.Close()))
	return b.Bytes()
}

func TestInstall(t *testing.T) {
	const works, alters = `/bin/cp "$ARCHIVE" fake-1.tgz`, `echo other > fake-1.tgz`
	for _, tt := range []struct {
		name, platform, npm, digest, offline string
		want, wantError                      string
	}{
		{name: "npm comes first", platform: "linux-amd64", npm: works, want: "from npm"},
		{name: "no npm", platform: "linux-arm64", want: "from the release"},
		{name: "a zip", platform: "windows-amd64", want: "from the release"},
		{name: "not in the package", platform: "darwin-amd64", npm: works, want: "from the release"},
		{name: "npm brings other bytes", platform: "linux-amd64", npm: alters, want: "from the release"},
		{name: "both altered", platform: "linux-amd64", npm: alters, digest: "sha256:00", wantError: "damaged or altered"},
		{name: "npm fails", platform: "linux-amd64", npm: "echo no route >&2; exit 1", digest: "none", wantError: "no route; GitHub: no SHA-256"},
		{name: "offline", platform: "linux-amd64", npm: works, offline: "1", wantError: "HF_HUB_OFFLINE"},
		{name: "other platform", platform: "plan9-386", wantError: "no download for plan9-386"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			archive := filepath.Join(dir, "archive")
			for name, value := range map[string]string{
				"HOME": dir, "XDG_CACHE_HOME": dir, "PATH": dir, "ARCHIVE": archive, "HF_HUB_OFFLINE": tt.offline, "TRANSFORMERS_OFFLINE": "",
			} {
				t.Setenv(name, value)
			}
			b, _ := buildFor(tt.platform)
			npm := pack(t, ".tgz", b.inNpm, "from npm")
			must(t, os.WriteFile(archive, npm, 0o644))
			if tt.npm != "" {
				must(t, os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\n"+tt.npm), 0o755))
			}
			asset := pack(t, b.asset, path.Join(strings.TrimSuffix(b.asset, path.Ext(b.asset)), b.inAsset, "."), "from the release")
			if tt.digest == "" {
				tt.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(asset))
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/asset" {
					_, _ = w.Write(asset)
					return
				}
				fmt.Fprintf(w, `{"assets": [{"name": "other"}, {"name": %q, "digest": %q, "browser_download_url": "http://%s/asset"}]}`, b.asset, tt.digest, r.Host)
			}))
			defer server.Close()

			in := installer{tt.platform, npmPackage{"fake@1", int64(len(npm)), fmt.Sprintf("%x", sha512.Sum512(npm))}, server.URL}
			library, err := in.install(t.Context(), func(string, int64, int64) {})
			if _, cached := in.entry().Find(); cached != (err == nil) {
				t.Errorf("cached is %t after error %v", cached, err)
			}
			if tt.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), tt.wantError) {
					t.Errorf("got error %v, want one with %q", err, tt.wantError)
				}
				return
			}
			must(t, err)
			got, _ := os.ReadFile(library)
			if left, _ := os.ReadDir(filepath.Dir(library)); string(got) != tt.want || len(left) != 2 {
				t.Errorf("the library is %q, among %v; want %q and its seal", got, left, tt.want)
			}
		})
	}
}
