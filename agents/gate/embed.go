package gate

import (
	"context"
	"fmt"

	"github.com/somora/somora/agents/engine"
)

// An Embedder is a provider's embedding model, behind the gate.
type Embedder struct {
	// Model.Local says whether it may be given private notes. Embed cannot
	// tell them from others, so the caller must hold them back.
	Model Model

	gate *Gate
}

// Embedder returns the model that memory.embedding.model names as
// provider/model. It reports false if the part before the slash is not a
// configured provider, as in the name of a Hugging Face model.
func (g *Gate) Embedder(ref string) (*Embedder, bool) {
	model, ok := g.Config().unlisted(ref)
	if !ok {
		return nil, false
	}
	return &Embedder{Model: model, gate: g}, true
}

// Embed returns a vector for each text, as the provider gave it: not always of
// unit length.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	s := e.gate.setup.Load()
	embedder, ok := s.engines[e.Model.Provider].(engine.Embedder)
	if !ok {
		return nil, fmt.Errorf("provider %q cannot embed; name another in memory.embedding.model", e.Model.Provider)
	}
	in := 0
	for _, text := range texts {
		in += engine.Tokens(text)
	}
	// Texts for a model that was local count as private, should a reload change that.
	tab, err := e.gate.open(ctx, s, Call{Model: e.Model, Purpose: "embed", Private: e.Model.Local}, in)
	if err != nil {
		return nil, err
	}
	vectors, usage, err := embedder.Embed(ctx, e.Model.ID, texts)
	_, err = tab.close(usage, engine.Usage{In: in}, err)
	return vectors, err
}
