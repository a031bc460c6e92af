package fetch

import (
	"bytes"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// npmPackage is a package whose archive is pinned.
type npmPackage struct {
	spec   string
	size   int64
	sha512 string
}

var runtimePackage = npmPackage{
	spec:   "onnxruntime-node@1.31.1",
	size:   115391311,
	sha512: "8a39d28216c31d559a4369c33e655c70f9421c8f241f5331d5a2786bfab344fd7a6c1715b3813712a6502990a48569dba8dd6db905b16a08a616d0e96cf61843",
}

// extract has the user's npm, which knows their registry and proxy, download
// the package into work, and copies member to target. No script of it runs.
func (p npmPackage) extract(ctx context.Context, work, member, target string, report Report) error {
	if member == "" {
		return errors.New("its package has no library for this machine")
	}
	// A cache of its own shows the progress, and leaves nothing in the user's.
	cmd := exec.CommandContext(ctx, "npm", "pack", p.spec, "--cache=cache", "--pack-destination=.",
		"--ignore-scripts", "--fetch-retries=0", fmt.Sprint("--fetch-timeout=", patience().Milliseconds()), "--no-update-notifier", "--loglevel=error")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = work, &stderr, time.Second
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return errors.New("it is not installed")
	} else if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for tick := time.Tick(reportEvery); exited != nil; {
		select {
		case <-tick:
			report(runtimeTitle, min(largestFile(work), p.size), p.size)
		case err := <-exited:
			if err != nil {
				reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
				return fmt.Errorf("pack %s: %w: %.200s", p.spec, err, reason)
			}
			exited = nil
		}
	}
	report(runtimeTitle, p.size, p.size)
	archive := filepath.Join(work, strings.Replace(p.spec, "@", "-", 1)+".tgz")
	if err := verify(archive, sha512.New(), p.sha512); err != nil {
		return err
	}
	return unpack(archive, member, target)
}

func largestFile(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // npm moves its files meanwhile
			size = max(size, info.Size())
		}
		return nil
	})
	return size
}
