package agents

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/history"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
)

// framingTokens covers the date and the headings around a turn's material.
const framingTokens = 250

// A Block is one part of the system prompt.
type Block struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// blocks returns the system prompt, but for the summary that ends it.
//
// Nothing in it changes from turn to turn. All that does goes before the user's
// words, and is replayed as it was. So each request opens with the bytes of the
// last, which providers cache.
func (u *turn) blocks(ctx context.Context) []Block {
	blocks := []Block{{"self", u.selfPointer()}, {"persona", u.Agent.Persona}}
	for slot := TeamSlot; slot <= ProjectSlot; slot++ {
		if slot == ToolsSlot {
			blocks = append(blocks, Block{"rules", templates.Prompt("system")})
		}
		if slot == ToolsSlot && len(u.tools) > 0 {
			blocks = append(blocks, Block{slot.String(), templates.Prompt("tools")})
		}
		for _, e := range u.extensions {
			if e.Block != nil && e.Slot == slot && (slot != WikiSlot || u.Agent.Kind != persona.Builder) {
				blocks = append(blocks, Block{slot.String(), strings.TrimSpace(e.Block(ctx, &u.Scene))})
			}
		}
	}
	return slices.DeleteFunc(blocks, func(b Block) bool { return b.Text == "" })
}

func (u *turn) selfPointer() string {
	text := templates.Prompt("self", "name", u.Agent.Name)
	if u.Agent.Kind == persona.Builder || !slices.ContainsFunc(u.tools, func(t tool.Tool) bool { return strings.HasPrefix(t.Name, "file_") }) {
		return text
	}
	workspace, err := u.ceiling.Folder(u.vault.Home(), cmp.Or(u.Turn.Project, u.Turn.Workspace))
	if err != nil {
		workspace = "not available"
	}
	return text + " " + templates.Prompt("self-files", "folder", u.vault.Abs(path.Join(u.vault.AgentsDir(), u.Agent.Name)),
		"workspace", workspace, "config", filepath.Join(u.vault.Home(), "config.yaml"))
}

// prefix returns a request with no messages yet.
func (u *turn) prefix(blocks []Block) engine.Request {
	req := engine.Request{Thinking: u.thinking, Sampling: u.sampling}
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	if u.summary.Summary != "" {
		texts = append(texts, templates.Prompt("summary", "summary", session.Fence(u.summary.Summary)))
	}
	req.System = strings.Join(texts, "\n\n")
	for _, t := range u.tools {
		if t.Idle == nil {
			req.Tools = append(req.Tools, describeTool(t))
		}
	}
	return req
}

// room returns the tokens that are left beside a prefix and the job's own words.
func (u *turn) room(prefix engine.Request) int {
	return u.budget() - prefix.Tokens() - engine.Tokens(u.Job.Text+u.Job.Path+u.Job.Frame) - framingTokens
}

// share is how much of some room history may take. Recall is sure of a third,
// and attached text of a half.
func (u *turn) share(room int) int {
	attached := engine.Tokens(u.Job.Attached) + u.linkedTokens()
	for _, file := range u.files {
		attached += engine.Message{Text: file.Text, Images: []engine.Image{{}}}.Tokens()
	}
	return room - min(room/3, maxRecallTokens) - min(attached, room/2)
}

// maxRecallTokens is the most that is set aside for recall, which has a budget
// of its own.
const maxRecallTokens = 4000

func (u *turn) replay(tokens int) history.Past {
	if u.model.Vision() {
		return history.Replay(u.past, tokens, u.Attachments.Images)
	}
	return history.Replay(u.past, tokens, nil)
}

