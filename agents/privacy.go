package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault/note"
)

// privateMark ends an answer that drew on private text. The answer may land in
// a note that is not private, and the mark keeps it from travelling on with
// that note.
const privateMark = "From private notes, so kept from remote models."

// checkPrivacy finds out whether the turn holds private text before anything
// is recalled: in its note, its persona or its session.
func (u *turn) checkPrivacy(model gate.Model) {
	if !model.Local {
		u.job.Attached = withoutPrivateAnswers(u.job.Attached)
	}
	switch {
	case u.askedInPrivate() || strings.Contains(u.job.Attached, privateMark):
		u.private = "this note is private"
	case u.def.private != "":
		u.private = fmt.Sprintf("`%s` is private", u.def.private)
	case u.pastPrivate() || u.pastTurnedPrivate():
		u.private = fmt.Sprintf("this conversation has seen private notes (move `%s` away to start afresh)", u.session.Path)
	}
}

// askedInPrivate looks at the note both as it was sent and as it is now.
func (u *turn) askedInPrivate() bool {
	return u.localOnly.Covers(u.job.Path, note.Parse([]byte(u.job.Attached))) || u.job.Path != "" && u.privateNow(u.job.Path)
}

func (u *turn) pastPrivate() bool {
	return slices.ContainsFunc(u.past, session.Turn.Private)
}

// pastTurnedPrivate reports whether the history holds text of a note that the
// user has made private since.
func (u *turn) pastTurnedPrivate() bool {
	var sources []string
	for _, past := range u.past {
		sources = append(sources, past[0].Sources...)
	}
	slices.Sort(sources)
	return slices.ContainsFunc(slices.Compact(sources), u.privateNow)
}

// privateNow judges a file as it is on disk. A note that is there but cannot
// be read counts as private.
func (t *Team) privateNow(file string) bool {
	var data []byte
	if strings.EqualFold(path.Ext(file), ".md") {
		var err error
		if data, err = t.vault.Read(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return t.localOnly.Covers(file, note.Parse(data))
}

// see notes that the turn has been shown hits.
func (u *turn) see(hits []recall.Hit) {
	if u.private == "" && slices.ContainsFunc(hits, func(h recall.Hit) bool { return h.Private }) {
		u.private = "a private note was recalled"
	}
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
