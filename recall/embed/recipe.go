package embed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/recall/embed/tokenize"
)

const (
	// Some models declare 128 tokens, the length that they were tuned on, yet
	// read a longer passage better whole than cut.
	leastTokens = 256
	// Attention's time and memory grow with the square of the length.
	mostTokens = 512
)

// recipe is how a model wants its text fed and its output read.
type recipe struct {
	tokenizer *tokenize.Tokenizer
	habits
}

// habits are the settings that shape a vector, beside weights and tokenizer.
type habits struct {
	queryPrefix, passagePrefix string
	firstToken                 bool // its state is the vector, not the mean of all
	maxTokens                  int
}

// familyHabits knows, from their model cards, what the files of some popular
// families leave out.
func familyHabits(name string) habits {
	const instruction = "Represent this sentence for searching relevant passages: "
	words := strings.FieldsFunc(strings.ToLower(path.Base(filepath.ToSlash(name))), func(r rune) bool { return r == '-' || r == '_' })
	has := func(word string) bool { return slices.Contains(words, word) }
	switch {
	case has("e5"):
		return habits{queryPrefix: "query: ", passagePrefix: "passage: "}
	case has("bge") && has("en"):
		return habits{queryPrefix: instruction, firstToken: true}
	case has("bge"):
		return habits{firstToken: true}
	case has("nomic"):
		return habits{queryPrefix: "search_query: ", passagePrefix: "search_document: "}
	}
	return habits{}
}

func readRecipe(name, dir string) (recipe, error) {
	var config struct {
		Positions int `json:"max_position_embeddings"`
	}
	var length struct {
		Tokens int `json:"max_seq_length"`
	}
	var prompts struct {
		Prompts struct{ Query, Passage, Document string }
	}
	var pooling map[string]any
	var modules []struct{ Type string }
	for file, into := range map[string]any{configFile: &config, lengthFile: &length, promptsFile: &prompts, poolingFile: &pooling, modulesFile: &modules} {
		data, err := readText(filepath.Join(dir, file))
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return recipe{}, fmt.Errorf("%s: %w; restore the file from the model's source", file, err)
		}
	}
	for _, module := range modules {
		if kind := module.Type[strings.LastIndex(module.Type, ".")+1:]; !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, kind) {
			return recipe{}, fmt.Errorf("its %s module is not supported; choose another model", kind)
		}
	}
	r := recipe{habits: familyHabits(name)}
	r.queryPrefix = cmp.Or(prompts.Prompts.Query, r.queryPrefix)
	r.passagePrefix = cmp.Or(prompts.Prompts.Passage, prompts.Prompts.Document, r.passagePrefix)
	r.maxTokens = min(max(length.Tokens, leastTokens), mostTokens)
	if config.Positions > 2 {
		r.maxTokens = min(r.maxTokens, config.Positions)
	}
	if pooling != nil {
		switch mode := poolingMode(pooling); mode {
		case "cls", "cls_token":
			r.firstToken = true
		case "mean", "mean_tokens":
			r.firstToken = false
		default:
			return recipe{}, fmt.Errorf("its pooling is %q, and only the mean and the first token are supported; choose another model", mode)
		}
	}
	data, err := readText(filepath.Join(dir, tokenizerFile))
	if err == nil {
		r.tokenizer, err = tokenize.Parse(data)
	}
	if err != nil {
		return recipe{}, fmt.Errorf("%s: %w; choose another model", tokenizerFile, err)
	}
	return r, nil
}

// poolingMode reads both spellings: a name, or a flag for each mode.
func poolingMode(config map[string]any) string {
	if mode, ok := config["pooling_mode"].(string); ok {
		return mode
	}
	var modes []string
	for key, value := range config {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, mode)
		}
	}
	slices.Sort(modes)
	return strings.Join(modes, "+")
}

// readText reads a file that an editor may have saved with a byte order mark.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}
