package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
)

const maxEntries = 200

// walk visits what the turn may read under a path, which may name one file. It
// follows no link, and skips private folders for a model that is not local.
func (v *view) walk(ctx context.Context, name string, deep bool, glob string, visit func(place, fs.DirEntry) bool) error {
	top, err := v.locate(name)
	if err != nil {
		return explain(cmp.Or(name, "the workspace"), err)
	}
	matches, err := matcher(glob)
	if err != nil {
		return err
	}
	return explain(name, filepath.WalkDir(top.abs, func(abs string, entry fs.DirEntry, err error) error {
		p, refused := v.place(abs)
		if refused == nil && !v.turn.Local && p.area == inVault && v.opts.LocalOnly.Covers(p.rel, nil) {
			refused = tool.ErrPrivate
		}
		rel, _ := vault.Under(top.abs, abs)
		switch {
		case top.abs == v.work && rel == "" && errors.Is(err, fs.ErrNotExist):
			return nil // nothing has been written yet
		case abs == top.abs && (refused != nil || err != nil || entry.IsDir()):
			return cmp.Or(refused, err)
		case err == nil && refused == nil && (entry.IsDir() || entry.Type().IsRegular()) && matches(cmp.Or(rel, entry.Name())) && !visit(p, entry):
			return fs.SkipAll
		case entry.IsDir() && (refused != nil || !deep || entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return ctx.Err()
	}))
}

// matcher reads a glob with *, ?, ** and {a,b}. One without a slash matches names.
func matcher(glob string) (func(rel string) bool, error) {
	if glob == "" {
		return func(string) bool { return true }, nil
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	translate := []string{`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`}
	if strings.Contains(glob, "{") {
		translate = append(translate, `\{`, `(?:`, `\}`, `)`, `,`, `|`)
	}
	re, err := regexp.Compile("(?i)^(?:" + strings.NewReplacer(translate...).Replace(regexp.QuoteMeta(path.Clean(glob))) + ")$")
	if err != nil {
		return nil, fmt.Errorf("%q is not a glob such as *.md or src/**/*.{js,ts}", glob)
	}
	return re.MatchString, nil
}

type listInput struct {
	Path      string `json:"path,omitempty"`
	Recursive bool   `json:"recursive,omitempty"`
	Glob      string `json:"glob,omitempty" jsonschema:"such as *.md"`
}

func (f *Files) list(ctx context.Context, turn *tool.Turn, in listInput) (result tool.Result, err error) {
	v := f.view(turn)
	var lines []string
	err = v.walk(ctx, in.Path, in.Recursive || strings.Contains(in.Glob, "/"), in.Glob, func(p place, entry fs.DirEntry) bool {
		// A private note's name is private too, and only its text tells.
		var data []byte
		if ext := strings.ToLower(filepath.Ext(p.abs)); !entry.IsDir() && (ext == ".md" || ext == ".canvas" || ext == ".jsonl") {
			var err error
			if data, err = p.bytes(); err != nil && !turn.Local && p.area == inVault {
				return true
			}
		}
		_, marks, err := v.judge(p, data)
		if entry.IsDir() && p.area == inVault {
			marks, err = tool.Result{Private: f.opts.LocalOnly.Covers(p.rel, nil)}, nil
		}
		if err != nil {
			return true
		}
		if len(lines) == maxEntries {
			lines = append(lines, "[there are more; narrow the path or give a glob]")
			return false
		}
		line := v.shown(p) + "/"
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			line = fmt.Sprintf("%s (%d bytes)", v.shown(p), info.Size())
		}
		lines, result.Private = append(lines, line), result.Private || marks.Private
		return true
	})
	result.Text = cmp.Or(strings.Join(lines, "\n"), "There is nothing here.")
	return result, err
}
