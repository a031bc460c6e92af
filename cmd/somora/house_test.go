package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const module = "github.com/somora/somora/"

// layers is the top level. A package imports only from its own and earlier ones.
var layers = []string{"templates", "docs", "vault", "watch", "recall", "inbox", "wiki", "agents", "dreams", "cmd"}

var repository = os.DirFS("../..")

// trackedFiles lists what is, or is about to be, in the repository.
func trackedFiles(t *testing.T) []string {
	out, err := exec.CommandContext(t.Context(), "git", "-C", "../..", "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil || len(out) == 0 {
		t.Skip("this is not a git checkout")
	}
	return slices.DeleteFunc(strings.Split(string(out), "\x00"), func(name string) bool {
		info, err := fs.Stat(repository, name)
		return err != nil || info.IsDir()
	})
}

func TestTopLevelIsFixed(t *testing.T) {
	allowed := append([]string{"go.mod", "go.sum", "Makefile", "README.md", "CHANGELOG.md"}, layers...)
	for _, name := range trackedFiles(t) {
		if top, _, _ := strings.Cut(name, "/"); top[0] != '.' && !slices.Contains(allowed, top) {
			t.Errorf("%s: the top level is fixed; grow by sub-packages", name)
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	layer := func(name string) int { return slices.Index(layers, strings.Split(name, "/")[0]) }
	for _, name := range trackedFiles(t) {
		if path.Ext(name) != ".go" {
			continue
		}
		file := must(parser.ParseFile(token.NewFileSet(), name, must(fs.ReadFile(repository, name)), parser.ImportsOnly))
		for _, spec := range file.Imports {
			if target, ours := strings.CutPrefix(must(strconv.Unquote(spec.Path.Value)), module); ours && layer(target) > layer(name) {
				t.Errorf("%s imports %s; declare a small interface, and let cmd hand it in", name, target)
			}
		}
	}
}

func TestNoPathOfADevelopersMachine(t *testing.T) {
	// Examples name a user `me`, `you` or `user`.
	local := regexp.MustCompile(`(?m)(?:^|[\s"'=(\x60])((?:/home/|/Users/|[A-Z]:\\+Users\\+)\w+[/\\]|/(?:root|work|tmp)/[\w.-]+/)`)
	example := regexp.MustCompile(`[/\\](me|you|user)[/\\]$`)
	for _, name := range trackedFiles(t) {
		for _, match := range local.FindAllSubmatch(must(fs.ReadFile(repository, name)), -1) {
			if !example.Match(match[1]) {
				t.Errorf("%s holds the path %s", name, match[1])
			}
		}
	}
}

func TestLinksInTheManualResolve(t *testing.T) {
	for _, page := range trackedFiles(t) {
		if dir := path.Dir(page); path.Ext(page) != ".md" || dir != "docs" && dir != "." {
			continue
		}
		links, _ := outline(page)
		for _, link := range links {
			file, anchor, _ := strings.Cut(link, "#")
			target := path.Join(path.Dir(page), file)
			if file == "" {
				target = page
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if anchor != "" {
				if _, anchors := outline(target); !slices.Contains(anchors, anchor) {
					t.Errorf("%s links to %s, but the headings there are %v", page, link, anchors)
				}
			}
		}
	}
}

// outline returns a page's local links, and its anchors as GitHub makes them.
func outline(page string) (links, anchors []string) {
	source := must(fs.ReadFile(repository, page))
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			links = append(links, string(n.Destination))
		case *ast.Image:
			links = append(links, string(n.Destination))
		case *ast.Heading:
			anchors = append(anchors, strings.Map(anchorRune, string(n.Lines().Value(source))))
		}
		return ast.WalkContinue, nil
	})
	return slices.DeleteFunc(links, func(link string) bool { return strings.Contains(link, ":") }), anchors
}

func anchorRune(r rune) rune {
	switch {
	case r == ' ' || r == '-':
		return '-'
	case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
		return unicode.ToLower(r)
	}
	return -1
}

// Every command pays for every package's initialisation. Allocations stand in
// for time, at about 1,500 to the millisecond.
func TestStartIsLight(t *testing.T) {
	const ownLimit, totalLimit = 500, 40_000
	cmd := exec.CommandContext(t.Context(), "somora", "--version")
	cmd.Env = []string{"GODEBUG=inittrace=1", "GORACE=atexit_sleep_ms=0"}
	trace := string(must(cmd.CombinedOutput()))
	total := 0
	for _, line := range pattern(`^init (\S+) .* (\d+) allocs$`).FindAllStringSubmatch(trace, -1) {
		allocs := must(strconv.Atoi(line[2]))
		if total += allocs; strings.HasPrefix(line[1], module) && allocs > ownLimit {
			t.Errorf("%s allocates %d times as it starts; build its tables with sync.OnceValue", line[1], allocs)
		}
	}
	if total == 0 || total > totalLimit {
		t.Errorf("packages allocate %d times as they start, and may %d:\n%s", total, totalLimit, trace)
	}
}

// These libraries are the project's choice for their jobs; a clean-up must not replace them.
func TestTheChosenLibrariesAreUsed(t *testing.T) {
	requirements := string(must(fs.ReadFile(repository, "go.mod")))
	for _, name := range []string{
		"fsnotify/fsnotify", "adrg/frontmatter", "yuin/goldmark", "yuin/goldmark-meta", "blugelabs/bluge", "knights-analytics/hugot", "spf13/cobra",
	} {
		if !regexp.MustCompile(`(?m)^\tgithub\.com/` + name + ` \S+$`).MatchString(requirements) {
			t.Errorf("go.mod does not require %s directly", name)
		}
	}
}
