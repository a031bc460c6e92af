package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault/note"
)

type patchInput struct {
	Path string `json:"path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all,omitempty"`
}

func (f *Files) patch(_ context.Context, turn *tool.Turn, in patchInput) (tool.Result, error) {
	return f.Change(turn, in.Path, func(text string, exists bool) (string, error) {
		if !exists {
			return "", fs.ErrNotExist
		}
		return Patch(text, in.Old, in.New, in.All)
	})
}

// withLineEnds gives a model's text the line ends of a file.
func withLineEnds(text, file string) string {
	if crlf := strings.Count(file, "\r\n"); crlf == 0 || 2*crlf < strings.Count(file, "\n") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// Patch replaces the one occurrence of old in text, or all of them. If there is
// none, one run of whole lines may differ from old in its blanks.
func Patch(text, old, replacement string, all bool) (string, error) {
	if strings.TrimSpace(old) == "" {
		return "", errors.New("old_string is empty; give the text to replace")
	}
	if like := withLineEnds(old, text); strings.Contains(text, like) || !strings.Contains(text, old) {
		old = like
	}
	replacement = withLineEnds(replacement, text)
	switch n := strings.Count(text, old); {
	case n == 0:
		return patchLoosely(text, old, replacement)
	case !all && strings.Index(text, old) != strings.LastIndex(text, old):
		return "", fmt.Errorf("old_string occurs %d times; add the lines around it, or set replace_all", max(n, 2))
	case len(text)+n*(len(replacement)-len(old)) > maxChanged:
		return "", errTooLarge
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func patchLoosely(text, old, replacement string) (string, error) {
	squeeze := func(lines []string) (out []string) {
		for _, line := range lines {
			out = append(out, note.OneLine(line))
		}
		return out
	}
	lines, wanted := slices.Collect(strings.Lines(text)), slices.Collect(strings.Lines(strings.Trim(old, "\r\n")))
	have, want := squeeze(lines), squeeze(wanted)
	hay, needle := "\n"+strings.Join(have, "\n")+"\n", "\n"+strings.Join(want, "\n")+"\n"
	found := strings.Index(hay, needle)
	if found < 0 {
		return "", errors.New("old_string is not in it; read it again and copy the text exactly, without line numbers")
	} else if strings.Contains(hay[found+1:], needle) {
		return "", errors.New("old_string fits several places apart from its blanks; copy it exactly, with the lines around it")
	}
	// Each line gets the indentation that the file has where the model wrote its own.
	at, indents := strings.Count(hay[:found], "\n"), map[string]string{}
	indent := func(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
	for i, line := range slices.Backward(wanted) {
		if want[i] != "" {
			indents[indent(line)] = indent(lines[at+i])
		}
	}
	var out strings.Builder
	for line := range strings.Lines(strings.Trim(replacement, "\r\n")) {
		for n := len(indent(line)); n >= 0 && strings.TrimSpace(line) != ""; n-- {
			if theirs, ok := indents[line[:n]]; ok {
				line = theirs + line[n:]
				break
			}
		}
		out.WriteString(line)
	}
	if last := lines[at+len(want)-1]; out.Len() > 0 {
		out.WriteString(last[len(strings.TrimRight(last, "\r\n")):])
	}
	return strings.Join(lines[:at], "") + out.String() + strings.Join(lines[at+len(want):], ""), nil
}
