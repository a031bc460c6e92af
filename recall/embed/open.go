package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/somora/somora/recall/embed/fetch"
)

// maxWorkers bounds the memory that runs in progress take on a large machine.
const maxWorkers = 16

// Open loads the local model that cfg names, and downloads what is missing.
// It calls progress, which may be nil, on the calling goroutine.
func Open(ctx context.Context, cfg Config, progress func(Progress)) (Embedder, error) {
	l, err := open(ctx, cfg, func(what string, done, total int64) {
		if progress != nil {
			progress(Progress{what, done, total})
		}
	})
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("embedding model %s: %w", cfg.Model, err)
	}
	return l, nil
}

func open(ctx context.Context, cfg Config, report fetch.Report) (*local, error) {
	dir, graph, err := locate(ctx, cfg.Model, report)
	if err != nil {
		return nil, err
	}
	l := &local{}
	if l.recipe, err = readRecipe(cfg.Model, dir); err != nil {
		return nil, err
	}
	l.info = Info{
		Name: cfg.Model, Runtime: "onnxruntime", Workers: min(runtime.GOMAXPROCS(0), maxWorkers),
		MaxTokens: l.maxTokens, ModelFile: graph, TokenizerFile: filepath.Join(dir, tokenizerFile),
	}
	if l.info.ID, err = l.identify(); err != nil {
		return nil, err
	}
	library, err := findRuntime(ctx, cfg.Runtime, report)
	switch {
	case err == nil:
		l.engine, err = openORT(library, graph)
	case ctx.Err() != nil:
		return nil, err
	default:
		// The backend spreads one run over the cores by itself.
		l.info.Runtime, l.info.Workers = "hugot", 1
		l.info.Note = fmt.Sprintf("ONNX Runtime is unavailable (%v), so embedding runs in pure Go, many times slower; "+
			"mend that cause, or set memory.embedding.runtime to the library's path, and restart", err)
		l.engine, err = openHugot(ctx, graph)
	}
	if err != nil {
		return nil, fmt.Errorf("load %s: %w; choose another model, or restore the file", graph, err)
	}
	probe, err := l.Query(ctx, "")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; choose another model", err), l.Close())
	}
	l.info.Dims = len(probe)
	debug.FreeOSMemory() // reading a vocabulary takes ten times the memory that it keeps
	return l, nil
}

// identify names the vectors by what makes them, so that a model keeps its ID
// when its folder moves, and loses it when a file changes in place.
func (l *local) identify() (string, error) {
	files := []string{l.info.TokenizerFile, l.info.ModelFile}
	if data := dataFile(l.info.ModelFile); isFile(data) {
		files = append(files, data)
	}
	sum, err := fetch.Checksum(files...)
	all := fmt.Appendf(nil, "%s %q %q %t %d", sum, l.queryPrefix, l.passagePrefix, l.firstToken, l.maxTokens)
	return fmt.Sprintf("%.8x", sha256.Sum256(all)), err
}
