package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/recall/embed/convert"
	"github.com/somora/somora/recall/embed/fetch"
	"github.com/somora/somora/vault"
)

// The files of a model, as sentence-transformers lays them out.
const (
	tokenizerFile  = "tokenizer.json"
	configFile     = "config.json"
	modulesFile    = "modules.json"
	poolingFile    = "1_Pooling/config.json"
	lengthFile     = "sentence_bert_config.json"
	promptsFile    = "config_sentence_transformers.json"
	checkpointFile = "model.safetensors"
)

// locate returns the folder of the model's small files and the path of its
// graph, downloading and converting whatever is not in the cache.
func locate(ctx context.Context, model string, report fetch.Report) (dir, graph string, err error) {
	if hubName(model) {
		dir, err = hubEntry(model).Ensure(ctx, func(dir string) error { return download(ctx, model, dir, report) })
	} else if dir, err = filepath.Abs(vault.ExpandTilde(model)); err == nil && !isFile(filepath.Join(dir, tokenizerFile)) {
		err = fmt.Errorf("%s is not a folder with a %s; name such a folder, or a Hugging Face model as owner/name", dir, tokenizerFile)
	}
	if err != nil {
		return "", "", err
	}
	weights, err := chooseWeights(dir, func(file string) bool { return isFile(filepath.Join(dir, file)) })
	if err != nil {
		return "", "", err
	}
	if weights == checkpointFile {
		graph, err = convertFolder(ctx, dir)
		return dir, graph, err
	}
	return dir, filepath.Join(dir, weights), nil
}

// OnDisk reports whether Open would have the model without downloading it.
func OnDisk(model string) bool {
	if !hubName(model) {
		return true
	}
	_, ok := hubEntry(model).Find()
	return ok
}

func hubEntry(model string) fetch.Entry {
	return fetch.Entry{Name: "models/" + strings.ReplaceAll(model, "/", "--"), Version: convert.Version}
}

// hubName reports whether model has the form owner/name. The working folder has
// no say, since it differs between the service and a command.
func hubName(model string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	parts := strings.Split(model, "/")
	return len(parts) == 2 && !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part[0] == '.' || strings.Trim(part, allowed) != ""
	})
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// chooseWeights picks the fastest form that the model comes in.
func chooseWeights(dir string, has func(file string) bool) (string, error) {
	reason := errors.New("it has no " + checkpointFile)
	for _, file := range []string{convert.GraphFile, "onnx/model_quantized.onnx", "model_quantized.onnx", checkpointFile, "onnx/model.onnx", "model.onnx"} {
		if !has(file) {
			continue
		}
		if file == checkpointFile {
			if _, reason = checkpointConfig(dir); reason != nil {
				continue
			}
		}
		return file, nil
	}
	return "", fmt.Errorf("it has no model.onnx, and %w; choose another model, or export this one to ONNX", reason)
}

func download(ctx context.Context, name, dir string, report fetch.Report) error {
	repo, err := fetch.OpenRepo(ctx, name)
	if err != nil {
		return err
	}
	if !repo.Has(tokenizerFile) {
		return errors.New("it has no " + tokenizerFile + "; choose another model")
	}
	if err := repo.Download(ctx, dir, report, configFile, modulesFile, poolingFile, lengthFile, promptsFile, tokenizerFile); err != nil {
		return err
	}
	if _, err := readRecipe(name, dir); err != nil { // refuse before the large download
		return err
	}
	weights, err := chooseWeights(dir, repo.Has)
	if err != nil {
		return err
	}
	if err := repo.Download(ctx, dir, report, weights, dataFile(weights)); err != nil || weights != checkpointFile {
		return err
	}
	if err := convertCheckpoint(ctx, dir, dir); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, checkpointFile))
}

// dataFile is where, by convention, a graph keeps weights outside itself.
func dataFile(graph string) string { return graph + "_data" }

// convertFolder keeps the graph for a user's checkpoint in the cache, since
// their folder is not ours to write.
func convertFolder(ctx context.Context, dir string) (graph string, err error) {
	version := []byte(convert.Version)
	for _, file := range []string{configFile, checkpointFile} {
		info, err := os.Stat(filepath.Join(dir, file))
		if err != nil {
			return "", err
		}
		version = fmt.Appendf(version, " %d %d", info.Size(), info.ModTime().UnixNano())
	}
	entry := fetch.Entry{Name: fmt.Sprintf("converted/%.8x", sha256.Sum256([]byte(dir))), Version: string(version)}
	cached, err := entry.Ensure(ctx, func(to string) error { return convertCheckpoint(ctx, dir, to) })
	return filepath.Join(cached, convert.GraphFile), err
}

func convertCheckpoint(ctx context.Context, from, to string) error {
	cfg, err := checkpointConfig(from)
	if err != nil {
		return err
	}
	if err := convert.Write(ctx, cfg, filepath.Join(from, checkpointFile), to); err != nil {
		return fmt.Errorf("convert %s: %w", checkpointFile, err)
	}
	return nil
}

func checkpointConfig(dir string) (convert.Config, error) {
	data, err := readText(filepath.Join(dir, configFile))
	if err != nil {
		return convert.Config{}, err
	}
	return convert.ParseConfig(data)
}
