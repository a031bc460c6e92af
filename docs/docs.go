// Package docs is the manual, embedded so that agents can read it.
package docs

import "embed"

// FS holds the pages, such as "commands.md".
//
//go:embed *.md
var FS embed.FS
