package embed

import (
	"context"
	"path/filepath"

	"github.com/somora/somora/recall/embed/fetch"
	"github.com/somora/somora/recall/embed/ort"
	"github.com/somora/somora/vault"
)

// findRuntime loads the configured library; without one, that of the cache, that
// of the system, or a download.
func findRuntime(ctx context.Context, configured string, report fetch.Report) (*ort.Library, error) {
	if configured != "" {
		path, err := filepath.Abs(vault.ExpandTilde(configured))
		if err != nil {
			return nil, err
		}
		return ort.Load(path)
	}
	candidates := ort.SystemPaths()
	if cached, ok := fetch.CachedRuntime(); ok {
		candidates = append([]string{cached}, candidates...)
	}
	for _, path := range candidates {
		if library, err := ort.Load(path); err == nil {
			return library, nil
		}
	}
	path, err := fetch.Runtime(ctx, report)
	if err != nil {
		return nil, err
	}
	return ort.Load(path)
}

// ortEngine runs a network on ONNX Runtime.
type ortEngine struct {
	session *ort.Session
	output  string
}

func openORT(library *ort.Library, graph string) (engine, error) {
	session, err := library.Open(graph)
	if err != nil {
		return nil, err
	}
	output, err := statesOutput(session.Outputs)
	if err != nil {
		session.Close()
		return nil, err
	}
	return &ortEngine{session, session.Outputs[output]}, nil
}

func (e *ortEngine) run(ids []int64, use func([]float32)) (err error) {
	rows := make([][]int64, len(e.session.Inputs))
	for i, name := range e.session.Inputs {
		if rows[i], err = inputRow(name, ids); err != nil {
			return err
		}
	}
	return e.session.Run(rows, e.output, use)
}

func (e *ortEngine) close() error {
	e.session.Close()
	return nil
}
