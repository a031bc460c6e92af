package embed

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

const (
	// remoteBatch is the smallest default limit among common servers.
	remoteBatch = 32
	// maxRemoteText keeps a text within the 8,192 tokens that OpenAI accepts.
	maxRemoteText = 8000
	maxDims       = 1 << 14
	bytesPerToken = 4
)

// Remote returns an Embedder for a provider's model. name is provider/model;
// local says that the provider may see private notes. call returns a vector for
// each text, in order, and must be safe for concurrent use.
//
// Info().Dims is 0 until the first reply; later replies must agree with it.
// Tokens is an estimate.
func Remote(name string, local bool, call func(ctx context.Context, texts []string) ([][]float32, error)) Embedder {
	return &remote{name: name, local: local, call: call, habits: familyHabits(name)}
}

type remote struct {
	habits
	name         string
	local        bool
	call         func(context.Context, []string) ([][]float32, error)
	dims, tokens atomic.Int64
}

func (r *remote) Info() Info {
	id := sha256.Sum256(fmt.Appendf(nil, "remote %q %q %q", r.name, r.queryPrefix, r.passagePrefix))
	return Info{ID: fmt.Sprintf("%.8x", id), Name: r.name, Dims: int(r.dims.Load()), Runtime: "remote", Workers: 2, Remote: !r.local}
}

func (r *remote) Tokens() int64 { return r.tokens.Load() }
func (r *remote) Close() error  { return nil }

func (r *remote) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := r.embed(ctx, []string{sendable(r.queryPrefix + text)})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (r *remote) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	all := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(slices.Clone(texts), remoteBatch) {
		size := 0
		for i, text := range batch {
			batch[i] = sendable(r.passagePrefix + text)
			size += len(batch[i])
		}
		vectors, err := r.embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		all = append(all, vectors...)
		r.tokens.Add(int64(size+bytesPerToken-1) / bytesPerToken)
	}
	return all, nil
}

// sendable fits text to what endpoints accept: neither empty nor overlong.
func sendable(text string) string {
	if text = strings.ToValidUTF8(text[:min(len(text), maxRemoteText)], ""); strings.TrimSpace(text) == "" {
		return "."
	}
	return text
}

func (r *remote) embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := r.call(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("embedding model %s: %w", r.name, err)
	}
	if err := r.check(vectors, len(texts)); err != nil {
		return nil, fmt.Errorf("embedding model %s: %w; check that the provider serves it as an embedding model", r.name, err)
	}
	if dims := int64(len(vectors[0])); !r.dims.CompareAndSwap(0, dims) && r.dims.Load() != dims {
		return nil, fmt.Errorf("embedding model %s: its vectors changed from %d to %d dimensions; if the provider changed the model, restart and run `somora index --rebuild`",
			r.name, r.dims.Load(), dims)
	}
	return vectors, nil
}

// check normalizes a reply, if it is sound.
func (r *remote) check(vectors [][]float32, texts int) error {
	if len(vectors) != texts {
		return fmt.Errorf("it gave %d vectors for %d texts", len(vectors), texts)
	}
	for _, vector := range vectors {
		if len(vector) != len(vectors[0]) {
			return fmt.Errorf("it gave vectors of both %d and %d dimensions", len(vectors[0]), len(vector))
		}
		if len(vector) > maxDims {
			return fmt.Errorf("it gave %d dimensions, and the limit is %d", len(vector), maxDims)
		}
		if err := normalize(vector); err != nil {
			return err
		}
	}
	return nil
}
