package agents

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault/note"
)

// inspect marks the turn with what it holds before anything is recalled: in its
// job, its persona and its session. For a model that is not local, earlier
// private answers are first taken out of the note.
func (u *turn) inspect(local bool) {
	if !local {
		u.Job.Attached = note.WithoutPrivateAnswers(u.Job.Attached)
	}
	u.markPrivate(u.askedInPrivate() || strings.Contains(u.Job.Attached, note.PrivateMark), "this note is private")
	u.markPrivate(u.Job.Private || strings.Contains(u.Job.Text+u.Job.Frame, note.PrivateMark), "the message draws on private notes")
	u.markPrivate(u.repeated != "", "the message repeats text of the private note `%s`", u.repeated)
	for _, file := range u.files {
		u.markPrivate(file.private, "`%s` is private", file.Name)
		u.Turn.Mark(false, file.path == "")
	}
	u.inspectSources()
	u.inspectLinked()
	for _, file := range u.Agent.Files {
		u.markPrivate(u.privacy.File(file), "`%s` is private", file)
	}
	u.markPrivate(u.pastPrivate(), "this conversation has seen private notes (reset it, or move `%s` away, to start afresh)", u.Session.Path)
	u.Turn.Mark(false, u.Job.Untrusted || u.summary.Untrusted || slices.ContainsFunc(u.past, session.Turn.Untrusted))
}

// findRepeated looks for a private note's text in what the user has pasted, piped,
// attached or dropped. What agents write carries its marks with it.
func (u *turn) findRepeated(ctx context.Context) (err error) {
	var texts []string
	switch u.Job.Origin {
	case inbox.OriginAgent, inbox.OriginWake, inbox.OriginRoutine:
	case inbox.OriginDrop:
		texts = append(texts, u.Job.Attached)
	default:
		texts = append(texts, u.Job.Text)
	}
	for _, file := range u.files {
		if file.path == "" {
			texts = append(texts, file.Text)
		}
	}
	for _, text := range texts {
		if u.repeated, err = u.privacy.Repeated(ctx, text); err != nil || u.repeated != "" {
			break
		}
	}
	return err
}

func (u *turn) markPrivate(private bool, why string, args ...any) {
	if private && !u.Turn.Private() {
		u.Turn.Mark(true, false)
		u.why = fmt.Sprintf(why, args...)
	}
}

// askedInPrivate looks at the note both as it was sent and as it is now.
func (u *turn) askedInPrivate() bool {
	return u.privacy.Text(u.Job.Path, []byte(u.Job.Attached)) || u.Job.Path != "" && u.privacy.File(u.Job.Path)
}

// pastPrivate reports whether the history holds private text, also that of a
// note which the user has made private since.
func (u *turn) pastPrivate() bool {
	return u.summary.Private || u.privacy.Any(u.summary.Sources) || u.holdsPrivate(u.past)
}

func (u *turn) holdsPrivate(turns []session.Turn) bool {
	var sources []string
	for _, past := range turns {
		sources = append(sources, past.Sources()...)
	}
	return slices.ContainsFunc(turns, session.Turn.Private) || u.privacy.Any(sources)
}

// shareable drops the hits that are private though the index does not know it,
// such as messages that quote a note which has been made private since; or it
// marks them, if the model may see them.
func (u *turn) shareable(hits []recall.Hit, local bool) []recall.Hit {
	for i := range hits {
		hits[i].Private = hits[i].Private || u.privacy.File(hits[i].Path)
	}
	return slices.DeleteFunc(hits, func(h recall.Hit) bool { return h.Private && !local })
}

// worthTheirMark leaves out side hits from untrusted conversations, in one that is
// not. Else a single clipping would in time pass its mark on to all of an agent's sessions.
func (u *turn) worthTheirMark(hits []recall.Hit) []recall.Hit {
	const nearBest = 0.9
	if len(hits) == 0 || u.Turn.Untrusted() || u.privacy.Untrusted(hits[0]) {
		return hits
	}
	least := nearBest * hits[0].Score
	return slices.DeleteFunc(hits, func(h recall.Hit) bool {
		return h.Source == recall.SourceSession && h.Score < least && u.privacy.Untrusted(h)
	})
}

// screen does for a tool's result what shareable does for hits, but it cannot be taken apart.
func (u *turn) screen(result tool.Result) error {
	if !slices.ContainsFunc(result.Sources, func(path string) bool { return session.IsPath(path) && u.privacy.File(path) }) {
		return nil
	}
	if !u.Turn.Local {
		return fmt.Errorf("%w: it draws on a conversation about a private note; search the other sources one by one", tool.ErrPrivate)
	}
	u.Turn.Mark(true, false)
	return nil
}

// see notes that the turn has been shown hits.
func (u *turn) see(hits []recall.Hit) {
	for _, hit := range hits {
		u.markPrivate(hit.Private, "a private note was recalled")
		u.Turn.Mark(false, u.model.ID != "" && u.privacy.Untrusted(hit))
		if hit.Source == recall.SourceVault || hit.Source == recall.SourceWiki {
			u.Turn.See(hit.Text)
		}
	}
}
