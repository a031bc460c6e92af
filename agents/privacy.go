package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// privateMark ends an answer that drew on private text. The answer may land in
// a note that is not private, and the mark keeps it from travelling on with
// that note.
const privateMark = "From private notes, so kept from remote models."

// inspect marks the turn with what it holds before anything is recalled: in its
// job, its persona and its session. For a model that is not local, earlier
// private answers are first taken out of the note.
func (u *turn) inspect(local bool) {
	if !local {
		u.Job.Attached = withoutPrivateAnswers(u.Job.Attached)
	}
	u.markPrivate(u.askedInPrivate() || strings.Contains(u.Job.Attached, privateMark), "this note is private")
	u.markPrivate(u.Job.Private || strings.Contains(u.Job.Text+u.Job.Frame, privateMark), "the message draws on private notes")
	for _, file := range u.files {
		u.markPrivate(file.private, fmt.Sprintf("`%s` is private", file.Name))
		u.Turn.Mark(false, file.path == "")
	}
	for _, file := range u.Agent.Files {
		u.markPrivate(u.privacy.file(file), fmt.Sprintf("`%s` is private", file))
	}
	u.markPrivate(u.pastPrivate(), fmt.Sprintf("this conversation has seen private notes (reset it, or move `%s` away, to start afresh)", u.Session.Path))
	u.Turn.Mark(false, u.Job.Untrusted || u.summary.Untrusted || slices.ContainsFunc(u.past, session.Turn.Untrusted))
}

func (u *turn) markPrivate(private bool, why string) {
	if private && !u.Turn.Private() {
		u.Turn.Mark(true, false)
		u.why = why
	}
}

// askedInPrivate looks at the note both as it was sent and as it is now.
func (u *turn) askedInPrivate() bool {
	return u.privacy.text(u.Job.Path, []byte(u.Job.Attached)) || u.Job.Path != "" && u.privacy.file(u.Job.Path)
}

// pastPrivate reports whether the history holds private text, also that of a
// note which the user has made private since.
func (u *turn) pastPrivate() bool {
	if u.summary.Private || slices.ContainsFunc(u.past, session.Turn.Private) {
		return true
	}
	sources := slices.Clone(u.summary.Sources)
	for _, past := range u.past {
		sources = append(sources, past.Sources()...)
	}
	slices.Sort(sources)
	return slices.ContainsFunc(slices.Compact(sources), u.privacy.file)
}

// see notes that the turn has been shown hits.
func (u *turn) see(hits []recall.Hit) {
	for _, hit := range hits {
		u.markPrivate(hit.Private, "a private note was recalled")
		if hit.Source == recall.SourceVault || hit.Source == recall.SourceWiki {
			u.Turn.See(hit.Text)
		}
	}
}

// privacy judges files as they are on disk just now.
type privacy struct {
	vault     *vault.Vault
	localOnly recall.LocalOnly
	verdicts  sync.Map // by path, so that a long history is not parsed for each turn
}

type verdict struct {
	stamp   uint64
	private bool
}

func (p *privacy) text(path string, data []byte) bool {
	return p.localOnly.Covers(path, note.Parse(data))
}

// file counts a note that is there but cannot be read as private.
func (p *privacy) file(path string) bool {
	info, err := os.Stat(p.vault.Abs(path))
	if !vault.IsMarkdown(path) || errors.Is(err, fs.ErrNotExist) {
		return p.localOnly.Covers(path, nil)
	}
	if err != nil {
		return true
	}
	stamp := vault.Describe(path, info).Stamp
	if known, ok := p.verdicts.Load(path); ok && known.(verdict).stamp == stamp {
		return known.(verdict).private
	}
	data, err := p.vault.Read(path)
	if err != nil {
		return true
	}
	private := p.text(path, data)
	p.verdicts.Store(path, verdict{stamp, private})
	return private
}

func withoutPrivateAnswers(text string) string {
	if !strings.Contains(text, privateMark) {
		return text
	}
	var out strings.Builder
	done := 0
	for _, c := range note.Parse([]byte(text)).Callouts {
		if c.Type == "somora" && c.Span.Start >= done && strings.Contains(text[c.Span.Start:c.Span.End], privateMark) {
			out.WriteString(text[done:c.Span.Start] + "> (an answer from private notes is left out)")
			done = c.Span.End
		}
	}
	return out.String() + text[done:]
}
