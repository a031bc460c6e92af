package agents

import (
	"context"
	"path"
	"strings"
	"unicode/utf8"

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
	query := recall.Turn{Agent: u.def.Name, Text: u.query()}
	if u.session != nil {
		query.Session = u.session.Path
	}
	hits, err := u.recall.Recall(ctx, query)
	if err != nil {
		return "", err
	}
	hits = hits[:min(len(hits), maxQuotes)]
	u.see(hits)
	text := quotes(hits)
	if u.session == nil {
		return text, nil
	}
	if u.private == "" && u.askedInPrivate() {
		u.private = "this note is private"
	}
	asked := u.question(hits)
	asked.NoRecall = true
	u.finish(asked, u.start(),
		vault.SessionRow{Kind: vault.RowAssistant, Text: text, NoRecall: true},
		vault.SessionRow{Kind: vault.RowTurnEnd, TurnID: u.job.ID})
	return text, nil
}

// query is what to search for: the user's words or, for a drop, its title and
// opening.
func (u *turn) query() string {
	if u.job.Origin != inbox.OriginDrop {
		return u.job.Text
	}
	name := path.Base(u.job.Path)
	query := strings.TrimSuffix(name, path.Ext(name))
	for _, line := range note.Parse([]byte(u.job.Attached)).Lines {
		if len(query) >= openingBytes {
			break
		}
		query += "\n" + line.Text
	}
	start, end := window(query, 0, openingBytes)
	return query[start:end]
}

func quotes(hits []recall.Hit) string {
	if len(hits) == 0 {
		return nothingFound
	}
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
	return strings.TrimSpace(clip(hit.Text, from, quoteBytes))
}

// clip returns a window of text, with an ellipsis where it was cut.
func clip(text string, from, size int) string {
	start, end := window(text, from, size)
	clipped := text[start:end]
	if start > 0 {
		clipped = "… " + clipped
	}
	if end < len(text) {
		clipped += " …"
	}
	return clipped
}

// window places at most size bytes in text, starting near from. It cuts
// between words where a gap is near, and never inside a character.
func window(text string, from, size int) (start, end int) {
	start = max(0, min(from, len(text)-size))
	end = min(len(text), start+size)
	near := min(40, size/2)
	if start > 0 {
		start += strings.IndexAny(text[start:start+near], " \n") + 1
	}
	if end < len(text) {
		if gap := strings.LastIndexAny(text[end-near:end], " \n"); gap >= 0 {
			end += gap - near
		}
	}
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	for start < end && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return start, end
}
