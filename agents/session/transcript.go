package session

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// partSize is the length at which a transcript goes on in a new note, so that
// a turn costs the same however long its session is.
const partSize = 32 << 10

// part returns the path of the nth note of the transcript, from 1.
func (s *Session) part(n int) string {
	if name := strings.TrimSuffix(s.Path, extension); n > 1 {
		return fmt.Sprintf("%s (%d).md", name, n)
	}
	return strings.TrimSuffix(s.Path, extension) + ".md"
}

func (s *Session) parts() (n int) {
	for s.vault.Exists(s.part(n + 1)) {
		n++
	}
	return n
}

// through returns the time of the last row that a note holds.
func through(src []byte) int64 {
	ts, _ := strconv.ParseInt(strings.Join(note.Parse(src).Strings("through"), ""), 10, 64) // 0 for a new note
	return ts
}

// Transcribe adds the rows that are new to the notes beside the session's file,
// which Obsidian can show. It leaves out what tools returned. The notes are
// only ever added to, and one that holds a private turn is private.
func (s *Session) Transcribe() error {
	n := max(1, s.parts())
	src, _ := s.vault.Read(s.part(n)) // the edit reports what is wrong with it
	after := through(src)
	var rows []vault.SessionRow
	err := s.Backward(func(row vault.SessionRow) bool {
		if row.TS > after {
			rows = append(rows, row)
		}
		return row.TS > after
	})
	for slices.Reverse(rows); err == nil && len(rows) > 0; n++ {
		rest := rows
		extend := func(src []byte) (next []byte, err error) {
			next, rest, err = s.extend(src, rows, n)
			return next, err
		}
		// An edit would wait for a missing note, in case an editor is saving it.
		if _, err = s.vault.Read(s.part(n)); !errors.Is(err, fs.ErrNotExist) {
			err = s.vault.Edit(vault.Run{}, s.part(n), extend)
		}
		if errors.Is(err, fs.ErrNotExist) {
			if src, err = extend(nil); err == nil {
				err = s.vault.Create(vault.Run{}, s.part(n), src)
			}
		}
		rows = rest
	}
	return err
}

// extend adds rows to the nth note until it is full, and returns the others.
func (s *Session) extend(src []byte, rows []vault.SessionRow, n int) (_ []byte, rest []vault.SessionRow, err error) {
	agent, had := path.Base(path.Dir(path.Dir(s.Path))), through(src)
	if len(src) == 0 {
		src = []byte(strings.TrimSpace(note.Inert(fmt.Sprintf("# %s: %s", agent, Slug(s.ID)))) + "\n")
		if n > 1 {
			src = fmt.Appendf(src, "\nPart %d.\n", n)
		}
	}
	last, private := had, false
	for ; len(rows) > 0 && (len(src) < partSize || rows[0].TS <= last); rows = rows[1:] {
		if row := rows[0]; row.TS > had {
			if block := markdown(agent, row); block != "" && row.Kind != vault.RowToolResult {
				src = append(src, "\n"+strings.TrimRight(note.Inert(block), "\n")+"\n"...)
			}
			last, private = row.TS, private || row.Private
		}
	}
	if last != had {
		src, err = note.SetProperty(src, "through", strconv.FormatInt(last, 10))
	}
	// A turn may turn private after the rows that this note ends with.
	if err == nil && (private || last != had && slices.ContainsFunc(rows, func(row vault.SessionRow) bool { return row.Private })) {
		src, err = note.SetProperty(src, "somora", "local")
	}
	return src, rows, err
}

// moveTranscript gives the notes to the session that has taken the rows.
func (s *Session) moveTranscript(to *Session) (err error) {
	for n := s.parts(); n > 0 && err == nil; n-- {
		err = s.vault.Move(vault.Run{}, s.part(n), to.part(n))
	}
	return err
}
