package deep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

const (
	maxNote = 1 << 20
	// maxPiece is how many bytes of a note go into one call, if the model has room.
	maxPiece = 6000
)

// A memory is a note that may be filed.
type memory struct {
	path, id string
	source   []byte
	units    []unit
	origin   wiki.Source // without Text
	replaces string      // the wording that it corrects, if it says so
	again    bool        // ask although it was skipped
}

// A unit is filed whole: a line, or a code block.
type unit struct {
	text, digest string
	heading      bool
}

// A piece is what one decision is about: most often a whole note.
type piece struct {
	*memory
	text    string
	digests []string
}

func (p piece) key() string { return dreams.Digest(p.digests...) }

// notes returns those of the agents that take part, oldest first, so that what
// was said last is what stays.
func (r *run) notes() (notes []*memory, err error) {
	listing, err := r.Vault.Scan(r.Vault.AgentsDir())
	if err != nil {
		return nil, err
	}
	takesPart := map[string]bool{}
	for _, agent := range r.Vault.Agents() {
		if r.Agent == "" || strings.EqualFold(r.Agent, agent) {
			takesPart[agent] = r.participates(agent)
		}
	}
	if r.Agent != "" && len(takesPart) == 0 {
		return nil, fmt.Errorf("there is no agent %q; `somora agent list` names them", r.Agent)
	}
	for _, file := range listing.Files {
		place := r.Vault.Classify(file.Path)
		if place.Zone != vault.Memory || place.Conflict || !takesPart[place.Agent] || !vault.IsMarkdown(file.Path) || file.Linked {
			continue
		}
		if n, err := r.read(file, place.Agent); err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Fail(file.Path, err)
		} else if n != nil {
			notes = append(notes, n)
		}
	}
	slices.SortStableFunc(notes, func(a, b *memory) int { return a.origin.Said.Compare(b.origin.Said) })
	return notes, r.forget(listing)
}

// participates errs on the side of not sharing.
func (r *run) participates(agent string) bool {
	folder := persona.Load(r.Vault, agent, []string{"rem", "dreams"})
	shares, dreaming := true, true
	if err := cmp.Or(folder.Err(), folder.Decode("rem.participate_in_wiki", &shares), folder.Decode("dreams", &dreaming)); err != nil {
		r.Fail("the notes of "+agent, err)
		return false
	}
	// What an agent with a private persona writes may show it.
	return shares && dreaming && !slices.ContainsFunc(folder.Files, r.isPrivate)
}

func (r *run) isPrivate(file string) bool {
	// A file that is gone can still be private by its folder, and one that cannot be read by its tags.
	src, err := r.Vault.Read(file)
	return err != nil && !errors.Is(err, fs.ErrNotExist) || r.Private(file, note.Parse(src))
}

// read returns nil for a note that is not for the wiki.
func (r *run) read(file vault.File, agent string) (*memory, error) {
	if file.Size > maxNote {
		return nil, errors.New("it is larger than 1 MB: split it, or move it among your notes")
	}
	src, err := r.Vault.Read(file.Path)
	if err != nil {
		return nil, err
	}
	parsed := note.Parse(src)
	property := func(key string) string { return cmp.Or(parsed.Strings(key)...) }
	switch {
	case slices.Contains([]string{"false", "no", "off", "0", "nein"}, strings.ToLower(property("wiki_promote"))),
		r.Private(file.Path, parsed), bytes.Contains(src, []byte(note.PrivateMark)), inbox.Clipped(file.Path, src):
		return nil, nil //nolint:nilnil // it stays where it is
	case parsed.PropsErr != nil:
		return nil, fmt.Errorf("its properties cannot be read, so it waits: %w", parsed.PropsErr)
	case bytes.IndexByte(src, 0) >= 0 || !bytes.Equal(bytes.ToValidUTF8(src, nil), src):
		return nil, errors.New("it is not UTF-8 text: save it as that")
	}
	name := vault.BareName(file.Path)
	n := &memory{path: file.Path, id: agent + "/" + name, source: src, units: unitsOf(src, parsed), replaces: property("replaces")}
	n.origin = wiki.Source{ID: n.id, Agent: agent, Said: file.ModTime}
	n.origin.Line, _ = strconv.Atoi(property("line"))
	for _, key := range []string{"created", "updated", "stated_at"} {
		if at, ok := parseTime(property(key)); ok {
			n.origin.Said = at
		}
	}
	if n.origin.Said.After(r.Now()) {
		n.origin.Said = r.Now()
	}
	n.origin.Session = strings.TrimPrefix(property("session"), agent+"/")
	n.origin.Note = r.sourceNote(property("source"))
	if r.Private(strings.Trim(property("source"), "[]"), nil) || n.origin.Note != "" && r.isPrivate(n.origin.Note) ||
		!slices.ContainsFunc(n.units, func(u unit) bool { return !u.heading }) {
		return nil, nil //nolint:nilnil // as above
	}
	return n, nil
}

