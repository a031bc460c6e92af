package lucid

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

//go:embed *.md
var descriptions embed.FS

func describe(name string) string {
	text, _ := descriptions.ReadFile(name + ".md") // each is embedded
	return string(text)
}

func (l *Loop) makeTools() []tool.Tool {
	return []tool.Tool{
		tool.New("dream_review", "dream", describe("dream_review"), l.review).Choose("action", "start", "end").IdleIf(func(turn *tool.Turn) bool {
			open, _ := l.open("", turn)
			return len(open) == 0 && !l.holds(turn)
		}),
		changing(l, "wiki_edit", l.edit), changing(l, "wiki_create", l.create),
		changing(l, "wiki_move", l.move), changing(l, "wiki_delete", l.delete),
	}
}

// Common holds what every wiki tool takes.
type Common struct {
	WikiPath   string `json:"wikiPath" jsonschema:"such as places/allotment"`
	FindingID  string `json:"finding_id,omitempty" jsonschema:"the finding that this settles"`
	LogSummary string `json:"logSummary,omitempty"`
}

func (c Common) common() Common { return c }

// A call is one change to the wiki that has been admitted.
type call struct {
	turn *tool.Turn
	run  vault.Run
	view *wiki.Snapshot // what the turn may see
}

// An outcome is what a call did. Slug is empty if no page is left to log.
type outcome struct {
	text, slug string
	created    bool
	waits      bool // for a tick
}

// changing makes a tool that only the holder is offered, and that logs its change.
func changing[In interface{ common() Common }](l *Loop, name string, do func(call, In) (outcome, error)) tool.Tool {
	t := tool.New(name, "wiki", describe(name), func(_ context.Context, turn *tool.Turn, in In) (tool.Result, error) {
		common := in.common()
		run, err := l.admit(turn)
		if err != nil {
			return tool.Result{}, err
		}
		s, err := l.Wiki.Fresh()
		if err != nil {
			return tool.Result{}, err
		}
		c := call{turn: turn, run: run, view: s.For(turn.Local)}
		result := tool.Result{Private: isPrivate(c.view, common.WikiPath)}
		done, err := do(c, in)
		if result.Text = done.text; err != nil || done.waits {
			return result, err
		}
		entry := wiki.Entry{Slug: done.slug, Promoted: done.created}
		if !turn.Private() {
			entry.Summary = common.LogSummary
		}
		err = l.Wiki.Record(run, entry)
		if items, _ := l.open("", turn); slices.ContainsFunc(items, func(item review.Item) bool { return item.ID == common.FindingID }) {
			err = errors.Join(err, l.Board.Settle(review.Applied, done.text, common.FindingID))
		}
		return result, err
	})
	t.Offered = l.holds
	return t
}

func (c call) source(l *Loop) wiki.Source {
	return wiki.Source{Said: l.now(), Agent: c.turn.Agent, Session: c.turn.Session}
}

var errLeak = errors.New("this conversation holds private notes, so it cannot write on a page that is not private; the user can tick the finding, or edit the page")

type editInput struct {
	Common
	Edits         []wiki.Edit `json:"edits,omitempty"`
	RelatedAdd    []string    `json:"relatedAdd,omitempty"`
	RelatedRemove []string    `json:"relatedRemove,omitempty"`
	SourcesAdd    []string    `json:"sourcesAdd,omitempty"`
	SourcesRemove []string    `json:"sourcesRemove,omitempty"`
}

func (in editInput) Risk() string {
	var risk strings.Builder
	risk.WriteString("change the wiki page " + in.WikiPath)
	for _, e := range in.Edits {
		fmt.Fprintf(&risk, "\n%s %s", e.Op, strings.TrimPrefix(e.Old+" → "+e.Text, " → "))
	}
	return risk.String()
}

func (l *Loop) edit(c call, in editInput) (outcome, error) {
	page, err := c.view.Page(in.WikiPath)
	if err != nil {
		return outcome{}, err
	}
	if c.turn.Private() && !page.Private {
		return outcome{}, errLeak
	}
	result, err := l.Wiki.Merge(c.run, page.Slug, wiki.Change{Edits: in.Edits, Source: c.source(l)})
	if err != nil {
		return outcome{}, err
	}
	related := make([]string, 0, len(in.RelatedAdd))
	for _, name := range in.RelatedAdd {
		if other, err := c.view.Public().Page(name); err == nil && other.Slug != page.Slug {
			related = append(related, other.Slug)
		}
	}
	for _, list := range []struct {
		key         string
		add, remove []string
	}{{"related", related, in.RelatedRemove}, {"sources", in.SourcesAdd, in.SourcesRemove}} {
		changed, err := l.Wiki.ChangeList(c.run, page.Slug, list.key, list.add, list.remove)
		if err != nil {
			return outcome{}, err
		}
		result.After = changed.After
	}
	if !result.Changed() {
		return outcome{}, errors.New("that changes nothing on the page")
	}
	return outcome{text: "Changed " + page.Slug + ".", slug: page.Slug}, nil
}

