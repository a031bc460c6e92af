package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/viterin/vek/vek32"
)

var errClosed = errors.New("the embedding model is closed")

// engine runs a network. It is safe for concurrent use.
type engine interface {
	// run hands use the state of each token, end to end, valid only in use.
	run(ids []int64, use func(states []float32)) error
	close() error
}

// local is a model that runs on this machine, one text at a time: on a CPU,
// batches gain nothing and their padding costs.
type local struct {
	recipe
	info   Info
	tokens atomic.Int64

	mu     sync.RWMutex // held for reading during a run
	engine engine       // nil once closed
}

func (l *local) Info() Info    { return l.info }
func (l *local) Tokens() int64 { return l.tokens.Load() }

func (l *local) Query(ctx context.Context, text string) ([]float32, error) {
	return l.embed(ctx, l.tokenizer.Encode(l.queryPrefix+text, l.maxTokens))
}

func (l *local) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		ids := l.tokenizer.Encode(l.passagePrefix+text, l.maxTokens)
		var err error
		if vectors[i], err = l.embed(ctx, ids); err != nil {
			return nil, err
		}
		l.tokens.Add(int64(len(ids)))
	}
	return vectors, nil
}

func (l *local) embed(ctx context.Context, ids []int64) (vector []float32, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.engine == nil {
		return nil, errClosed
	}
	if err = l.engine.run(ids, func(states []float32) { vector = l.pool(states, len(ids)) }); err == nil {
		err = normalize(vector)
	}
	if err != nil {
		return nil, fmt.Errorf("run the model: %w", err)
	}
	return vector, nil
}

// pool gives a vector in the direction of the first state, or of their mean.
func (l *local) pool(states []float32, tokens int) []float32 {
	dims := len(states) / tokens
	vector := slices.Clone(states[:dims])
	for i := 1; i < tokens && !l.firstToken; i++ {
		vek32.Add_Inplace(vector, states[i*dims:][:dims])
	}
	return vector
}

func (l *local) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	engine := l.engine
	if l.engine = nil; engine == nil {
		return nil
	}
	return engine.close()
}

// normalize scales vector to unit length.
func normalize(vector []float32) error {
	var sum float64
	for _, v := range vector {
		sum += float64(v) * float64(v)
	}
	if sum == 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return errors.New("it gave a vector that is empty, zero or not finite")
	}
	length := math.Sqrt(sum)
	for i, v := range vector {
		vector[i] = float32(float64(v) / length)
	}
	return nil
}

// inputRow is what the network's input of that name gets for a text.
func inputRow(name string, ids []int64) ([]int64, error) {
	switch name {
	case "input_ids":
		return ids, nil
	case "attention_mask":
		return slices.Repeat([]int64{1}, len(ids)), nil
	case "token_type_ids":
		return make([]int64, len(ids)), nil
	case "position_ids":
		row := make([]int64, len(ids))
		for i := range row {
			row[i] = int64(i)
		}
		return row, nil
	}
	return nil, fmt.Errorf("it wants an input %q, so it is no text encoder", name)
}

// statesOutput finds the output that holds the state of each token.
func statesOutput(outputs []string) (int, error) {
	i := slices.IndexFunc(outputs, func(name string) bool { return name == "last_hidden_state" || name == "token_embeddings" })
	if i < 0 {
		return 0, fmt.Errorf("its outputs are %q, not last_hidden_state, so it is no embedding model", outputs)
	}
	return i, nil
}
