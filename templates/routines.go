package templates

import (
	"embed"
	"io/fs"
)

//go:embed routines
var routines embed.FS

// Routines returns the coordinator's starter routines in German ("de") or, for
// any other language, in English.
func Routines(language string) fs.FS {
	if language != "de" {
		language = "en"
	}
	notes, _ := fs.Sub(routines, "routines/"+language) // fails only for an invalid path
	return notes
}