type createInput struct {
	Common
	Title   string   `json:"title"`
	Body    string   `json:"body"`
	Type    string   `json:"type,omitempty"`
	Related []string `json:"related,omitempty"`
	Purpose string   `json:"folderPurpose,omitempty" jsonschema:"only for a new folder: what kind of page it holds"`
}

func (in createInput) Risk() string { return "create the wiki page " + in.WikiPath + ":\n" + in.Body }

func (l *Loop) create(c call, in createInput) (outcome, error) {
	if c.turn.Private() {
		return outcome{}, errLeak
	}
	result, err := l.Wiki.Create(c.run, wiki.Draft{
		Name: in.WikiPath, Title: in.Title, Type: in.Type, Body: in.Body, Purpose: in.Purpose,
		Change: wiki.Change{Related: in.Related, Source: c.source(l)},
	})
	if errors.As(err, new(*wiki.Refusal)) {
		err = fmt.Errorf("%w\n\n%s", err, c.view.Public().Map())
	}
	return outcome{text: "Created " + result.Slug + ".", slug: result.Slug, created: true}, err
}

type moveInput struct {
	Common
	NewPath string `json:"newPath"`
}

func (in moveInput) Risk() string { return "move the wiki page " + in.WikiPath + " to " + in.NewPath }

func (l *Loop) move(c call, in moveInput) (outcome, error) {
	page, err := c.view.Page(in.WikiPath)
	if err != nil {
		return outcome{}, err
	}
	folder, err := c.view.Home(vault.Parent(in.NewPath), "")
	if err != nil {
		return outcome{}, err
	}
	to := folder + "/" + wiki.Slug(strings.TrimSuffix(strings.TrimPrefix(in.NewPath, vault.Parent(in.NewPath)), ".md"))
	w := wordsFor(c.view)
	return l.refile(c, wiki.Fix{Op: wiki.FixMove, Page: page.Slug, To: to}, wiki.Move{From: page.Slug, To: to}, w.say(w.move, to))
}

// refile moves or folds a page. If links in the user's own notes would have to
// change, it asks for a tick instead.
func (l *Loop) refile(c call, fix wiki.Fix, move wiki.Move, body string) (outcome, error) {
	s, err := l.Wiki.Snapshot()
	if err != nil {
		return outcome{}, err
	}
	if plan := s.Plan(move); len(plan.Outside) > 0 && len(plan.Skipped) == 0 {
		ids, err := l.put(s, proposal{title: fix.Page + " → " + fix.To, body: body, payload: payload{Kind: requested, Pages: []string{fix.Page}, Fix: &fix}})
		if err != nil {
			return outcome{}, err
		}
		return outcome{text: "Not done yet: the user's own notes link to this page, and change only on a tick. Ask the user to tick " + ids[0] + " in the review note.", waits: true}, nil
	}
	return outcome{text: fix.Page + " is now " + fix.To + ".", slug: fix.To}, l.Wiki.Fix(c.run, fix, false)
}

type deleteInput struct {
	Common
	MergeInto string `json:"mergeInto,omitempty"`
}

func (in deleteInput) Risk() string {
	if in.MergeInto != "" {
		return "merge the wiki page " + in.WikiPath + " into " + in.MergeInto
	}
	return "delete the wiki page " + in.WikiPath
}

func (l *Loop) delete(c call, in deleteInput) (outcome, error) {
	page, err := c.view.Page(in.WikiPath)
	if err != nil {
		return outcome{}, err
	}
	if in.MergeInto != "" {
		into, err := c.view.Page(in.MergeInto)
		if err != nil {
			return outcome{}, err
		}
		w := wordsFor(c.view)
		return l.refile(c, wiki.Fix{Op: wiki.FixFold, Page: page.Slug, To: into.Slug},
			wiki.Move{From: page.Slug, To: c.view.Archive(page.Slug), Into: into.Slug}, w.say(w.fold, page.Slug, into.Slug))
	}
	var text strings.Builder
	text.WriteString("Deleted " + page.Slug + "; `somora undo " + c.run.ID + "` brings it back.")
	for _, from := range c.view.Backlinks(page) {
		if !from.Private {
			text.WriteString(" " + from.Slug + " still links to it.")
		}
	}
	return outcome{text: text.String()}, l.Vault.Remove(c.run, page.Path, page.Source)
}
