package links

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Obsidian returns the address that opens a wikilink's target in the app. root
// is the vault's folder on disk.
func Obsidian(root, target string) string {
	// Obsidian takes + for itself, not for a space.
	escape := func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
	return "obsidian://open?vault=" + escape(filepath.Base(root)) + "&file=" + escape(target)
}
