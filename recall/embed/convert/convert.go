// Package convert writes an ONNX graph for a BERT checkpoint in safetensors.
//
// The graph takes input_ids and position_ids, without padding, and gives
// last_hidden_state. Its matrices have a byte a weight, with a scale for each
// output channel. The word table, most of a multilingual model, is in bytes too
// and a file of its own, which ONNX Runtime maps instead of reading: only the
// words in use take memory. The same checkpoint always gives the same bytes.
package convert

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Version changes whenever the output would.
const Version = "3"

// The files that Write makes.
const (
	GraphFile = "converted.onnx"
	WordsFile = GraphFile + "_data"
)

// Config is the part of a model's config.json that shapes the graph.
type Config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Words        int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	Segments     int     `json:"type_vocab_size"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// ParseConfig reads a config.json, and says why if its model cannot be converted.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Activation: "gelu", PositionType: "absolute", Segments: 2, Epsilon: 1e-12}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("config.json: %w", err)
	}
	const maxWidth, maxRows, maxLayers = 1 << 13, 1 << 22, 64
	switch {
	case c.Type != "bert":
		return c, fmt.Errorf("only BERT checkpoints can be converted, and this one is %q", c.Type)
	case c.Activation != "gelu" || c.PositionType != "absolute":
		return c, fmt.Errorf("only GELU and absolute positions can be converted, not %q and %q", c.Activation, c.PositionType)
	case min(c.Words, c.Positions, c.Segments, c.Hidden, c.Intermediate, c.Layers, c.Heads) < 1, c.Hidden%c.Heads != 0,
		max(c.Hidden, c.Intermediate) > maxWidth, max(c.Words, c.Positions, c.Segments) > maxRows, c.Layers > maxLayers:
		return c, errors.New("config.json lacks a size of the model, or gives an impossible one")
	}
	return c, nil
}

// Write converts the safetensors file at path into GraphFile and WordsFile in dir.
func Write(ctx context.Context, cfg Config, path, dir string) (err error) {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	weights, err := openCheckpoint(in, info.Size())
	if err != nil {
		return err
	}
	out, err := os.Create(filepath.Join(dir, WordsFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	words := bufio.NewWriterSize(out, 1<<20)
	model, err := (&bert{Config: cfg, weights: weights, stopped: ctx.Err}).build(words)
	if err != nil {
		return err
	}
	if err := words.Flush(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, GraphFile), model, 0o644)
}
