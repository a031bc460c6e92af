package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/somora/somora/cmd/somora/internal/config"
)

// TestManual tries the examples of the README and docs/, each page on a copy
// of the sample vault with no model. A fence's first line says how:
//
//	console                  run each `$ somora …`, which must print what follows it
//	yaml                     load it as config.yaml, with no warning
//	yaml|markdown PATH       save it in the vault, where `status` must find no fault;
//	                         a request in it must be answered
//	markdown PATH answered   the note must come to read so
//	json                     parse it, whole or line by line
//
// Package cli parses the commands in `sh` blocks, and package review the block
// `markdown review`. Only `text` is not tried.
func TestManual(t *testing.T) {
	scripts := t.TempDir()
	for _, page := range append(must(fs.Glob(repository, "docs/*.md")), "README.md") {
		var script transcript
		for _, e := range examples(page) {
			switch kind, file, _ := strings.Cut(e.info, " "); {
			case kind == "sh" || kind == "text" || e.info == "markdown review":
			case kind == "console":
				script.console(e.text)
			case file != "":
				script.file(file, e.text)
			case kind == "yaml":
				if err := loadAsConfig(t, e.text); err != nil {
					t.Errorf("%s: %v in\n%s", page, err, e.text)
				}
			case kind != "json" || !validJSON(e.text):
				t.Errorf("%s: this is invalid, or its fence does not say how to try it:\n%s", page, e.text)
			}
		}
		if script.steps != "" {
			name := filepath.Join(scripts, path.Base(page)+".txtar")
			if err := os.WriteFile(name, []byte(script.String()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	params := scriptParams(scripts)
	params.Setup = func(env *testscript.Env) error {
		if err := os.CopyFS(filepath.Join(env.WorkDir, "vault"), must(fs.Sub(repository, "templates/sample"))); err != nil {
			return err
		}
		return setUpScript(env)
	}
	testscript.Run(t, params)
}

type example struct{ info, text string }

func examples(page string) (found []example) {
	source := must(fs.ReadFile(repository, page))
	for n := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		if fence, ok := n.(*ast.FencedCodeBlock); ok {
			e := example{text: string(fence.Lines().Value(source))}
			if fence.Info != nil {
				e.info = string(fence.Info.Value(source))
			}
			found = append(found, e)
		}
	}
	return found
}

func validJSON(s string) bool {
	lines := strings.ReplaceAll(strings.TrimSpace(s), "\n", ",")
	return json.Valid([]byte(s)) || json.Valid([]byte("["+lines+"]"))
}

func loadAsConfig(t *testing.T, settings string) error {
	home := config.Home(t.TempDir())
	settings = pattern(`\$\{\w+\}`).ReplaceAllString(settings, "secret")
	if err := os.WriteFile(home.File(), []byte(settings), 0o600); err != nil {
		return err
	}
	loaded, err := config.Load(home)
	if err == nil && len(loaded.Problems) > 0 {
		return fmt.Errorf("warnings %q", loaded.Problems)
	}
	return err
}

// A transcript is the script that a page's examples make.
type transcript struct {
	steps, files string
	serving      bool
}

func (s *transcript) String() string { return "exec somora init --yes\n" + s.steps + s.files }

func (s *transcript) step(format string, args ...any) { s.steps += fmt.Sprintf(format+"\n", args...) }

// attach adds a file to the script, and returns its name.
func (s *transcript) attach(content string) string {
	name := fmt.Sprint("example", len(s.files))
	s.files += "-- " + name + " --\n" + content
	return name
}

func (s *transcript) console(session string) {
	for _, exchange := range pattern(`^\$ `).Split(session, -1)[1:] {
		command, output, _ := strings.Cut(exchange, "\n")
		s.step("exec %s\ncmp stdout %s", command, s.attach(output))
	}
}

func (s *transcript) file(name, content string) {
	name, answered := strings.CutSuffix("vault/"+name, " answered")
	if answered {
		s.step(`await %s '\A%s\z'`, name, strings.NewReplacer("\n", `\n`, "'", "''").Replace(regexp.QuoteMeta(content)))
		return
	}
	s.step("mkdir %s\ncp %s %s", path.Dir(name), s.attach(content), name)
	if strings.HasPrefix(content, "@") {
		if !s.serving {
			s.step("serve")
			s.serving = true
		}
		s.step(`await %s '^> \[!somora\](?s:.*)\[\['`, name)
		return
	}
	// After its first block, status lists only faults, and the routines.
	s.step("exec somora status")
	s.step(`stdout '\A(.+\n)+\nRoutines:\n(  .*: (off|next: .*)\n)+\z'`)
}
