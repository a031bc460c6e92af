package vault

import (
	"slices"
	"strings"
)

// ListsWiki reports whether a path inside the wiki is that of its index or its
// structure file, in any language. They only repeat the names of pages and folders.
func ListsWiki(file string) bool {
	return slices.Contains([]string{"index.md", "_index.md", "_structure.md", "_struktur.md"}, strings.ToLower(file))
}

// InReportArchive reports whether a path inside the wiki is that of a report
// whose facts have been folded into the pages.
func InReportArchive(file string) bool {
	file = strings.ToLower(file)
	return Within(file, "logs/reports") || Within(file, "logs/berichte")
}
