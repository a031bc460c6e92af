package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
)

// The keys of [Meta] that the turn uses. Other packages add their own.
const (
	KeyModel       = "modelOverride"
	KeyThinking    = "thinkingOverride"
	KeySampling    = "samplingOverride"
	KeyTodos       = "todos"
	KeyCompactions = "compactions"
	KeyArchived    = "archived"
)

// foldBytes of outdated values make a meta file worth rewriting.
const foldBytes = 32 << 10

// metaWrites keeps a row from being appended to a file that is being folded.
var metaWrites sync.Mutex

// Meta is what is known about a session beside its transcript.
//
// Each line of <id>.meta.jsonl is an object that sets some keys; the last value
// of a key counts, and null removes it. So writers never lose each other's
// keys. An <id>.meta.json, as earlier somoras wrote, counts as the first line.
type Meta map[string]json.RawMessage

// Value decodes one key. It is zero if the key is missing or of another type.
func Value[T any](m Meta, key string) T {
	var value, zero T
	if json.Unmarshal(m[key], &value) != nil {
		return zero
	}
	return value
}

// A Compaction is a summary that stands in for the turns up to a time.
type Compaction struct {
	TS        int64  `json:"ts"`
	ThroughTS int64  `json:"throughTs"`
	Summary   string `json:"summary"`
	ByEngine  string `json:"byEngine,omitempty"`
	ByModel   string `json:"byModel,omitempty"`

	// What the summarised turns had seen, the summary has seen.
	Private   bool     `json:"private,omitempty"`
	Untrusted bool     `json:"untrusted,omitempty"`
	Sources   []string `json:"sources,omitempty"`
}

// Compaction returns the current summary; it is zero if there is none.
func (m Meta) Compaction() Compaction {
	if all := Value[[]Compaction](m, KeyCompactions); len(all) > 0 {
		return all[len(all)-1]
	}
	return Compaction{}
}

// A Todo is one item of a session's checklist.
type Todo struct {
	Content  string `json:"content" jsonschema:"what to do, in a few words"`
	Status   string `json:"status" jsonschema:"pending, in_progress or completed"`
	Priority string `json:"priority,omitempty" jsonschema:"high, medium or low"`
}

func (s *Session) metaPath() string {
	return strings.TrimSuffix(s.Path, extension) + ".meta" + extension
}

func (s *Session) oldMetaPath() string { return strings.TrimSuffix(s.metaPath(), "l") }

// Meta reads the session's settings and state.
func (s *Session) Meta() (Meta, error) {
	old, err := s.optional(s.oldMetaPath())
	if err != nil {
		return nil, err
	}
	lines, err := s.optional(s.metaPath())
	if err != nil {
		return nil, err
	}
	var first Meta
	_ = json.Unmarshal(bytes.TrimPrefix(old, []byte("\ufeff")), &first) // skipped if malformed, like any row
	meta := Meta{}
	maps.Copy(meta, first)
	maps.Copy(meta, fold(lines))
	maps.DeleteFunc(meta, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return meta, nil
}

func (s *Session) optional(path string) ([]byte, error) {
	data, err := s.vault.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return data, nil
}

func fold(lines []byte) Meta {
	meta := Meta{}
	for _, row := range vault.Rows[Meta](bytes.NewReader(lines)) {
		maps.Copy(meta, row)
	}
	return meta
}

// Set changes some keys at once, and removes those whose value is nil. It may
// be called while a turn runs.
func (s *Session) Set(values map[string]any) error {
	// Only a transcript holds the session's id in place.
	if err := s.touch(); err != nil {
		return err
	}
	metaWrites.Lock()
	defer metaWrites.Unlock()
	if err := s.vault.Append(s.metaPath(), values); err != nil {
		return err
	}
	return s.vault.Edit(vault.Run{}, s.metaPath(), func(lines []byte) ([]byte, error) {
		line, err := json.Marshal(fold(lines))
		if len(lines)-len(line) < foldBytes {
			return lines, err
		}
		return append(line, '\n'), err
	})
}

func (s *Session) touch() error {
	if s.Exists() {
		return nil
	}
	if err := s.vault.Create(vault.Run{}, s.Path, nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
