package embed

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	_ "github.com/gomlx/gomlx/backends/simplego" // registers the backend that hugot calls "GO"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/knights-analytics/hugot/backends"
	"github.com/knights-analytics/hugot/options"
)

// hugotEngine runs a network on hugot's pure-Go backend. It goes below hugot's
// pipelines, which would bring their own tokenizer: that one is wrong for
// multilingual models and never cuts a text.
type hugotEngine struct {
	model  *backends.Model
	output int
	// compiling guards the parsed model.
	compiling sync.Mutex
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
	exec, err := e.compile(inputs)
	if err != nil {
		return err
	}
	defer exec.Finalize()
	outputs, err := exec.Exec(inputs)
	if err != nil {
		return err
	}
	err = tensors.ConstFlatData(outputs[e.output], use)
	for _, t := range append(inputs, outputs...) {
		err = errors.Join(err, t.FinalizeAll())
	}
	return err
}

// compile makes a program for one run. hugot's own would keep one for each
// length of text, at a megabyte or two each, to save a small part of a run.
func (e *hugotEngine) compile(inputs []*tensors.Tensor) (*mlcontext.Exec, error) {
	e.compiling.Lock()
	defer e.compiling.Unlock()
	m := e.model.GoMLXModel
	// A context remembers every program, so each gets its own over the same weights.
	weights := mlcontext.New()
	for v := range m.Ctx.IterVariables() {
		weights.InAbsPath(v.Scope()).VariableWithValue(v.Name(), v.MustValue())
	}
	exec, err := mlcontext.NewExec(m.Backend, weights.Reuse(), m.Call)
	if err != nil {
		return nil, err
	}
	return exec, exec.PreCompile(inputs)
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
