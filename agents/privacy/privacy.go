// Package privacy judges whether a file is private or untrusted as it is on
// disk just now, which the index may not know yet, and whether a text was copied
// from a private note. When in doubt, it is private.
package privacy

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// maxTurns of a session are read; its summary speaks for those before.
const maxTurns = 100

// maxKnown bounds what a Judge remembers, since it hears of no deletion.
const maxKnown = 20_000

// A Judge is safe for concurrent use. It reads a file again only when that has changed.
type Judge struct {
	Index Index // without it, no text is found to be [Judge.Repeated]

	vault     *vault.Vault
	localOnly recall.LocalOnly
	known     sync.Map // of facts, by path
	learned   atomic.Int64
	copies    copies
}

type facts struct {
	stamp   uint64
	private bool
	gone    bool
	sources []string // of a session
	// untrusted says that it holds text from outside; a session does from the time since.
	untrusted bool
	since     int64
}

// New returns a judge.
func New(v *vault.Vault, localOnly recall.LocalOnly) *Judge {
	return &Judge{vault: v, localOnly: localOnly, copies: copies{seed: maphash.MakeSeed()}}
}

// Text judges a note that has, or had, a path.
func (j *Judge) Text(path string, data []byte) bool {
	return j.localOnly.Covers(path, note.Parse(data))
}

// Parse returns the note in a file, or nil if it is of a kind that has no tags or properties.
func Parse(file string, data []byte) *note.Note {
	if links.IsCanvas(file) {
		n, _ := extract.Canvas(data)
		return n
	}
	if !vault.IsMarkdown(file) {
		return nil
	}
	if text, err := extract.Text(data); err == nil {
		data = []byte(text)
	}
	return note.Parse(data)
}

// Copy reports whether data is a copy of a file in a private folder. An upload
// has lost its path, and nothing in its bytes says so.
func (j *Judge) Copy(data []byte) bool {
	if len(j.localOnly.Folders) == 0 {
		return false
	}
	listing, err := j.vault.Scan()
	return err != nil || slices.ContainsFunc(listing.Files, func(f vault.File) bool {
		if f.Size != int64(len(data)) || !j.localOnly.Covers(f.Path, nil) {
			return false
		}
		original, err := j.vault.Read(f.Path)
		return err != nil || bytes.Equal(original, data)
	})
}

// File judges a vault path. For a session it says whether messages that bear no
// private mark drew on a note that has been made private since, also by way of
// further sessions.
func (j *Judge) File(path string) bool { return j.Any([]string{path}) }

// Any reports whether [Judge.File] holds for one of some paths.
func (j *Judge) Any(paths []string) bool { return j.Batch()(paths) }

// Batch returns [Judge.Any] for many calls in a row, which look at each file once.
func (j *Judge) Batch() func(paths []string) bool {
	looked, moved := map[string]facts{}, sync.OnceValue(j.privateNames)
	return func(paths []string) bool {
		seen := map[string]bool{}
		for open := slices.Clone(paths); len(open) > 0; open = open[1:] {
			file := open[0]
			if seen[file] {
				continue
			}
			found, known := looked[file]
			if !known {
				found = j.look(file)
			}
			seen[file], looked[file] = true, found
			// One way to make a note private is to move it, which leaves its old path in sessions.
			if found.private || found.gone && !vault.Within(file, j.vault.AgentsDir()) && moved()[path.Base(file)] {
				return true
			}
			open = append(open, found.sources...)
		}
		return false
	}
}

// privateFiles lists the private folders, which the index may leave out.
func (j *Judge) privateFiles() (files []vault.File, err error) {
	for _, folder := range j.localOnly.Folders {
		listing, err := j.vault.Scan(path.Clean("/" + strings.ReplaceAll(folder, `\`, "/"))[1:])
		if err != nil {
			return nil, err
		}
		files = append(files, listing.Files...)
	}
	return files, nil
}

func (j *Judge) privateNames() map[string]bool {
	names := map[string]bool{}
	files, _ := j.privateFiles() // without the vault, no turn gets further
	for _, file := range files {
		names[path.Base(file.Path)] = true
	}
	return names
}

// Untrusted reports whether a hit is from a web clipping, or from a session that
// had untrusted text in sight by then.
func (j *Judge) Untrusted(hit recall.Hit) bool {
	found := j.look(hit.Path)
	return found.untrusted && hit.Time/1000 >= found.since/1000 // hits tell only the second
}

func (j *Judge) look(path string) facts {
	info, err := os.Stat(j.vault.Abs(path))
	if gone := errors.Is(err, fs.ErrNotExist); gone || !vault.IsMarkdown(path) && !links.IsCanvas(path) && !session.IsPath(path) {
		return facts{private: j.localOnly.Covers(path, nil), gone: gone}
	}
	if err != nil {
		return facts{private: true}
	}
	found := facts{stamp: vault.Describe(path, info).Stamp}
	if known, ok := j.known.Load(path); ok && known.(facts).stamp == found.stamp {
		return known.(facts)
	}
	if session.IsPath(path) {
		err = found.read(session.At(j.vault, path))
	} else {
		var data []byte
		data, err = j.vault.Read(path)
		found.private, found.untrusted = j.localOnly.Covers(path, Parse(path, data)), inbox.Clipped(path, data)
	}
	if err != nil {
		return facts{private: true}
	}
	if j.learned.Add(1)%maxKnown == 0 {
		j.known.Clear()
	}
	j.known.Store(path, found)
	return found
}

func (f *facts) read(s *session.Session) error {
	meta, err := s.Meta()
	if err != nil {
		return err
	}
	summary := meta.Compaction()
	turns, err := s.Since(summary.ThroughTS, maxTurns)
	f.sources, f.untrusted = summary.Sources, summary.Untrusted
	for _, turn := range turns {
		if !turn.Private() {
			f.sources = append(f.sources, turn.Sources()...)
		}
		if !f.untrusted && turn.Untrusted() {
			f.untrusted, f.since = true, turn[0].TS
		}
	}
	slices.Sort(f.sources)
	f.sources = slices.Compact(f.sources)
	return err
}
