package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const previewRunes = 120

// Info describes a session in a list.
type Info struct {
	ID       string `json:"id"`
	Name     string `json:"name"` // the shortest reference to it
	Slug     string `json:"slug"`
	Updated  int64  `json:"updatedAt,omitempty"` // epoch milliseconds
	Bytes    int64  `json:"bytes"`
	Archived bool   `json:"archived,omitempty"`
	Model    string `json:"modelOverride,omitempty"`
	Preview  string `json:"preview,omitempty"` // the start of the last question

	Private   bool     `json:"private,omitempty"`
	Untrusted bool     `json:"untrusted,omitempty"`
	Sources   []string `json:"-"` // that the last turn drew on
}

// A Lister describes sessions, and reads again only those whose files have
// changed. Its zero value is ready for concurrent use.
type Lister struct {
	known sync.Map // of listed, by path
}

type listed struct {
	stamps [3]uint64
	info   Info
}

// List describes an agent's sessions: Main, then the most recently used.
func (l *Lister) List(v *vault.Vault, agent string) ([]Info, error) {
	ids, names, err := list(v, agent, func(id string) bool { return id != Main })
	if err != nil {
		return nil, err
	}
	ids = append([]string{Main}, ids...)
	bySlug, present := map[string][]string{}, make(map[string]bool, len(names))
	for _, id := range ids {
		slug := strings.ToLower(Slug(id))
		bySlug[slug] = append(bySlug[slug], id)
	}
	for _, name := range names {
		present[name] = true
	}
	all, dir := make([]Info, len(ids)), folder(v, agent)
	for i, id := range ids {
		if all[i], err = l.describe(at(v, dir, id, id), present); err != nil {
			return nil, err
		}
		all[i].Name = shortest(bySlug[strings.ToLower(Slug(id))], id)
	}
	slices.SortStableFunc(all[1:], func(a, b Info) int { return cmp.Compare(b.Updated, a.Updated) })
	return all, nil
}

func (l *Lister) describe(s *Session, present map[string]bool) (_ Info, err error) {
	var now listed
	for i, file := range []string{s.Path, s.metaPath(), s.oldMetaPath()} {
		if !present[path.Base(file)] {
			continue
		}
		if info, err := os.Stat(s.vault.Abs(file)); err == nil {
			now.stamps[i] = vault.Describe(file, info).Stamp
		}
	}
	if known, ok := l.known.Load(s.Path); ok && known.(listed).stamps == now.stamps {
		return known.(listed).info, nil
	}
	if now.info, err = s.Info(); err == nil {
		l.known.Store(s.Path, now)
	}
	return now.info, err
}

// Info describes the session.
func (s *Session) Info() (Info, error) {
	meta, err := s.Meta()
	if err != nil {
		return Info{}, err
	}
	info := Info{ID: s.ID, Name: s.Name, Slug: Slug(s.ID), Archived: Value[bool](meta, KeyArchived), Model: Value[string](meta, KeyModel)}
	if file, err := os.Stat(s.vault.Abs(s.Path)); err == nil {
		info.Bytes, info.Updated = file.Size(), file.ModTime().UnixMilli()
	}
	turns, err := s.Tail(1)
	for _, last := range turns {
		info.Updated = cmp.Or(last[len(last)-1].TS, info.Updated)
		info.Private, info.Untrusted, info.Sources = last.Private(), last.Untrusted(), last.Sources()
		info.Preview = fmt.Sprintf("%.*s", previewRunes, note.OneLine(last[0].Text))
	}
	return info, err
}

// Create begins a session with a slug that is not in use. An archived session
// gives its slug up.
func Create(v *vault.Vault, agent, slug string) (*Session, error) {
	s, err := Open(v, agent, slug)
	if err != nil {
		return nil, err
	}
	if s.Exists() {
		meta, err := s.Meta()
		if err != nil {
			return nil, err
		}
		if !Value[bool](meta, KeyArchived) || strings.EqualFold(s.ID, slug) {
			return nil, fmt.Errorf("the session %q %w; open it, or choose another name", s.Name, ErrExists)
		}
		s = s.sibling(Slug(s.ID))
	}
	return s, s.touch()
}

// sibling returns a session beside s whose id is free.
func (s *Session) sibling(slug string) *Session {
	for when := time.Now().UTC(); ; when = when.Add(time.Second) {
		if next := at(s.vault, path.Dir(s.Path), when.Format(stamp)+slug, slug); !next.Exists() {
			return next
		}
	}
}

// Archive puts the session away, or brings it back. It can be resumed either way.
func (s *Session) Archive(archived bool) error {
	if !archived {
		return s.Set(map[string]any{KeyArchived: nil, "archivedAt": nil, "archiveReason": nil})
	}
	if s.ID == Main {
		return errors.New("the main session cannot be archived; reset it, which archives what it holds")
	}
	return s.Set(map[string]any{KeyArchived: true, "archivedAt": time.Now().UnixMilli()})
}

// Reset moves the transcript and all that is known about it to an archived
// session, which it returns, and leaves s empty but for the user's overrides.
// An empty session is left alone, and gives nil.
func (s *Session) Reset() (*Session, error) {
	if rows, _, err := s.History(1, 0); err != nil || len(rows) == 0 {
		return nil, err
	}
	meta, err := s.Meta()
	if err != nil {
		return nil, err
	}
	archive := s.sibling(fmt.Sprintf("%.40s-archive", s.ID))
	archive.Name = archive.ID
	kept, cleared := map[string]any{}, map[string]any{}
	for key, value := range meta {
		if kept[key] = value; key != KeyModel && key != KeyThinking && key != KeySampling {
			cleared[key] = nil
		}
	}
	kept[KeyArchived], kept["archivedAt"], kept["archiveReason"] = true, time.Now().UnixMilli(), "reset"
	cleared["resetFrom"] = archive.ID

	// In this order a crash costs at most a summary, which is made again.
	if err := s.vault.Append(archive.metaPath(), kept); err != nil {
		return nil, err
	}
	if err := s.Set(cleared); err != nil {
		return nil, err
	}
	if err := s.vault.Move(vault.Run{}, s.Path, archive.Path); err != nil {
		return nil, err
	}
	return archive, errors.Join(s.touch(), s.moveTranscript(archive))
}
