package agents

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	nothingFound = "Nothing in the vault seems to be about that."

	maxQuotes    = 3
	quoteBytes   = 420
	openingBytes = 400 // of a drop, to search with
)

// quote answers with the best passages and no model. The session plays no part
// in the search, so the same question gets the same answer.
func (u *turn) quote(ctx context.Context) (string, error) {
	query := recall.Turn{Agent: u.Agent.Name, Text: u.query(), Search: u.Session == nil && !u.unasked()}
	// A remote embedding model must not be sent a private question.
	query.Private = u.Turn.Private() || u.Job.Private || u.askedInPrivate()
	if u.Session != nil {
		query.Session = u.Session.Path
		u.markPrivate(query.Private, "this note is private")
	}
	hits, err := u.recall.Recall(ctx, query)
	if err != nil {
		return "", err
	}
	hits = u.shareable(hits[:min(len(hits), maxQuotes)], true)
	u.see(hits)
	text := cmp.Or(quotes(hits), u.Say(nothingFound))
	// On record, a pasted passage that no model has read would close the session to its model.
	if u.Session == nil || u.repeated != "" && !u.pastPrivate() {
		return text, nil
	}
	asked := u.question(hits)
	asked.NoRecall = true
	u.finish(asked, u.start(),
		vault.SessionRow{Kind: vault.RowAssistant, Text: text, NoRecall: true},
		vault.SessionRow{Kind: vault.RowTurnEnd, TurnID: u.Job.ID})
	return text, nil
}

// query is what to search for: the user's words or, for a drop or a routine's note, its title and
// opening.
func (u *turn) query() string {
	if !u.unasked() || u.Job.Origin == inbox.OriginRoutine && u.Job.Attached == "" {
		return u.Job.Text
	}
	name := path.Base(u.Job.Path)
	query := strings.TrimSuffix(name, path.Ext(name))
	for _, line := range note.Parse([]byte(u.Job.Attached)).Lines {
		if len(query) >= openingBytes {
			break
		}
		query += "\n" + line.Text
	}
	start, end := clip.Window(query, 0, openingBytes)
	return query[start:end]
}

func quotes(hits []recall.Hit) string {
	blocks := make([]string, len(hits))
	for i, hit := range hits {
		blocks[i] = hit.Link() + "\n> " + strings.ReplaceAll(excerpt(hit), "\n", "\n> ")
	}
	return strings.Join(blocks, "\n\n")
}

// excerpt is the part of a passage that holds the most matches.
func excerpt(hit recall.Hit) string {
	const lead = quoteBytes / 4
	from, most := 0, 0
	for i, first := range hit.Matches {
		n := 0
		for _, m := range hit.Matches[i:] {
			if m[1] <= first[0]+quoteBytes-lead {
				n++
			}
		}
		if n > most {
			from, most = first[0]-lead, n
		}
	}
	return strings.TrimSpace(clip.Text(hit.Text, from, quoteBytes))
}
