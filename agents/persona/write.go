package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/somora/somora/vault"
)

// Errors that are the caller's to correct.
var (
	ErrInvalid = errors.New("not saved")
	ErrExists  = errors.New("exists already")
	ErrStale   = errors.New("has changed since it was read; load it again and repeat the edit")
)

// Files are the names of an agent's own files.
var Files = []string{RulesFile, SoulFile, UserFile, SettingsFile}

// A File is one of [Files] with its bytes as they are on disk.
type File struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Content string `json:"content"`
	Hash    string `json:"hash"` // a missing file has that of an empty one
}

// File reads one of [Files], named in any letter case.
func (f *Folder) File(name string) (File, error) {
	at := slices.IndexFunc(Files, func(file string) bool { return strings.EqualFold(file, name) })
	if at < 0 {
		return File{}, fmt.Errorf("an agent has no file %.60q, only %s: %w", name, strings.Join(Files, ", "), fs.ErrNotExist)
	}
	data, err := f.bytes(Files[at])
	return File{Name: Files[at], Path: f.path(Files[at]), Content: string(data), Hash: vault.Hash(data)}, err
}

// Save replaces a file, if it still has the hash that its editor began with.
func (f *Folder) Save(run vault.Run, name, content, baseHash string) (File, error) {
	file, err := f.File(name)
	if err != nil {
		return file, err
	}
	if file.Hash != baseHash {
		return file, fmt.Errorf("%s %w", file.Path, ErrStale)
	}
	if err := f.write(run, map[string]string{file.Name: content}, map[string]string{file.Name: baseHash}); err != nil {
		return file, err
	}
	file.Content, file.Hash = content, vault.Hash([]byte(content))
	return file, nil
}

// write saves new texts, unless one would break the agent or change its kind.
func (f *Folder) write(run vault.Run, draft, hashes map[string]string) error {
	next := load(f.vault, f.Name, f.others, draft)
	for _, problem := range next.Problems {
		for name := range draft {
			if problem.Broken && problem.Path == f.path(name) {
				return fmt.Errorf("%w: %w", ErrInvalid, &problem)
			}
		}
	}
	if len(f.entries) > 0 && f.Err() == nil && next.Kind != f.Kind {
		return fmt.Errorf("%w: the kind of an agent is fixed; create another agent", ErrInvalid)
	}
	// AGENTS.md comes last, because it makes the folder an agent.
	for _, name := range slices.Backward(Files) {
		text, ok := draft[name]
		if !ok {
			continue
		}
		err := f.vault.Edit(run, f.path(name), func(old []byte) ([]byte, error) {
			if vault.Hash(old) != hashes[name] {
				return nil, ErrStale
			}
			return []byte(text), nil
		})
		if errors.Is(err, fs.ErrNotExist) {
			err = f.vault.Create(run, f.path(name), []byte(text))
		}
		if err != nil {
			return fmt.Errorf("%s %w", f.path(name), err)
		}
	}
	_, err := f.vault.Scan(f.vault.AgentsDir())
	return err
}

// A Change edits an agent. It touches only the lines of the keys that it names.
type Change struct {
	// Prompt replaces the text of AGENTS.md below its properties.
	Prompt *string `json:"prompt,omitempty"`
	// Set gives top-level keys new values, and removes those that are nil: the
	// identity (description, icon, color, role) and any setting.
	Set map[string]any `json:"set,omitempty"`
}

// Edit applies a change. A key stays in the file where it is set; a new setting
// goes to agent.yaml.
func (f *Folder) Edit(run vault.Run, change Change) error {
	draft, hashes := map[string]string{}, map[string]string{}
	edit := func(name string, apply func(string) (string, error)) error {
		file, err := f.File(name)
		if err != nil {
			return err
		}
		old, drafted := draft[name]
		if !drafted {
			old = file.Content
		}
		text, err := apply(old)
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrInvalid, file.Path, err)
		}
		if text != old {
			draft[name], hashes[name] = text, file.Hash
		}
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(change.Set)) {
		home, err := f.home(key)
		if err != nil {
			return err
		}
		for _, name := range []string{RulesFile, SoulFile, SettingsFile} {
			value := change.Set[key]
			if name != home {
				value = nil // so that no second place contradicts the first
			}
			if err := edit(name, func(text string) (string, error) { return setKey(text, name != SettingsFile, key, value) }); err != nil {
				return err
			}
		}
	}
	if change.Prompt != nil {
		if err := edit(RulesFile, func(text string) (string, error) { return setBody(text, *change.Prompt), nil }); err != nil {
			return err
		}
	}
	return f.write(run, draft, hashes)
}

// home returns the file in which a key belongs.
func (f *Folder) home(name string) (string, error) {
	key := strings.ToLower(name)
	switch {
	case slices.Contains([]string{"description", "icon", "color", "role"}, key):
		return RulesFile, nil
	case slices.Contains(groups, key) || f.isOthers(key):
		return cmp.Or(f.places[key].file, SettingsFile), nil
	}
	return "", fmt.Errorf("%w: an agent has no setting %.60q; docs/agents.md lists them", ErrInvalid, name)
}

// CheckName returns nil if an agent could have this name.
func CheckName(name string) error {
	unfit := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	switch {
	case name == "" || len(name) > 64 || strings.ContainsFunc(name, unfit) || strings.Trim(name, "_-.") != name:
		return fmt.Errorf("%w: %.70q cannot name an agent; use up to 64 letters and digits, with dashes, dots or underscores between them", ErrInvalid, name)
	case strings.EqualFold(name, Reserved) || strings.EqualFold(name, "somora"):
		return fmt.Errorf("%w: @%s has a meaning of its own; choose another name", ErrInvalid, name)
	}
	return nil
}

// Create makes a new agent.
func Create(v *vault.Vault, run vault.Run, name string, others []string, change Change) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if change.Prompt == nil || strings.TrimSpace(*change.Prompt) == "" {
		return fmt.Errorf("%w: a new agent needs a prompt that says what it does", ErrInvalid)
	}
	entries, _ := os.ReadDir(v.Abs(v.AgentsDir())) // if it cannot be read, the write says why
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) && (entry.Name() != name || holdsFiles(v.Abs(path.Join(v.AgentsDir(), name)))) {
			return fmt.Errorf("%s %w; edit it, or choose another name", path.Join(v.AgentsDir(), entry.Name()), ErrExists)
		}
	}
	f := load(v, name, others, map[string]string{})
	f.entries = nil
	if err := f.Edit(run, change); err != nil {
		return err
	}
	return MakeFolders(v, name)
}

func holdsFiles(dir string) bool {
	found := errors.New("found")
	return fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return found
		}
		return nil
	}) != nil
}

// MakeFolders gives an agent the folders that the user reaches it through.
func MakeFolders(v *vault.Vault, name string) error {
	for _, folder := range []string{"inbox", "outbox", "routines", "memory", "sessions"} {
		if err := v.MkdirAll(path.Join(v.AgentsDir(), name, folder)); err != nil {
			return err
		}
	}
	return nil
}

// Delete moves an agent's whole folder to .trash in the agents folder, and
// returns its new path.
func Delete(v *vault.Vault, run vault.Run, name string) (string, error) {
	trash := path.Join(v.AgentsDir(), ".trash", name+time.Now().Format("-20060102-150405.000"))
	if err := v.Move(run, path.Join(v.AgentsDir(), name), trash); err != nil {
		return "", err
	}
	_, err := v.Scan(v.AgentsDir())
	return trash, err
}
