package agents

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

// A Linked is a file of the vault, or a part of one, that a request points to.
type Linked struct {
	attach.Content
	Link, Path         string
	Private, Untrusted bool
	Addresses          []string // the web addresses in it that no model can have written
}

// framing covers the heading above a linked file, and the words that say it was cut.
const framing = 100

func (l Linked) tokens() int {
	if l.Image != nil {
		return framing + engine.Message{Images: []engine.Image{*l.Image}}.Tokens()
	}
	return framing + engine.Tokens(l.Text)
}

func (u *turn) inspectLinked() {
	for _, remark := range u.Remarks {
		u.remark("%s", remark)
	}
	for _, l := range u.Linked {
		u.markPrivate(l.Private, "%s is private", l.Link)
		u.Turn.Mark(false, l.Untrusted)
	}
}

func (u *turn) linkedTokens() (tokens int) {
	for _, l := range u.Linked {
		tokens += l.tokens()
	}
	return tokens
}

// presentLinked adds the linked files to a message's row within some tokens. The
// small ones go first, so that only the large ones are cut. Unlike an
// attachment, a picture that cannot be shown does not fail the turn.
func (u *turn) presentLinked(ctx context.Context, asked *vault.SessionRow, tokens int) (parts []string, images []engine.Image) {
	linked := slices.SortedStableFunc(slices.Values(u.Linked), func(a, b Linked) int { return a.tokens() - b.tokens() })
	for i, l := range linked {
		text, share, err := l.Text, tokens/(len(linked)-i)-framing, error(nil)
		var kept vault.Attachment
		switch {
		case l.Image == nil:
			text = u.fit(text, 0, share, l.Link)
		case l.tokens() > tokens:
			err = fmt.Errorf("it does not fit the `contextWindow` of %d tokens", u.model.ContextWindow)
		case u.model.Vision():
			if kept, err = u.Attachments.Put(path.Base(l.Path), l.Image.Data); err == nil {
				text, images, asked.Attachments = "It is an image, and comes with this message.", append(images, *l.Image), append(asked.Attachments, kept)
				tokens -= l.tokens()
			}
		default:
			if text, err = u.describe(ctx, *l.Image, u.Job.Text, u.Turn.Private()); err == nil {
				text = u.fit(text, 0, share, l.Link)
			}
		}
		if err != nil {
			text = "It is an image that you cannot be shown. Do not guess at it."
			u.remark("The model did not see %s: %v.", l.Link, err)
		}
		u.Turn.Give(l.Addresses...)
		parts, asked.Sources = append(parts, templates.Prompt("linked", "link", l.Link, "text", text)), append(asked.Sources, l.Path)
		tokens -= engine.Tokens(parts[len(parts)-1])
	}
	return parts, images
}
