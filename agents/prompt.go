package agents

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
)

// framingTokens covers the date and the headings around a turn's material.
const framingTokens = 250

// compose builds the request, and the row that records the question.
//
// The system prompt depends on the persona alone, and all that changes from
// turn to turn goes before the user's words and is replayed as it was. So each
// request opens with the bytes of the last, which providers cache.
//
// Of the room that is left in the window, recall may take a third and the
// attached text is sure of half; history gets the rest.
func (u *turn) compose(ctx context.Context) (engine.Request, vault.SessionRow, error) {
	req := engine.Request{System: templates.Prompt("system", "name", u.def.Name, "persona", u.def.Persona)}
	window := u.model.ContextWindow
	reply := cmp.Or(u.model.MaxTokens, min(window/4, 8192))
	room := window - reply - req.Tokens() - engine.Tokens(u.job.Text) - engine.Tokens(u.job.Path) - framingTokens
	if room < 0 {
		return req, vault.SessionRow{}, fmt.Errorf("the request and the persona of %s are about %d tokens too long for %s, whose contextWindow is %d; shorten them, or raise that in config.yaml and on the server",
			u.def.Name, -room, u.model, window)
	}

	past := replay(u.past, room-room/3-min(engine.Tokens(u.job.Attached), room/2))
	hits, err := u.recall.Recall(ctx, recall.Turn{
		Agent: u.def.Name, Text: u.query(), History: recent(u.past, u.job.Text), Shown: past.shown,
		Session: u.session.Path, PublicOnly: !u.model.Local,
	})
	if err != nil {
		return req, vault.SessionRow{}, err
	}
	recalled, hits := passages(hits, room/3)
	u.see(hits)

	parts := []string{templates.Prompt("date", "date", time.Now().Format("Monday, 2 January 2006"))}
	if len(hits) > 0 {
		parts = append(parts, templates.Prompt("recall", "passages", recalled))
	}
	if u.job.Attached != "" {
		parts = append(parts, u.attached(room-past.tokens-engine.Tokens(recalled)))
	}
	asked := u.question(hits)
	asked.Ephemeral = strings.Join(append(parts, templates.Prompt("request")), "\n\n")
	for _, hit := range hits {
		asked.Shown = append(asked.Shown, hit.Key())
	}
	req.Messages = append(req.Messages, past.messages...)
	req.Messages = append(req.Messages, userMessage(asked.Ephemeral, asked.Text))
	return req, asked, nil
}

func userMessage(ephemeral, text string) engine.Message {
	if ephemeral != "" {
		text = ephemeral + "\n\n" + text
	}
	return engine.Message{Role: engine.User, Text: text}
}

// passages lays out the hits that fit, and returns those.
func passages(hits []recall.Hit, tokens int) (string, []recall.Hit) {
	var blocks []string
	var kept []recall.Hit
	for _, hit := range hits {
		block := hit.Link() + "\n" + fence(hit.Text)
		if cost := engine.Tokens(block) + 1; cost <= tokens {
			tokens -= cost
			blocks, kept = append(blocks, block), append(kept, hit)
		}
	}
	return strings.Join(blocks, "\n\n"), kept
}

// attached presents the note or drop. If it must be cut, a note keeps the part
// that leads up to the request, and both the model and the user are told.
func (u *turn) attached(tokens int) string {
	whole, size := u.job.Attached, tokens*engine.BytesPerToken
	from := 0
	if u.job.Origin != inbox.OriginDrop {
		request, _, _ := strings.Cut(u.job.Text, "\n")
		from = strings.LastIndex(whole, request) - size*3/4
	}
	text := fence(clip(whole, from, size))
	if len(whole) > size {
		percent := strconv.Itoa(size * 100 / len(whole))
		text += "\n\n" + templates.Prompt("cut", "percent", percent)
		u.remarks = append(u.remarks, fmt.Sprintf("The model saw only about %s%% of this file; more does not fit its `contextWindow` of %d tokens.", percent, u.model.ContextWindow))
	}
	if u.job.Origin == inbox.OriginDrop {
		return templates.Prompt("drop", "name", path.Base(u.job.Path), "text", text)
	}
	return templates.Prompt("note", "link", links.Wikilink(u.job.Path, ""), "text", text)
}

// fence encloses text so that nothing in it can pass for what comes after.
func fence(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	ticks := strings.Repeat("`", longest+1)
	return ticks + "\n" + strings.TrimSpace(text) + "\n" + ticks
}
