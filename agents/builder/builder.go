// Package builder runs the agents of kind builder: coding harnesses with no
// persona and no recall, which work in one project folder.
//
// A session's project, phase and mode are kept with its settings in the vault.
// They are wishes: the folder is held against the home's config in every turn.
// No tool can move a session from planning to building.
package builder

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/builtin"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

var (
	//go:embed plan_write.md
	planText string
	//go:embed ask_user.md
	askText string
	//go:embed builder_dispatch.md
	dispatchText string
)

// maxRulesBytes of the repository's instructions go into the prompt.
const maxRulesBytes = 32 << 10

var (
	reading = []string{
		"file_read", "file_list", "file_search", "todo_write", "ask_user", "memory_search", "memory_get",
		"web_search", "web_fetch", "skill", "agent_ask", "agent_ask_result", "exec",
	}
	writing = []string{"file_write", "file_patch", "process", "spawn_subagent", "subagent_result"}
)

// Options are what builders need.
type Options struct {
	Vault    *vault.Vault
	Team     *agents.Team
	Crew     *team.Crew
	Inbox    *inbox.Inbox
	Ceiling  tool.Config
	LoadFile builtin.Loader
	Tools    []tool.Source // among them file_write, which saves the plan
	// Changed is told when a turn begins or ends its wait for a project. It must not block.
	Changed func()
}

// A Shop is all builders at work. It is safe for concurrent use.
type Shop struct {
	opts   Options
	locked sync.Map // by job, why it waits

	mu        sync.Mutex
	claims    map[string]*claim    // by job
	questions map[string]*Question // by job
}

// New makes a team run its builders. It comes after the crew, which gives a
// sub-agent its caller's project.
func New(o Options) *Shop {
	b := &Shop{opts: o, claims: map[string]*claim{}, questions: map[string]*Question{}}
	tools := tool.Lazy(func() tool.List {
		ask := tool.New("ask_user", "builder", askText, b.ask)
		ask.Timeout = 2 * patience
		dispatch := tool.New("builder_dispatch", "agents", dispatchText, b.dispatch).Choose("phase", Plan, Build).Choose("mode", Unattended, Attended)
		dispatch.Offered = func(u *tool.Turn) bool { return len(b.builders(u.Agent)) > 0 }
		return tool.List{tool.New("plan_write", "builder", planText, b.writePlan), ask, dispatch}
	})
	o.Team.Extend(agents.Extension{
		Tools:    tools,
		Settings: []string{"kind"}, Prepare: b.prepare, Slot: agents.ProjectSlot, Block: b.block, Frame: frame, Done: b.release,
	})
	return b
}

func (b *Shop) prepare(ctx context.Context, s *agents.Scene) error {
	helper := s.Turn.Project != "" // of a builder
	if s.Agent.Kind != persona.Builder {
		if s.Turn.Hide("plan_write", "ask_user"); helper {
			return b.lock(ctx, s, true)
		}
		return nil
	}
	s.NoRecall, s.Agent.Persona = true, templates.Prompt("builder")
	caps := &s.Agent.Loop
	caps.MaxRounds, caps.MaxToolCalls, caps.MaxTurnMs = cmp.Or(caps.MaxRounds, 500), cmp.Or(caps.MaxToolCalls, 2000), cmp.Or(caps.MaxTurnMs, 8*3_600_000)
	if err := settlePhase(s); err != nil {
		return err
	}
	equip(s)
	if !helper {
		folder, err := b.folder(cmp.Or(session.Value[string](s.Meta, keyProject), s.Agent.Workspace))
		if err != nil && !s.Dry {
			return err
		}
		s.Turn.Project = folder
	}
	return b.lock(ctx, s, helper)
}

// equip cuts a builder's tools down to those of its phase.
func equip(s *agents.Scene) {
	allowed := append(slices.Clone(reading), "plan_write")
	if phaseOf(s) == Build {
		allowed = slices.Concat(reading, writing, offer.Named(s.Agent))
		s.Turn.Hide("plan_write", "memory_write", "memory_edit", "memory_delete")
	} else {
		s.Turn.Mode = tool.Ask // a command could start the building
	}
	// A wake is not attended either, but must find the same tools, or the prompt is not cached.
	if s.Turn.Keep(allowed...); offer.Sub(s.Job) || session.Value[string](s.Meta, keyMode) == Unattended || s.Job.Brief != nil && s.Job.Origin != inbox.OriginWake {
		s.Turn.Hide("ask_user")
	}
}

func attended(s *agents.Scene) bool {
	return (s.Job.Attended || s.Dry) && session.Value[string](s.Meta, keyMode) != Unattended
}

// folder returns the real path of a project, if a builder may work there.
func (b *Shop) folder(wish string) (string, error) {
	if wish == "" {
		return "", fmt.Errorf("%w: this builder has no project; choose one with /project FOLDER in the chat, or set workspace in its agent.yaml", tool.ErrRefused)
	}
	dir, err := b.opts.Ceiling.Folder(b.opts.Vault.Home(), wish)
	if err != nil {
		return "", fmt.Errorf("%w: %w", tool.ErrRefused, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%w: there is no folder %s; create it, or choose another project", tool.ErrRefused, dir)
	}
	if vault.Holds(tool.Resolve("", b.opts.Vault.Root()), dir) {
		return "", fmt.Errorf("%w: %s is in the vault, which a builder does not write; choose a folder outside it", tool.ErrRefused, dir)
	}
	return dir, nil
}

// block describes the project, and quotes its own instructions.
func (b *Shop) block(_ context.Context, s *agents.Scene) string {
	if s.Agent.Kind != persona.Builder || s.Turn.Project == "" {
		return ""
	}
	_, noGit := os.Stat(filepath.Join(s.Turn.Project, ".git"))
	parts := []string{templates.Prompt("builder-project", "folder", s.Turn.Project, "git", strconv.FormatBool(noGit == nil), "system", runtime.GOOS+"/"+runtime.GOARCH)}
	room, last := min(maxRulesBytes, cmp.Or(s.Model.ContextWindow/2, maxRulesBytes)), ""
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		data, marks, err := b.opts.LoadFile(s.Turn, name)
		text, unreadable := extract.Text(data)
		if err != nil || unreadable != nil || marks.Private && !s.Turn.Local || strings.TrimSpace(text) == "" || text == last {
			continue // one is often a link to the other
		}
		s.Turn.Mark(marks.Private, marks.Untrusted)
		if last = text; len(text) > room {
			text = clip.Text(text, 0, room) + "\n[The rest is left out; read it with file_read.]"
		}
		parts = append(parts, templates.Prompt("builder-rules", "name", name, "text", session.Fence(text)))
	}
	return strings.Join(parts, "\n\n")
}

func frame(_ context.Context, s *agents.Scene) string {
	if s.Agent.Kind != persona.Builder {
		return ""
	}
	text := templates.Prompt("builder-" + phaseOf(s))
	if !attended(s) {
		text += " " + templates.Prompt("builder-alone")
	}
	return text
}
