package main

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// settled is how long the watcher waits for a save to end.
const settled = 20 * time.Millisecond

// A cost is the plain form of something that a feature cannot do without.
type cost struct {
	name string
	pay  func(*site) error
}

var (
	emptyProcess = cost{"process", func(s *site) error { return exec.CommandContext(s.ctx, "true").Run() }}
	roundTrip    = cost{"round trip", func(s *site) error {
		return s.fetch(http.DefaultClient, http.MethodGet, s.script.URL+"/models", "")
	}}
	embedding = cost{"embedding", func(s *site) (err error) {
		if s.model != nil {
			_, err = s.model.Passages(s.ctx, []string{"when must the boiler be replaced, and what was the quote?"})
		}
		return err
	}}
	synced = cost{"synced write", func(s *site) error {
		f, err := os.Create(filepath.Join(s.product.home, "..", "floor"))
		if err != nil {
			return err
		}
		_, err = f.Write(make([]byte, 1000))
		return errors.Join(err, f.Sync(), f.Close())
	}}
)

func wait(d time.Duration) cost {
	return cost{d.String(), func(s *site) error { return pause(s.ctx, d) }}
}

// stats looks at each file below what a pattern matches, in the folder that holds "vault" and "home".
func stats(pattern string) cost {
	return visit("stat", pattern, func(path string) error { _, err := os.Lstat(path); return err })
}

// reads reads them.
func reads(pattern string) cost {
	return visit("read", pattern, func(path string) error { _, err := os.ReadFile(path); return err })
}

func visit(verb, pattern string, touch func(path string) error) cost {
	return cost{verb + " " + pattern, func(s *site) error {
		roots, err := filepath.Glob(filepath.Join(s.product.home, "..", filepath.FromSlash(pattern)))
		if len(roots) == 0 {
			return errors.Join(fs.ErrNotExist, err)
		}
		for _, root := range roots {
			err = errors.Join(err, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					err = touch(path)
				}
				if errors.Is(err, fs.ErrNotExist) { // the service has just moved it
					return nil
				}
				return err
			}))
		}
		return err
	}}
}
