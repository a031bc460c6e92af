package fetch

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file reads the variables of Hugging Face's own client, as that does.

var errOffline = errors.New("it is not in the cache, and HF_HUB_OFFLINE forbids downloads")

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func offline() bool { return isOn("HF_HUB_OFFLINE") || isOn("TRANSFORMERS_OFFLINE") }

func endpoint() string {
	return strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

// patience is how long a server may stay silent.
func patience() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	return time.Minute
}

// pathIn returns the path in the first of the variables that is set, with ~ and
// $NAME expanded, or else usual.
func pathIn(usual string, variables ...string) string {
	for _, variable := range slices.Backward(variables) {
		usual = cmp.Or(os.Getenv(variable), usual)
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(usual), "~/"); ok {
		home, _ := os.UserHomeDir() // without one, nothing is found there
		usual = filepath.Join(home, rest)
	}
	return os.Expand(usual, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

func hubHome() string {
	return pathIn(filepath.Join(pathIn("~/.cache", "XDG_CACHE_HOME"), "huggingface"), "HF_HOME")
}

// hubCache is where other tools keep the model. somora only reads there.
func hubCache(model string) string {
	return filepath.Join(pathIn(filepath.Join(hubHome(), "hub"), "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "models--"+strings.ReplaceAll(model, "/", "--"))
}

func token() string {
	if isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	if token == "" {
		saved, _ := os.ReadFile(pathIn(filepath.Join(hubHome(), "token"), "HF_TOKEN_PATH")) // most users have none
		token = string(saved)
	}
	return strings.TrimSpace(token)
}
