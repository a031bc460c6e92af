package embed

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	_ "github.com/gomlx/gomlx/backends/simplego" // registers the backend that hugot calls "GO"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/knights-analytics/hugot/backends"
	"github.com/knights-analytics/hugot/options"
)

// hugotEngine runs a network on hugot's pure-Go backend. It goes below hugot's
// pipelines, which would bring their own tokenizer: that one is wrong for
// multilingual models and never cuts a text.
type hugotEngine struct {
	model  *backends.Model
	output int
}

func openHugot(ctx context.Context, graph string) (_ engine, err error) {
	defer recoverAs(&err)
	settings := options.Defaults()
	settings.Backend = "GO"
	model := &backends.Model{Path: filepath.Dir(graph), OnnxFilename: filepath.Base(graph)}
	if err := backends.CreateModelBackend(ctx, model, settings); err != nil {
		return nil, err
	}
	e := &hugotEngine{model: model}
	if e.output, err = statesOutput(backends.GetNames(model.OutputsMeta)); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func (e *hugotEngine) run(ids []int64, use func([]float32)) (err error) {
	defer recoverAs(&err)
	inputs := make([]*tensors.Tensor, len(e.model.InputsMeta))
	for i, input := range e.model.InputsMeta {
		row, err := inputRow(input.Name, ids)
		if err != nil {
			return err
		}
		inputs[i] = tensors.FromFlatDataAndDimensions(row, 1, len(row))
	}
	outputs, err := e.model.GoMLXModel.Exec.Exec(inputs)
	if err != nil {
		return err
	}
	err = tensors.ConstFlatData(outputs[e.output], use)
	for _, t := range append(inputs, outputs...) {
		err = errors.Join(err, t.FinalizeAll())
	}
	return err
}

func (e *hugotEngine) close() error {
	e.model.GoMLXModel.Destroy()
	return e.model.GoMLXModel.OnnxModel.Close()
}

// recoverAs turns a panic, which is how the backend refuses a graph, into *err.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the pure-Go backend failed: %v", cause)
	}
}
