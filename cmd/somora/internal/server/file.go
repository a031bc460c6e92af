package server

import (
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/vault/extract"
)

// maxShown is how much text a viewer is sent. A download is whole.
const maxShown = 512 << 10

func (s *server) fileRoutes(m mux) {
	m.json("GET /agents/{agent}/file", s.showFile)
	m.raw("GET /agents/{agent}/file/raw", 0, s.rawFile)
}

// A File is one that an agent's file tools may read.
type File struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	Kind string `json:"kind"` // "text", "image" or "other"
	Text string `json:"text,omitempty"`
	Cut  bool   `json:"cut,omitempty"` // Text is only its beginning
}

func (s *server) readFile(r *http.Request) (name string, data []byte, err error) {
	agent, err := s.agent(r.PathValue("agent"))
	if err != nil {
		return "", nil, err
	}
	turn, err := s.Team.Rights(r.Context(), agent, r.FormValue("session"))
	if err != nil {
		return "", nil, err
	}
	if data, err = s.Files.Show(turn, r.FormValue("path")); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; ") // the remedy is meant for a model
		return "", nil, errorf(http.StatusNotFound, "%s. Only what %s may read is shown.", cause, agent)
	}
	return filepath.Base(r.FormValue("path")), data, nil
}

// picture returns the type of an image that cannot hold script, or "".
func picture(data []byte) string {
	if kind := http.DetectContentType(data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return kind
	}
	return ""
}

func (s *server) showFile(r *http.Request) (any, error) {
	name, data, err := s.readFile(r)
	if err != nil {
		return nil, err
	}
	file := File{Name: name, Size: len(data), Kind: "other"}
	if picture(data) != "" {
		file.Kind = "image"
	} else if text, err := extract.Text(data); err == nil && http.DetectContentType(data) != "application/pdf" {
		file.Kind, file.Text, file.Cut = "text", strings.ToValidUTF8(text[:min(len(text), maxShown)], ""), len(text) > maxShown
	}
	return file, nil
}

// rawFile lets a browser show a picture, and only save anything else.
func (s *server) rawFile(w http.ResponseWriter, r *http.Request) {
	name, data, err := s.readFile(r)
	if err != nil {
		Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if kind := picture(data); kind != "" {
		w.Header().Set("Content-Type", kind)
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(data) //nolint:gosec // never served as a page; fails only when the caller has gone
}
