package builder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
)

const planFile = "PLAN.md"

type planInput struct {
	Content string `json:"content" jsonschema:"the whole plan, in markdown"`
}

func (b *Shop) writePlan(ctx context.Context, u *tool.Turn, in planInput) (tool.Result, error) {
	if strings.TrimSpace(in.Content) == "" {
		return tool.Result{}, errors.New("the plan is empty")
	}
	_, s, err := b.open(u.Agent, u.Session)
	if err != nil {
		return tool.Result{}, err
	}
	meta, err := s.Meta()
	if err != nil {
		return tool.Result{}, err
	}
	path, text := filepath.Join(u.Project, planFile), "The plan is saved as PLAN.md. End your turn; the user says go."
	// Someone else's plan, or the user's edits to this one, must not be lost.
	if old, err := os.ReadFile(path); err == nil && vault.Hash(old) != session.Value[string](meta, keyPlanHash) {
		kept := "PLAN-" + time.Now().Format("20060102-150405.000") + ".md"
		if err := b.keep(ctx, u, kept); err != nil {
			return tool.Result{}, err
		}
		text += " The one that was there is now " + kept + "."
	}
	result, err := b.write(ctx, u, planFile, in.Content)
	if err != nil {
		return result, err
	}
	saved, _ := os.ReadFile(path) // failing that, the next plan keeps a copy of this one
	defer b.announce(u.Agent, u.Session, Plan)
	result.Text = text
	return result, s.Set(map[string]any{keyPlan: path, keyPlanHash: vault.Hash(saved)})
}

// keep copies the plan through the file tools, so that its marks go with it.
func (b *Shop) keep(ctx context.Context, u *tool.Turn, name string) error {
	data, marks, err := b.opts.LoadFile(u, planFile)
	if err != nil {
		return err
	}
	u.Mark(marks.Private, marks.Untrusted)
	_, err = b.write(ctx, u, name, string(data))
	return err
}

func (b *Shop) write(ctx context.Context, u *tool.Turn, name, content string) (tool.Result, error) {
	input, _ := json.Marshal(map[string]string{"path": name, "content": content, "mode": "overwrite"}) // strings always encode
	for _, source := range b.opts.Tools {
		for _, t := range source.Tools(ctx, u) {
			if t.Name == "file_write" {
				return t.Run(ctx, u, input)
			}
		}
	}
	return tool.Result{}, errors.New("files cannot be written here")
}

type dispatchInput struct {
	Task    string `json:"task"`
	Builder string `json:"builder,omitempty"`
	Project string `json:"project,omitempty" jsonschema:"a folder; the builder's own by default"`
	Plan    string `json:"plan_path,omitempty"`
	Done    string `json:"done_criteria,omitempty"`
	Report  string `json:"report_path,omitempty"`
	Phase   string `json:"phase,omitempty" jsonschema:"plan stops for the user's go"`
	Mode    string `json:"mode,omitempty"`
}

// builders names those that the config lets an agent call.
func (b *Shop) builders(caller string) (names []string) {
	for _, name := range b.opts.Crew.OpenTo(caller) {
		if folder, err := b.opts.Team.Folder(name); err == nil && folder.Kind == persona.Builder && folder.Name != caller {
			names = append(names, folder.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (b *Shop) dispatch(ctx context.Context, u *tool.Turn, in dispatchInput) (tool.Result, error) {
	from, err := b.opts.Crew.Caller(u)
	if err != nil {
		return tool.Result{}, err
	}
	names := b.builders(u.Agent)
	if in.Builder == "" && len(names) == 1 {
		in.Builder = names[0]
	}
	if in.Builder == "" || strings.TrimSpace(in.Task) == "" {
		return tool.Result{}, fmt.Errorf("give a task, and one of these builders: %s", strings.Join(names, ", "))
	}
	def, s, err := b.open(in.Builder, "build-"+strings.ToLower(rand.Text()[:6]))
	if err == nil {
		err = b.opts.Crew.Accepts(from, def.Name)
	}
	if err == nil {
		in.Project, err = b.folder(cmp.Or(in.Project, def.Workspace))
	}
	if err == nil {
		err = b.Set(def.Name, s.Name, Change{Project: in.Project, Phase: cmp.Or(in.Phase, Build), Mode: cmp.Or(in.Mode, Unattended)})
	}
	if err != nil {
		return tool.Result{}, err
	}
	text := []string{in.Task}
	for _, line := range [][2]string{{"The plan is in: ", in.Plan}, {"It is done when: ", in.Done}, {"Also write your report to: ", in.Report}} {
		if line[1] != "" {
			text = append(text, line[0]+line[1])
		}
	}
	id, err := b.opts.Crew.Start(ctx, from, team.Work{Agent: def.Name, Session: s.Name, Text: strings.Join(text, "\n\n")})
	if err != nil {
		return tool.Result{}, err
	}
	result, err := b.opts.Crew.Await(ctx, u, id, 0)
	if err != nil {
		return tool.Result{}, err
	}
	return b.opts.Crew.Tell(result, result)
}
