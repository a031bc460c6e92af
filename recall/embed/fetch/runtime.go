package fetch

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const runtimeTitle = "ONNX Runtime"

// build says where Microsoft publishes the library for one platform.
type build struct {
	library string // its name in the cache
	inNpm   string // its path in the npm package, if it is there
	asset   string // the archive in the GitHub release
	inAsset string // its path below that archive's top folder
}

func buildFor(platform string) (build, bool) {
	const npm, v = "package/bin/napi-v6/", releaseVersion
	const so, dylib, dll = "libonnxruntime.so", "libonnxruntime.dylib", "onnxruntime.dll"
	b, ok := map[string]build{
		"linux-amd64":   {so, npm + "linux/x64/libonnxruntime.so.1", "onnxruntime-linux-x64-" + v + ".tgz", "lib/libonnxruntime.so." + v},
		"linux-arm64":   {so, npm + "linux/arm64/libonnxruntime.so.1", "onnxruntime-linux-aarch64-" + v + ".tgz", "lib/libonnxruntime.so." + v},
		"darwin-amd64":  {dylib, "", "onnxruntime-osx-x86_64-" + v + ".tgz", "lib/libonnxruntime." + v + ".dylib"},
		"darwin-arm64":  {dylib, npm + "darwin/arm64/libonnxruntime.1.dylib", "onnxruntime-osx-arm64-" + v + ".tgz", "lib/libonnxruntime." + v + ".dylib"},
		"windows-amd64": {dll, npm + "win32/x64/onnxruntime.dll", "onnxruntime-win-x64-" + v + ".zip", "lib/onnxruntime.dll"},
		"windows-arm64": {dll, npm + "win32/arm64/onnxruntime.dll", "onnxruntime-win-arm64-" + v + ".zip", "lib/onnxruntime.dll"},
	}[platform]
	return b, ok
}

// installer gets the library for a platform from its two sources.
type installer struct {
	platform string
	npm      npmPackage
	release  string // the address of the release in GitHub's API
}

func thisInstaller() installer {
	return installer{runtime.GOOS + "-" + runtime.GOARCH, runtimePackage, releaseURL}
}

func (in installer) entry() Entry {
	return Entry{Name: "onnxruntime/" + in.platform, Version: in.npm.spec + " " + releaseVersion}
}

// CachedRuntime returns the path of the ONNX Runtime library in the cache.
func CachedRuntime() (path string, ok bool) {
	in := thisInstaller()
	b, _ := buildFor(in.platform)
	dir, ok := in.entry().Find()
	return filepath.Join(dir, b.library), ok
}

// Runtime downloads the ONNX Runtime library into the cache, with the user's
// npm or else from GitHub, and returns its path.
func Runtime(ctx context.Context, report Report) (string, error) {
	return thisInstaller().install(ctx, report)
}

func (in installer) install(ctx context.Context, report Report) (string, error) {
	b, ok := buildFor(in.platform)
	if !ok {
		return "", fmt.Errorf("there is no download for %s", in.platform)
	}
	dir, err := in.entry().Ensure(ctx, func(dir string) error {
		if offline() {
			return errOffline
		}
		work, library := filepath.Join(dir, "download"), filepath.Join(dir, b.library)
		if err := os.Mkdir(work, 0o755); err != nil {
			return err
		}
		npmErr := in.npm.extract(ctx, work, b.inNpm, library, report)
		if npmErr != nil {
			if err := extractRelease(ctx, in.release, work, b, library, report); err != nil {
				return fmt.Errorf("npm: %w; GitHub: %w", npmErr, err)
			}
		}
		return os.RemoveAll(work)
	})
	return filepath.Join(dir, b.library), err
}

// unpack copies one member of a .tgz or .zip archive to target.
func unpack(archive, member, target string) error {
	if strings.HasSuffix(archive, ".zip") {
		z, err := zip.OpenReader(archive)
		if err != nil {
			return err
		}
		defer func() { _ = z.Close() }()
		content, err := z.Open(member)
		if err != nil {
			return err
		}
		return writeFile(target, content, 0o755)
	}
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	plain, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("find %s in %s: %w", member, filepath.Base(archive), err)
		}
		if path.Clean(header.Name) == member && header.Typeflag == tar.TypeReg {
			return writeFile(target, members, 0o755)
		}
	}
}

func writeFile(path string, content io.Reader, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
