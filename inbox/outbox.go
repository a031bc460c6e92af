package inbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// file writes a job's answer or error as a new note in dir, under a line that
// says what it belongs to, and records where. After a crash between the two it
// finds the note that it wrote.
func (b *Inbox) file(job *work.Job, dir, name, about, remedy string) error {
	body := job.Answer
	if job.Error != "" {
		body = b.words().Failure(*job) + "\n\n" + remedy
	}
	data := fmt.Appendf(nil, "---\nagent: %q\nrun: %q\n---\n%s\n\n%s\n", job.Agent, job.Run.ID, about, strings.TrimSpace(body))
	if err := b.vault.MkdirAll(dir); err != nil {
		return err
	}
	for n := 1; ; n++ {
		p := numbered(dir, name, ".md", n)
		err := b.vault.Create(job.Run, p, data)
		if errors.Is(err, fs.ErrExist) {
			if old, _ := b.vault.Read(p); !bytes.Equal(old, data) {
				continue
			}
		} else if err != nil {
			return err
		}
		job.Outbox = p
		return b.work.Update(func(j *work.Job) { j.Outbox = p }, job.ID)
	}
}

// freeName returns a path in dir for a file like p that nothing has yet.
func (b *Inbox) freeName(dir, p string) string {
	for n := 1; ; n++ {
		free := numbered(dir, clip(vault.BareName(p)), path.Ext(p), n)
		if !b.vault.Exists(free) {
			return free
		}
	}
}

func numbered(dir, name, ext string, n int) string {
	if n > 1 {
		name = fmt.Sprintf("%s %d", name, n)
	}
	return path.Join(dir, name+ext)
}

// noteName names a note after the file p, such that a link can reach it.
func noteName(p, what string) string {
	name := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`#|^[]%\:*"<>?`, r) {
			return '-'
		}
		return r
	}, clip(vault.BareName(p)))
	return name + " (" + what + ")"
}

// clip shortens a name so that a suffix fits within any file system's limit.
func clip(name string) string { return note.Prefix(name, 200) }
