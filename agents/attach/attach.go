// Package attach keeps the files that come with messages, and reads them as a
// model needs them: as a picture or as text.
//
// A file is stored once, in attachments/ in the home, under its SHA-256. Its
// type is told from its bytes and never from its name.
package attach

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// The largest files, in bytes.
const (
	MaxImage = 5 << 20
	MaxPDF   = 32 << 20
	MaxText  = 1 << 20
)

const pdf = "application/pdf"

// ErrUnfit marks a file that no model can be shown.
var ErrUnfit = errors.New("cannot be read")

// A Store is the home's attachments; its value is the home's path.
type Store string

// Path returns where a file is kept, or "" if hash is not one.
func (s Store) Path(hash string) string {
	if sum, err := hex.DecodeString(hash); err != nil || len(sum) != sha256.Size {
		return ""
	}
	return filepath.Join(string(s), "attachments", strings.ToLower(hash))
}

// Put checks a file and keeps it.
func (s Store) Put(name string, data []byte) (vault.Attachment, error) {
	mime, err := Kind(name, data)
	if err != nil {
		return vault.Attachment{}, err
	}
	file := vault.Attachment{Hash: vault.Hash(data), Name: name, MIME: mime, Size: int64(len(data))}
	if s.touch(file.Hash) == nil {
		return file, nil
	}
	return file, vault.WriteRecord(s.Path(file.Hash), data, 0o600)
}

// Images returns the pictures among files, as far as they are still kept.
func (s Store) Images(files []vault.Attachment) (images []engine.Image) {
	for _, file := range files {
		if !isImage(file.MIME) {
			continue
		}
		if data, err := os.ReadFile(s.Path(file.Hash)); err == nil {
			images = append(images, engine.Image{MIME: file.MIME, Data: data})
		}
	}
	return images
}

// ReadFile reads as much of a file as it takes to tell that it is too large.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, MaxPDF+1))
}

// Content is a file as a model is shown it.
type Content struct {
	Text  string
	Image *engine.Image
}

// Open reads a picture, a PDF or text.
func Open(ctx context.Context, name string, data []byte) (Content, error) {
	if image, err := tool.NewImage(ctx, data); err == nil {
		return Content{Image: &engine.Image{MIME: image.MIME, Data: image.Data}}, nil
	} else if !errors.Is(err, tool.ErrNoImage) {
		return Content{}, fmt.Errorf("%s %w: %w", name, ErrUnfit, err)
	}
	mime, err := Kind(name, data)
	switch {
	case err != nil:
		return Content{}, err
	case mime != pdf:
		text, err := extract.Text(data)
		return Content{Text: text}, err
	}
	pages, err := extract.PDF(ctx, data)
	if err != nil {
		return Content{}, fmt.Errorf("%s %w: %w", name, ErrUnfit, err)
	}
	return Content{Text: extract.Paged(pages)}, nil
}

func isImage(mime string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime)
}

// Kind returns the media type of a file that a model can be shown.
func Kind(name string, data []byte) (string, error) {
	mime, limit := http.DetectContentType(data), MaxText
	switch {
	case isImage(mime):
		limit = MaxImage
	case mime == pdf:
		limit = MaxPDF
	default:
		mime = "text/plain"
		if _, err := extract.Text(data); err != nil || len(data) == 0 {
			return "", fmt.Errorf("%s %w: it is not text, a PDF, or a PNG, JPEG, GIF or WebP image; save it as one of these", name, ErrUnfit)
		}
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s %w: the limit for %s is %d MB; send a smaller file", name, ErrUnfit, mime, limit>>20)
	}
	return mime, nil
}
