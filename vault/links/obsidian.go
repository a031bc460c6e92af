package links

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Obsidian returns the address that opens a wikilink's target in the app. root
// is the vault's folder on disk.
func Obsidian(root, target string) string {
	return "obsidian://open?vault=" + queryEscape(filepath.Base(root)) + "&file=" + queryEscape(target)
}

// Obsidian takes + for itself, not for a space.
func queryEscape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
