package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// vendored is the folder of the browser libraries, in the main module.
const vendored = "cmd/somora/internal/web/static/vendor"

// licences gathers the notices of Go, of each module that a program links,
// and of the vendored scripts. Their licences ask that binaries carry them.
func (g goTool) licences(ctx context.Context, program string) ([]byte, error) {
	root, err := g.output(ctx, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	const format = "{{with .Module}}{{if .Main}}The web client's scripts\t{{.Dir}}/" + vendored + "{{else}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}\n{{end}}"
	list, err := g.output(ctx, "list", "-deps", "-f", format, program)
	if err != nil {
		return nil, err
	}
	var out []byte
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq("Go\t"+root+"\n"+list, "\n"))) {
		name, dir, _ := strings.Cut(line, "\t")
		text, err := notices(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		out = fmt.Appendf(out, "==== %s ====\n\n%s\n", name, text)
	}
	return out, nil
}

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]es?|copying|notice|unlicense)([-._].*)?$`)

func notices(dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var out []byte
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		out = append(append(out, text...), '\n')
	}
	if len(out) == 0 {
		return nil, fmt.Errorf("%s holds no licence; find its terms before you ship it", dir)
	}
	return out, nil
}
