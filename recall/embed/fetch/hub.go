package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Repo is a model on the Hugging Face hub, at one commit.
//
// hugot's downloader does not serve here: it knows only ONNX files, reports no
// progress, ignores its context, and takes a broken connection for the end of
// the file.
type Repo struct {
	name, endpoint, commit, token string
	files                         []string
}

// OpenRepo looks up the model's main branch: on the hub or, if that is out of
// reach, in the cache that Hugging Face's own tools keep.
func OpenRepo(ctx context.Context, name string) (*Repo, error) {
	r := &Repo{name: name, endpoint: endpoint(), token: token()}
	err := r.askHub(ctx)
	if err != nil && (ctx.Err() != nil || !r.askSnapshot()) {
		return nil, err
	}
	return r, nil
}

func (r *Repo) askHub(ctx context.Context) error {
	if offline() {
		return fmt.Errorf("%w; unset that for one start, or name a folder that holds the model", errOffline)
	}
	var listing struct {
		SHA      string
		Siblings []struct{ RFilename string }
	}
	if err := (source{r.endpoint + "/api/models/" + r.name + "/revision/main", r.token}).decode(ctx, &listing); err != nil {
		return advise(err)
	}
	r.commit = cmp.Or(listing.SHA, "main")
	for _, file := range listing.Siblings {
		r.files = append(r.files, file.RFilename)
	}
	return nil
}

func (r *Repo) askSnapshot() bool {
	commit, err := os.ReadFile(filepath.Join(hubCache(r.name), "refs", "main"))
	if err != nil {
		return false
	}
	r.commit = strings.TrimSpace(string(commit))
	top, _ := fs.Glob(r.snapshot(), "*") // the patterns are sound
	below, _ := fs.Glob(r.snapshot(), "*/*")
	r.files = slices.Concat(top, below)
	return len(r.files) > 0
}

// snapshot holds those files of the commit that other tools have downloaded.
func (r *Repo) snapshot() fs.FS {
	return os.DirFS(filepath.Join(hubCache(r.name), "snapshots", filepath.Base(r.commit)))
}

// Has reports whether the model has the file.
func (r *Repo) Has(file string) bool { return slices.Contains(r.files, file) }

// Download copies those of the files that the model has into dir.
func (r *Repo) Download(ctx context.Context, dir string, report Report, files ...string) error {
	for _, file := range files {
		if !r.Has(file) {
			continue
		}
		target := filepath.Join(dir, filepath.FromSlash(file))
		if kept, err := r.snapshot().Open(file); err == nil {
			if err := errors.Join(writeFile(target, kept, 0o644), kept.Close()); err != nil {
				return fmt.Errorf("copy %s: %w", file, advise(err))
			}
			continue
		}
		from := source{r.endpoint + "/" + r.name + "/resolve/" + url.PathEscape(r.commit) + "/" + file, r.token}
		resp, err := from.save(ctx, target, path.Base(r.name)+"/"+path.Base(file), report) //nolint:bodyclose // save has closed it
		if err != nil {
			return fmt.Errorf("download %s: %w", file, advise(err))
		}
		if sum := publishedSum(resp); sum != "" {
			if err := verify(target, sha256.New(), sum); err != nil {
				return fmt.Errorf("%w; try again, and check any proxy or HF_ENDPOINT", err)
			}
		}
	}
	return nil
}

// publishedSum returns the SHA-256 that the hub gives for a large file. The tag
// of a storage server to which the hub redirects looks the same, but is not one.
func publishedSum(resp *http.Response) string {
	tag := resp.Header.Get("X-Linked-Etag")
	if resp.Request.Response == nil {
		tag = cmp.Or(tag, resp.Header.Get("ETag"))
	}
	for hop := resp.Request.Response; hop != nil; hop = hop.Request.Response {
		tag = cmp.Or(tag, hop.Header.Get("X-Linked-Etag"))
	}
	if tag = strings.Trim(strings.TrimPrefix(tag, "W/"), `"`); len(tag) != 2*sha256.Size {
		return ""
	}
	return tag
}

func advise(err error) error {
	if _, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("%w; the cache folder must be writable and have room", err)
	}
	refusal, ok := errors.AsType[*statusError](err)
	switch {
	case !ok:
		return fmt.Errorf("%w; check the connection, set HF_ENDPOINT to a mirror, or name a folder that holds the model", err)
	case refusal.code == http.StatusUnauthorized, refusal.code == http.StatusForbidden, refusal.code == http.StatusNotFound:
		return fmt.Errorf("%w; check the model's name, and HF_TOKEN if the model is private or gated", err)
	default:
		return fmt.Errorf("%w; try again later", err)
	}
}
