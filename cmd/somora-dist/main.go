// Command somora-dist builds the release archives, from the repository's root.
//
//	somora-dist VERSION FOLDER OS/ARCH...
//
// Each archive holds one folder with the binary, the manual and the licences
// of all that is linked in. SHA256SUMS lists the archives of this run, in the
// format of sha256sum. The same source and Go version give the same bytes.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "somora-dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 3 || args[0] == "" {
		return errors.New("give a version, a folder and targets; outside a git clone, run make dist VERSION=v1.2.3")
	}
	version, folder := args[0], args[1]
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range args[2:] {
		name, data, err := release(ctx, version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o644)
}

// release returns the name and the bytes of one target's archive.
func release(ctx context.Context, version, target string) (string, []byte, error) {
	system, arch, _ := strings.Cut(target, "/")
	program, suffix, pack := "somora", ".tar.gz", packTar
	if system == "windows" {
		program, suffix, pack = "somora.exe", ".zip", packZip
	}
	tool := goTool{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	binary, err := tool.build(ctx, version)
	if err != nil {
		return "", nil, err
	}
	notices, err := tool.licences(ctx, "./cmd/somora")
	if err != nil {
		return "", nil, err
	}
	files, err := manual(os.DirFS("."))
	if err != nil {
		return "", nil, err
	}
	files = append(files, file{program, 0o755, binary}, file{"THIRD-PARTY.txt", 0o644, notices})
	name := fmt.Sprintf("somora-%s-%s-%s", version, system, arch)
	data, err := pack(name, files)
	return name + suffix, data, err
}

func manual(repository fs.FS) ([]file, error) {
	var files []file
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/images/*"} {
		names, _ := fs.Glob(repository, pattern) // Only a bad pattern fails.
		for _, name := range names {
			data, err := fs.ReadFile(repository, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, 0o644, data})
		}
	}
	return files, nil
}

// goTool is the go command with the variables that choose a target.
type goTool []string

func (g goTool) output(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), g...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (g goTool) build(ctx context.Context, version string) (binary []byte, err error) {
	dir, err := os.MkdirTemp("", "somora-dist")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	out := filepath.Join(dir, "somora")
	// A release has no use for debug information; traces keep their lines.
	_, err = g.output(ctx, "build", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w -X main.version="+version, "-o", out, "./cmd/somora")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}
