package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
)

// maxChanged bounds a file that is written, since the history keeps each version.
const maxChanged = 4 << 20

var errTooLarge = fmt.Errorf("tools change files of up to %d MB, so that each change can be undone; write a smaller one", maxChanged>>20)

// An Edit returns a file's new text. It may be called more than once.
type Edit func(old string, exists bool) (string, error)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Mode    string `json:"mode,omitempty"`
}

func (f *Files) write(_ context.Context, turn *tool.Turn, in writeInput) (tool.Result, error) {
	return f.Change(turn, in.Path, func(old string, exists bool) (string, error) {
		switch in.Mode {
		case "append":
			if old != "" && !strings.HasSuffix(old, "\n") && !strings.HasPrefix(in.Content, "\n") {
				return old + withLineEnds("\n"+in.Content, old), nil
			}
			return old + withLineEnds(in.Content, old), nil
		case "create":
			if exists {
				return "", errors.New("it exists already; choose another name, or the mode overwrite")
			}
		case "", "overwrite":
		default:
			return "", errors.New("the mode must be overwrite, append or create")
		}
		return withLineEnds(in.Content, old), nil
	})
}

// Change edits or creates a file, if the turn may.
func (f *Files) Change(turn *tool.Turn, name string, edit Edit) (result tool.Result, err error) {
	v := f.view(turn)
	p, err := v.locate(name)
	switch {
	case err != nil:
	case p.area == inWorkspace:
		result, err = v.changeInWorkspace(p, edit)
	case p.area == inVault && turn.Project == "":
		result, err = v.changeInVault(p, edit)
	default:
		err = errors.New("this can only be read; write in the workspace")
	}
	return result, explain(name, err)
}

// apply runs an edit on a file that the turn may see whole.
func (v *view) apply(p place, old []byte, exists bool, edit Edit) (text string, marks tool.Result, err error) {
	if exists {
		var shown []byte
		if shown, marks, err = v.judge(p, old); err != nil {
			return "", marks, err
		}
		if string(shown) != string(old) {
			return "", marks, errors.New("it holds a key or private text that you may not see, so you cannot change it")
		}
		if !utf8.Valid(old) {
			return "", marks, errors.New("it is not UTF-8 text, so it cannot be changed; write another file")
		}
	}
	text, err = edit(string(old), exists)
	return text, tool.Result{Private: marks.Private}, err
}

func (v *view) changeInWorkspace(p place, edit Edit) (tool.Result, error) {
	lower := strings.ToLower(filepath.ToSlash(p.abs))
	if system(lower, "/etc", "/usr", "/dev", "/bin", "/sbin", "/lib") || slices.Contains(strings.Split(lower, "/"), ".git") {
		return tool.Result{}, errors.New("what is written there can run as a program, so tools leave it alone")
	}
	v.writing.Lock()
	defer v.writing.Unlock()
	old, err := p.bytes()
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, err
	}
	text, result, err := v.apply(p, old, exists, edit)
	if err != nil {
		return result, err
	}
	if max(len(old), len(text)) > maxChanged {
		return result, errTooLarge
	}
	_, wasUntrusted, _ := v.marks.of(p.abs, old) // record reports the error
	// A builder's files are the user's code, whatever it has looked up on the way.
	m := mark{Path: p.abs, Private: result.Private || v.turn.Private(), Untrusted: wasUntrusted || v.turn.Untrusted() && v.turn.Project == ""}
	m.Sum = sum(text)
	marks := []mark{m}
	for dir := filepath.Dir(p.abs); dir != p.root && vault.Holds(p.root, dir) && changed(dir) == 0; dir = filepath.Dir(dir) {
		marks = append(marks, mark{Path: dir, Private: m.Private})
	}
	if err := v.marks.record(marks...); err != nil {
		return result, err
	}
	if err := os.MkdirAll(p.root, 0o700); err != nil {
		return result, err
	}
	if err := v.opts.Vault.WriteOutside(v.turn.Run, p.root, p.inside(), old, []byte(text)); err != nil {
		return result, err
	}
	result.Text, result.Files = fmt.Sprintf("Wrote %s (%d bytes).", p.abs, len(text)), []string{p.abs}
	return result, nil
}
