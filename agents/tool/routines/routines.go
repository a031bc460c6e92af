// Package routines lets an agent propose a routine. Only the user's tick makes
// the note, and what is written is what the user saw and may have edited.
package routines

import (
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/routine"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

//go:embed routine_propose.md
var description string

const kind = "routine"

// Proposals is the tool, and what a tick on its findings does.
type Proposals struct {
	vault *vault.Vault
	board *review.Board
	tools tool.Source
}

// New registers its kind of finding with the board.
func New(v *vault.Vault, board *review.Board) Proposals {
	p := Proposals{vault: v, board: board}
	p.tools = tool.Lazy(func() tool.List {
		return tool.List{tool.New("routine_propose", "routines", description, p.propose).Choose("trigger", routine.Triggers()...)}
	})
	board.Register(kind, review.Kind{Apply: p.apply, Repeatable: true, Alone: true})
	return p
}

// Tools implements [tool.Source].
func (p Proposals) Tools(ctx context.Context, turn *tool.Turn) []tool.Tool {
	return p.tools.Tools(ctx, turn)
}

type input struct {
	Name    string `json:"name"`
	Trigger string `json:"trigger"`
	Value   string `json:"value" jsonschema:"every: 2h; daily: 07:30; weekly: Fri 17:00; at: 2030-03-14 09:00; cron: 0 9 1 * *; when: tag:meeting"`
	Request string `json:"request"`
}

func (p Proposals) propose(_ context.Context, turn *tool.Turn, in input) (tool.Result, error) {
	if !slices.Contains(routine.Triggers(), in.Trigger) {
		return tool.Result{}, fmt.Errorf("trigger must be one of %s", strings.Join(routine.Triggers(), ", "))
	}
	name := strings.Join(strings.FieldsFunc(in.Name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }), " ")
	if name == "" || len(name) > 100 || strings.EqualFold(name, "README") {
		return tool.Result{}, errors.New("give it a name of a few words")
	}
	data := []byte("---\nenabled: true\n---\n" + in.Request)
	data, err := note.SetProperty(data, in.Trigger, in.Value)
	if err == nil && turn.Private() {
		data, err = note.SetProperty(data, "somora", "local")
	}
	if err != nil {
		return tool.Result{}, err
	}
	text, r, err := checked(string(data))
	if err != nil {
		return tool.Result{}, err
	}
	finding := review.Finding{Kind: kind, Key: turn.Agent + "/" + name + "/" + r.Trigger, Agent: turn.Agent, Title: name, Text: text}
	if _, err := p.vault.Read(p.path(finding)); err == nil {
		return tool.Result{}, fmt.Errorf("%s exists already; the user can edit it there", p.path(finding))
	}
	if turn.Untrusted() {
		finding.Body = "It was proposed in sight of fetched, clipped or dropped text. Read it before you tick it."
	}
	ids, err := p.board.Propose(review.Series{Name: "Routines for " + turn.Agent, Private: turn.Private()}, finding)
	if len(ids) == 0 {
		return tool.Result{}, err
	} else if ids[0] == "" {
		return tool.Result{Text: "That was proposed before: it waits for the user, or was dismissed."}, nil
	}
	return tool.Result{Text: "Proposed. It does not run until the user ticks it in " + path.Join(p.vault.AgentsDir(), "_review") + "; tell them so."}, nil
}

// checked makes a note inert, and makes sure that it is a routine that will run.
func checked(text string) (string, *routine.Routine, error) {
	end := note.Parse([]byte(text)).Frontmatter.End
	if properties := strings.Trim(text[:end], "-\r\n"); strings.TrimSpace(note.Inert(properties)) != strings.TrimSpace(properties) {
		return "", nil, errors.New("its properties hold markup that Obsidian might run: take that out")
	}
	text = strings.TrimSpace(text[:end] + note.Inert(text[end:]))
	r, err := routine.Parse([]byte(text), time.Local)
	if err == nil && r.Over(time.Now()) {
		err = errors.New("its time has passed: choose a later one")
	}
	return text, r, err
}

func (p Proposals) path(f review.Finding) string {
	return path.Join(routine.Folder(p.vault, f.Agent), f.Title+".md")
}

func (p Proposals) apply(_ context.Context, tick review.Tick) (string, error) {
	text, _, err := checked(tick.Text)
	if err != nil {
		return "", err
	}
	if !slices.Contains(p.vault.Agents(), tick.Agent) {
		return "", fmt.Errorf("there is no agent %q any more", tick.Agent)
	}
	file := p.path(tick.Finding)
	if err := p.vault.Create(tick.Run, file, []byte(text+"\n")); errors.Is(err, fs.ErrExist) {
		if there, _ := p.vault.Read(file); string(there) != text+"\n" {
			return "", fmt.Errorf("%s exists already: rename that, and tick again", file)
		}
	} else if err != nil {
		return "", err
	}
	return "made " + links.Wikilink(file, ""), nil
}
