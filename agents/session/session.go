// Package session keeps an agent's conversations, each an append-only file of
// [vault.SessionRow] lines in agents/NAME/sessions/.
//
// A sync service may replace a file at any time, so no offset into one is kept:
// every read starts from its end, and costs what the turns asked for cost,
// however long the file is. Malformed rows are skipped. Callers run
// one turn at a time in a session.
//
// A transcript is never rewritten. Settings, the rolling summary and whatever
// other packages keep about a session are in a second file; see [Meta].
package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/somora/somora/vault"
)

// Main is the session that every agent has.
const Main = "main"

const (
	stamp     = "20060102-150405_" // opens an id, in UTC
	extension = ".jsonl"
	maxName   = 200 // bytes, so that a file name stays under 255
)

// A Session is one conversation. Its file appears with the first row.
type Session struct {
	ID   string
	Path string // in the vault
	// Name is the shortest reference that opens it: its slug, unless a newer
	// session has the same.
	Name string

	vault *vault.Vault
	last  int64 // the newest time seen in the file
}

// Errors that are the caller's to correct.
var (
	ErrName   = errors.New("cannot name a session")
	ErrExists = errors.New("exists already")
)

// Open finds the session that ref means: Main for "" or "main", else the one
// with that id or file name, else the newest with that slug, else a new one,
// YYYYMMDD-HHMMSS_slug. Letter case is ignored, as many file systems do.
func Open(v *vault.Vault, agent, ref string) (*Session, error) {
	ref = cmp.Or(strings.TrimSuffix(ref, extension), Main)
	if len(ref) > maxName || ref[0] == '.' || strings.ContainsFunc(ref, unfit) || isMeta(ref) {
		return nil, fmt.Errorf("%.60q %w; use up to %d letters, digits, dashes and underscores", ref, ErrName, maxName)
	}
	if strings.EqualFold(ref, Main) {
		return at(v, folder(v, agent), Main, Main), nil
	}
	slug := Slug(ref)
	ids, _, err := list(v, agent, func(id string) bool {
		return strings.EqualFold(id, slug) || strings.EqualFold(id[min(len(id), len(stamp)):], slug) || strings.EqualFold(id, ref)
	})
	if err != nil {
		return nil, err
	}
	id := resolve(ids, ref)
	return at(v, folder(v, agent), id, shortest(ids, id)), nil
}

func at(v *vault.Vault, dir, id, name string) *Session {
	return &Session{ID: id, Name: name, Path: path.Join(dir, id+extension), vault: v}
}

func folder(v *vault.Vault, agent string) string { return path.Join(v.AgentsDir(), agent, "sessions") }

// list returns the ids of an agent's sessions that keep accepts, in name order,
// which for stamped ones is oldest first; and the names of all the folder's files.
func list(v *vault.Vault, agent string, keep func(id string) bool) (ids, names []string, err error) {
	dir, err := os.Open(v.Abs(folder(v, agent)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err = dir.Readdirnames(0)
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, extension); ok && id != "" && id[0] != '.' && keep(id) && !isMeta(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, names, err
}

// IsPath reports whether a vault path is that of a session.
func IsPath(file string) bool {
	return path.Ext(file) == extension && path.Base(path.Dir(file)) == "sessions"
}

// At returns the session that has a vault path.
func At(v *vault.Vault, file string) *Session {
	id := strings.TrimSuffix(path.Base(file), extension)
	return at(v, path.Dir(file), id, id)
}

func isMeta(id string) bool { return strings.EqualFold(path.Ext(id), ".meta") }

// Slug returns the part of an id that a person chose.
func Slug(id string) string {
	if stamped(id) {
		return id[len(stamp):]
	}
	return id
}

func shortest(ids []string, id string) string {
	slug := Slug(id)
	if slug != "" && !strings.EqualFold(slug, Main) && (!slices.Contains(ids, id) || resolve(ids, slug) == id) {
		return slug
	}
	return id
}

// Exists reports whether the session has a file. Main exists without one.
func (s *Session) Exists() bool {
	_, err := os.Stat(s.vault.Abs(s.Path))
	return err == nil || s.ID == Main
}

func unfit(r rune) bool {
	return unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r)
}

func resolve(ids []string, ref string) string {
	newest := ""
	for _, id := range ids {
		switch {
		case strings.EqualFold(id, ref):
			return id
		case len(id) > len(stamp) && strings.EqualFold(id[len(stamp):], ref) && stamped(id):
			newest = id
		}
	}
	if stamped(ref) {
		return ref
	}
	return cmp.Or(newest, time.Now().UTC().Format(stamp)+ref)
}

func stamped(id string) bool {
	_, err := time.Parse(stamp, id[:min(len(id), len(stamp))])
	return err == nil
}

// Append adds rows in one synced write. Each gets a time that is later than any
// this Session has read or written, so that a time names a place in the file
// even when the clock is set back.
func (s *Session) Append(rows ...vault.SessionRow) error {
	lines := make([]any, len(rows))
	for i, row := range rows {
		s.last = max(s.last+1, time.Now().UnixMilli())
		row.TS = s.last
		lines[i] = row
	}
	return s.vault.Append(s.Path, lines...)
}

// A Turn is a user message and the rows that follow it, up to the next that
// does not steer.
type Turn []vault.SessionRow

// Find returns the turn's last row of a kind.
func (t Turn) Find(kind string) (vault.SessionRow, bool) {
	for _, row := range slices.Backward(t) {
		if row.Kind == kind {
			return row, true
		}
	}
	return vault.SessionRow{}, false
}

// Private reports whether the session had seen private text by this turn.
func (t Turn) Private() bool {
	return slices.ContainsFunc(t, func(row vault.SessionRow) bool { return row.Private })
}

// Untrusted reports whether the turn had untrusted text in sight.
func (t Turn) Untrusted() bool {
	return slices.ContainsFunc(t, func(row vault.SessionRow) bool { return row.Untrusted })
}

// Sources returns the files that the turn drew on.
func (t Turn) Sources() (paths []string) {
	for _, row := range t {
		paths = append(paths, row.Sources...)
	}
	return paths
}

// Result returns what a tool_result row told the model.
func Result(row vault.SessionRow) string {
	if row.Error != "" {
		return "Error: " + row.Error
	}
	var text string
	if json.Unmarshal(row.Output, &text) != nil {
		return string(row.Output)
	}
	return text
}

// Repair closes the last turn with an error if it started and never ended.
func (s *Session) Repair() error {
	turns, err := s.Tail(1)
	if err != nil || len(turns) == 0 {
		return err
	}
	last := turns[0]
	var start vault.SessionRow // a turn that was held starts more than once
	for _, row := range last {
		if row.Kind == vault.RowTurnStart || row.Kind == vault.RowTurnEnd {
			start = row
		}
	}
	if start.Kind != vault.RowTurnStart {
		return nil
	}
	private, untrusted := last.Private(), last.Untrusted()
	return s.Append(
		vault.SessionRow{Kind: vault.RowError, Engine: start.Engine, Private: private, Untrusted: untrusted, Message: "somora stopped before this turn was finished"},
		vault.SessionRow{Kind: vault.RowTurnEnd, Engine: start.Engine, Private: private, Untrusted: untrusted, TurnID: start.TurnID, Interrupted: true},
	)
}
