package mate

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/templates"
)

var (
	//go:embed teammate.md
	teammateText string
	//go:embed submit_plan.md
	planText string
)

var whilePlanning = []string{"file_read", "file_list", "file_search", "memory_search", "memory_get", "memory_list", "web_*", "task_list", "submit_plan"}

func (m *Mates) extend() {
	tools := tool.Lazy(func() tool.List {
		return tool.List{
			tool.New("teammate", "tasks", teammateText, m.manage).Choose("action", "spawn", "list", "approve", "reject", "shutdown"),
			tool.New("submit_plan", "tasks", planText, m.submit),
		}
	})
	m.opts.Team.Extend(agents.Extension{
		Tools:   tools,
		Prepare: m.prepare, Done: m.done, Slot: agents.SessionSlot,
		Block: func(_ context.Context, s *agents.Scene) string {
			if r, ok := m.of(s.Turn); ok {
				return templates.Prompt("teammate", "name", r.Name, "role", r.Role)
			}
			return ""
		},
		Frame: func(_ context.Context, s *agents.Scene) string {
			if r, _ := m.of(s.Turn); r.State == Planning || r.State == Awaiting {
				return templates.Prompt("teammate-plan")
			}
			return ""
		},
	})
}

// of returns the teammate whose turn this is.
func (m *Mates) of(u *tool.Turn) (record, bool) {
	if Own(u.Session) == "" {
		return record{}, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	all, _ := m.book.All() // without its record, a turn may only read
	r, ok := all[Own(u.Session)]
	return r, ok && r.Agent == u.Agent
}

func (m *Mates) prepare(_ context.Context, s *agents.Scene) error {
	offer.Sparingly(m.opts.Team, s, "tasks", "teammate")
	r, ok := m.of(s.Turn)
	if ok {
		s.Job.Private, s.Job.Untrusted = s.Job.Private || r.Lead.Private, s.Job.Untrusted || r.Lead.Untrusted
		s.Turn.Hide("spawn_*", "subagent_*", "todo_write", "builder_dispatch")
	}
	if Own(s.Turn.Session) != "" && (!ok || r.State != Idle) {
		s.Turn.Keep(whilePlanning...)
	} else {
		s.Turn.Hide("submit_plan")
	}
	return nil
}

// done puts a plan into the answer that goes to the lead.
func (m *Mates) done(s *agents.Scene, out *agents.Outcome) {
	r, ok := m.of(s.Turn)
	if !ok {
		return
	}
	if r.State == Awaiting {
		out.Text += fmt.Sprintf("\n\n%s waits for approval of this plan (the tool teammate, or /team approve %[1]s):\n\n%s", r.Name, r.Plan)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.touch(r.Name)
}

type planInput struct {
	Plan string `json:"plan"`
}

func (m *Mates) submit(_ context.Context, u *tool.Turn, in planInput) (tool.Result, error) {
	if strings.TrimSpace(in.Plan) == "" {
		return tool.Result{}, errors.New("the plan is empty")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r, err := m.find(team.Caller{}, Own(u.Session))
	if err != nil {
		return tool.Result{}, err
	}
	r.State, r.Plan = Awaiting, in.Plan
	r.Lead.Private, r.Lead.Untrusted = r.Lead.Private || u.Private(), r.Lead.Untrusted || u.Untrusted()
	return tool.Result{Text: "Handed in. End your turn; you will be told the decision."}, m.book.Put(r.Name, r)
}

type manageInput struct {
	Action string `json:"action"`
	Name   string `json:"name,omitempty"`
	Role   string `json:"role,omitempty"`
	Text   string `json:"text,omitempty"`
	Plan   bool   `json:"plan_first,omitempty" jsonschema:"it only reads until its plan is approved"`
}

func (m *Mates) manage(ctx context.Context, u *tool.Turn, in manageInput) (result tool.Result, err error) {
	from, err := m.opts.Crew.Caller(u)
	if err != nil {
		return result, err
	}
	switch result.Text = "Done."; in.Action {
	case "spawn":
		result.Text, err = "Spawned; you are woken with its answer.", m.spawn(ctx, from, in)
	case "approve", "reject":
		_, err = m.Judge(ctx, from, in.Name, in.Action == "approve", in.Text)
	case "shutdown":
		err = m.Stop(from, in.Name)
	case "list":
		return m.describe(u, from)
	default:
		err = errors.New("the action is spawn, list, approve, reject or shutdown")
	}
	return result, err
}

func (m *Mates) describe(u *tool.Turn, from team.Caller) (result tool.Result, err error) {
	mates, err := m.list(func(r record) bool {
		shown := r.serves(from) && r.State != Shutdown && (u.Local || !r.Lead.Private)
		result.Private, result.Untrusted = result.Private || shown && r.Lead.Private, result.Untrusted || shown && r.Lead.Untrusted
		return shown
	})
	for _, mate := range mates {
		if result.Text += fmt.Sprintf("- %s (%s): %s\n", mate.Name, mate.Role, mate.State); mate.State == Awaiting {
			result.Text += mate.Plan + "\n"
		}
	}
	result.Text = cmp.Or(result.Text, "You have no teammates.")
	return result, err
}

func (m *Mates) spawn(ctx context.Context, from team.Caller, in manageInput) error {
	name := strings.ToLower(in.Name)
	if _, agent := m.opts.Team.Resolve(name); agent || name == "" || name == "me" || len(name) > 40 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return errors.New("a teammate needs a name that no agent has, of up to 40 letters, digits and dashes")
	}
	if strings.TrimSpace(in.Text) == "" || strings.TrimSpace(in.Role) == "" {
		return errors.New("a teammate needs a role, and a text that says what to do first")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	all, err := m.book.All()
	if err != nil {
		return err
	}
	alive := 0
	for _, r := range all {
		if r.State == Shutdown {
			continue
		}
		if alive++; r.Name == name || alive >= maxMates {
			return fmt.Errorf("there is a teammate %s already, or there are %d; send one a message, or shut one down", name, maxMates)
		}
	}
	r := record{Mate{Name: name, Role: in.Role, Agent: from.Agent, Session: sessionPrefix + name, State: Idle}, from}
	r.Lead.Rights.Tools = append(slices.Clone(from.Rights.Tools), "submit_plan")
	if in.Plan {
		r.State = Planning
	}
	if err := m.book.Put(name, r); err != nil {
		return err
	}
	if _, err := m.send(ctx, from, r, team.Work{Text: in.Text}); err != nil {
		return errors.Join(err, m.book.Delete(name))
	}
	return nil
}
