package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A module of one small program stands in for somora, which takes minutes to build.
func TestAReleaseUnpacksAndRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this unpacks with tar")
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"go.mod":                   {Data: []byte("module example.com/small\n")},
		"cmd/somora/main.go":       {Data: []byte("package main\nvar version string\nfunc main() { print(version) }\n")},
		"docs/page.md":             {Data: []byte("A page")},
		vendored + "/LICENSES.txt": {Data: []byte("Terms of a script")},
	}); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), []string{"v1.2.3", "out", runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	name := "somora-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	archive := filepath.Join("out", name+".tar.gz")
	want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(must(os.ReadFile(archive))), name)
	if got := string(must(os.ReadFile("out/SHA256SUMS"))); got != want {
		t.Errorf("SHA256SUMS is %q, want %q", got, want)
	}
	must(exec.CommandContext(t.Context(), "tar", "-xzf", archive).Output())
	if got := string(must(exec.CommandContext(t.Context(), "./"+name+"/somora").CombinedOutput())); got != "v1.2.3" {
		t.Errorf("the binary's version is %q", got)
	}
	for page, text := range map[string]string{"docs/page.md": "A page", "THIRD-PARTY.txt": "Terms of a script"} {
		if !strings.Contains(string(must(os.ReadFile(filepath.Join(name, page)))), text) {
			t.Errorf("%s lacks %q", page, text)
		}
	}
}

func TestZipHoldsTheFiles(t *testing.T) {
	data := must(packZip("top", []file{{"somora.exe", 0o755, []byte("program")}}))
	archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	if got := string(must(fs.ReadFile(archive, "top/somora.exe"))); got != "program" {
		t.Errorf("the program is %q", got)
	}
}

func TestEveryLinkedModuleHasALicence(t *testing.T) {
	text := must(goTool{"CGO_ENABLED=0"}.licences(t.Context(), "../somora"))
	for _, want := range []string{"==== Go ====", "==== github.com/spf13/cobra v", "Apache License", "The web client's scripts"} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("the notices lack %q", want)
		}
	}
}
