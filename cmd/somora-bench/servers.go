package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/recall/embed"
)

// indexPatience bounds the wait for an index, downloads included.
const indexPatience = time.Hour

// server is a running somora or baseline.
type server struct {
	*process
	client
}

// somora is the binary with a home and a vault of its own.
type somora struct {
	binary, home, vault string
	environ             []string // the variables that it is given
}

// newSomora makes a home whose only settings are the vault, a free port and the given lines.
func newSomora(binary, work, vault string, settings ...string) (somora, error) {
	s := somora{binary, filepath.Join(work, "home"), vault, os.Environ()}
	config := fmt.Sprintf("obsidian: {vault: %q}\nserver: {port: 0}\n%s", vault, strings.Join(settings, "\n"))
	return s, writeFile(filepath.Join(s.home, "config.yaml"), []byte(config))
}

// env fixes the locale, from which somora would take the user's language.
func (s somora) env() []string {
	return append(slices.Clip(s.environ), "SOMORA_HOME="+s.home, "LC_ALL=en_US.UTF-8")
}

func (s somora) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Env = s.env()
	return output(cmd)
}

// command searches from the command line.
func (s somora) command(ctx context.Context, query string) ([]hit, error) {
	var r reply
	out, err := s.run(ctx, "search", "--json", query)
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	return r.Hits, err
}

// serve starts the service, and returns when the whole vault is searchable by keyword.
func (s somora) serve(ctx context.Context) (*server, error) {
	address := filepath.Join(s.home, "server.url")
	if err := os.Remove(address); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	p, err := start(ctx, s.env(), s.binary, "serve")
	if err != nil {
		return nil, fmt.Errorf("%w; build it with `make build`", err)
	}
	srv := &server{process: p}
	if srv.url, err = p.awaitFile(address, time.Minute); err != nil {
		return nil, err
	}
	if srv.key, err = p.awaitFile(filepath.Join(s.home, "server.key"), time.Minute); err != nil {
		return nil, err
	}
	return srv, p.await("keywords are complete", indexPatience, func() (bool, error) {
		status, err := srv.status(ctx)
		return status.Pending == 0, err
	})
}

// awaitVectors returns when somora has embedded every chunk.
func (s *server) awaitVectors(ctx context.Context) (status indexStatus, err error) {
	err = s.await("vectors are complete", indexPatience, func() (bool, error) {
		if status, err = s.status(ctx); err == nil && status.Vectors == "off" {
			err = fmt.Errorf("vectors are off: %s", status.Reason)
		}
		return status.Vectors == "ready" && status.Pending == 0, err
	})
	return status, err
}

// awaitHits returns when a search in that mode finds something.
func (s *server) awaitHits(ctx context.Context, query, mode string) error {
	return s.await("a search finds "+strconv.Quote(query), time.Minute, func() (bool, error) {
		hits, err := s.search(ctx, defaultAgent, query, mode)
		return len(hits) > 0, err
	})
}

//go:embed baseline/baseline.py
var baselineScript []byte

// baseline is the Python script with a database of its own in work.
type baseline struct {
	python, work, vault string
	model               embed.Info
	vectors             string // a file of vectors to load instead of embedding
}

// baselineStatus is what the script reports. The counts are zero after a restart.
type baselineStatus struct {
	URL, Versions            string
	Chunks, Embedded, Tokens int
}

// serve starts the script, and returns when its index is complete.
func (b baseline) serve(ctx context.Context) (*server, baselineStatus, error) {
	var status baselineStatus
	script, report := filepath.Join(b.work, "baseline.py"), filepath.Join(b.work, "baseline.json")
	if err := errors.Join(writeFile(script, baselineScript), writeFile(report, nil)); err != nil {
		return nil, status, err
	}
	args := []string{
		script, "--vault", b.vault, "--database", filepath.Join(b.work, "baseline.db"), "--report", report,
		"--model", b.model.ModelFile, "--tokenizer", b.model.TokenizerFile, "--max-tokens", strconv.Itoa(b.model.MaxTokens),
	}
	if b.vectors != "" {
		args = append(args, "--vectors", b.vectors)
	}
	p, err := start(ctx, nil, b.python, args...)
	if err != nil {
		return nil, status, fmt.Errorf("%w; `make bench` sets up Python", err)
	}
	text, err := p.awaitFile(report, indexPatience)
	if err != nil {
		return nil, status, err
	}
	if err := json.Unmarshal([]byte(text), &status); err != nil {
		p.stop()
		return nil, status, err
	}
	return &server{p, client{url: status.URL}}, status, nil
}
