package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/vault"
)

// Question describes a call that waits for permission. It leaves none of the
// input out, and spells out any character that would not show.
func Question(page termtext.Page, e event.Event) string {
	lines := []string{page.Item(termtext.Bold+termtext.Yellow, "? ", e.Tool+" needs your permission: "+e.Text)}
	var input map[string]any
	decoder := json.NewDecoder(bytes.NewReader(e.Input))
	if decoder.UseNumber(); decoder.Decode(&input) != nil {
		input = map[string]any{"input": string(e.Input)}
	}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		value, ok := input[key].(string)
		if !ok {
			encoded, _ := json.Marshal(input[key]) // it came from JSON
			value = string(encoded)
		}
		if termtext.Clean(value) != value {
			value = strconv.Quote(value)
		}
		lines = append(lines, page.Item(termtext.Plain, "  "+termtext.OneLine(key)+": ", value))
	}
	return strings.Join(lines, "\n")
}

// Consent reads the answer to a [Question]; ok is false for any other text.
func Consent(line string) (allow, ok bool) {
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "y", "yes":
		return true, true
	case "n", "no":
		return false, true
	}
	return false, false
}

// Fallback says that another model has stepped in.
func Fallback(e event.Event) string {
	return fmt.Sprintf("%s answers instead of %s: %s", e.Model, e.Requested, termtext.Page{Width: 160}.Line(termtext.Plain, e.Text))
}

// Upload sends a file, for a later message.
func Upload(ctx context.Context, c *client.Client, path string) (vault.Attachment, error) {
	file, err := os.Open(path)
	if err != nil {
		return vault.Attachment{}, fmt.Errorf("cannot attach: %w", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	return UploadFrom(ctx, c, filepath.Base(path), file)
}

// UploadFrom is [Upload] for what is no file.
func UploadFrom(ctx context.Context, c *client.Client, name string, from io.Reader) (file vault.Attachment, err error) {
	data, err := io.ReadAll(io.LimitReader(from, attach.MaxPDF+1))
	if err == nil && len(data) > attach.MaxPDF {
		err = fmt.Errorf("%s is over %d MB", name, attach.MaxPDF>>20)
	}
	if err == nil {
		file, err = c.Attach(ctx, name, data)
	}
	if err != nil {
		return file, fmt.Errorf("cannot attach: %w", err)
	}
	return file, nil
}

// typedPath reads a path as people type it, or as a terminal writes a dropped file.
func typedPath(arg string) string {
	if _, err := os.Stat(arg); err == nil {
		return arg
	}
	if arg = strings.Trim(arg, `"'`); filepath.Separator == '/' {
		arg = strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")", `\'`, "'", `\&`, "&").Replace(arg)
	}
	return vault.ExpandTilde(arg)
}
