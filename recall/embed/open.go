package embed

import (
	"context"
	"errors"
)

// Open loads the local model that cfg names.
func Open(context.Context, Config, func(Progress)) (Embedder, error) {
	return nil, errors.New("local embedding models are not supported yet")
}