// sourceNote returns the path of the note that a property names, or links to.
func (r *run) sourceNote(value string) string {
	if refs := links.Refs("", []byte(value)); len(refs) > 0 {
		value = refs[0].Target
	}
	s, err := r.Wiki.Snapshot()
	if err != nil || value == "" {
		return ""
	}
	if file, ok := s.Resolve(value, &wiki.Page{}); ok && !session.IsPath(file) {
		return file
	}
	return ""
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly, "2006/1/2", "2.1.2006"} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at.Local(), true
		}
	}
	return time.Time{}, false
}

// bookkeeping names the properties that are about the note. Any other is a fact.
const bookkeeping = " description tags tag created updated stated_at session turn source line quote replaces " +
	"name title slug type aliases cssclasses wiki_promote somora agent finding "

func unitsOf(src []byte, n *note.Note) (units []unit) {
	add := func(text string, heading bool) {
		if text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), " \t\r\n"); strings.Trim(text, "-*_ \t") != "" {
			units = append(units, unit{text, dreams.Digest(text), heading})
		}
	}
	headings := map[int]bool{}
	for _, l := range n.Lines {
		headings[l.No] = l.Kind == note.Heading
	}
	at, code := len(src)-len(bytes.TrimPrefix(src[n.Frontmatter.End:], []byte("\ufeff"))), n.Code
	lineEnd := func(from int) int {
		line, _, _ := bytes.Cut(src[from:], []byte("\n"))
		return min(from+len(line)+1, len(src))
	}
	for at < len(src) {
		end := lineEnd(at)
		for ; len(code) > 0 && code[0].Start < end; code = code[1:] {
			end = max(end, lineEnd(code[0].End-1))
		}
		add(string(src[at:end]), headings[n.LineAt(at)])
		at = end
	}
	if !slices.ContainsFunc(units, func(u unit) bool { return !u.heading }) {
		add(cmp.Or(n.Strings("description")...), false)
	}
	for _, key := range slices.Sorted(maps.Keys(n.Props)) {
		if values := n.Strings(key); len(values) > 0 && !strings.Contains(bookkeeping, " "+strings.ToLower(key)+" ") {
			add("- "+key+": "+strings.Join(values, ", "), false)
		}
	}
	return units
}

// pieces returns what has not been filed of a note, cut to what the model can
// take. Each piece keeps the heading above it.
func (r *run) pieces(n *memory) (pieces []piece) {
	filed, size := r.filed(n.path), min(maxPiece, r.worker.Room()/5)
	heading, pending := "", ""
	for _, u := range n.units {
		if u.heading {
			heading, pending = u.text+"\n", pending+u.text+"\n"
			continue
		}
		if filed[u.digest] {
			continue
		}
		if len(pieces) == 0 || len(pieces[len(pieces)-1].text)+len(u.text) > size {
			pieces, pending = append(pieces, piece{memory: n}), cmp.Or(pending, heading)
		}
		p := &pieces[len(pieces)-1]
		p.text, p.digests, pending = p.text+pending+u.text+"\n", append(p.digests, u.digest), ""
	}
	return pieces
}
