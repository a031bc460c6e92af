// Package builtin holds the tools that need the insides of the turn that calls
// them: session_list, session_model, todo_write and analyze_file.
package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
)

var (
	//go:embed session_list.md
	listText string
	//go:embed session_model.md
	modelText string
	//go:embed todo_write.md
	todoText string
	//go:embed analyze_file.md
	analyzeText string
)

const (
	maxListed = 50
	maxTodos  = 50
)

// A Loader reads a file for a turn, within the limits of the file tools. The
// result carries the file's marks.
type Loader func(turn *tool.Turn, path string) ([]byte, tool.Result, error)

// A Host is what the tools need of a turn.
type Host struct {
	Model    func() gate.Model // that runs the turn
	Models   func() []gate.Model
	Sessions func(agent string) ([]session.Info, error)
	SetModel func(ref string) error
	SetTodos func([]session.Todo) error
	Load     Loader // nil leaves analyze_file out
	// Describe has a model with vision put a picture into words.
	Describe func(ctx context.Context, image engine.Image, question string, private bool) (string, error)
}

// Tools returns the tools of one turn.
func (h Host) Tools() tool.List {
	list := tool.New("session_list", "session", listText, h.list)
	list.Parallel = true
	tools := tool.List{list, tool.New("session_model", "session", modelText, h.model).IdleIf(func(*tool.Turn) bool { return len(h.Models()) < 2 }), tool.New("todo_write", "todo", todoText, h.todo)}
	if h.Load != nil {
		analyze := tool.New("analyze_file", "file", analyzeText, h.analyze)
		// file_read reads PDFs, and shows pictures to a model that takes them.
		analyze.Idle = func(u *tool.Turn) bool {
			return u.Tools.Allows("file_read", "file") && (u.Vision || !slices.ContainsFunc(h.Models(), gate.Model.Vision))
		}
		analyze.Parallel, analyze.Timeout = true, 5*time.Minute
		tools = append(tools, analyze)
	}
	return tools
}

type listInput struct {
	Agent    string `json:"agent,omitempty"`
	Archived bool   `json:"include_archived,omitempty"`
}

func (h Host) list(_ context.Context, turn *tool.Turn, in listInput) (tool.Result, error) {
	all, err := h.Sessions(cmp.Or(in.Agent, turn.Agent))
	if err != nil {
		return tool.Result{}, err
	}
	// A session may be named after the private note that it began in.
	all = slices.DeleteFunc(all, func(s session.Info) bool { return s.Archived && !in.Archived || s.Private && !turn.Private() })
	var out strings.Builder
	for _, s := range all[:min(len(all), maxListed)] {
		used := "empty"
		if s.Bytes > 0 {
			used = "last used " + time.UnixMilli(s.Updated).Format("2006-01-02 15:04")
		}
		if s.Archived {
			used += ", archived"
		}
		fmt.Fprintf(&out, "- %s (%s)\n", s.Name, used)
	}
	if len(all) > maxListed {
		fmt.Fprintf(&out, "and %d older ones\n", len(all)-maxListed)
	}
	return tool.Result{Text: cmp.Or(out.String(), "There is none to show.")}, nil
}

type modelInput struct {
	Model string `json:"model,omitempty" jsonschema:"an alias or provider/id, or default"`
}

// Risk makes a switch ask, since it changes who is paid and who reads along.
func (in *modelInput) Risk() string {
	if in.Model == "" {
		return ""
	}
	return fmt.Sprintf("switch this conversation to the model %q", in.Model)
}

func (h Host) model(_ context.Context, _ *tool.Turn, in modelInput) (tool.Result, error) {
	if in.Model != "" {
		return tool.Result{Text: "The conversation switches with the next message."}, h.SetModel(in.Model)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "This turn runs on %s. Configured:", h.Model())
	for _, model := range h.Models() {
		if fmt.Fprintf(&out, "\n- %s", model); model.Alias != "" {
			fmt.Fprintf(&out, " (alias %s)", model.Alias)
		}
	}
	return tool.Result{Text: out.String()}, nil
}

type todoInput struct {
	Todos []session.Todo `json:"todos"`
}

func (h Host) todo(_ context.Context, _ *tool.Turn, in todoInput) (tool.Result, error) {
	if len(in.Todos) > maxTodos {
		return tool.Result{}, fmt.Errorf("a checklist holds up to %d items; group them", maxTodos)
	}
	for i := range in.Todos {
		todo := &in.Todos[i]
		todo.Status = strings.NewReplacer("-", "_", " ", "_", "done", "completed").Replace(strings.ToLower(cmp.Or(todo.Status, "pending")))
		if strings.TrimSpace(todo.Content) == "" || !slices.Contains([]string{"pending", "in_progress", "completed"}, todo.Status) {
			return tool.Result{}, errors.New("each item needs a content, and the status pending, in_progress or completed")
		}
	}
	return tool.Result{Text: cmp.Or(session.Checklist(in.Todos), "The checklist is empty.")}, h.SetTodos(in.Todos)
}

type analyzeInput struct {
	Path     string `json:"path"`
	Question string `json:"question,omitempty"`
}

func (h Host) analyze(ctx context.Context, turn *tool.Turn, in analyzeInput) (tool.Result, error) {
	data, result, err := h.Load(turn, in.Path)
	if err != nil {
		return result, err
	}
	if result.Private && !turn.Local {
		return result, tool.ErrPrivate
	}
	content, err := attach.Open(ctx, filepath.Base(in.Path), data)
	switch {
	case err != nil:
	case content.Image == nil:
		result.Text = content.Text
	case turn.Vision:
		result.Text, result.Images = "The image is attached.", []tool.Image{tool.Image(*content.Image)}
	default:
		// The question may hold private text even if the picture does not.
		result.Text, err = h.Describe(ctx, *content.Image, in.Question, result.Private || turn.Private())
	}
	return result, err
}
