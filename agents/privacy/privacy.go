// Package privacy judges whether a file is private as it is on disk just now,
// which the index may not know yet. When in doubt, it is.
package privacy

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// maxTurns of a session are read; its summary speaks for those before.
const maxTurns = 100

// A Judge is safe for concurrent use. It reads a file again only when that has changed.
type Judge struct {
	vault     *vault.Vault
	localOnly recall.LocalOnly
	known     sync.Map // of facts, by path
}

type facts struct {
	stamp   uint64
	private bool
	sources []string // of a session
}

// New returns a judge.
func New(v *vault.Vault, localOnly recall.LocalOnly) *Judge {
	return &Judge{vault: v, localOnly: localOnly}
}

// Text judges a note that has, or had, a path.
func (j *Judge) Text(path string, data []byte) bool {
	return j.localOnly.Covers(path, note.Parse(data))
}

// File judges a vault path. For a session it says whether messages that bear no
// private mark drew on a note that has been made private since, also by way of
// further sessions.
func (j *Judge) File(path string) bool { return j.Any([]string{path}) }

// Any reports whether [Judge.File] holds for one of some paths.
func (j *Judge) Any(paths []string) bool {
	seen := map[string]bool{}
	for open := slices.Clone(paths); len(open) > 0; open = open[1:] {
		if path := open[0]; !seen[path] {
			seen[path] = true
			found := j.look(path)
			if found.private {
				return true
			}
			open = append(open, found.sources...)
		}
	}
	return false
}

func (j *Judge) look(path string) facts {
	info, err := os.Stat(j.vault.Abs(path))
	if !vault.IsMarkdown(path) && !session.IsPath(path) || errors.Is(err, fs.ErrNotExist) {
		return facts{private: j.localOnly.Covers(path, nil)}
	}
	if err != nil {
		return facts{private: true}
	}
	found := facts{stamp: vault.Describe(path, info).Stamp}
	if known, ok := j.known.Load(path); ok && known.(facts).stamp == found.stamp {
		return known.(facts)
	}
	if session.IsPath(path) {
		found.sources, err = sources(session.At(j.vault, path))
	} else {
		var data []byte
		data, err = j.vault.Read(path)
		found.private = j.Text(path, data)
	}
	if err != nil {
		return facts{private: true}
	}
	j.known.Store(path, found)
	return found
}

func sources(s *session.Session) ([]string, error) {
	meta, err := s.Meta()
	if err != nil {
		return nil, err
	}
	summary := meta.Compaction()
	turns, err := s.Since(summary.ThroughTS, maxTurns)
	paths := summary.Sources
	for _, turn := range turns {
		if !turn.Private() {
			paths = append(paths, turn.Sources()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
