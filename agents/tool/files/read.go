package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

const maxFile = 32 << 20

var errFolder = errors.New("this is a folder; use file_list")

// inside returns a place's name within its root.
func (p place) inside() string {
	rel, _ := vault.Under(p.root, p.abs)
	return filepath.Clean(rel)
}

// bytes reads a place through its root, so that no link can lead out of that.
func (p place) bytes() ([]byte, error) {
	// Opening a pipe or a device could block for ever.
	info, err := os.Lstat(p.abs)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not a regular file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is larger than %d MB", maxFile>>20)
	}
	file, err := os.OpenInRoot(p.root, p.inside())
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it has shrunk
	}
	return data[:n], err
}

// explain names the path as the model gave it.
func explain(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: no such file or folder; file_list shows what there is", name)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Load returns the bytes of a file that the turn may read, and a result that
// holds only their marks.
func (f *Files) Load(turn *tool.Turn, name string) (data []byte, marks tool.Result, err error) {
	v := f.view(turn)
	p, err := v.locate(name)
	if err == nil && !turn.Local && p.area == inVault && f.opts.LocalOnly.Covers(p.rel, nil) {
		err = tool.ErrPrivate // whether or not it exists
	}
	if err == nil {
		data, err = p.bytes()
	}
	if err == nil {
		data, marks, err = v.judge(p, data)
	}
	return data, marks, explain(name, err)
}

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line"`
	Limit  int    `json:"limit,omitempty" jsonschema:"lines"`
	Column int    `json:"column,omitempty"`
}

func (f *Files) read(ctx context.Context, turn *tool.Turn, in readInput) (tool.Result, error) {
	data, result, err := f.Load(turn, in.Path)
	if err != nil {
		return result, err
	}
	var text string
	switch image, bad := tool.NewImage(ctx, data); {
	case !errors.Is(bad, tool.ErrNoImage) && !turn.Vision:
		return tool.Result{}, explain(in.Path, errors.New("this model cannot see images; use analyze_file if you have it"))
	case bad == nil:
		result.Text, result.Images = "The image is attached.", []tool.Image{image}
		return result, nil
	case !errors.Is(bad, tool.ErrNoImage):
		return tool.Result{}, explain(in.Path, bad)
	case http.DetectContentType(data) == "application/pdf":
		var pages []string
		pages, err = extract.PDF(ctx, data)
		for i := range pages {
			pages[i] = fmt.Sprintf("[page %d]\n%s", i+1, pages[i])
		}
		text = strings.Join(pages, "\n")
	default:
		text, err = extract.Text(data)
	}
	if err == nil {
		result.Text, err = tool.Page{Line: in.Offset, Column: in.Column, Lines: in.Limit, Numbered: true}.Of(turn, f.opts.Secrets.Hide(text))
	}
	return result, explain(in.Path, err)
}
