package engine

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"path/filepath"
	"strings"

	"github.com/openai/openai-go/v3"
)

// Embed implements [Embedder].
func (o *OpenAI) Embed(ctx context.Context, model string, texts []string) ([][]float32, Usage, error) {
	if o.at.Local {
		ollama, err := o.ollamaVersion(ctx)
		if ollama != "" {
			err = o.at.staysHere(ctx, model)
		}
		if err != nil {
			return nil, Usage{}, err
		}
	}
	call, cancel := context.WithTimeout(ctx, o.at.Patience)
	defer cancel()
	res, err := o.embeddings.New(call, openai.EmbeddingNewParams{
		Model:          model,
		Input:          openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		EncodingFormat: openai.EmbeddingNewParamsEncodingFormatFloat,
	})
	if err != nil {
		return nil, Usage{}, o.at.failure(ctx, call, err)
	}
	usage := Usage{In: int(res.Usage.PromptTokens)}
	vectors := make([][]float32, len(texts))
	for _, item := range res.Data {
		if item.Index < 0 || item.Index >= int64(len(texts)) {
			continue
		}
		vector := make([]float32, len(item.Embedding))
		for i, x := range item.Embedding {
			vector[i] = float32(x)
		}
		vectors[item.Index] = vector
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, usage, &Error{
				Kind: Rejected, Provider: o.at.Provider, Cause: "did not return a vector for each text",
				Remedy: fmt.Sprintf("check that %s is an embedding model", model),
			}
		}
	}
	return vectors, usage, nil
}

// Transcribe implements [Transcriber].
func (o *OpenAI) Transcribe(ctx context.Context, model, name string, audio []byte) (string, Usage, error) {
	call, cancel := context.WithTimeout(ctx, o.at.Patience)
	defer cancel()
	ext := strings.ToLower(filepath.Ext(name)) // the rest of the name is nobody's business
	res, err := o.audio.New(call, openai.AudioTranscriptionNewParams{
		Model: model, ResponseFormat: openai.AudioResponseFormatJSON,
		File: openai.File(bytes.NewReader(audio), "audio"+ext, mime.TypeByExtension(ext)),
	})
	if err != nil {
		return "", Usage{}, o.at.failure(ctx, call, err)
	}
	return strings.TrimSpace(res.Text), Usage{In: int(res.Usage.InputTokens), Out: int(res.Usage.OutputTokens)}, nil
}
