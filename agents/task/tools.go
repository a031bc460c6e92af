package task

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

var (
	//go:embed task_create.md
	createText string
	//go:embed task_list.md
	listText string
	//go:embed task_update.md
	updateText string
)

const maxListed = 60

func (l *List) extend() {
	tools := tool.Lazy(func() tool.List {
		return tool.List{
			tool.New("task_create", "tasks", createText, func(ctx context.Context, u *tool.Turn, in createInput) (tool.Result, error) {
				return l.change(ctx, u, l.Create, Change{Name: in.Name, Text: in.Text, Owner: in.Owner, DependsOn: in.DependsOn})
			}),
			tool.New("task_update", "tasks", updateText, l.update).Choose("status", Todo, Done, Failed, Cancelled).IdleIf(l.unused),
			tool.New("task_list", "tasks", listText, l.list).Reading().IdleIf(l.unused),
		}
	})
	l.opts.Team.Extend(agents.Extension{
		Tools: tools,
		Prepare: func(ctx context.Context, s *agents.Scene) error {
			if s.Job.Origin == inbox.OriginWake && !s.Dry {
				l.catchUp(ctx)
			}
			if mate.Own(s.Turn.Session) == "" {
				offer.Sparingly(l.opts.Team, s, "tasks", "task_create", "task_update", "task_list")
			}
			return nil
		},
	})
}

// unused reports whether there has never been a task.
func (l *List) unused(*tool.Turn) bool {
	_, err := os.Stat(l.opts.Vault.Abs(l.dir))
	return err != nil
}

type createInput struct {
	Name      string   `json:"name"`
	Text      string   `json:"text" jsonschema:"all that its owner needs to know"`
	Owner     string   `json:"owner,omitempty" jsonschema:"an agent or teammate"`
	DependsOn []string `json:"depends_on,omitempty"`
}

type updateInput struct {
	Name      string   `json:"name"`
	Text      string   `json:"add_text,omitempty"`
	Owner     string   `json:"owner,omitempty"`
	Status    string   `json:"status,omitempty"`
	DependsOn []string `json:"depends_on,omitempty"`
}

func (l *List) update(ctx context.Context, u *tool.Turn, in updateInput) (tool.Result, error) {
	if t, err := l.Get(in.Name); err != nil || t.Private && !u.Local {
		return tool.Result{}, cmp.Or(err, tool.ErrPrivate)
	}
	return l.change(ctx, u, l.Update, Change(in))
}

func (l *List) change(ctx context.Context, u *tool.Turn, apply func(context.Context, vault.Run, team.Caller, Change) (Task, error), c Change) (tool.Result, error) {
	from, err := l.opts.Crew.Caller(u)
	if err != nil {
		return tool.Result{}, err
	}
	if strings.EqualFold(c.Owner, "me") {
		c.Owner = cmp.Or(mate.Own(u.Session), u.Agent)
	}
	t, err := apply(ctx, u.Run, from, c)
	if err != nil {
		return tool.Result{}, err
	}
	if t.Private && !u.Local { // by what it depends on
		return tool.Result{Text: "Saved.", Files: []string{t.Path}}, nil
	}
	result := l.tell(u, []Task{t}, t.Status == Failed)
	result.Files = []string{t.Path}
	return result, nil
}

type listInput struct {
	Name string `json:"name,omitempty"`
}

func (l *List) list(_ context.Context, u *tool.Turn, in listInput) (tool.Result, error) {
	if in.Name != "" {
		t, err := l.Get(in.Name)
		if err != nil || t.Private && !u.Local {
			return tool.Result{}, cmp.Or(err, tool.ErrPrivate)
		}
		return l.tell(u, []Task{t}, true), nil
	}
	all, err := l.All()
	// A turn does not become private by a look at the list.
	tasks := slices.DeleteFunc(all, func(t Task) bool { return t.Private && !u.Private() })
	closed := func(t Task) int { return slices.Index([]string{Done, Cancelled}, t.Status) }
	slices.SortStableFunc(tasks, func(a, b Task) int { return closed(a) - closed(b) })
	result := l.tell(u, tasks[:min(len(tasks), maxListed)], false)
	if len(tasks) > maxListed {
		result.Text += fmt.Sprintf("and %d more", len(tasks)-maxListed)
	}
	result.Text = cmp.Or(result.Text, "There are no tasks.")
	return result, err
}

// tell words tasks for a model. Why one waits is left out if that could name a private one.
func (l *List) tell(u *tool.Turn, tasks []Task, whole bool) (result tool.Result) {
	hidden := sync.OnceValue(func() []Task {
		all, _ := l.All() // the tasks came from there
		return slices.DeleteFunc(all, func(t Task) bool { return !t.Private || u.Private() })
	})
	for _, t := range tasks {
		result.Private, result.Untrusted = result.Private || t.Private, result.Untrusted || t.Untrusted
		result.Text += fmt.Sprintf("- %s: %s, owner %s", t.Name, t.Status, cmp.Or(t.Owner, "none"))
		why := t.Why()
		if why != "" && slices.ContainsFunc(hidden(), func(h Task) bool { return strings.Contains(why, h.Name) }) {
			why = "waits for a private task"
		}
		if why != "" {
			result.Text += "; " + why
		}
		if result.Text += "\n"; whole {
			result.Text, result.Sources = result.Text+"\n"+t.Text, append(result.Sources, t.Path)
		}
	}
	return result
}

// Why says what keeps a task from starting, or "".
func (t Task) Why() string {
	if t.Waits != "" {
		return "waits " + t.Waits
	}
	return t.Problem
}