// compose returns the job's message as its row, and the pictures that go with
// it. Its material takes at most room tokens.
func (u *turn) compose(ctx context.Context, room int, shown []string) (asked vault.SessionRow, images []engine.Image, err error) {
	parts := []string{templates.Prompt("date", "date", time.Now().Format("Monday, 2 January 2006"))}
	for _, e := range u.extensions {
		if e.Frame != nil {
			parts = append(parts, e.Frame(ctx, &u.Scene))
		}
	}
	parts = append(parts, u.Job.Frame, u.openTodos())
	room -= engine.Tokens(strings.Join(parts[1:], "")) - engine.Tokens(u.Job.Frame)

	var hits []recall.Hit
	if !u.NoRecall {
		hits, err = u.recall.Recall(ctx, recall.Turn{
			Agent: u.Agent.Name, Text: u.query(), History: history.Recent(u.past, u.Job.Text), Shown: shown,
			Session: u.Session.Path, PublicOnly: !u.model.Local, Private: u.Turn.Private(),
		})
		if err != nil {
			return asked, nil, err
		}
	}
	sharers := min(1, len(u.Job.Attached)+len(u.files)+len(u.Linked))
	recalled, hits := passages(u.worthTheirMark(u.shareable(hits, u.model.Local)), room/(1+sharers))
	if u.see(hits); len(hits) > 0 {
		parts = append(parts, templates.Prompt("recall", "passages", recalled))
		e := event.Event{Type: event.Memory, Count: len(hits), TopScore: hits[0].Score, Text: recalled}
		for _, hit := range hits {
			e.Refs = append(e.Refs, hit.Ref)
		}
		u.publish(e)
	}
	room -= engine.Tokens(recalled)
	asked = u.question(hits)
	// The job's own material is sure of half.
	own := engine.Tokens(u.Job.Attached) + len(u.files)*room
	linked, pictures := u.presentLinked(ctx, &asked, room-min(own, room/2))
	room -= engine.Message{Text: strings.Join(linked, ""), Images: pictures}.Tokens()
	parts = append(parts, linked...)
	if u.Job.Attached != "" && u.unasked() {
		material, err := u.material(ctx, room-len(u.files)*engine.Message{Images: []engine.Image{{}}}.Tokens())
		if err != nil {
			return asked, nil, err
		}
		parts = append(parts, material)
	} else if u.Job.Attached != "" {
		parts = append(parts, u.attached(room/min(2, 1+len(u.files))))
		room -= engine.Tokens(parts[len(parts)-1])
	}
	files, images, err := u.present(ctx, room)
	if err != nil {
		return asked, nil, err
	}
	parts = slices.Concat(parts, files, []string{templates.Prompt("request")})
	asked.Ephemeral = strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n\n")
	for _, hit := range hits {
		asked.Shown = append(asked.Shown, hit.Key())
	}
	return asked, append(images, pictures...), nil
}

// openTodos reminds the model of its checklist once the calls that wrote it may
// have been summarised.
func (u *turn) openTodos() string {
	todos := session.Value[[]session.Todo](u.Meta, session.KeyTodos)
	if u.summary.ThroughTS == 0 || !slices.ContainsFunc(todos, func(t session.Todo) bool { return t.Status != "completed" }) {
		return ""
	}
	return templates.Prompt("todos", "todos", session.Checklist(todos))
}

// passages lays out the hits that fit, and returns those.
func passages(hits []recall.Hit, tokens int) (string, []recall.Hit) {
	var blocks []string
	var kept []recall.Hit
	for _, hit := range hits {
		block := hit.Link() + "\n" + session.Fence(hit.Text)
		if cost := engine.Tokens(block) + 1; cost <= tokens {
			tokens -= cost
			blocks, kept = append(blocks, block), append(kept, hit)
		}
	}
	return strings.Join(blocks, "\n\n"), kept
}

// attached presents the note. If it must be cut, it keeps the part
// that leads up to the request.
func (u *turn) attached(tokens int) string {
	u.Turn.See(u.Job.Attached)
	request, _, _ := strings.Cut(u.Job.Text, "\n")
	from := strings.LastIndex(u.Job.Attached, request) - tokens*engine.BytesPerToken*3/4
	return templates.Prompt("note", "link", links.Wikilink(u.Job.Path, ""), "text", u.fit(u.Job.Attached, from, tokens, "this file"))
}

// fit fences a text. If it must be cut, both the model and the user are told.
func (u *turn) fit(whole string, from, tokens int, name string) string {
	size := max(0, tokens) * engine.BytesPerToken
	text := session.Fence(clip.Text(whole, from, size))
	if len(whole) > size {
		percent := strconv.Itoa(size * 100 / len(whole))
		text += "\n\n" + templates.Prompt("cut", "percent", percent)
		u.remark("The model saw only about %s%% of %s; more does not fit its `contextWindow` of %d tokens.", percent, name, u.model.ContextWindow)
	}
	return text
}

func (u *turn) tooLong(by int) error {
	return u.fail(tooLong, "the request and the persona of %s are about %d tokens too long for %s, whose contextWindow is %d; shorten them, or raise that in config.yaml and on the server",
		u.Agent.Name, by, u.model, u.model.ContextWindow)
}
