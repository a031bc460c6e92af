package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/recall/lang"
)

const (
	qmdCollection = "vault"
	// qmdSearches is the most sub-queries that qmd fuses in one request.
	qmdSearches = 10
)

// qmd is that program with an index of its own in work, set up as its README says.
type qmd struct {
	program, work string
	client
}

func (q *qmd) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, q.program, args...)
	cmd.Dir = q.work
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+q.work, "QMD_CONFIG_DIR="+q.work, "INDEX_PATH="+filepath.Join(q.work, "index.sqlite"))
	return output(cmd)
}

// serve starts qmd's daemon, and returns what stops it.
func (q *qmd) serve(ctx context.Context) (stop func(), err error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0") // qmd takes port 0 for its default
	if err != nil {
		return nil, err
	}
	q.url = "http://" + free.Addr().String()
	host, port, _ := strings.Cut(free.Addr().String(), ":")
	if err := free.Close(); err != nil {
		return nil, err
	}
	if _, err := q.run(ctx, "mcp", "--http", "--daemon", "--host", host, "--port", port); err != nil {
		return nil, err
	}
	stop = func() { _, _ = q.run(context.WithoutCancel(ctx), "mcp", "stop") }
	for begun := time.Now(); ; {
		if err = q.call(ctx, http.MethodGet, "/health", nil, new(any)); err == nil {
			return stop, nil
		}
		if pause(ctx, 50*time.Millisecond) != nil || time.Since(begun) > time.Minute {
			stop()
			return nil, errors.Join(ctx.Err(), err)
		}
	}
}

type qmdResult struct{ File string }

func qmdHits(results []qmdResult) (hits []hit) {
	for _, r := range results {
		hits = append(hits, hit{Path: strings.TrimPrefix(r.File, "qmd://"+qmdCollection+"/")})
	}
	return hits
}

func (q *qmd) command(ctx context.Context, query string) ([]hit, error) {
	var results []qmdResult
	out, err := q.run(ctx, "search", "--json", "-n", fmt.Sprint(depth), query)
	if err == nil {
		err = json.Unmarshal(out, &results)
	}
	return qmdHits(results), err
}

// ask has the daemon fuse keyword searches, with no model.
func (q *qmd) ask(ctx context.Context, queries ...string) ([]hit, error) {
	var searches []map[string]string
	for _, query := range queries {
		searches = append(searches, map[string]string{"type": "lex", "query": strings.Join(strings.Fields(strings.ReplaceAll(query, `"`, " ")), " ")})
	}
	body, err := json.Marshal(map[string]any{"searches": searches, "limit": depth, "rerank": false})
	if err != nil {
		return nil, err
	}
	var r struct{ Results []qmdResult }
	err = q.call(ctx, http.MethodPost, "/query", body, &r)
	for i := 0; i < len(r.Results) && err == nil; i++ {
		r.Results[i].File, err = url.PathUnescape(r.Results[i].File)
	}
	return qmdHits(r.Results), err
}

// widened returns the query and its longest words. A keyword search of qmd's
// wants every word, so a question does better when they are also asked one by one.
func widened(query string) []string {
	var words []string
	for _, w := range lang.Words(nil, query) {
		if word := query[w.Start:w.End]; w.Kind != lang.Char && lang.StopIn(w.Text)&(lang.English.Set()|lang.German.Set()) == 0 && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	return append([]string{query}, words[:min(len(words), qmdSearches-1)]...)
}
