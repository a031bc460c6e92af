package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault/extract"
)

const (
	maxHits    = 50
	maxContext = 10
	maxLine    = 300 // bytes of a line that are shown
	batchSize  = 256 // files that are read side by side
)

type searchInput struct {
	Pattern         string `json:"pattern"`
	Path            string `json:"path,omitempty"`
	Include         string `json:"include,omitempty" jsonschema:"a glob"`
	Context         int    `json:"context,omitempty" jsonschema:"lines"`
	CaseInsensitive bool   `json:"case_insensitive,omitempty"`
	FilesOnly       bool   `json:"files_only,omitempty"`
}

// A finding is what a search found in one file.
type finding struct {
	hits    []string
	marks   tool.Result
	skipped bool // for its size
}

func (f *Files) search(ctx context.Context, turn *tool.Turn, in searchInput) (result tool.Result, err error) {
	if in.CaseInsensitive {
		in.Pattern = "(?i)" + in.Pattern
	}
	re, err := regexp.Compile(in.Pattern)
	if err != nil {
		return result, fmt.Errorf("%w; put a backslash before each of ( ) [ ] + * ? that is meant as text", err)
	}
	v := f.view(turn)
	top, _ := v.locate(in.Path) // walk reports it
	var batch []place
	var hits []string
	skipped := 0
	flush := func() bool {
		for _, found := range v.searchAll(batch, re, in) {
			if found.skipped {
				skipped++
			}
			if len(found.hits) > 0 && len(hits) < maxHits {
				result.Private, result.Untrusted = result.Private || found.marks.Private, result.Untrusted || found.marks.Untrusted
				result.Sources = append(result.Sources, found.marks.Sources...)
			}
			hits = append(hits, found.hits...)
		}
		batch = batch[:0]
		return len(hits) <= maxHits
	}
	err = v.walk(ctx, in.Path, true, in.Include, func(p place, entry fs.DirEntry) bool {
		if !entry.IsDir() && (!v.isRecord(p) || v.isRecord(top)) {
			batch = append(batch, p)
		}
		return len(batch) < batchSize || flush()
	})
	if !flush() {
		hits = append(hits[:maxHits], "[there are more; narrow the pattern or the path]")
	}
	result.Text = cmp.Or(strings.Join(hits, "\n"), "No line matches.")
	if skipped > 0 {
		result.Text += fmt.Sprintf("\n[%d files over %d MB were not searched]", skipped, maxFile>>20)
	}
	return result, err
}

// isRecord reports whether a place is where somora writes down what was asked and
// said. A search would find itself there, so it looks only where it is sent.
func (v *view) isRecord(p place) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(p.rel), strings.ToLower(v.opts.Vault.AgentsDir())+"/")
	top, below, _ := strings.Cut(rest, "/")
	if v.opts.Vault.Classify(p.rel).Agent != "" {
		top, _, _ = strings.Cut(below, "/")
	}
	return ok && slices.Contains([]string{"sessions", "queue.jsonl", "_traces", "_review", "status.md"}, top)
}

func (v *view) searchAll(places []place, re *regexp.Regexp, in searchInput) []finding {
	found, workers := make([]finding, len(places)), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < len(places); i += workers {
				found[i] = v.searchFile(places[i], re, in)
			}
		})
	}
	wg.Wait()
	return found
}

func (v *view) searchFile(p place, re *regexp.Regexp, in searchInput) (found finding) {
	if isMedia(p.abs) {
		return found
	}
	data, err := p.bytes()
	if err != nil {
		info, err := os.Lstat(p.abs)
		return finding{skipped: err == nil && info.Size() > maxFile}
	}
	// Judging costs more than matching, so only a file that matches is judged.
	if len(matching(textOf(data), re, 1)) == 0 {
		return found
	}
	if data, found.marks, err = v.judge(p, data); err != nil {
		return found
	}
	text := v.opts.Secrets.Hide(textOf(data))
	numbers, lines := matching(text, re, maxHits+1), strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if in.FilesOnly && len(numbers) > 0 {
		found.hits = []string{v.shown(p)}
		return found
	}
	around, next := min(max(in.Context, 0), maxContext), 0
	for _, at := range numbers {
		var hit []string
		for next = max(next, at-around); next <= min(at+around, len(lines)-1) && (next <= at || !slices.Contains(numbers, next)); next++ {
			hit = append(hit, fmt.Sprintf("%s:%d: %s", v.shown(p), next+1, excerpt(lines[next], re)))
		}
		found.hits = append(found.hits, strings.Join(hit, "\n"))
	}
	return found
}

// isMedia spares a search from reading what cannot be text.
func isMedia(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".pdf", ".mp3", ".m4a", ".wav", ".mp4", ".mov", ".zip"},
		strings.ToLower(filepath.Ext(name)))
}

// textOf returns "" for data that is not text.
func textOf(data []byte) string {
	text, _ := extract.Text(data)
	return text
}

// matching returns the indexes of the first lines that match.
func matching(text string, re *regexp.Regexp, limit int) (numbers []int) {
	if prefix, _ := re.LiteralPrefix(); !strings.Contains(text, prefix) {
		return nil
	}
	at := 0
	for line := range strings.Lines(text) {
		if re.MatchString(strings.TrimRight(line, "\r\n")) {
			if numbers = append(numbers, at); len(numbers) == limit {
				break
			}
		}
		at++
	}
	return numbers
}

// excerpt shortens a long line to the part that matches.
func excerpt(line string, re *regexp.Regexp) string {
	if line = strings.TrimRight(line, "\r"); len(line) <= maxLine {
		return line
	}
	from := 0
	if span := re.FindStringIndex(line); span != nil {
		from = min(max(span[0]-maxLine/3, 0), len(line)-maxLine)
	}
	return "…" + strings.ToValidUTF8(line[from:from+maxLine], "") + "…"
}
