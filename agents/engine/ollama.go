package engine

import "strings"

// OllamaCloud tells whether Ollama passes requests for this model on to its
// own servers, although it is asked on this machine.
func OllamaCloud(model string) bool {
	_, tag, _ := strings.Cut(strings.ToLower(model), ":")
	return tag == "cloud" || strings.HasSuffix(tag, "-cloud") || strings.HasSuffix(tag, ":cloud")
}
