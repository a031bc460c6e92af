// Package session keeps an agent's conversations, each an append-only file of
// [vault.SessionRow] lines in agents/NAME/sessions/.
//
// A sync service may replace a file at any time, so nothing about one is kept
// in memory: every read starts from its end, and costs what the turns asked
// for cost, however long the file is. Malformed rows are skipped. Callers run
// one turn at a time in a session.
package session

import (
	"cmp"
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

	vault *vault.Vault
}

// Open finds the session that ref means: Main for "" or "main", else the one
// with that id or file name, else the newest with that slug, else a new one,
// YYYYMMDD-HHMMSS_slug. Letter case is ignored, as many file systems do.
func Open(v *vault.Vault, agent, ref string) (*Session, error) {
	ref = cmp.Or(strings.TrimSuffix(ref, extension), Main)
	if len(ref) > maxName || ref[0] == '.' || strings.ContainsFunc(ref, unfit) {
		return nil, fmt.Errorf("%.60q cannot name a session; use up to %d letters, digits, dashes and underscores", ref, maxName)
	}
	dir := path.Join(v.AgentsDir(), agent, "sessions")
	id := Main
	if !strings.EqualFold(ref, Main) {
		entries, err := os.ReadDir(v.Abs(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		id = resolve(entries, ref)
	}
	return &Session{ID: id, Path: path.Join(dir, id+extension), vault: v}, nil
}

func unfit(r rune) bool {
	return unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r)
}

// resolve takes entries in name order, which for ids is oldest first.
func resolve(entries []fs.DirEntry, ref string) string {
	newest := ""
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), extension)
		switch {
		case !ok:
		case strings.EqualFold(id, ref):
			return id
		case stamped(id) && strings.EqualFold(id[len(stamp):], ref):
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

// Append adds rows, stamped with the time, in one synced write.
func (s *Session) Append(rows ...vault.SessionRow) error {
	lines := make([]any, len(rows))
	for i, row := range rows {
		row.TS = time.Now().UnixMilli()
		lines[i] = row
	}
	return s.vault.Append(s.Path, lines...)
}

// A Turn is a user message and the rows that follow it, up to the next.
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

// Repair closes the last turn with an error if it started and never ended.
func (s *Session) Repair() error {
	turns, err := s.Tail(1)
	if err != nil || len(turns) == 0 {
		return err
	}
	last := turns[0]
	start, started := last.Find(vault.RowTurnStart)
	if _, ended := last.Find(vault.RowTurnEnd); ended || !started {
		return nil
	}
	private := last.Private()
	return s.Append(
		vault.SessionRow{Kind: vault.RowError, Engine: start.Engine, Private: private, Message: "somora stopped before this turn was finished"},
		vault.SessionRow{Kind: vault.RowTurnEnd, Engine: start.Engine, Private: private, TurnID: start.TurnID, Interrupted: true},
	)
}
