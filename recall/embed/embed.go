// Package embed turns text into unit vectors whose dot product measures
// likeness in meaning.
//
// Open loads a local model, from Hugging Face or a folder, and runs it on ONNX
// Runtime, or on hugot's pure-Go backend where that library cannot be had.
// Remote wraps a provider's endpoint. Whatever has to be downloaded goes to the
// user's cache folder once; after that, opening makes no network call. Errors
// are written for the user: they give the cause and the remedy.
package embed

import "context"

// The default models, by the languages of the vault.
const (
	English      = "Xenova/all-MiniLM-L6-v2"
	Multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

// Config is `memory.embedding` in config.yaml.
type Config struct {
	// Model is a Hugging Face name or a folder. The caller resolves the other
	// forms before Open: "" (by the vault's languages), "none" and provider/model.
	Model string `yaml:"model,omitempty"`
	// Runtime is the path of the ONNX Runtime library. Empty finds or downloads it.
	Runtime string `yaml:"runtime,omitempty"`
}

// Embedder is a loaded model. It is safe for concurrent use.
type Embedder interface {
	Info() Info
	// Query embeds a question. It never waits behind passages.
	Query(ctx context.Context, text string) ([]float32, error)
	// Passages embeds texts on the calling goroutine. Call it from
	// Info().Workers goroutines to use the whole machine.
	Passages(ctx context.Context, texts []string) ([][]float32, error)
	// Tokens counts the passage tokens embedded so far.
	Tokens() int64
	// Close waits for running calls and frees the model.
	Close() error
}

// Info describes an Embedder.
type Info struct {
	ID      string // changes whenever the vectors would
	Name    string
	Dims    int    // of a remote model: 0 until its first reply
	Runtime string // "onnxruntime", "hugot" or "remote"
	Note    string // why the fallback runs
	Workers int    // how many calls of Passages are worth making at once
	Remote  bool   // text leaves the machine, so it may not see private notes

	// Of local models only.
	MaxTokens     int    // a text is cut after this many
	ModelFile     string // the ONNX graph
	TokenizerFile string // tokenizer.json
}

// Progress reports a download in bytes. Total is 0 when it is unknown.
type Progress struct {
	What        string
	Done, Total int64
}
